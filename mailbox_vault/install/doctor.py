"""The set-up checks of `doctor`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from mailbox_vault.core import program
from mailbox_vault.core.command_line import shell_line
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted
from mailbox_vault.hooks import failures, switch
from mailbox_vault.hosts import every_host
from mailbox_vault.hosts.hook_commands import Hook
from mailbox_vault.install import arrivals, git, grants, hook_entries, install, skill
from mailbox_vault.install.set_up import describe_hooks_from_elsewhere
from mailbox_vault.install.settings import open_settings
from mailbox_vault.install.target import (
    Target,
    has_plugin,
    switch_of,
    targets_of,
)
from mailbox_vault.memory.store.results import Problem

_RECENT_SECONDS = 24 * 3600


@dataclass
class _Fault:
    """A problem, and its repair if there is a safe one."""

    kind: str
    message: str
    remedy: str
    repair: Callable[[], object] | None = None

    def as_problem(self) -> Problem:
        return Problem(kind=self.kind, message=self.message, remedy=self.remedy)


def problems(location: Location) -> list[Problem]:
    return [fault.as_problem() for fault in _examine(location)]


def fix(location: Location) -> list[Problem]:
    """Repair what an earlier `install` set up, and give every problem, fixed or not.

    Installing for a further host is left to the user.
    """
    faults = list(_examine(location))  # all of them, before a repair changes anything
    return [_try_to_repair(fault) for fault in faults]


def _try_to_repair(fault: _Fault) -> Problem:
    problem = fault.as_problem()
    if not fault.repair:
        return problem
    try:
        fault.repair()
    except (MailboxError, OSError) as error:
        return replace(problem, remedy=f"It could not be repaired: {error}")
    return replace(problem, fixed=True)


def _examine(location: Location) -> Iterator[_Fault]:
    is_installed = any(has_plugin(host, location) for host in every_host())
    targets = [target for host in every_host() for target in targets_of(host, location)]
    for target in targets:
        try:
            hooks = hook_entries.hooks_of(target)
        except (MailboxError, OSError) as error:
            is_installed = True
            yield _Fault("settings", str(error), f"Then run: {target.install_command}")
            continue
        if hooks or skill.is_installed(target):
            here = switch_of(target.host, location)
            is_installed = is_installed or here.lets_through(_origin_of(hooks))
            yield from _examine_hooks(location, target, hooks)
            yield from _examine_skill(target, hooks)
        elif not target.project:
            yield from _examine_restoring_hook(target)
    for message, remedy in arrivals.wrong_settings(location):
        yield _Fault("setting", message, remedy)
    if not location.exists():
        return
    if not is_installed:
        yield from _hosts_without_hooks(location, targets)
    if git.repo_holding(location) and (is_installed or git.is_committed(location)):
        yield from _examine_driver(location)
    yield from _examine_failure_log(location)


def _origin_of(hooks: dict[str, Hook]) -> str:
    return next((hook.origin for hook in hooks.values() if hook.origin), "")


def _how_to_install(target: Target, hooks: dict[str, Hook]) -> str:
    """The remedy that puts the same kind of hooks there again."""
    if target.project or (hooks and _origin_of(hooks) != switch.INIT):
        return f"Run: {target.install_command}"
    return f"Run: mailbox init --for {target.host.name}"


def _examine_hooks(location: Location, target: Target, hooks: dict[str, Hook]) -> Iterator[_Fault]:
    """Hooks that a person wrote, or that are all gone, may be so on purpose: they get no repair."""
    remedy = _how_to_install(target, hooks)
    ours = [hook for hook in hooks.values() if hook.is_ours]
    gone = sorted({tuple(hook.program) for hook in ours if not hook.can_run()})
    if gone and target.project and switch_of(target.host, location).position() == switch.ON:
        # A repair would switch them off for the machine that they came from.
        yield _Fault("hook-program-gone", *describe_hooks_from_elsewhere(target, list(gone[0])))
        return
    repair = None
    if ours:
        repair = partial(
            install.install, location, target, mcp=False, vault=None, origin=switch.INIT
        )

    missing = [event for event in target.host.kinds if event not in hooks]
    if missing:
        message = f"{target.hooks_file} lacks our hooks for {', '.join(missing)}."
        yield _Fault("hooks-missing", message, remedy, repair)
    for words in gone:
        command = shell_line(list(words))
        message = f"the hooks in {target.hooks_file} call {command}, which no longer runs."
        yield _Fault("hook-program-gone", message, remedy, repair)
    if ours and grants.is_stale(target):
        message = f"{target.grants_file} does not let agents run this installation."
        yield _Fault("permissions-missing", message, remedy, repair)
    if hooks and switch_of(target.host, location).lets_through(_origin_of(hooks)):
        yield from _examine_whether_hooks_run(location, target)


def _examine_whether_hooks_run(location: Location, target: Target) -> Iterator[_Fault]:
    """A host may have its hooks switched off, or be waiting for the user to approve them."""
    host = target.host
    if arrivals.has_hooks_disabled(host, location):
        keys, off = host.off_switch
        message = f"{host.title} runs no hooks, because {'.'.join(keys)} is {str(off).lower()}."
        yield _Fault("hooks-disabled", message, "Remove that from its settings.")
        return
    project = str(target.project or "")
    how_to_approve = host.missing_approval(_read_settings, project, str(target.hooks_file))
    if how_to_approve:
        message = f"{host.title} skips the hooks in {target.hooks_file} until you approve them."
        yield _Fault("hooks-unapproved", message, how_to_approve)


def _examine_skill(target: Target, hooks: dict[str, Hook]) -> Iterator[_Fault]:
    if skill.is_installed(target) and skill.is_stale(target):
        yield _Fault(
            "skill-stale",
            f"the skill in {target.skill_folder} is not the one that belongs to this installation.",
            _how_to_install(target, hooks),
            partial(skill.install, target),
        )


def _examine_restoring_hook(user: Target) -> Iterator[_Fault]:
    for hook in hook_entries.written_by_us(user):
        if not hook.can_run():
            command = shell_line(hook.program)
            yield _Fault(
                "hook-program-gone",
                f"the hook in {user.hooks_file} calls {command}, which no longer runs.",
                "Run: mailbox init",
                partial(install.replace_restoring_hook, user),
            )


def _hosts_without_hooks(location: Location, targets: list[Target]) -> Iterator[_Fault]:
    """Where no hook acts: a fault for each host that the project is used with, unless it is off."""
    for target in targets:
        is_off = switch_of(target.host, location).position() == switch.OFF
        if target.is_used_by_project() and not is_off:
            title = target.host.title
            message = f"this project uses {title}, but no hooks load or keep its memory."
            yield _Fault("hooks-missing", message, f"Run: mailbox init --for {target.host.name}")


def _examine_driver(location: Location) -> Iterator[_Fault]:
    programs = git.driver_programs(location)
    if not programs:
        state = "is not registered"
    elif not any(program.can_run(words[0]) for words in programs):
        state = f"calls {shell_line(programs[0])}, which no longer runs"
    else:
        return
    yield _Fault(
        "merge-driver",
        f"the merge driver {state}, so findings from two branches will conflict.",
        "Run: mailbox doctor --fix",
        partial(git.register_driver, location),
    )


def _examine_failure_log(location: Location) -> Iterator[_Fault]:
    logged = failures.logged_within(location, _RECENT_SECONDS)
    if logged:
        yield _Fault(
            "hook-failures",
            f"hooks logged {counted(len(logged), 'failure')} in a day. The last: {logged[-1]}",
            f"Remove the cause, then delete {' and '.join(failures.logs(location))}",
        )


def _read_settings(file: str) -> dict[str, Any]:
    """What a file of settings holds, or nothing if it cannot be read."""
    try:
        return open_settings(Path(file), comments=True).data
    except (MailboxError, OSError):
        return {}
