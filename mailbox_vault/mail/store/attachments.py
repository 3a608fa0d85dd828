"""Copies of attached files, in a folder for each message."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TypedDict

from mailbox_vault.core import limits, names
from mailbox_vault.core.encoding import decode, wide_codec
from mailbox_vault.core.errors import InvalidError, NotFoundError, reason
from mailbox_vault.core.files import read_bytes, write_atomically
from mailbox_vault.core.location import Location
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import one_line
from mailbox_vault.mail.store import folder, safety
from mailbox_vault.mail.store.folder import ATTACHMENTS

_SNIFFED_BYTES = 8192
_MAX_STEM_BYTES = 200
_MAX_EXTENSION_BYTES = 30


class Copy(TypedDict):
    """The record of one attachment, as it is stored in its message's details."""

    name: str
    size: int
    file: str
    """The copy's path inside the folder of attachments."""


def copy_in(location: Location, paths: Sequence[str], *, redact: bool) -> list[Copy]:
    """Copy all of the files into the vault, or none."""
    if not paths:
        return []
    for path in paths:
        _check_attachable(path)
    subfolder = os.urandom(8).hex()
    copies: list[Copy] = []
    taken: set[str] = set()
    try:
        for path in paths:
            content = _without_secrets(_read(path), f"the attachment {one_line(path)}", redact)
            name = _claim_name(path, taken)
            file = f"{subfolder}/{_name_on_disk(name)}"
            copies.append({"name": name, "size": len(content), "file": file})
            safety.prepare_folder(location)
            write_atomically(os.path.join(folder.in_vault(location), ATTACHMENTS, file), content)
    except BaseException:
        discard(location, copies)
        raise
    return copies


def discard(location: Location, copies: Sequence[Copy]) -> None:
    """Remove the copies made for a message that was not stored."""
    if not copies:
        return
    import shutil

    subfolder = os.path.dirname(copies[0]["file"])
    path = os.path.join(folder.in_vault(location), ATTACHMENTS, subfolder)
    shutil.rmtree(path, ignore_errors=True)


def _check_attachable(path: str) -> None:
    if not os.path.isfile(path):
        problem = "it is not a plain file" if os.path.exists(path) else "there is no such file"
        raise NotFoundError(f"cannot attach {one_line(path)}: {problem}. Give the path of a file.")
    limits.check_attachment(os.path.getsize(path), one_line(path))


def _read(path: str) -> bytes:
    try:
        return read_bytes(path)
    except OSError as error:
        raise InvalidError(
            f"cannot attach {one_line(path)}: {reason(error)}. Check its permissions."
        ) from error


def _without_secrets(content: bytes, what: str, redact: bool) -> bytes:
    if b"\0" in content[:_SNIFFED_BYTES] and not wide_codec(content[:4]):
        return content  # not text
    text = decode(content, keep_line_ends=True)
    masked = guard(text, what, redact=redact)
    return content if masked == text else masked.encode()


def _claim_name(path: str, taken: set[str]) -> str:
    """Choose a name and add it to `taken`: the file's own, else with `-2` or `-3` in it."""
    name = one_line(os.path.basename(path)) or "attachment"
    name = re.sub(f"[{re.escape(names.FORBIDDEN)}]", "_", name)
    stem, extension = os.path.splitext(name)
    stem = _first_bytes(stem, _MAX_STEM_BYTES)
    extension = _first_bytes(extension, _MAX_EXTENSION_BYTES)
    name = stem + extension
    number = 1
    while _name_on_disk(name).casefold() in taken:
        number += 1
        name = f"{stem}-{number}{extension}"
    taken.add(_name_on_disk(name).casefold())
    return name


def _first_bytes(text: str, count: int) -> str:
    return text.encode()[:count].decode(errors="ignore")


def _name_on_disk(name: str) -> str:
    """Add `.txt` to a Markdown file's name: other tools take every `*.md` for memory."""
    return f"{name}.txt" if name.lower().endswith(".md") else name
