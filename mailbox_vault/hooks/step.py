"""What an agent is told at a prompt or between steps. This runs at every one: keep it light."""

from __future__ import annotations

import time

from mailbox_vault.core import names
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.text import units
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.failures import attempt
from mailbox_vault.hosts.events import CONTEXT_LIMIT, MAIL_ROOM, PROMPT
from mailbox_vault.mail import addresses, change_token
from mailbox_vault.memory.formats.filenames import CONTEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.location import Location
    from mailbox_vault.hosts.events import HookEvent

_WITHDRAWN = "Findings that you were shown have been withdrawn:"
_PRESENCE_SECONDS = 20


def step(location: Location, event: HookEvent, run: runs.Run) -> str:
    """The news. The run is saved before it is given, so that nothing is told twice."""
    before = dict(vars(run))
    run.active, run.cwd = True, event.cwd or run.cwd
    if _note_reports(event, run):
        run.save(location)
        return ""  # it has handed back, and reads nothing more
    told: list[str | None] = []
    prompt = event.prompt if event.kind == PROMPT else ""
    if not run.settled and not prompt:
        prompt = attempt(location, "task", lambda: event.host.task(event)) or ""
    if not run.welcomed or (event.agent_id and not run.settled):
        from mailbox_vault.hooks import start

        told.append(attempt(location, "load", lambda: start.settle(location, event, run)))
    run.welcomed = run.settled = True
    told += memory_for(location, event, run, prompt, _room(told))
    told.append(attempt(location, "corrections", lambda: corrections(location, run, _room(told))))
    attempt(location, "context", lambda: _note_hand_off(location, event, run))
    if not run.anonymous:
        task = "" if before["task"] else run.task
        told.append(attempt(location, "mail", lambda: _mail(location, run, task)))
    if vars(run) == before:
        run.touch(location)
    else:
        attempt(location, event.name, lambda: run.save(location))
    return "\n\n".join(filter(None, told))


def memory_for(
    location: Location, event: HookEvent, run: runs.Run, prompt: str, room: int
) -> list[str]:
    """What bears on the prompt, and on the event's files and failures."""
    reminder = ""
    if prompt and run.searched == (searched := short_hash(prompt)):
        prompt = ""  # some hosts give it twice, and the second time would bring the next best
    if prompt:
        run.searched = searched
        from mailbox_vault.hooks.prompts import note_prompt, rule_reminder

        note_prompt(run, prompt)
        reminder = rule_reminder(prompt) if run.keeps and not event.agent_id else ""
        run.tries = 0
    files = [file for file in dict.fromkeys(event.files) if file not in run.files]
    if prompt.startswith("/mailbox") or not (prompt or files or event.failures or run.tries):
        return []

    def recall() -> str:
        from mailbox_vault.hooks.recall import Recall

        found = Recall(location, run, room - units(reminder) - 2)
        if prompt or run.tries:
            found.prompt(prompt or run.asked, is_retry=not prompt)
        found.errors([output for _, output in event.failures])
        found.files(files)
        return found.text()

    return [attempt(location, "recall", recall) or "", reminder]


def mark_present(location: Location, run: runs.Run, task: str = "") -> None:
    from mailbox_vault.mail import notices

    attempt(location, "presence", lambda: notices.touch_presence(location, run.agent, task or None))


def _mail(location: Location, run: runs.Run, task: str) -> str | None:
    """A notice of new mail. Opening the mail takes a sixth of a step, so it needs a reason."""
    is_recent = 0 <= time.time() - run.mail_time < _PRESENCE_SECONDS
    if is_recent and not task and (change_token.sign(location, run.agent) or None) == run.mail_sign:
        return None
    from mailbox_vault.mail import notices

    mark_present(location, run, task)
    sign = change_token.sign(location, run.agent)
    notice = notices.announce_new(location, run.agent)
    run.mail_sign, run.mail_time = sign, time.time()
    return notice


def corrections(location: Location, run: runs.Run, room: int) -> str:
    if (stamps := {path: runs.stamp(path) for path in run.watched}) == run.watched:
        return ""
    from mailbox_vault import briefing
    from mailbox_vault.memory.store.snapshot import Snapshot

    text, rows = _WITHDRAWN, []
    news = briefing.corrections(Snapshot(location, with_user=True), run.ids, run.withdrawn)
    for key, row in news.items():
        if units(text) + units(row.text) + 1 > room:
            break  # the rest is told at the next step
        text += f"\n{row.text}"
        rows.append(row)
        run.withdrawn = [*run.withdrawn, key]
    else:
        run.watched = stamps
    run.note("news", "", rows)
    return text if rows else ""


def _room(told: list[str | None]) -> int:
    return CONTEXT_LIMIT - MAIL_ROOM - sum(units(text) + 2 for text in told if text)


def _note_reports(event: HookEvent, run: runs.Run) -> bool:
    """Keep a report that travels in a tool call. True if the agent has handed back."""
    sent = [message for to, message in event.sent if names.fold(to) in addresses.LEADERS]
    if run.keeps and (event.handed_back or sent):
        from mailbox_vault.hooks.stop import outweighs
        from mailbox_vault.memory.store.captured import Answer

        for answer in filter(Answer.is_worth_keeping, map(Answer, event.handed_back)):
            run.handed_back = answer.text
        for answer in filter(Answer.is_worth_keeping, map(Answer, sent)):
            run.sent = run.sent if outweighs(run.sent, answer.text) else answer.text
    return bool(event.handed_back)


def _note_hand_off(location: Location, event: HookEvent, run: runs.Run) -> None:
    """If this step saved the mailbox's context, that text is the run's own."""
    path = location.path(run.agent, CONTEXT)
    if (stamp := runs.stamp(path)) == run.context_stamp:
        return
    import re

    from mailbox_vault.core.files import read_text
    from mailbox_vault.core.ids import words_hash

    run.context_stamp = stamp
    if re.search(r"mailbox\S{0,9} context\b|memory_context", str(event.payload)):
        run.documents = run.documents | {"context": words_hash(read_text(path))}
