"""The end of an agent's turn: filing its answers and, for all but the lead, writing its marker."""

from __future__ import annotations

from functools import partial

from mailbox_vault.core import names
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import capture, runs, sessions, vaults, work
from mailbox_vault.hooks.failures import attempt, attempt_within, log, warn
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import MAIN, SUBAGENT, TEAMMATE, HookEvent
from mailbox_vault.mail import notices
from mailbox_vault.memory.formats.small_talk import is_host_message
from mailbox_vault.memory.formats.user_words import prompt_id

_LOCK_SECONDS = 5
_MAIL_SECONDS = 1.2


def stop(location: Location, host: Host, event: HookEvent, run: Run) -> str:
    """End the agent's turn, and warn the user if its answers cannot be filed.

    Gives a notice of mail if the agent is to go on for its sake. That happens once in a turn.
    """
    if event.agent_id and not run.identified:  # it has taken no step, which is rare
        from mailbox_vault.hooks.identity import identify
        from mailbox_vault.hooks.prompts import note_prompt

        identify(location, host, event, run)
        note_prompt(location, run, attempt(location, "task", lambda: host.task(event)) or "")
    notice = None
    is_shutting_down = run.kind == TEAMMATE and not event.answer
    if host.can_go_on(event) and not (run.must_stop or run.anonymous or is_shutting_down):
        notice = attempt_within(location, "mail", _MAIL_SECONDS, lambda: _directions(location, run))
    run.must_stop = bool(notice)
    run.needs_archive = run.kind != MAIN and not notice
    vaults.follow(host, event, run)
    try:
        _file_answers(location, event, run)
    except capture.NotFiledError as error:
        log(location, event.name, error)
        warn("filing", str(error))
    if not notice and (run.kind == SUBAGENT or is_shutting_down):
        mark_gone(location, run)
    return notice or ""


def _directions(location: Location, run: Run) -> str | None:
    sessions.find_address(location, run)
    notice = notices.announce_directions(location, run.mail_name)
    if notice and run.kind == SUBAGENT:
        notice += "\nThen give your report again: only your last message is passed on."
    return notice


def _file_answers(location: Location, event: HookEvent, run: Run) -> None:
    run.active = True
    run.cwd = event.cwd or run.cwd
    if event.answer and not is_host_message(event.answer):
        run.awaits_answer = False
    new_ids = []
    try:
        new_ids = end_turn(location, run, event.answer, _LOCK_SECONDS)
        if run.needs_archive:
            archive_run(location, run)
    finally:
        attempt(location, event.name, lambda: run.save(location))
        if run.captures and not event.agent_id:
            note = partial(work.note_stop, location, run, has_kept_answer=bool(new_ids))
            attempt(location, "work", note)
    if event.agent_id and (new_ids or run.changed):
        attempt(location, event.name, lambda: _report_to_session(location, run, new_ids))


def end_turn(location: Location, run: Run, last_message: str, timeout: float) -> list[str]:
    """File the turn's answers, and give the ids of the new ones."""
    texts = capture.take_answers(run, last_message)
    # What `/mailbox` shows is memory already, and a copy would outlive a retraction.
    if not run.captures or run.asked.startswith("/mailbox"):
        return []
    vault = vaults.for_answers(location, run)
    if not vault:
        return []
    new_ids = []
    for answer_id, file in capture.save_answers(vault, run, texts, timeout):
        if vault is location:
            run.answers.append([answer_id, file])
        run.known_ids += [answer_id, prompt_id(answer_id)]
        new_ids.append(answer_id)
    return new_ids


def _report_to_session(location: Location, run: Run, ids: list[str]) -> None:
    """Give the session a subagent's edits, and its reports as read: it is not told them again."""
    if not runs.find(location, run.session_key):
        return  # and leave no lock file for a run that does not exist
    from mailbox_vault.hooks import overlaps

    with runs.lock_run(location, run.session_key):
        session = runs.find(location, run.session_key)
        if session:
            session.known_ids += ids
            overlaps.hand_over(location, run, session)
            session.save(location)


def archive_run(location: Location, run: Run) -> None:
    """Write or renew the marker of the run's end. An anonymous agent gets none."""
    if run.captures and not run.anonymous:
        from mailbox_vault.memory.store.archive import archive  # most stops write no marker

        mail = attempt(location, "mail", lambda: notices.open_mail(location, run.agent)) or []
        # A lead that left no answer gets a marker only if its mailbox has changed.
        is_lead = run.kind == MAIN and names.fold(run.agent) == names.LEAD
        run.marker = archive(
            location,
            run.agent,
            run.team,
            open_mail=mail,
            marker=run.marker or None,
            captured=len(run.answers),
            if_changed_since=run.started if is_lead and not run.answers else None,
        )
    run.active = run.needs_archive = False


def mark_gone(location: Location, run: Run) -> None:
    """Record the agent as no longer running, unless another of its name is at work."""
    if not run.anonymous:
        attempt(location, "presence", lambda: _mark_gone(location, run))


def _mark_gone(location: Location, run: Run) -> None:
    if run.is_session:
        address = notices.session_address(location, run.agent, run.session)
        if address:
            notices.give_up_address(location, address)
    if not runs.has_active_namesake(location, run):
        notices.mark_gone(location, run.agent)
