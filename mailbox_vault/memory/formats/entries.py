"""How we write an entry, so that any body comes back exactly (docs/reference/formats.md)."""

from __future__ import annotations

import json
import re
from datetime import datetime
from typing import Any

from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.times import stamp
from mailbox_vault.memory.formats.markdown import is_rule

VERSION = 1
FIELDS_MARK = "<!-- mailbox-vault "
FILE_TOP = "<!-- markdownlint-disable-file -->\n"
"""The first line of a file of entries. markdownlint's own command looks for no other sign."""

# How the lines begin that could be taken for a rule, a heading, our comment or a conflict marker.
_STRUCTURE = ("---", "___", "***", "##", FIELDS_MARK.rstrip(), *(mark * 7 for mark in "<=>|"))
# Characters that editors, git or our own decoding would change.
_FRAGILE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]"
# What follows the `&` in the escape of such a character, or of `&` itself (38).
_REFERENCE = r"#([0-8]|1[1-9]|2[0-9]|3[018]|12[7-9]|1[3-5][0-9]|65279);"


def render_entry(subject: str, time: datetime, body: str, fields: dict[str, Any]) -> str:
    """The text to append to a file of entries. Empty fields are left out."""
    stored = _escape(body)
    given = {name: value for name, value in fields.items() if value}
    data = _json_in_comment({"v": VERSION, **given, "chars": len(stored.strip())})
    return f"\n## {subject}\n**Time**: {stamp(time)}\n{FIELDS_MARK}{data} -->\n\n{stored}\n\n---\n"


def _json_in_comment(value: object) -> str:
    data = json_line(value, compact=True)
    return data.replace(">", "\\u003e").replace("--", "-\\u002d")  # these could end the comment


def json_line(value: object, *, compact: bool = False) -> str:
    """One line of JSON that reads back the same, even with a file's name that is not Unicode."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":") if compact else None)
    if text.isprintable():
        return text
    return re.sub("[\ud800-\udfff\ufeff]", lambda match: f"\\u{ord(match[0]):04x}", text)


def read_fields(line: str) -> dict[str, Any]:
    """The fields in our comment; none if it was damaged."""
    return json_object(line.strip().removeprefix(FIELDS_MARK).removesuffix("-->"))


def may_have_field(data: bytes, name: str) -> bool:
    """Whether a file could hold an entry with this field. If not, it need not be parsed."""
    is_utf16 = b"\0" in data
    return is_utf16 or f'"{name}":'.encode() in data


def may_have_value(data: bytes, name: str, value: str) -> bool:
    """Whether a file could hold an entry in which the field has this value."""
    return f'"{name}":{_json_in_comment(value)}'.encode() in data or b"\0" in data


def states_id(data: bytes, id: str) -> bool:
    """Whether a file holds an entry that we wrote with this id, judged without parsing it."""
    return f'"id":"{id}"'.encode() in data


def stated_ids(text: str) -> list[str]:
    """The ids of the entries that we wrote in a file, found without parsing it."""
    return re.findall(r'"id":"(\w+)"', text)


def last_field(text: str, name: str) -> str | None:
    """The value of the last field of this name in a file, found without parsing the file.

    It is only for text values in which JSON escapes nothing.
    """
    _, found, rest = text.rpartition(f'"{name}":"')
    if not found:
        return None
    return rest.partition('"')[0]


def is_newer(fields: dict[str, Any]) -> bool:
    """Whether a later release wrote the entry, in a format that this one does not know."""
    version = fields.get("v")
    return isinstance(version, int) and version > VERSION


def _escape(body: str) -> str:
    """Write fragile characters as `&#13;`, and indent lines that would look like structure."""
    if "&#" in body or not body.replace("\n", "").replace("\t", "").isprintable():
        body = re.sub(f"&(?={_REFERENCE})|{_FRAGILE}", lambda match: f"&#{ord(match[0])};", body)
    return "\n".join(" " + line if _is_structure(line) else line for line in body.split("\n"))


def unescape(stored: str) -> str:
    """The body as it was given, from its stored form."""
    if stored.startswith(" ") or "\n " in stored:
        # Cutting only at indented lines is much faster than looking at every line.
        first, *indented = f"\n{stored}".split("\n ")
        restored = ("\n" + text if _is_structure(text) else "\n " + text for text in indented)
        stored = (first + "".join(restored)).removeprefix("\n")
    if "&#" in stored:
        stored = re.sub(f"&{_REFERENCE}", lambda match: chr(int(match[1])), stored)
    return stored


def _is_structure(text: str) -> bool:
    """Whether its first line, unindented, would end the entry, start another or mark a conflict."""
    text = text.lstrip(" ")
    if not text.startswith(_STRUCTURE):
        return False
    if text[0] in "-_*":
        return is_rule(text.partition("\n")[0])
    return not text.startswith("###")
