"""Where each verb is declared."""

from __future__ import annotations

import sys

from mailbox_vault.cli.verb import SHARED_OPTIONS, USUAL_FLAGS, Verb

PANELS = {
    "Memory": [
        "memory.findings",
        "memory.documents",
        "memory.mailboxes",
        "memory.importing",
        "memory.learning",
        "memory.removing",
    ],
    "Mail": ["mail.everyday", "mail.admin", "mail.scripts"],
    "Set-up": ["setup", "insight", "hooks", "doctor"],
    "Servers": ["serve", "mcp"],
}
"""The modules under `cli`, in the order of the help, by the heading that their verbs get there."""

EVERYDAY = {
    "memory.findings": ["write", "load", "search", "show", "keep", "pin", "unpin", "retract"],
    "memory.documents": ["orders", "context"],
    "memory.mailboxes": ["list", "read", "archive"],
    "mail.everyday": ["send", "check", "wait", "reply", "ack", "thread"],
    "hooks": ["restore-hooks"],
    "insight": ["status"],
}
"""The verbs that agents wait for, by module. A well-formed call imports only that, and not typer.

Which verbs agents may run without asking is another matter: see `install.grants.GRANTED_VERBS`.
"""


def verbs_in(module: str) -> list[Verb]:
    """Import a module under `cli`, and give the verbs that it declares."""
    name = f"mailbox_vault.cli.{module}"
    __import__(name)  # `importlib` would be one more import
    return [member for member in vars(sys.modules[name]).values() if isinstance(member, Verb)]


def everyday(name: str) -> Verb | None:
    """The everyday verb of this name, or None for any other name."""
    for module, names in EVERYDAY.items():
        if name in names:
            return next(verb for verb in verbs_in(module) if name in verb.names)
    return None


def verb_first(arguments: list[str]) -> list[str]:
    """Move `--vault`, `--as` and `--json` behind the verb, which is `list` if there is none."""
    start = _verb_position(arguments)
    options = arguments[:start]
    rest = arguments[start:] or ["list"]
    words_in_name = 2 if rest[0] == "mail" else 1
    return [*rest[:words_in_name], *options, *rest[words_in_name:]]


def _verb_position(arguments: list[str]) -> int:
    position = 0
    while position < len(arguments):
        flag, equals, _ = arguments[position].partition("=")
        if flag not in USUAL_FLAGS:
            break
        position += 1
        if not equals and not SHARED_OPTIONS[flag].is_switch:
            position += 1  # its value
    return position
