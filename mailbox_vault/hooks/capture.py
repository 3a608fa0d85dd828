"""Choosing and filing an agent's answers. They wait in a file until they are safe in the vault."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from functools import partial

from mailbox_vault.core import limits, system, times
from mailbox_vault.core.errors import MailboxError, failure
from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.files import read_bytes, write_atomically
from mailbox_vault.core.git import find_repo
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.core.private import without_private
from mailbox_vault.core.secrets import guard
from mailbox_vault.hooks import unfiled
from mailbox_vault.hooks.failures import attempt_within, cause_of, log, warn
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hosts.events import MAIN
from mailbox_vault.memory.formats.quotations import cited_ids, quotations
from mailbox_vault.memory.formats.user_words import ASKER, is_asked_by_user
from mailbox_vault.memory.labels.labeller import code_fields
from mailbox_vault.memory.labels.origin import Origin
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.echoes import Sources
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Writer

_MARGIN_CHARS = 50_000
"""Longer than any secret."""
_CUT_NOTE = "\n\n(The report was cut here.)"
_CODE_SECONDS = 2
_INDEX_SECONDS = 0.3
_LOOK_UP_SECONDS = 1
_LARGE_FILE_BYTES = 100_000


class NotFiledError(MailboxError):
    """An answer could not be written to the vault. The message says why, and whether it is lost."""


def note_reports(run: Run, handed_back: list[str], sent_to_lead: list[str]) -> None:
    """Keep the reports that travelled in a step's tool calls, until the turn ends."""
    for answer in _worth_keeping(handed_back):
        run.handed_back = answer.text
    for answer in _worth_keeping(sent_to_lead):
        if not _is_postscript(answer.text, to=run.sent):
            run.sent = answer.text


def take_answers(run: Run, last_message: str) -> list[str]:
    """Take the turn's answers out of the run. The main one is last: the block shows that one."""
    if run.handed_back:
        texts = [run.handed_back]
    elif _is_postscript(last_message, to=run.sent):
        # A teammate often sends the lead its report, and then only says that it has done so.
        texts = [last_message, run.sent]
    else:
        texts = [run.sent, last_message]
    texts = run.reports + texts
    run.reports = []
    run.handed_back = run.sent = ""
    return [text for text in texts if text]


def _is_postscript(text: str, *, to: str) -> bool:
    """Whether the text is under half as long as the one before it."""
    return 2 * len(text) < len(to)


def _worth_keeping(texts: list[str]) -> list[Answer]:
    answers = [Answer(_shortened(text)) for text in texts]
    return [answer for answer in answers if answer.is_worth_keeping()]


def _answers_of(run: Run, texts: list[str]) -> list[Answer]:
    """The texts that say something, or that acknowledge something that the user has said."""
    fields: dict[str, object] = {"kind": run.anonymous_type}
    if run.anonymous:
        fields["session"] = run.session_key
    elif run.kind == MAIN and not is_asked_by_user(run.mailbox, fields):
        fields[ASKER] = "user"
    answers = [Answer(_shortened(text), run.asked, fields=dict(fields)) for text in texts]
    return [one for one in answers if one.is_worth_keeping() or one.prompt_alone(run.mailbox)]


def _shortened(text: str) -> str:
    """Cut a text that is far over the limit, because masking all of it would take too long."""
    most = limits.TEXT_BYTES + 2 * _MARGIN_CHARS
    if len(text) <= most:
        return text
    public = without_private(text)
    if len(public) <= most:
        return public
    # Half a secret is not recognised, so the margin in which one may have been cut goes too.
    masked = guard(public[:most], "the answer", redact=True)
    return masked[:-_MARGIN_CHARS] + _CUT_NOTE


def save_answers(
    location: Location, run: Run, texts: list[str], timeout: float
) -> list[tuple[str, str]]:
    """File the texts that say something, and give the id and file of each that was new."""
    answers = _answers_of(run, texts)
    if not answers:
        return []
    agents_location = _as_seen_by(run, location)
    look_up = partial(_source_files, location, run, answers)
    sources = Sources(
        attempt_within(location, "echoes", _LOOK_UP_SECONDS, look_up) or {}, run.started
    )
    origin = attempt_within(location, "labels", _CODE_SECONDS, Origin(agents_location).fields)
    for answer in answers:
        answer.sources = sources
        answer.fields |= origin or {}
        job = partial(code_fields, agents_location, answer.text)
        fields = attempt_within(location, "labels", _CODE_SECONDS / len(answers), job)
        answer.fields |= fields or {}
    waiting_file = _write_waiting(location, run, answers, sources)
    try:
        with Writer(location, timeout=timeout) as writer:
            stored = capture(writer, run.mailbox, run.key, answers)
    except (MailboxError, OSError) as error:
        fate = "It will be tried again at the next start." if waiting_file else "It is lost."
        raise NotFiledError(f"{_not_filed(run.agent, error)} {fate}") from error
    if waiting_file:
        _remove(waiting_file)
    return stored


