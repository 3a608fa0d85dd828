"""What an agent is told: its spawn block, and later what has turned out to be wrong in it."""

from __future__ import annotations

from itertools import islice

from mailbox_vault.core.ids import words_hash
from mailbox_vault.core.limits import LINES
from mailbox_vault.core.text import clip, for_prompt, one_line, shell_word
from mailbox_vault.mail import notices
from mailbox_vault.memory.block.budget import Material
from mailbox_vault.memory.block.rows import FINDINGS, Row, ledger_of
from mailbox_vault.memory.block.select import gather
from mailbox_vault.memory.formats.filenames import CONTEXT, HISTORIES
from mailbox_vault.memory.store.snapshot import Record, Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection


def material(
    snapshot: Snapshot,
    agent: str,
    task: str | None = None,
    lines: int = LINES,
    *,
    may_read: Callable[[str], bool] | None = None,
    mail: bool = True,
) -> Material:
    """All that could go into the block."""
    matches = []
    if task and task.strip():
        from mailbox_vault.memory.search.finder import Finder

        found = Finder(snapshot, agent).for_task(task)
        readable = (match for match in found if not may_read or may_read(match.record.agent))
        matches = [(x.record, x.quote) for x in islice(readable, max(lines // 3, 1))]
    gathered = gather(snapshot, agent, lines, matches, may_read)
    gathered.mail = notices.waiting_line(snapshot.location, gathered.agent) if mail else None
    if hidden := snapshot.location.hidden():
        gathered.trouble = f"Memory is missing here: {hidden}"
    return gathered


def own_context(snapshot: Snapshot, gathered: Material, own: str) -> None:
    """Give a session back the hand-off with this hash, if another session has replaced it."""
    if not own or not gathered.context or words_hash(gathered.context) == own:
        return
    from mailbox_vault.memory.store.documents import versions

    history = snapshot.document(snapshot.mailbox(gathered.agent), HISTORIES[CONTEXT])
    text = next((old.text for old in versions(history) if words_hash(old.text) == own), None)
    if text is None:
        gathered.context_note = "by another session, not by this one"
    else:
        newer = f"mailbox context {shell_word(one_line(gathered.agent))}"
        gathered.context, gathered.context_day = text, ""
        gathered.context_note = (
            f"this session's own; another session has saved a newer one: {newer}"
        )


def corrections(
    snapshot: Snapshot, shown: Collection[str], warned: Collection[str] = ()
) -> dict[str, Row]:
    """A row for each withdrawal that touches these ids, by a name that can be given in `warned`."""
    news = {}
    wholes = {id.partition(".")[0] for id in shown}
    for vault in filter(None, (snapshot, snapshot.user)):
        for key, line in vault.ledger.withdrawals.items():
            whole = key.partition(".")[0]
            if whole not in wholes or (name := f"{key} {line.when}") in warned:
                continue
            wrong = vault.find(key, line.file)
            if key == whole or whole in shown or (wrong and wrong.id in shown):
                news[name] = _withdrawal(vault, key, wrong)
    return {name: row for name, row in news.items() if row}


def _withdrawal(snapshot: Snapshot, key: str, wrong: Record | None) -> Row | None:
    end = snapshot.ledger.outcome(key)
    right = snapshot.find(*end.correction) if end and end.correction else None
    if right and right.field("supersedes") == key and right.entry.fields.get("kept"):
        return None  # the same words under another id
    words = (wrong.entry.body if wrong.span else wrong.subject) if wrong else ""
    named = f"[{wrong.id if wrong else key}] {clip(one_line(words), 120)}".strip()
    if right:
        said = f"was corrected by [{right.id}] {right.subject}: {right.gist()}"
    else:
        said = f"was retracted: {(end and end.why) or 'do not rely on it.'}"
    line = clip(one_line(for_prompt(f"- {named} {said}")), 600)
    return Row(FINDINGS, line, right, ledger_of(snapshot, right) if right else "")
