"""Running all the checks."""

from __future__ import annotations

from dataclasses import replace

from mailbox_vault.core.location import Location
from mailbox_vault.memory.doctor import (
    access,
    contents,
    forgotten_text,
    ledger_lines,
    losses,
    placement,
)
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.store.results import Problem
from mailbox_vault.memory.store.writer import Notify, Writer

# Losses come first: what they bring back may be what a ledger line points to.
_CHECKS = (
    losses.check,
    forgotten_text.check,
    contents.check,
    ledger_lines.check,
    placement.check,
    access.check,
)


def examine(location: Location) -> list[Problem]:
    """Run every check, and change nothing."""
    return [fault.problem for check in _CHECKS for fault in check(location)]


def repair(location: Location, notify: Notify) -> list[Problem]:
    """Make every repair that there is. Gives all the problems, with those that are gone marked."""
    problems: list[Problem] = []
    for check in _CHECKS:
        faults = list(check(location))
        if not any(fault.repair for fault in faults):
            problems += [fault.problem for fault in faults]
            continue
        with Writer(location, notify) as writer:
            # Checked again, because others may have written before we had the lock.
            faults = list(check(location))
            for fault in faults:
                if fault.repair:
                    fault.repair(writer)
        remaining = [fault.problem for fault in check(location)]
        problems += _fixed(faults, set(remaining)) + remaining
    return problems


def _fixed(faults: list[Fault], remaining: set[Problem]) -> list[Problem]:
    return [
        replace(fault.problem, fixed=True)
        for fault in faults
        if fault.repair and fault.problem not in remaining
    ]
