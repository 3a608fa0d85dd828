"""Verbs that keep a vault sound: doctor, and the merge driver that git calls."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.output import notice, say, say_json
from mailbox_vault.cli.verb import Argument, Invocation, Option, verb
from mailbox_vault.core.text import counted, one_line

if TYPE_CHECKING:
    from pathlib import Path

    from mailbox_vault.memory.store.results import Problem


@verb()
def doctor(
    call: Invocation,
    fix: Annotated[bool, Option("--fix", "Make the repairs that lose nothing.")] = False,
) -> None:
    """Check the vault and the set-up. Exits 1 on any problem."""
    from mailbox_vault.install import arrivals
    from mailbox_vault.install import doctor as setup_doctor

    problems = call.vault.doctor(fix=fix)
    if fix:
        problems += setup_doctor.fix(call.vault.location)
    else:
        problems += setup_doctor.problems(call.vault.location)
    unfixed = [problem for problem in problems if not problem.fixed]
    notes = arrivals.notes(call.vault.location)
    if call.as_json:
        say_json(problems)
        for note in notes:
            notice(note)
    else:
        for problem in problems:
            _say_problem(problem)
        for note in notes:
            say(f"Note: {note}")
        say(_summary(len(unfixed), call.vault.path, has_notes=bool(notes)))
    _mention_unsent_files(call)
    sys.exit(1 if unfixed else 0)


def _say_problem(problem: Problem) -> None:
    if problem.fixed:
        say(f"Fixed: {one_line(problem.message)}")
    else:
        say(f"Problem: {one_line(problem.message)}")
        say(f"    {one_line(problem.remedy)}")


def _summary(unfixed: int, vault: Path, *, has_notes: bool) -> str:
    if unfixed:
        return f"{counted(unfixed, 'problem')} in {vault}"
    if has_notes:
        return f"Nothing else to report in {vault}"
    if vault.exists():
        return f"No problems in {vault}"
    return f"No problems, and no vault yet at {vault}. Start with: mailbox init"


def _mention_unsent_files(call: Invocation) -> None:
    unsent = call.vault._unsent()
    if not unsent:
        return
    line = f"{counted(unsent, 'file')} with memory not yet sent. Run: mailbox sync"
    if call.as_json:
        notice(line)
    else:
        say(line)


@verb("merge-driver")
def merge_driver(
    base: Annotated[str, Argument("BASE")],
    ours: Annotated[str, Argument("OURS")],
    theirs: Annotated[str, Argument("THEIRS")],
) -> None:
    """Merge files of findings entry by entry, into OURS. Git calls it; `install` sets that up."""
    from mailbox_vault.memory.formats.merge_driver import merge_files

    merge_files(base, ours, theirs)
