"""How much may be stored or told at once."""

from __future__ import annotations

from mailbox_vault.core.errors import TooLargeError

LINES = 30
"""The default size of a spawn block, in lines."""
CHARS = 8000
"""The default size of a spawn block, in characters."""
SHORT_ANSWER = 200
"""An answer of up to this many characters may only acknowledge its prompt."""
CAPTURED_TITLE = 80
"""The characters of a captured text's title in search results. Nobody chose its words."""
TEXT_BYTES = 1024 * 1024
SUBJECT_CHARACTERS = 1000
ATTACHMENT_BYTES = 100 * 1024 * 1024


def text_too_large(what: str) -> TooLargeError:
    return TooLargeError(
        f"{what} is over the limit of 1 MiB. Keep the long text in a file and name the file here."
    )


def check_text(text: str, what: str) -> None:
    if len(text) > TEXT_BYTES or len(text.encode("utf-8", "replace")) > TEXT_BYTES:
        raise text_too_large(what)


def check_subject(subject: str, what: str = "the subject") -> None:
    if len(subject) > SUBJECT_CHARACTERS:
        raise TooLargeError(
            f"{what} is over the limit of {SUBJECT_CHARACTERS:,} characters. Shorten it."
        )


def check_attachment(size: int, name: str) -> None:
    if size > ATTACHMENT_BYTES:
        raise TooLargeError(f"{name} is over the limit of 100 MiB. Send its path instead.")
