"""The work that a session has left on a branch: cut off, or not yet committed."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from mailbox_vault.core import processes, spelling
from mailbox_vault.core.file_stamp import file_stamp
from mailbox_vault.core.git import Repo, run_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.names import fold
from mailbox_vault.core.text import clip, for_prompt, listed, one_line
from mailbox_vault.core.words import query_words
from mailbox_vault.memory.formats.marks import own_words
from mailbox_vault.memory.search.everyday import EVERYDAY, is_among
from mailbox_vault.memory.search.substance import substance
from mailbox_vault.memory.work import log
from mailbox_vault.memory.work.log import Task, WorkLog
from mailbox_vault.memory.work.places import checkout
from mailbox_vault.memory.work.tally import PLACES, Tally

_OLDEST_SECONDS = 30 * 24 * 3600
_MOST_SESSIONS_BETWEEN = 1
"""So many sessions may have asked about something else, and edited nothing, since."""
_GOING_ON = frozenset(("continue", "resume", "finish", "proceed", "carry", "left"))
_ROOT_LETTERS = 5
_TASK_CHARS = 200
_SHORT_TASK_CHARS = 100
_FILES_CHARS = 150
_FEW_FILES_CHARS = 80
_MOST_FILES = 8
_MOST_FILES_ASKED = 200


class Unfinished:
    """A line about that work, and the run that did it last."""

    def __init__(self, line: str, run: str) -> None:
        self.line = line
        self.run = run


def find(
    location: Location, work: Repo | None, mailbox: str, is_removed: Callable[[str], bool]
) -> Unfinished | None:
    """What the agent's last sessions left where `work` stands, unless later work has moved on."""
    tally = Tally(location, PLACES)
    if not tally.entries:
        return None
    place, commit = checkout(work)
    entry = tally.entries.get(short_hash(place))
    logs = [
        one
        for one in log.find_each(location, entry.runs if entry else [])
        if one.place == place and fold(one.mailbox) == fold(mailbox) and one.tasks
    ]
    chain = _latest_work(sorted(logs, key=lambda one: one.time, reverse=True))
    if not chain or chain[0].time < time.time() - _OLDEST_SECONDS:
        return None
    last = chain[0]
    if not last.has_ended and processes.is_alive(last.process):
        return None
    tasks = _open_tasks(chain, work, commit)
    tasks = [task for task in tasks if task.asked and not is_removed(task.asked)]
    return Unfinished(_line(last, tasks, work), last.run) if tasks else None


def _latest_work(logs: list[WorkLog]) -> list[WorkLog]:
    """The newest log with work in it, and if that was cut off, those whose work it went on with."""
    between = []
    for number, one in enumerate(logs):
        if one.is_answered and not _files(one.tasks):
            between.append(one)
            continue
        on_other_topics = [later for later in between if _topic(later)]
        if len(on_other_topics) > _MOST_SESSIONS_BETWEEN:
            return []
        if any(_goes_on_with(later, one) for later in between):
            return []
        chain = [one]
        for earlier in logs[number + 1 :]:
            if one.is_answered or not _goes_on_with(chain[-1], earlier):
                break
            chain.append(earlier)
        return chain
    return []


def _goes_on_with(later: WorkLog, earlier: WorkLog) -> bool:
    if _GOING_ON.intersection(query_words(later.tasks[0].asked)):
        return True
    if not _topic(later) and not later.is_answered:
        return True
    shared_files = set(_files(later.tasks)).intersection(_files(earlier.tasks))
    return bool(shared_files) or 2 * len(_topic(later) & _topic(earlier)) > len(_topic(later))


def _topic(one: WorkLog) -> set[str]:
    """The roots of the words that say what its prompts were about."""
    words = query_words(" ".join(task.asked for task in one.tasks))
    return {w[:_ROOT_LETTERS] for w in words if substance(w) and not is_among(w, EVERYDAY)}


def _open_tasks(chain: list[WorkLog], work: Repo | None, commit: str) -> list[Task]:
    """Those whose edits are still uncommitted, and the last if it has no answer. Oldest first."""
    last = chain[0]
    tasks = [task for one in reversed(chain) for task in one.tasks]
    # Git is asked only about files that a commit, or somebody else, may have changed since.
    as_left = {
        file
        for task in tasks
        for file in task.files
        if task.commit == commit and not _is_touched(work, file, since=task.time)
    }
    changed = _uncommitted(work, [file for file in _files(tasks) if file not in as_left])
    found = []
    for task in tasks:
        files = [f for f in task.files if f in changed or (f in as_left and task.commit == commit)]
        is_cut_off = task is tasks[-1] and not last.is_answered and last.commit == commit
        if files or is_cut_off:
            found.append(Task(task.asked, commit, files))
    return found


def _is_touched(work: Repo | None, file: str, since: float) -> bool:
    stamp = file_stamp(os.path.join(work.top, file)) if work else None
    return stamp is not None and stamp.modified_ns > since * 1e9


def _uncommitted(work: Repo | None, files: list[str]) -> set[str]:
    if not (work and files):
        return set()
    status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]
    asked = [spelling.pathspec(file, work.top) for file in files[-_MOST_FILES_ASKED:]]
    printed = run_git(work.top, "--no-optional-locks", *status, "--", *asked) or ""
    changed = {spelling.key(entry[len("XY ") :], work.top) for entry in printed.split("\0")}
    return {file for file in files if spelling.key(file, work.top) in changed}


def _files(tasks: list[Task]) -> list[str]:
    return list(dict.fromkeys(file for task in tasks for file in task.files))


def _line(last: WorkLog, tasks: list[Task], work: Repo | None) -> str:
    latest = own_words(tasks[-1].asked)
    if last.is_answered:  # its answer is told too, and says the rest
        state = "answered, not committed" if work else "answered"
        said = f'Asked: "{clip(tasks[-1].asked, _SHORT_TASK_CHARS)}"'
        tasks = tasks[-1:]
        room = _FEW_FILES_CHARS
    else:
        state = "cut off with no answer"
        if not last.has_ended:
            state = "no answer yet; its session may still be open"
        said = f'Asked: "{clip(tasks[0].asked, _TASK_CHARS)}"'
        if latest != own_words(tasks[0].asked):
            said += f' And last: "{clip(latest, _SHORT_TASK_CHARS)}"'
        room = _FILES_CHARS
    files = _files(tasks[::-1])
    if files:
        most = _MOST_FILES
        while most > 1 and len(listed(files, most)) > room:
            most -= 1
        said += f" Edited: {listed(files, most)}"
    day = time.strftime("%Y-%m-%d", time.localtime(last.time))
    return one_line(for_prompt(f"- {day} ({state}) {said}"))
