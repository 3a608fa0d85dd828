"""Filing an agent's answers. Each waits in a file of its own until it is safe in the vault."""

from __future__ import annotations

import json
import os

from mailbox_vault.core import times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_bytes, write_atomically
from mailbox_vault.core.git import find_repo
from mailbox_vault.core.json_text import json_object
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import unfiled
from mailbox_vault.memory.labels.labeller import recorded
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.hooks.runs import Run


class NotFiledError(MailboxError):
    """Says why, and whether the answer is lost."""


def file(location: Location, run: Run, texts: list[str], timeout: float) -> list[tuple[str, str]]:
    """Gives the id and file of each answer that was new."""
    answers = [a for a in (Answer(text, run.asked) for text in texts) if a.is_worth_keeping()]
    if not answers:
        return []
    # A sweep may run in another session, on another branch.
    work = find_repo(run.cwd) if os.path.isdir(run.cwd) else None
    there = Location(location.root, location.home, work or location.work)
    for answer in answers:
        answer.fields = {"kind": run.agent * run.anonymous, **recorded(there, answer.text)}
    held = _hold(location, run, answers)
    try:
        with Writer(location, timeout=timeout) as writer:
            stored = capture(writer, run.mailbox, run.key, answers)
    except MailboxError as error:
        fate = "It will be tried again at the next start." if held else "It is lost."
        raise NotFiledError(f"an answer of {run.agent} was not filed: {error} {fate}") from error
    _release(held)
    return stored


def file_waiting(location: Location, timeout: float) -> None:
    """File what earlier hooks could not. One that is still at it does no harm: ids are the same."""
    jobs = {path: _job(path) for path in unfiled.waiting(location)}
    with Writer(location, timeout=timeout) as writer:
        for path, job in jobs.items():
            if job:
                capture(writer, *job)
            _release(path)


def _hold(location: Location, run: Run, answers: list[Answer]) -> str:
    """Where they wait; nothing if no place can be written."""
    held = [[a.text, a.asked, times.precise_stamp(a.time), a.fields] for a in answers]
    text = json.dumps({"agent": run.mailbox, "run": run.key, "answers": held})
    name = f"{times.now():%Y%m%dT%H%M%S%f}-{run.key}.json"
    for path in (os.path.join(folder, name) for folder in unfiled.folders(location)):
        try:
            write_atomically(path, text, 0o600)
        except MailboxError:
            continue
        return path
    return ""


def _job(path: str) -> tuple[str, str, list[Answer]] | None:
    try:
        job = json_object(read_bytes(path))
        answers = [
            Answer(text, asked, time=times.parse_time(time), fields=fields)
            for text, asked, time, fields in job["answers"]
        ]
        return job["agent"], job["run"], answers
    except (FileNotFoundError, KeyError):
        return None


def _release(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass
