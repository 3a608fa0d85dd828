"""What `init` does for one host: its hooks go in the user's settings, and are switched on here."""

from __future__ import annotations

import shutil

from mailbox_vault import hosts
from mailbox_vault.core import program
from mailbox_vault.core.command_line import shell_line
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import switch
from mailbox_vault.hosts.base import Host
from mailbox_vault.install import hook_entries, uninstall
from mailbox_vault.install.install import Outcome, install
from mailbox_vault.install.target import Target, switch_of, target_of, targets_of


def present_hosts(location: Location) -> list[Host]:
    """The hosts that this project or this machine uses; the default one if none shows."""
    present = [
        host
        for host in hosts.every_host()
        if shutil.which(host.name) or target_of(host, location, user=False).is_used_by_project()
    ]
    return present or [hosts.named(hosts.DEFAULT)]


def set_up_host(location: Location, host: Host) -> Outcome:
    """Install for a host so that nothing of it is in the project, where git could remove it."""
    project, user = targets_of(host, location)
    in_project = hook_entries.written_by_us(project)
    own_programs = [program.words(), *(hook.program for hook in hook_entries.written_by_us(user))]

    outcome = install(location, user, mcp=False, vault=None, origin=switch.INIT)
    if not outcome.changes:
        outcome.notes.clear()
    here = switch_of(host, location)
    if here.position() != switch.ON:
        here.set(switch.ON)
        outcome.changes.append(f"Switched the hooks on for {host.title} in this project")

    # Hooks that name a vault, or that git tracks, are there on purpose. Ours stand back for them.
    if not in_project or any(hook.vault for hook in in_project) or project.is_tracked():
        return outcome
    others = [hook for hook in in_project if not (hook.program in own_programs or hook.can_run())]
    if others:
        message, remedy = describe_hooks_from_elsewhere(project, others[0].program)
        outcome.notes.append(f"Note that {message} {remedy}")
    else:
        outcome.changes += uninstall.remove_files([project], keep_server=True)
    return outcome


def describe_hooks_from_elsewhere(project: Target, program_words: list[str]) -> tuple[str, str]:
    """What to say of a project's hooks whose program is not here, and what to do about them."""
    return (
        f"the hooks in {project.hooks_file} call {shell_line(program_words)}, which does not run "
        "here. Your own hooks work without them, whatever they say at a session's start.",
        "If they are another machine's, run `mailbox init` there. Otherwise remove them with "
        "`mailbox uninstall`, and run `mailbox init` again.",
    )
