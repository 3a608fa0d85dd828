"""The entry point. `hook` and well-formed calls of everyday verbs skip typer, a slow import."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Callable

from mailbox_vault.core import system
from mailbox_vault.core.errors import MailboxError, SecretError, failure

_INTERRUPTED = 130
_BROKEN_PIPE = 141
"""The statuses that a shell gives a program that dies of SIGINT and of SIGPIPE."""


def main() -> None:
    gc.set_threshold(20_000)  # or the imports alone start dozens of collections
    _use_utf8()
    system.ignore_programs_in_current_folder()
    try:
        try:
            _dispatch(sys.argv[1:])
            sys.stdout.flush()
            os._exit(0)  # all is on disk, and Python's tidying up would add a tenth to the time
        except SystemExit as done:
            status = done.code
            sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _BROKEN_PIPE
    except (MailboxError, OSError) as error:
        _print_error(error)
        status = 1
    _drop_unwritable_output()
    sys.exit(status)


def _dispatch(arguments: list[str]) -> None:
    """Run the command. This returns only after an everyday verb; all else ends the process."""
    if arguments[:1] == ["hook"] and {"--help", "-h"}.isdisjoint(arguments):
        from mailbox_vault.hooks import quiet

        quiet.answer(arguments[1:])
        os._exit(0)  # even if the answer could not be written
    _run_verb(arguments)


def _run_verb(arguments: list[str]) -> None:
    """Call an everyday verb directly if its arguments are well formed. Leave the rest to typer."""
    from mailbox_vault.cli import catalog
    from mailbox_vault.cli.verb import UsageError, Verb

    arguments = catalog.verb_first(arguments)
    name, *rest = arguments
    verb = None if "_MAILBOX_COMPLETE" in os.environ else catalog.everyday(name)
    perform: Callable[..., None] = Verb.perform
    if verb and (values := verb.read(rest)) is not None:
        try:
            verb.perform(values)
            return
        except UsageError as error:
            perform = error.raise_again  # for typer to word, without running the verb twice
    from mailbox_vault.cli.app import run

    run(arguments, perform)


def _print_error(error: MailboxError | OSError) -> None:
    from mailbox_vault.core.text import printable

    message = str(failure(error) if isinstance(error, OSError) else error)
    if isinstance(error, SecretError) and error.maskable:
        message += " Or use --redact to mask it."
    print(f"mailbox: {printable(message)}", file=sys.stderr)


def _drop_unwritable_output() -> None:
    """Discard output that cannot be written. Python would retry it at exit, and print an error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _use_utf8() -> None:
    """Make file names, arguments and output UTF-8 in any locale, restarting Python if need be."""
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
