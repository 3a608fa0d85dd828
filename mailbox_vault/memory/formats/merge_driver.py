"""Git's merge driver for files of entries. It moves whole entries and never weaves two."""

from __future__ import annotations

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import as_bytes, as_text, read_bytes, write_atomically
from mailbox_vault.memory.formats.conflicts import sides
from mailbox_vault.memory.formats.parser import TANGLED, Entry, split_entries
from mailbox_vault.memory.formats.records import entries_in

_BY_HAND = "these files cannot be merged entry by entry. Merge them by hand."


def merge_files(base: str, ours: str, theirs: str) -> None:
    """Leave the result in `ours`, as git expects; on failure, leave it as it was."""
    texts = (as_text(read_bytes(path)) for path in (base, ours, theirs))
    write_atomically(ours, as_bytes(merge(*texts)))


def merge(base: str, ours: str, theirs: str) -> str:
    """Both sides' entries. Where both changed one, both versions are kept."""
    before, left, right = _entries(base), _entries(ours), _entries(theirs)
    if any(entry.flaw == TANGLED for entry in (*left.values(), *right.values())):
        raise MailboxError(_BY_HAND)
    # An edited entry keeps its place.
    edits = {_head(entry): key for key, entry in reversed(right.items()) if key not in before}
    entries: list[Entry] = []
    # A deletion or an edit on one side holds, since that is how a secret gets scrubbed.
    for key, entry in left.items():
        if key in right or key not in before:
            entries.append(entry)
        elif (edited := edits.pop(_head(entry), None)) and edited not in left:
            entries.append(right.pop(edited))
    entries += [entry for key, entry in right.items() if key not in left and key not in before]
    merged = assemble(_top(base, ours, theirs), entries)
    if merged is None:
        raise MailboxError(_BY_HAND)
    return merged


def assemble(top: str, entries: list[Entry]) -> str | None:
    """A file of these entries, unless one would read differently beside its new neighbours."""
    text = (top.strip("\n") + "\n" if top.strip() else "") + "".join(e.text() for e in entries)
    return text if list(_entries(text)) == [repr(_reading(entry)) for entry in entries] else None


def _entries(text: str) -> dict[str, Entry]:
    """By all that they say, so that a changed entry counts as a new one."""
    return {repr(_reading(entry)): entry for entry in entries_in(text)}


def _reading(entry: Entry) -> tuple[object, ...]:
    return entry.subject, entry.time_text, entry.body, repr(entry.fields), entry.is_readable()


def _head(entry: Entry) -> tuple[str, str | None]:
    return entry.subject, entry.time_text


def _top(*texts: str) -> str:
    base, ours, theirs = (split_entries(sides(text)[0])[0].strip("\n") for text in texts)
    if theirs in (base, ours):
        return ours
    return theirs if ours == base else f"{ours}\n\n{theirs}"
