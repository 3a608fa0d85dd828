"""Verbs that keep a vault sound: doctor, and the merge driver that git calls."""

from __future__ import annotations

import sys

from mailbox_vault.cli.output import notice, say, say_json
from mailbox_vault.cli.verb import Annotated, Argument, Call, Option, verb
from mailbox_vault.core.text import counted, one_line


@verb()
def doctor(
    call: Call, fix: Annotated[bool, Option("--fix", "Make the repairs that lose nothing.")] = False
) -> None:
    """Check the vault and the set-up. Exits 1 on any problem."""
    from mailbox_vault.install import doctor as set_up

    problems = call.vault.doctor(fix=fix)
    problems += set_up.fix(call.vault.location) if fix else set_up.problems(call.vault.location)
    left = [problem for problem in problems if not problem.fixed]
    if call.as_json:
        say_json(problems)
    else:
        for problem in problems:
            say(f"{'Fixed' if problem.fixed else 'Problem'}: {one_line(problem.message)}")
            if not problem.fixed:
                say(f"    {one_line(problem.remedy)}")
        if left or call.vault.path.exists():
            say(f"{counted(len(left), 'problem') if left else 'No problems'} in {call.vault.path}")
        else:
            say(f"No problems, and no vault yet at {call.vault.path}. Start with: mailbox init")
    if unsent := call.vault._unsent():
        line = f"{counted(unsent, 'file')} with memory not yet sent. Run: mailbox sync"
        (notice if call.as_json else say)(line)
    sys.exit(1 if left else 0)


@verb("merge-driver")
def merge_driver(
    base: Annotated[str, Argument("BASE")],
    ours: Annotated[str, Argument("OURS")],
    theirs: Annotated[str, Argument("THEIRS")],
) -> None:
    """Merge files of findings entry by entry, into OURS. Git calls it; `install` sets that up."""
    from mailbox_vault.memory.formats.merge_driver import merge_files

    merge_files(base, ours, theirs)
