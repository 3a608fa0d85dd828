"""The entry point. `hook` and a plain `load AGENT` skip typer, which is slow to import."""

from __future__ import annotations

import io
import os
import sys


def main() -> None:
    _speak_utf8()
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    sys.exit(status)


def _dispatch(arguments: list[str]) -> int:
    from mailbox_vault.cli.app import run

    return run(arguments)


def _speak_utf8() -> None:
    """Names of folders, arguments and output are UTF-8 whatever the locale says."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-Xutf8", "-Pm", "mailbox_vault", *sys.argv[1:]])
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


if __name__ == "__main__":
    main()
