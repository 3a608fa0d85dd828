"""Telling two live runs, once each, that both have edited a file, in one work tree or in two.

Each edit leaves a mark, so that only the records of runs with a file in common are read. The run
that edits second flags the other. That one looks for itself at its next step, so nothing is passed
on that could be out of date by then.
"""

from __future__ import annotations

import os
import time

from mailbox_vault.core import program, spelling
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.git import Repo, find_repo, run_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, for_prompt, listed, one_line
from mailbox_vault.hooks import pending, runs
from mailbox_vault.hooks.runs import Run

# Tools write these, and a conflict in one is solved by running the tool again.
_LOCK_FILE_ENDINGS = (
    *(".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"),
    *("go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved", "pylock.toml"),
)
_FILES_KEPT = 500
_SEEN_KEPT = 1000
_MOST_LINES = 3
_MOST_FILES_NAMED = 5
_FILES_CHARS = 300
_TASK_CHARS = 100


class Edit:
    """A run's first edit of a file in the last turn that edited it."""

    def __init__(self, path: str, commit: str, time: float) -> None:
        self.path = path
        self.commit = commit
        """The commit that was checked out then."""
        self.time = time


def notice(location: Location, run: Run, edited: list[str]) -> str:
    """Note the run's new edits, and give a line for each other live run with the same files."""
    if pending.is_flagged(location, run):
        os.unlink(runs.flag_path(location, run.key))
    _note_edits(location, run, edited)
    lines: list[str] = []
    for other, marked in _other_editors(location, run):
        if len(lines) == _MOST_LINES:
            _flag(location, run)  # for the rest
            break
        if not runs.is_live(location, other):
            continue
        common = [key for key in marked if key in other.changed]
        if edited and common != marked:  # it is editing at this moment, and has yet to save
            _flag(location, run)
        new = [key for key in common if _seen_key(run, other, key) not in run.overlaps_seen]
        clashing = [key for key in new if _clashes(location, run, other, key)]
        if clashing:
            run.overlaps_seen += [_seen_key(run, other, key) for key in clashing]
            lines.append(_line(location, run, other, clashing))
            _flag(location, other)
    run.overlaps_seen = run.overlaps_seen[-_SEEN_KEPT:]
    return "\n".join(lines)


def hand_over(location: Location, subagent: Run, session: Run) -> None:
    """Make a finished subagent's edits its session's. For that session's agents, they are past."""
    for key, (path, commit, _) in subagent.changed.items():
        own = Edit(*session.changed.get(key, [path, commit, 0.0]))
        if own.path == path:
            session.changed[key] = [path, commit, own.time]
            _mark(location, session, key)


def _note_edits(location: Location, run: Run, paths: list[str]) -> None:
    for path in map(spelling.full_on_disk, paths):
        tree = find_repo(os.path.dirname(path))
        key = _key(location, tree, path)
        if key and not path.endswith(_LOCK_FILE_ENDINGS):
            run.changed.pop(key, None)
            run.changed[key] = [path, (tree and tree.commit()) or "", time.time()]
            _mark(location, run, key)
    run.changed = dict(list(run.changed.items())[-_FILES_KEPT:])


def _other_editors(location: Location, run: Run) -> list[tuple[Run, list[str]]]:
    """Each other run that has marked some of this run's files, with their keys."""
    marked: dict[str, list[str]] = {}
    for mark in sorted(runs.edit_marks(location)):
        run_key, _, file_key = mark.partition(".")
        if run_key != run.key and file_key in run.changed:
            marked.setdefault(run_key, []).append(file_key)
    found = ((runs.find(location, run_key), file_keys) for run_key, file_keys in marked.items())
    return [(other, file_keys) for other, file_keys in found if other]


def _mark(location: Location, run: Run, file_key: str) -> None:
    os.makedirs(location.state(runs.EDITS), exist_ok=True)
    _touch(location.state(runs.EDITS, f"{run.key}.{file_key}"))