def _source_files(location: Location, run: Run, answers: list[Answer]) -> dict[str, str]:
    """The file of each finding that the turn cites and, if it quotes anything, of each one told."""
    text = "\n".join([run.asked, *(answer.text for answer in answers)])
    quotes = bool(quotations(text))
    files = {}
    for entry in run.told:
        for _kind, id, file in entry["rows"]:
            if id and (quotes or id.partition(".")[0] in text):
                files[id] = file
    told = {id.partition(".")[0]: file for id, file in files.items()}
    cited = cited_ids(text)
    files |= {id: told[id] for id in cited if id in told}
    others = [id for id in cited if id not in told]
    if others:
        files |= _look_up(location, others)
    return files


def _look_up(location: Location, ids: list[str]) -> dict[str, str]:
    """Ask the index where findings are that the agent has looked up or written itself."""
    from mailbox_vault.memory.search.candidates import Scope
    from mailbox_vault.memory.search.index import Index
    from mailbox_vault.memory.search.lookup import record_with_id

    snapshot = Snapshot(location, with_user=True)
    files = {}
    for vault in filter(None, (snapshot.user, snapshot)):
        index = Index(vault, _INDEX_SECONDS)
        for id in ids:
            record = record_with_id(index, id, Scope())
            if record:
                files[id] = record.file
    return files


def _not_filed(agent: str, error: Exception) -> str:
    cause = failure(error) if isinstance(error, OSError) else error
    return f"an answer of {agent} was not filed: {cause_of(cause)}"


def _as_seen_by(run: Run, location: Location) -> Location:
    """The vault with the agent's work tree. A sweep may run in another, on another branch."""
    work = find_repo(run.cwd) if os.path.isdir(run.cwd) else None
    return Location(location.root, location.home, work or location.work, run.cwd)


def save_waiting(location: Location, timeout: float) -> None:
    """File what earlier hooks could not, until time runs out. One failure does not stop the rest.

    If such a hook is still trying, no harm is done: an answer gets the same id and is kept once.
    """
    deadline = time.monotonic() + timeout
    with Writer(location, timeout=timeout) as writer:
        for path in sorted(unfiled.waiting(location), key=_is_large):
            agent = "an agent"
            try:
                batch = _read_waiting(path)
                if batch:
                    agent, run_key, answers = batch
                    capture(writer, agent, run_key, answers)
                _remove(path)
            except Exception as error:
                message = f"{_not_filed(agent, error)} It waits in {path}."
                log(location, "sweep", NotFiledError(message))
                warn("filing", message)
            if time.monotonic() > deadline:
                return


def _is_large(path: str) -> bool:
    """Whether filing it may take all the time that there is, so that it had better come last."""
    stamp = file_stamp(path)
    return stamp is not None and stamp.size > _LARGE_FILE_BYTES


def _write_waiting(
    location: Location, run: Run, answers: list[Answer], sources: Sources
) -> str | None:
    """Put the answers in a file to wait, and give its path; None if no place can be written."""
    rows = [[a.text, a.asked, times.precise_stamp(a.time), a.fields] for a in answers]
    batch = {"agent": run.mailbox, "run": run.key, "answers": rows}
    text = json.dumps(batch | {"sources": [sources.files, sources.since]})
    name = f"{times.now():%Y%m%dT%H%M%S%f}-{run.key}.json"
    for folder in unfiled.folders(location):
        path = os.path.join(folder, name)
        try:
            write_atomically(path, text, 0o600)
        except MailboxError:
            continue
        return path
    return None


def _read_waiting(path: str) -> tuple[str, str, list[Answer]] | None:
    """The mailbox, the run's key and the answers in the file; None if it is gone or damaged."""
    try:
        stored = json_object(read_bytes(path))
        answers = [
            Answer(text, asked, time=times.parse_time(when), fields=fields)
            for text, asked, when, fields in stored["answers"]
        ]
        if "sources" in stored:  # an earlier release noted none
            for answer in answers:
                answer.sources = Sources(*stored["sources"])
        return stored["agent"], stored["run"], answers
    except (FileNotFoundError, KeyError):
        return None


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        system.unlink(path)
