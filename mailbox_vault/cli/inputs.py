"""Text and times given as arguments, on standard input or in a file."""

from __future__ import annotations

import os
import stat
import sys
from datetime import datetime
from typing import BinaryIO

from mailbox_vault.cli.output import notice
from mailbox_vault.cli.verb import UsageError
from mailbox_vault.core import limits
from mailbox_vault.core.encoding import decode, wide_codec
from mailbox_vault.core.errors import MailboxError, reason

_MOST_BYTES_READ = 4 * limits.TEXT_BYTES + 4
"""Room for the longest text allowed and a byte order mark, in UTF-32 or in UTF-16 with CRLF."""
_SOCKET_WAIT_SECONDS = 0.5


def given_text(words: list[str] | None, file: str | None, what: str) -> str | None:
    """Read the words, standard input for `-`, or the file. None if none of them was given.

    `what` names the text in messages, such as "the body".
    """
    if words and file is not None:
        raise UsageError("give the text or --file, not both.")
    if words == ["-"] or file == "-":
        if sys.stdin is None:  # it is closed
            return ""
        return _read(sys.stdin.buffer, what, piped=True)
    if words:
        return " ".join(words)
    if file is None:
        return None
    try:
        with open(file, "rb") as stream:
            return _read(stream, what, piped=False)
    except OSError as error:
        raise MailboxError(f"cannot read {file}: {reason(error)}. Check the path.") from error


def given_body(words: list[str] | None, file: str | None) -> str:
    """Read a body as `given_text` does, except that it may also be piped in without `-`."""
    if not words and file is None and _stdin_is_piped():
        words = ["-"]
    return given_text(words, file, "the body") or ""


def given_moment(
    text: str | None, option: str = "--since", after: datetime | None = None
) -> datetime | None:
    """Parse the time that an option was given, if any. A bad one is a usage error."""
    if text is None:
        return None
    from mailbox_vault.core.human_times import parse_moment

    try:
        return parse_moment(text, after)
    except MailboxError as error:
        raise UsageError(f"Invalid value for {option}: {error}") from error


def _stdin_is_piped() -> bool:
    try:
        mode = os.fstat(0).st_mode
    except OSError:
        return False
    if stat.S_ISSOCK(mode):
        # Node gives its children a socket as stdin and may neither write to it nor close it.
        import select

        readable, _, _ = select.select([0], [], [], _SOCKET_WAIT_SECONDS)
        return bool(readable)
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


def _read(stream: BinaryIO, what: str, *, piped: bool) -> str:
    data = stream.read(_MOST_BYTES_READ + 1)
    if len(data) > _MOST_BYTES_READ:
        raise limits.text_too_large(what)
    if b"\0" in data and not wide_codec(data):
        notice(f"{what} holds NUL bytes. If it is saved wrongly, give it again as plain UTF-8.")
        # In a file, they may be UTF-16 that another program appended, which `decode` works out.
        if piped:
            data = data.replace(b"\0", b"")
    return decode(data, keep_line_ends=piped)
