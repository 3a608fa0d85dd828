"""Users' text made safe to print and cut to size."""

from __future__ import annotations

import re

from mailbox_vault.core.encoding import decode

TYPE_CHECKING = False  # every hook loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import Literal

# What a terminal would obey. Whole sequences come first, so that no `[31m` is left behind.
_CONTROLS = (
    r"\x1b\[[0-?]{0,64}[ -/]{0,8}[@-~]"  # colours and cursor movements
    r"|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # window titles and links
    # Single controls, and the overrides that show text in another order.
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]"
)
# The `<` of what could be a host's tag. Those have `-`, `_` or `:` in their names, or name a
# speaker. HTML's and generics' do not.
_HOST_TAG = (
    r"(?i)<(?=\|| ?/? ?(?:[a-z]{1,30}[-_:][\w:-]{1,60}"
    r"|system|user|human|assistant|developer|instructions?|important|thinking|invoke)[\s/>])"
)
_LONGEST_CLIPPED_WORD = 24  # `clip` goes back less than this far to end between two words


def well_formed(text: str) -> str:
    """Text that can be encoded: bytes that the locale could not decode are read again."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        # Join the halves of surrogate pairs, so that only the lone ones are left.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return re.sub("[\ud800-\udfff]+", _read_again, text)
    return text


def _read_again(surrogates: re.Match[str]) -> str:
    try:
        return decode(surrogates[0].encode("utf-8", "surrogateescape"))
    except UnicodeEncodeError:
        return "\ufffd" * len(surrogates[0])


def printable(text: str) -> str:
    """The text without anything that a terminal would obey. Tabs and line breaks stay."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    text = well_formed(text).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_CONTROLS, "", text)


def one_line(text: str) -> str:
    """Printable text with each run of white space, line breaks included, as one space."""
    return " ".join(printable(text).split())


def for_prompt(text: str) -> str:
    """Printable text that hides nothing from a person, and cannot pose as a host's own markup."""
    text = printable(text)
    if not text.isascii():
        text = "".join(c for c in text if c < "\u200b" or not _is_hidden(ord(c)))
    if "<" in text:
        text = re.sub(_HOST_TAG, "&lt;", text)
    return text


def _is_hidden(code: int) -> bool:
    """Whether it is a tag character, a spare variation selector or a character of no width.

    Joiners do not count, because they are part of spelling.
    """
    return 0xE0000 <= code <= 0xE0FFF or code == 0x200B or 0x2060 <= code <= 0x206F


def normalized(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """The text in one of Unicode's normal forms.

    A long text is done piece by piece, because sorting a long run of accents takes quadratic time.
    """
    import unicodedata

    if len(text) <= 500:
        return unicodedata.normalize(form, text)
    pieces = re.findall(r"(?s).{1,500}\S{0,100}", text)
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)


def utf16_length(text: str) -> int:
    """Length in UTF-16 units, which is how hosts measure a prompt."""
    if text.isascii():
        return len(text)
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def clip(text: str, limit: int) -> str:
    """The text cut to at most `limit` UTF-16 units, ending in `…` if anything was cut."""
    if len(text) <= limit and utf16_length(text) <= limit:
        return text
    if limit < 1:
        return ""
    head = text[:limit].encode("utf-16-le", "surrogatepass")[: (limit - 1) * 2]
    kept = head.decode("utf-16-le", "ignore")
    space = kept.rfind(" ")
    if space > max(len(kept) - _LONGEST_CLIPPED_WORD, len(kept) // 2):
        kept = kept[: space + 1]
    return kept + "…"


def listed(names: list[str], most: int = 10) -> str:
    """The first few names with commas between them, and a count of the rest."""
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most:,} more"
    return text


def counted(number: int, noun: str) -> str:
    """A number with its noun: `1 finding`, `2 findings`."""
    if number != 1:
        noun += "s"
    return f"{number:,} {noun}"
