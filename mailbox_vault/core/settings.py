"""How far the user has turned us down. A value that we cannot read counts as asking for less."""

from __future__ import annotations

import os

from mailbox_vault.core import git_settings, names
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line

HOOKS = "mailbox.hooks"
INDEPENDENT = "mailbox.independent"
BUDGET = "mailbox.budget"
TIMEOUT = "mailbox.timeout"
HOOKS_VARIABLE = "MAILBOX_HOOKS"

ON, READ, OFF = "on", "read", "off"
"""The modes of hooks: to tell and keep, to tell and keep nothing, or to do nothing."""
_MODES = {
    **dict.fromkeys((ON, "1", "true", "yes"), ON),
    READ: READ,
    **dict.fromkeys((OFF, "0", "false", "no"), OFF),
}
_LONGEST_BUDGET = 12
_KILO = 1024
_SHOWN_CHARS = 60


def mode_of_environment() -> str:
    """What `MAILBOX_HOOKS` asks of hooks."""
    return _mode(os.environ.get(HOOKS_VARIABLE, "").strip() or ON) or READ


class Settings:
    """The settings for one project."""

    def __init__(self, location: Location) -> None:
        self._values = git_settings.read(location)

    def mode(self) -> str:
        """The mode of hooks: the lesser of `mailbox.hooks` and `MAILBOX_HOOKS`."""
        modes = (self.mode_of_project(), mode_of_environment())
        return min(modes, key=(OFF, READ, ON).index)

    def may_keep(self) -> bool:
        """Whether hooks may keep and send what sessions say and do."""
        return self.mode() == ON

    def mode_of_project(self) -> str:
        return _mode(self._last(HOOKS, ON)) or READ

    def budget(self) -> int | None:
        """The characters that recall may add to one context, if the user has set a limit."""
        if BUDGET not in self._values:
            return None
        return _number(self._last(BUDGET)) or 0

    def independent(self) -> list[str]:
        """The agents that get no findings unasked."""
        listed = ",".join(self._values.get(INDEPENDENT, [])).split(",")
        return list(dict.fromkeys(filter(None, map(names.clean, listed))))

    def is_independent(self, *own_names: str) -> bool:
        """Whether an agent that goes by these names gets no findings unasked."""
        chosen = {_compared(name) for name in self.independent()}
        return bool(chosen) and not chosen.isdisjoint(map(_compared, (*own_names, names.EVERYONE)))

    def mistakes(self) -> list[tuple[str, str]]:
        """What is misspelt and what follows from that, each with its remedy."""
        found = []
        variable = os.environ.get(HOOKS_VARIABLE, "").strip()
        if variable and not _mode(variable):
            message = f"{HOOKS_VARIABLE} is {_shown(variable)}, so hooks keep nothing."
            found.append((message, "Set it to on, read or off."))
        if not _mode(self._last(HOOKS, ON)):
            message = f"{HOOKS} is {_shown(self._last(HOOKS))}, so hooks keep nothing."
            found.append((message, f"Set it to on, read or off: git config {HOOKS} read"))
        if _number(self._last(BUDGET, "0")) is None:
            message = f"{BUDGET} is {_shown(self._last(BUDGET))}, so nothing is recalled."
            found.append((message, f"Give a number of characters: git config {BUDGET} 4000"))
        known = (HOOKS, INDEPENDENT, BUDGET, TIMEOUT)
        for name in self._values:
            meant = None if name in known else names.close_match(name, known)
            if meant:
                message = f"git has a setting {_shown(name)}, which has no effect."
                found.append((message, f"Call it {meant}: git config --edit"))
        return found

    def _last(self, name: str, default: str = "") -> str:
        return (self._values.get(name) or [default])[-1]


def _mode(value: str) -> str | None:
    return _MODES.get(value.strip().lower())


def _number(value: str) -> int | None:
    """A whole number, which may end in `k` as git's do."""
    value = value.strip().lower()
    digits = value.removesuffix("k")
    if not digits.isdecimal() or len(digits) > _LONGEST_BUDGET:
        return None
    return int(digits) if digits == value else int(digits) * _KILO


def _compared(name: str) -> str:
    """The mailbox of a plugin's agent has a dash where its type has a colon."""
    return names.fold(name).replace(":", "-")


def _shown(value: str) -> str:
    return f"'{clip(one_line(value), _SHOWN_CHARS)}'"
