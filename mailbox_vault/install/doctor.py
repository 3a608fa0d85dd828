"""The set-up checks of `doctor`."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted
from mailbox_vault.hooks import failures
from mailbox_vault.hosts import every_host
from mailbox_vault.install import git, grants, hook_entries, install, skill
from mailbox_vault.install.settings import open_settings
from mailbox_vault.install.target import Target, has_plugin, setting, target_of
from mailbox_vault.memory.store.results import Problem

_RECENT_SECONDS = 24 * 3600
_Found = tuple[Problem, Callable[[], object] | None]
"""A problem, and its repair if there is a safe one."""


def problems(location: Location) -> list[Problem]:
    return [problem for problem, _ in _examine(location)]


def fix(location: Location) -> list[Problem]:
    """Repair what an earlier `install` set up. Entering a host anew is left to the user."""
    found = []
    for problem, repair in list(_examine(location)):
        try:
            if repair:
                repair()
            found.append(replace(problem, fixed=bool(repair)))
        except (MailboxError, OSError) as error:
            found.append(replace(problem, remedy=f"It could not be repaired: {error}"))
    return found


def _examine(location: Location) -> Iterator[_Found]:
    in_use = any(has_plugin(host, location) for host in every_host())
    for target in (target_of(h, location, user=u) for h in every_host() for u in (False, True)):
        try:
            hooks = _hooks(target)
        except (MailboxError, OSError) as error:
            in_use = True
            yield (
                _problem("settings", str(error), f"Then run: mailbox install{target.options}"),
                None,
            )
            continue
        if hooks or skill.is_installed(target):
            in_use = True
            yield from _examine_target(location, target, hooks)
        elif not target.project:
            yield from _examine_restoring_hook(target)
    if not location.exists():
        return
    if not in_use:
        yield from _never_installed(location)
    if git.holder(location) and (in_use or git.is_committed(location)):
        yield from _examine_driver(location)
    if failed := failures.logged_within(location, _RECENT_SECONDS):
        message = f"hooks logged {counted(len(failed), 'failure')} in a day. The last: {failed[-1]}"
        remedy = f"Remove the cause, then delete {' and '.join(failures.logs(location))}"
        yield _problem("hook-failures", message, remedy), None


def _examine_target(
    location: Location, target: Target, hooks: dict[str, hook_entries.Hook]
) -> Iterator[_Found]:
    remedy, title = f"Run: mailbox install{target.options}", target.host.title
    by_hand = hooks and not any(hook.is_ours for hook in hooks.values())
    repair = None if by_hand else partial(install.install, location, target, mcp=False, vault=None)
    if missing := [event for event in target.host.kinds if event not in hooks]:
        message = f"{target.hooks} lacks our hooks for {', '.join(missing)}."
        # With none left, somebody may have taken them out on purpose.
        yield _problem("hooks-missing", message, remedy), repair if hooks else None
    for command in sorted({hook.program for hook in hooks.values() if hook.is_ours}):
        if not _runs(command):
            message = f"the hooks in {target.hooks} call {command}, which no longer runs."
            yield _problem("hook-program-gone", message, remedy), repair
    if hooks and not by_hand and grants.is_stale(target):
        message = f"{target.grants} does not let agents run this installation."
        yield _problem("permissions-missing", message, remedy), repair
    keys, off = target.host.off_switch
    if hooks and keys and setting(target.host, location, *keys) == off:
        message = f"{title} runs no hooks, because {'.'.join(keys)} is {str(off).lower()}."
        yield _problem("hooks-disabled", message, "Remove that from its settings."), None
    elif hooks and (
        way := target.host.missing_approval(_read, str(target.project or ""), str(target.hooks))
    ):
        message = f"{title} skips the hooks in {target.hooks} until you approve them."
        yield _problem("hooks-unapproved", message, way), None
    if skill.is_installed(target) and skill.is_stale(target):
        message = f"the skill in {target.skill} is not the one that belongs to this installation."
        yield _problem("skill-stale", message, remedy), partial(skill.install, target)


def _examine_restoring_hook(user: Target) -> Iterator[_Found]:
    if (command := install.restoring_program(user)) and not _runs(command):
        message = f"the hook in {user.hooks} calls {command}, which no longer runs."
        problem = _problem("hook-program-gone", message, "Run: mailbox init")
        yield problem, partial(install.install_restoring_hook, user)


def _never_installed(location: Location) -> Iterator[_Found]:
    for host in every_host():
        target = target_of(host, location, user=False)
        if target.project and any((target.project / sign).is_dir() for sign in host.signs):
            message = f"this project uses {host.title}, but no hooks load or keep its memory."
            remedy = f"Run: mailbox install{target.options}"
            yield _problem("hooks-missing", message, remedy), None


def _examine_driver(location: Location) -> Iterator[_Found]:
    command = git.driver_program(location)
    if not command or not _runs(command):
        state = f"calls {command}, which no longer runs" if command else "is not registered"
        message = f"the merge driver {state}, so findings from two branches will conflict."
        problem = _problem("merge-driver", message, "Run: mailbox doctor --fix")
        yield problem, partial(git.register_driver, location)


def _hooks(target: Target) -> dict[str, hook_entries.Hook]:
    found: dict[str, hook_entries.Hook] = {}
    for file in filter(install.mentions_us, target.settings_files()):
        found = hook_entries.find_hooks(target.open(file)) | found
    return found


def _read(file: str) -> dict[str, Any]:
    try:
        return open_settings(Path(file), comments=True).data
    except (MailboxError, OSError):
        return {}


def _runs(command: str) -> bool:
    """Whether the program is still there. Its name comes from a file, so it is not started."""
    try:
        path = shutil.which(shlex.split(command)[0])
        with open(path or "", "rb") as file:
            script = re.match(rb"#!(/\S+)", file.read(4096))
    except (OSError, ValueError, IndexError):
        return False
    return not script or os.path.exists(script[1])  # a virtualenv may outlive its Python


def _problem(kind: str, message: str, remedy: str) -> Problem:
    return Problem(kind=kind, message=message, remedy=remedy)
