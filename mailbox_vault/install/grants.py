"""What agents may run unasked, and the file that says so for hosts that read one of its own."""

from __future__ import annotations

from mailbox_vault.core import program
from mailbox_vault.core.files import read_text, write_atomically
from mailbox_vault.install import skill
from mailbox_vault.install.target import Target

GRANTED_VERBS = [
    "write",
    "context",
    "load",
    "list",
    "read",
    "search",
    "show",
    "retract",
    "send",
    "check",
    "reply",
    "ack",
    "learn --job",
    "learn --reply",
]
"""The verbs that agents may run without asking. Orders, clearing, servers and set-up are not.

Nor is `learn` itself, which can start any program. With either of those options it refuses to.
"""

_HEADING = "# Written by `mailbox install`, which replaces any change.\n"


def programs(target: Target) -> list[list[str]]:
    """The words of each command by which agents are told to start us."""
    found = [[program.NAME], program.words()]
    if skill.command(target) not in found:
        found.append(skill.command(target))
    return found


def is_stale(target: Target) -> bool:
    """Whether the file is missing, or ours and out of date. Somebody else's is left alone."""
    if not target.grants_file:
        return False
    text = read_text(str(target.grants_file))
    if text and not text.startswith(_HEADING):
        return False
    return text != _wanted_text(target)


def install(target: Target) -> bool:
    """Write the file if it is stale. True if it was."""
    if not is_stale(target):
        return False
    write_atomically(str(target.grants_file), _wanted_text(target))
    return True


def uninstall(target: Target) -> bool:
    """Remove the file if it is ours. True if it was."""
    if target.grants_file and read_text(str(target.grants_file)).startswith(_HEADING):
        target.grants_file.unlink()
        return True
    return False


def _wanted_text(target: Target) -> str:
    return _HEADING + target.host.grants(programs(target), GRANTED_VERBS)