def _flag(location: Location, run: Run) -> None:
    _touch(runs.flag_path(location, run.key))


def _touch(path: str) -> None:
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))


def _key(location: Location, tree: Repo | None, path: str) -> str | None:
    """What a file has in common with itself in every work tree. None if it is in no project."""
    if tree:
        parts = (tree.common_dir, spelling.relative(path, tree.top))
        return short_hash(*(spelling.key(part, tree.common_dir) for part in parts))
    project = location.above_psi()
    return short_hash(spelling.key(path, project)) if spelling.is_below(path, project) else None


def _seen_key(run: Run, other: Run, key: str) -> str:
    """Another session counts as one, so that its subagent's edit is not told again as its own."""
    if other.session == run.session:
        return short_hash(other.key, key)
    return short_hash(other.session, key)


def _clashes(location: Location, run: Run, other: Run, key: str) -> bool:
    """Whether the two edits are side by side, rather than one after the other."""
    own = Edit(*run.changed[key])
    theirs = Edit(*other.changed[key])
    pair = short_hash(key, other.key, str(own.time), str(theirs.time))
    if pair in run.overlaps_seen:
        return False
    if _was_delegated(other, theirs, run, own):
        _flag(location, other)  # so that it is noticed if the session edits the file again
    elif not _was_delegated(run, own, other, theirs):
        is_past = _is_past(location, key, own, theirs) or _is_past(location, key, theirs, own)
        if not is_past:
            return True
    run.overlaps_seen.append(pair)
    return False


def _was_delegated(session: Run, first: Edit, subagent: Run, second: Edit) -> bool:
    """Whether a session edited the file, and then started a subagent that went on with it."""
    is_its_own = session.key == subagent.session_key
    return is_its_own and first.path == second.path and first.time < subagent.started


def _is_past(location: Location, key: str, first: Edit, second: Edit) -> bool:
    """Whether the first edit is gone with its work tree, or was committed before the second."""
    tree = find_repo(os.path.dirname(first.path))
    if _key(location, tree, first.path) != key:
        return True
    if not (tree and first.commit and second.commit) or first.commit == second.commit:
        return False
    since = f"{first.commit}..HEAD"
    file = spelling.pathspec(spelling.inside(first.path, tree.top) or ".", tree.top)
    last = run_git(tree.top, "rev-list", "-1", since, "--", file)
    if not last:
        return False
    return run_git(tree.top, "merge-base", "--is-ancestor", last, second.commit) is not None


def _line(location: Location, run: Run, other: Run, keys: list[str]) -> str:
    """Who has edited which files, where and for what, and how to write to them."""
    from mailbox_vault.hooks import sessions  # heavy, like the next, and most edits bring no line
    from mailbox_vault.hooks.prompts import vault_option
    from mailbox_vault.memory.store.snapshot import Snapshot

    to = sessions.address_of(location, other)
    sender = sessions.address_of(location, run)
    who = f"A subagent of {to}" if other.anonymous else to
    own_paths = [Edit(*run.changed[key]).path for key in keys]
    files = listed([spelling.relative(path, run.cwd) for path in own_paths], _MOST_FILES_NAMED)
    line = f"{who} has also edited {clip(files, _FILES_CHARS)}"
    their_path = Edit(*other.changed[keys[0]]).path
    line += ", in this work tree" if their_path == own_paths[0] else ", in another work tree"
    tree = find_repo(os.path.dirname(their_path))
    if tree and tree.branch():
        line += f", on branch {tree.branch()}"
    if other.task and not Snapshot(location).has_removed_words(other.task):
        line += f', for the task "{clip(other.task, _TASK_CHARS)}"'
    if to == sender:
        line += ". Keep its changes."
    else:
        send = f"{program.for_agents()} send {shell_word(to)} 'SUBJECT' 'TEXT'"
        line += f". To agree who changes what: {send} --as {shell_word(sender)}{vault_option()}"
    return one_line(for_prompt(line))
