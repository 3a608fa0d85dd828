"""What `doctor` says about learning."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from mailbox_vault.core.errors import MailboxError, NewerFormatError
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted
from mailbox_vault.hooks.background import LEARN
from mailbox_vault.learning.choice import chosen_command
from mailbox_vault.learning.model import Model
from mailbox_vault.learning.progress import CUT_SHORT, MOST_TRIES, Progress, Tries
from mailbox_vault.learning.waiting import Waiting
from mailbox_vault.memory.store.results import Problem

_CHOOSE_AGAIN = "Run `mailbox init --learn` with a model, or `mailbox init --no-learn`."


def problems(location: Location) -> Iterator[Problem]:
    if location.choices().get(LEARN):
        yield from _check_choice(location)
    try:
        progress = Progress(location)
    except NewerFormatError as error:
        yield Problem(kind="newer-format", message=str(error), remedy="Upgrade mailbox-vault.")
        return
    if progress.tries:
        yield from _failed_jobs(location, progress)


def _check_choice(location: Location) -> Iterator[Problem]:
    command = chosen_command(location)
    if not command:
        message = "lessons are switched on in this clone, but this user has chosen no model."
        yield Problem(kind="learning", message=message, remedy=_CHOOSE_AGAIN)
        return
    try:
        Model(command)
    except MailboxError as error:
        yield Problem(
            kind="learning", message=f"no lessons are made: {error}", remedy=_CHOOSE_AGAIN
        )


def _failed_jobs(location: Location, progress: Progress) -> Iterator[Problem]:
    by_cause: dict[str, list[Tries]] = defaultdict(list)
    for piece in Waiting(location).pieces(progress.read):
        if piece.key in progress.tries:
            by_cause[progress.tries[piece.key].cause].append(progress.tries[piece.key])
    for cause, failed in by_cause.items():
        if cause == CUT_SHORT and location.is_locked("learn"):
            continue  # a try is recorded before it begins
        tries = counted(max(one.number for one in failed), "time")
        yield Problem(
            kind="learning",
            message=f"making lessons failed for {counted(len(failed), 'job')}, {tries}: {cause}",
            remedy=(
                f"Mend that, and run `mailbox learn` again. A model gets {MOST_TRIES} tries at a "
                "job, the later ones a day apart; another model starts afresh."
            ),
        )
