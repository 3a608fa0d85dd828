"""Git's merge driver for files of entries. It moves whole entries, never single lines."""

from __future__ import annotations

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import as_bytes, as_text, read_bytes, write_atomically
from mailbox_vault.memory.formats.conflicts import sides
from mailbox_vault.memory.formats.parser import TANGLED, Entry, split_entries
from mailbox_vault.memory.formats.records import entries_in

_BY_HAND = "these files cannot be merged entry by entry. Merge them by hand."


def merge_files(base: str, ours: str, theirs: str) -> None:
    """Merge three files into `ours`, as git expects. On failure it is left as it was."""
    texts = (as_text(read_bytes(path)) for path in (base, ours, theirs))
    write_atomically(ours, as_bytes(merge(*texts)))


def merge(base: str, ours: str, theirs: str) -> str:
    """A text with both sides' entries. Where both changed one, both versions are kept.

    A deletion or an edit on one side holds, since that is how a secret gets scrubbed.
    """
    base_entries = _by_content(base)
    our_entries = _by_content(ours)
    their_entries = _by_content(theirs)
    if any(entry.flaw == TANGLED for entry in (*our_entries.values(), *their_entries.values())):
        raise MailboxError(_BY_HAND)
    entries = _merge_entries(base_entries, our_entries, their_entries)
    merged = assemble(_merge_tops(base, ours, theirs), entries)
    if merged is None:
        raise MailboxError(_BY_HAND)
    return merged


def assemble(top: str, entries: list[Entry]) -> str | None:
    """A file of these entries; None if one would read differently beside its new neighbours."""
    text = "".join(entry.text() for entry in entries)
    if top.strip():
        text = top.strip("\n") + "\n" + text
    if list(_by_content(text)) != [_content(entry) for entry in entries]:
        return None
    return text


def _merge_entries(
    base: dict[str, Entry], ours: dict[str, Entry], theirs: dict[str, Entry]
) -> list[Entry]:
    """Our entries in their order, then those that only the other side added."""
    their_new = {content: entry for content, entry in theirs.items() if content not in base}
    # A new entry of theirs with the head of one that they dropped is an edit, and takes its place.
    first_with_head = {_head(entry): content for content, entry in reversed(their_new.items())}
    merged = []
    for content, entry in ours.items():
        if content in theirs or content not in base:
            merged.append(entry)
            continue
        edited = first_with_head.pop(_head(entry), None)
        if edited and edited not in ours:
            merged.append(their_new.pop(edited))
    merged += [entry for content, entry in their_new.items() if content not in ours]
    return merged


def _by_content(text: str) -> dict[str, Entry]:
    """A file's entries by all that they say, so that a changed entry counts as a new one."""
    return {_content(entry): entry for entry in entries_in(text)}


def _content(entry: Entry) -> str:
    return repr((entry.subject, entry.time_text, entry.body, entry.fields, entry.is_readable()))


def _head(entry: Entry) -> tuple[str, str | None]:
    return entry.subject, entry.time_text


def _merge_tops(base: str, ours: str, theirs: str) -> str:
    """Merge what stands above the files' entries. If both sides changed it, both are kept."""
    base_top, our_top, their_top = map(_top, (base, ours, theirs))
    if their_top in (base_top, our_top):
        return our_top
    if our_top == base_top:
        return their_top
    return f"{our_top}\n\n{their_top}"


def _top(text: str) -> str:
    top, _ = split_entries(sides(text)[0])
    return top.strip("\n")
