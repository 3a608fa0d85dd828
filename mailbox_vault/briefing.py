"""What an agent is told: its spawn block, and later what has turned out to be wrong in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from itertools import islice

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.git import Repo
from mailbox_vault.core.ids import words_hash
from mailbox_vault.core.limits import LINES
from mailbox_vault.core.text import clip, for_prompt, one_line
from mailbox_vault.mail import notices
from mailbox_vault.memory.block.budget import Material
from mailbox_vault.memory.block.last_run import LastRun
from mailbox_vault.memory.block.rows import (
    FINDINGS,
    RULES,
    RUNS,
    TRAPS,
    UNFINISHED,
    Row,
    finding_row,
    summary_row,
)
from mailbox_vault.memory.block.select import gather
from mailbox_vault.memory.formats import sentences
from mailbox_vault.memory.formats.filenames import CONTEXT, HISTORIES
from mailbox_vault.memory.store.lessons import standing_rules
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.memory.sync.news import last_day_if_behind
from mailbox_vault.memory.work import folder

_LINES_FOR_EACH_MATCH = 3
_MOST_RULES = 5
_QUOTED_CHARS = 120
_REASON_CHARS = 460
_WITHDRAWAL_CHARS = 600


def material(
    snapshot: Snapshot,
    agent: str,
    task: str | None = None,
    lines: int = LINES,
    *,
    may_read: Callable[[str], bool] | None = None,
    mail: bool = True,
    work: Repo | None = None,
    own_run: str = "",
    other_names: Collection[str] = (),
) -> Material:
    """Gather all that could go into the block. `gather` explains most of the arguments."""
    matches = []
    if task and task.strip():
        from mailbox_vault.memory.search.finder import Finder

        found = Finder(snapshot, agent).for_task(task)
        readable = (match for match in found if not may_read or may_read(match.record.agent))
        most = max(lines // _LINES_FOR_EACH_MATCH, 1)
        matches = list(islice(readable, most))
    gathered = gather(
        snapshot,
        agent,
        lines,
        matches,
        may_read,
        work=work,
        own_run=own_run,
        other_names=other_names,
    )
    if mail:
        gathered.mail = notices.waiting_line(snapshot.location, gathered.agent)
    if hidden := snapshot.location.sparse_warning():
        gathered.trouble = f"Memory is missing here: {hidden}"
    return gathered


def add_rules(snapshot: Snapshot, gathered: Material) -> None:
    """Add the learned rules that nearly every session needs, unless the block has them anyway."""
    if gathered.is_independent:
        return
    shown = [row.id for row in (*gathered.pins, *gathered.matches)]
    rules = [rule for rule in standing_rules(snapshot) if rule.id not in shown][:_MOST_RULES]
    gathered.leave_out([rule.id for rule in rules])  # one that was kept is among the findings too
    gathered.rules = [finding_row(RULES, snapshot, rule, gathered.agent) for rule in rules]


def add_traps(snapshot: Snapshot, gathered: Material) -> None:
    """Add the commands that keep failing here, and the lint rules that keep being broken."""
    if os.path.isdir(folder.path(snapshot.location)) and not gathered.is_independent:
        from mailbox_vault.memory.work.traps import Traps

        lines = Traps(snapshot.location, snapshot.has_removed_words).at_start()
        gathered.traps = [Row(TRAPS, line) for line in lines]


def add_unfinished(snapshot: Snapshot, gathered: Material, work: Repo | None) -> None:
    """Add what the agent's last session left open where `work` stands, with its last answer."""
    if gathered.is_independent or not os.path.isdir(folder.path(snapshot.location)):
        return
    from mailbox_vault.memory.work import unfinished

    found = unfinished.find(snapshot.location, work, gathered.agent, snapshot.has_removed_words)
    if not found:
        return
    gathered.unfinished = [Row(UNFINISHED, found.line)]
    shown = [row.id for row in (*gathered.pins, *gathered.matches, *gathered.runs)]
    for answer in LastRun(snapshot, snapshot.mailbox(gathered.agent)).ending_of(found.run)[:1]:
        record = snapshot.standing(answer)
        if record and record.id == answer.id and record.id not in shown:
            gathered.unfinished.append(finding_row(RUNS, snapshot, record, gathered.agent))


def add_age(snapshot: Snapshot, gathered: Material) -> None:
    """Add a warning if the code has been fetched long after the team's memory."""
    day = last_day_if_behind(snapshot.location)
    if day and not gathered.trouble:
        gathered.trouble = (
            f"This memory is older than the code: the last `mailbox sync` was on {day}. "
            "The team may have corrected it since."
        )


def own_context(snapshot: Snapshot, gathered: Material, own: str) -> None:
    """Put a session's own saved context, whose hash is `own`, back if another has replaced it."""
    if not own or not gathered.context or words_hash(gathered.context) == own:
        return
    from mailbox_vault.memory.store.documents import versions

    history = snapshot.document(snapshot.mailbox(gathered.agent), HISTORIES[CONTEXT])
    text = next((old.text for old in versions(history) if words_hash(old.text) == own), None)
    if text is None:
        gathered.context_note = "by another session, not by this one"
    else:
        newer = f"mailbox context {shell_word(one_line(gathered.agent))}"
        gathered.context = text
        gathered.context_day = ""
        gathered.context_note = (
            f"this session's own; another session has saved a newer one: {newer}"
        )


def corrections(
    snapshot: Snapshot, shown: Collection[str], warned: Collection[str] = ()
) -> dict[str, Row]:
    """A row for each withdrawal that touches the ids that an agent was shown.

    Each has a name. Giving that in `warned` leaves the row out the next time.
    """
    news = {}
    shown_wholes = {id.partition(".")[0] for id in shown}
    for vault in filter(None, (snapshot, snapshot.user)):
        for key, line in vault.ledger.withdrawals.items():
            whole = key.partition(".")[0]
            name = f"{key} {line.when}"
            if whole not in shown_wholes or name in warned:
                continue
            wrong = vault.find(key, line.file)
            if key == whole or whole in shown or (wrong and wrong.id in shown):
                news[name] = _withdrawal_row(vault, key, wrong)
    return {name: row for name, row in news.items() if row}


def _withdrawal_row(snapshot: Snapshot, key: str, wrong: Record | None) -> Row | None:
    outcome = snapshot.ledger.outcome(key)
    right = snapshot.find(*outcome.correction) if outcome and outcome.correction else None
    if not right:
        why = outcome.why if outcome else None
        fate = one_line(for_prompt(f"was retracted: {why or 'do not rely on it.'}"))
        return Row(FINDINGS, f"{_named(key, wrong)} {sentences.shortened(fate, _REASON_CHARS)}")
    if right.is_kept() and right.field("supersedes") == key:
        return None  # the same words under another id
    opening = f"{_named(key, wrong)} was corrected by [{right.id}] "
    return summary_row(FINDINGS, snapshot, right, opening).cut_to(_WITHDRAWAL_CHARS)


def _named(key: str, wrong: Record | None) -> str:
    """The start of a line about a withdrawn finding: enough to know it again."""
    named = f"[{key}]"
    if wrong:
        words = wrong.entry.body if wrong.span else wrong.subject
        named = f"[{wrong.id}] {clip(one_line(words), _QUOTED_CHARS)}".strip()
    return one_line(for_prompt(f"- {named} "))
