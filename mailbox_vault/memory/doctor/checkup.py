"""Running all the checks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mailbox_vault.core.location import Location
from mailbox_vault.memory.doctor import access, contents, ledger_lines, losses, placement
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.store.results import Problem
from mailbox_vault.memory.store.writer import Notify, Writer

# Losses come first: what they bring back may be what a ledger line points to.
_CHECKS = (losses.check, contents.check, ledger_lines.check, placement.check, access.check)


def examine(location: Location) -> list[Problem]:
    return [fault.problem for check in _CHECKS for fault in check(location)]


def repair(location: Location, notify: Notify) -> list[Problem]:
    """Every problem, marked as fixed where it now is."""
    problems: list[Problem] = []
    for check in _CHECKS:
        faults = list(check(location))
        if any(fault.repair for fault in faults):
            with Writer(location, notify) as writer:
                # Checked again, because others may have written before we had the lock.
                faults = list(check(location))
                for fault in faults:
                    if fault.repair:
                        fault.repair(writer)
            problems += _outcomes(faults, list(check(location)))
        else:
            problems += [fault.problem for fault in faults]
    return problems


def _outcomes(before: list[Fault], after: list[Fault]) -> Iterator[Problem]:
    left = [fault.problem for fault in after]
    unfixed = set(left)
    for fault in before:
        if fault.repair and fault.problem not in unfixed:
            yield replace(fault.problem, fixed=True)
    yield from left
