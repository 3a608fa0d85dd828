"""Looking a finding up by its id. It needs the index, and none of the ranking."""

from __future__ import annotations

import os

from mailbox_vault.core.errors import NotFoundError
from mailbox_vault.core.ids import is_short_hash
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.formats.part_records import part_named
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.search import slices
from mailbox_vault.memory.search.candidates import Scope
from mailbox_vault.memory.search.index import Index, Progress
from mailbox_vault.memory.store.snapshot import Snapshot


def look_up(snapshot: Snapshot, id: str, progress: Progress | None = None) -> Record:
    """The finding or part with this id, whether or not it stands."""
    for vault in filter(None, (snapshot, snapshot.user)):
        record = record_with_id(Index(vault, None, progress), id, Scope())
        if record:
            return record
    raise NotFoundError(
        f"no finding has the id '{clip(one_line(id), 60)}'. `mailbox search WORDS` shows ids."
    )


def record_with_id(index: Index, text: str, scope: Scope) -> Record | None:
    """The finding or part that the text names, if it is an id such as `[7f3kq2md.4]`."""
    wanted = text.strip().strip("[]").lower()
    whole_id, _, part_number = wanted.partition(".")
    if not is_short_hash(whole_id):
        return None
    condition, values = scope.sql()
    sql = f"""SELECT file, start, end FROM findings CROSS JOIN slices USING (slice)
        WHERE id = :id AND {condition} ORDER BY time"""
    places = index.ask(lambda db: db.execute(sql, {**values, "id": whole_id}).fetchall())
    for file, start, end in places:
        for record in slices.records(index.snapshot, os.fsdecode(file), start, end):
            if record.id == whole_id:
                return part_named(record, wanted) if part_number else record
    return None
