"""What an agent is told at a prompt or between two steps.

Most steps need only one of a search, a block and the mail, so each is imported where it is needed.
"""

from __future__ import annotations

import re
import time
from functools import partial

from mailbox_vault.core.files import read_text
from mailbox_vault.core.ids import short_hash, words_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.settings import Settings
from mailbox_vault.core.text import utf16_length
from mailbox_vault.hooks import pending, runs, vaults
from mailbox_vault.hooks.call import HOOK_SECONDS
from mailbox_vault.hooks.errors import Errors
from mailbox_vault.hooks.failures import attempt, attempt_within, warn
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import CONTEXT_LIMIT, MAIL_ROOM, PROMPT, HookEvent
from mailbox_vault.mail import change_token
from mailbox_vault.memory.formats.filenames import CONTEXT

TYPE_CHECKING = False  # a step that only logs loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from mailbox_vault.memory.block.rows import Row

_WITHDRAWN = "Findings that you were shown have been withdrawn:"
_CONTEXT_CALL = r"mailbox\S{0,9} context\b|memory_context"
_BLANK_LINE = "\n\n"


class News:
    """The paragraphs of one answer to an agent, and the room that is left for more."""

    def __init__(self, limit: int) -> None:
        self.room = limit
        self._paragraphs: list[str] = []

    def add(self, text: str | None) -> None:
        if text:
            self._paragraphs.append(text)
            self.room -= utf16_length(text) + len(_BLANK_LINE)

    def text(self) -> str:
        return _BLANK_LINE.join(self._paragraphs)


def step(location: Location, host: Host, event: HookEvent, run: Run) -> str:
    """Give the news for the agent. The run is saved first, so that nothing is told twice."""
    if pending.has_woken_or_moved(event, run):
        run.active = True
        run.cwd = event.cwd or run.cwd
    vaults.follow(host, event, run)
    if run.captures and pending.has_report(event):
        from mailbox_vault.hooks.capture import note_reports

        note_reports(run, event.handed_back, pending.sent_to_lead(event))
    if event.handed_back:
        run.must_stop = True
        run.save(location)
        return ""  # it reads nothing more

    task_before = run.task
    news = News(CONTEXT_LIMIT - MAIL_ROOM)
    prompt = event.prompt if event.kind == PROMPT else ""
    if pending.needs_introduction(run):
        if not run.identified and not prompt:
            prompt = attempt(location, "task", lambda: host.task(event)) or ""
        news.add(_introduce(location, host, event, run))
    errors = attempt(location, "errors", lambda: Errors(pending.errors(event))) or Errors([])
    news.add(attempt(location, "traps", lambda: errors.met_before(location, run)))
    prompt = take_prompt(location, run, prompt)
    news.add(_note_work(location, event, run))
    add_memory(news, location, host, event, run, prompt, errors)
    news.add(attempt(location, "corrections", lambda: corrections(location, run, news.room)))
    attempt(location, "context", lambda: _note_saved_context(location, event, run))
    # Presence has an agent's first task. Sessions that must be told apart show their latest.
    is_new_task = run.task != task_before and (run.address or not task_before)
    mail = partial(_mail_notice, location, run, run.task if is_new_task else "")
    news.add(attempt_within(location, "mail", HOOK_SECONDS, mail))
    attempt(location, event.name, lambda: run.save(location))
    return news.text()


def _introduce(location: Location, host: Host, event: HookEvent, run: Run) -> str | None:
    """The spawn block, if the agent has had none or turns out to have a name."""
    block = None
    if not run.welcomed or (event.agent_id and not run.identified):
        from mailbox_vault.hooks.welcome import resolve_identity

        block = attempt(location, "load", lambda: resolve_identity(location, host, event, run))
        if block is None:
            warn("load", f"the memory of {run.agent} could not be read, so it was not given.")
    run.welcomed = run.identified = True
    return block


def _note_work(location: Location, event: HookEvent, run: Run) -> str | None:
    """Log the step's edits and commands, and give a notice if another run has the same files."""
    notice = None
    is_flagged = pending.is_flagged(location, run)
    if is_flagged:
        run.edited = []  # so that an edit of a file that the other has is noted again
    edited = pending.new_edits(event, run)
    needs_logging = pending.needs_logging(location, event, run)
    run.edited += map(short_hash, edited)
    if edited or is_flagged:
        from mailbox_vault.hooks import overlaps

        notice = attempt(location, "edits", lambda: overlaps.notice(location, run, edited))
    if needs_logging:
        from mailbox_vault.hooks.work import note_step

        attempt(location, "work", lambda: note_step(location, event, run, edited))
    return notice


def take_prompt(location: Location, run: Run, prompt: str) -> str:
    """Note the prompt in the run, and give it unless it is the last one again."""
    if not prompt:
        return ""
    if short_hash(prompt) == run.prompt_hash:
        run.awaits_answer = run.captures
        return ""  # some hosts give it twice, and the second time would bring the next best
    from mailbox_vault.hooks.prompts import note_prompt

    run.prompt_hash = short_hash(prompt)
    run.search_retries = 0
    run.must_stop = False
    note_prompt(location, run, prompt)
    return prompt


def add_memory(
    news: News,
    location: Location,
    host: Host,
    event: HookEvent,
    run: Run,
    prompt: str,
    errors: Errors,
) -> None:
    """Add what bears on the prompt, and on the event's files and failures."""
    if prompt.startswith("/mailbox"):
        return
    files = pending.new_files(event, run)
    if prompt or run.search_retries or errors.outputs or files:
        news.add(_search(location, run, prompt, files, errors, news.room))

    def visit_others() -> None:
        has_question = bool(prompt or errors.outputs)
        for other, its_files in vaults.concerned(location, run, files, has_question=has_question):
            from mailbox_vault.hooks.visits import Visit

            visit = Visit(other, run, host.project(event.payload), Settings(location))
            news.add(visit.news(prompt, its_files, errors, news.room))

    attempt_within(location, "recall", HOOK_SECONDS, visit_others)


def _search(
    location: Location, run: Run, prompt: str, files: list[str], errors: Errors, room: int
) -> str:
    """What is found in time. The search ends early enough for the rest of the news to be told."""
    found = ""

    def search() -> bool:
        nonlocal found
        settings = Settings(location)
        if not (run.recall_room(settings) or run.trial):
            run.note_files(files)
            run.search_retries = 0
            return True
        if not (prompt or run.search_retries):
            from mailbox_vault.memory.search.precheck import knows_nothing_of

            if knows_nothing_of(location, files, errors.outputs, errors.calls):
                run.note_files(files)
                return True
        from mailbox_vault.hooks.recall import Recall

        recall = Recall(location, run, room, settings)
        try:
            if prompt:
                recall.add_prompt(prompt)
            elif run.search_retries:
                recall.retry_prompt()
            recall.add_errors(errors.outputs, errors.calls)
            recall.add_files(files)
        finally:
            found = recall.text()  # the run has it as told
        return True

    if not attempt_within(location, "recall", HOOK_SECONDS, search):
        run.search_retries = 0
        warn("recall", "a search of memory was not finished, so the agent may lack a reminder.")
    return found


def corrections(location: Location, run: Run, room: int) -> str:
    """A notice of the findings that have been withdrawn since the agent was shown them."""
    if not pending.has_changed_ledger(run):
        return ""
    from mailbox_vault import briefing
    from mailbox_vault.memory.store.snapshot import Snapshot

    stamps = {path: runs.stamp(path) for path in run.watched}  # before the ledgers are read
    others = filter(None, (vaults.holding(location, folder, run.host) for folder in run.vaults))
    untold: dict[str, Row] = {}
    for snapshot in (Snapshot(location, with_user=True), *map(Snapshot, others)):
        untold |= briefing.corrections(snapshot, run.shown_ids, run.withdrawn)
    text = _WITHDRAWN
    rows = []
    for key, row in untold.items():
        longer = f"{text}\n{row.text}"
        if utf16_length(longer) > room:
            break
        text = longer
        rows.append(row)
        run.withdrawn.append(key)
    if len(rows) == len(untold):  # otherwise the old stamps bring the rest at the next step
        run.watched = stamps
    run.note_told("news", "", rows)
    return text if rows else ""


def _note_saved_context(location: Location, event: HookEvent, run: Run) -> None:
    """If this step saved the mailbox's context, remember that text as the run's own."""
    if not pending.has_changed_context(location, run):
        return
    path = location.path(run.agent, CONTEXT)
    stamp = runs.stamp(path)
    was_written = not runs.has_same_content(run.context_stamp, stamp)
    run.context_stamp = stamp
    if was_written and re.search(_CONTEXT_CALL, str(event.payload)):
        run.documents["context"] = words_hash(read_text(path))


def _mail_notice(location: Location, run: Run, new_task: str) -> str | None:
    """A notice of new mail. While the mail is open, the agent is also recorded as running."""
    if not pending.needs_mail(location, run, has_new_task=bool(new_task)):
        return None
    from mailbox_vault.hooks import sessions
    from mailbox_vault.mail import notices

    attempt(location, "presence", lambda: sessions.find_address(location, run))
    mark_present(location, run, new_task)
    token = change_token.current(location, run.mail_name)  # before the mail is read
    notice = notices.announce_new(location, run.mail_name)
    run.mail_token = token
    run.mail_time = time.time()
    return notice


def mark_present(location: Location, run: Run, task: str = "") -> None:
    from mailbox_vault.mail import notices

    touch = partial(notices.touch_presence, location, run.mail_name, task or None)
    attempt(location, "presence", touch)
