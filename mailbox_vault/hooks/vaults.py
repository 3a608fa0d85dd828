"""The vaults of the other repositories that an agent works in, as in a folder of repositories.

A run has one record, in its project's vault. Another vault tells it about that vault's files, and
takes its answers while it works there, since its `mailbox write` goes there too.
"""

from __future__ import annotations

import os

from mailbox_vault.core import settings, spelling
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.core.git import find_repo
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location, locate, user_state
from mailbox_vault.hooks.runs import Run
from mailbox_vault.hooks.switch import OFF, Switch
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import END, PROMPT, STEP, HookEvent, Payload


def holding(location: Location, folder: str, host: str) -> Location | None:
    """The vault of the repository that holds the folder, if it is another and is in use here.

    Only a clone in which the user has run us has a store. A vault that merely came with somebody
    else's code, as in a vendored library, is not listened to.
    """
    other = _other_vault(location, folder)
    if not other or _mode_in(other, folder, host) == settings.OFF:
        return None
    return other


def _other_vault(location: Location, folder: str) -> Location | None:
    repo = find_repo(folder) if os.path.isabs(folder) else None
    if not repo or (location.home and spelling.is_same(repo.common_dir, location.home.common_dir)):
        return None
    try:
        other = locate(start=folder)
    except MailboxError:
        return None
    if other.root == location.root or not os.path.isdir(other.store()):
        return None
    return other


def _mode_in(other: Location, folder: str, host: str) -> str:
    if Switch(folder, host).position() == OFF:
        return settings.OFF
    return settings.Settings(other).mode_of_project()


def _is_below(folder: str, project: str | None) -> bool:
    return project is not None and spelling.is_below(folder, project)


def follow(host: Host, event: HookEvent, run: Run) -> None:
    """Note which repository below the project the agent has entered.

    Going back to a folder that is in no repository changes nothing until the next prompt.
    """
    if event.kind == PROMPT:
        run.entered = ""
    repo = find_repo(event.cwd) if os.path.isabs(event.cwd) else None
    if repo:
        run.entered = event.cwd if _is_below(repo.top, host.project(event.payload)) else ""


def concerned(
    location: Location, run: Run, files: list[str], *, has_question: bool
) -> list[tuple[Location, list[str]]]:
    """The other vaults to tell from, each with its files among these.

    The one that the agent is in counts too, when it is new or there is a prompt or an error. If
    it is in none, those go to the one that it has touched last.
    """
    by_root: dict[str, tuple[Location, list[str]]] = {}
    for file in files:
        other = holding(location, os.path.dirname(file), run.host)
        if other:
            by_root.setdefault(other.root, (other, []))[1].append(file)
    last_touched = run.vaults[-1] if run.vaults else ""
    current = holding(location, run.entered or last_touched, run.host)
    if current and current.work and (has_question or current.work.top not in run.vaults):
        by_root.setdefault(current.root, (current, []))
    return list(by_root.values())


def for_answers(location: Location, run: Run) -> Location | None:
    """The vault for the run's answers. None if it works in a repository that is to keep none."""
    other = _other_vault(location, run.entered)
    if other and settings.Settings(other).mode_of_project() != settings.ON:
        return None
    return holding(location, run.entered, run.host) or location


def stand_in(location: Location, host: Host, payload: Payload, origin: str) -> Location | None:
    """The vault for a session whose folder is in no repository and has no vault.

    That is the vault of the first repository below it that the session touches, and in which a
    hook of this origin acts.
    """
    session = host.session(payload)
    kind = host.kinds.get(host.event_name(payload))
    if not session:
        return None
    note = user_state("sessions", short_hash(session))
    folder = read_text(note)
    if folder:
        if kind == END:
            os.unlink(note)
        return holding(location, folder, host.name)
    if kind not in (PROMPT, STEP):
        return None
    for event in host.events(payload, notes=os.devnull):  # a first look, which notes nothing
        for folder in (event.cwd, *map(os.path.dirname, event.files)):
            if not _is_below(folder, host.project(payload)):
                continue
            found = holding(location, folder, host.name)
            if found and found.work and Switch(folder, host.name).lets_through(origin):
                write_atomically(note, os.fsencode(found.work.top))
                return found
    return None
