"""The verb that has a model turn finished sessions into lessons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.inputs import given_text
from mailbox_vault.cli.output import ProgressBar, notice
from mailbox_vault.cli.verb import Invocation, Option, UsageError, verb
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.text import counted
from mailbox_vault.vault import Vault

if TYPE_CHECKING:
    from mailbox_vault.learning.outcome import Learned

_MOST_LISTED = 20


@verb()
def learn(
    call: Invocation,
    command: Annotated[
        str | None,
        Option("--with COMMAND", "claude, codex, or a program that reads a job and replies."),
    ] = None,
    job: Annotated[bool, Option("--job", "Print the next job, for an agent to do.")] = False,
    reply: Annotated[
        str | None, Option("--reply FILE", "Take the reply to that job; - for standard input.")
    ] = None,
) -> None:
    """Have your own model turn finished sessions into a few lessons."""
    if (command is not None) + job + (reply is not None) > 1:
        raise UsageError("give one of --with, --job and --reply.")
    if job:
        text = call.vault.learning_job()
        call.answer({"job": text}, text or "No finished session is waiting to be read.")
        return
    if reply is not None:
        result = call.vault.learn_from_reply(given_text(None, reply, "the reply") or "")
    else:
        with ProgressBar("Learning") as bar:
            vault = Vault(call.path, caller=call.caller, on_notice=notice, on_progress=bar.update)
            result = vault.learn(command)
    call.answer(result, "\n".join(_report_lines(result)))
    if result.failed:
        jobs = counted(len(result.failed), "job")
        raise MailboxError(f"{jobs} failed and changed nothing. Run this again to retry.")


def _report_lines(result: Learned) -> Iterator[str]:
    replaced_ids = {lesson.id for lesson in result.replaced}
    standing = [lesson for lesson in result.added if lesson.id not in replaced_ids]
    for verb_done, found in (("Added", standing), ("Replaced", result.replaced)):
        for lesson in found[-_MOST_LISTED:]:
            yield f"{verb_done} [{lesson.id}] {lesson.subject}"
    for reason, number in result.dropped.items():
        yield f"Dropped {number:,}: {reason}."
    for cause, number in Counter(result.failed).items():
        yield f"Failed {number:,}: {cause}"
    if result.read:
        yield (
            f"Read {counted(result.read, 'session')}: "
            f"{counted(len(result.added), 'lesson')} added, "
            f"{len(result.replaced):,} replaced, {result.dropped.total():,} dropped."
        )
    if result.waiting and not result.read and not result.failed:
        yield f"Set aside after failing: {counted(result.waiting, 'session')}. See: mailbox doctor"
    elif result.waiting:
        yield f"Still to read: {counted(result.waiting, 'session')}."
    else:
        yield "No finished session is waiting to be read."
    if result.running:
        yield f"To be read after ending: {counted(result.running, 'running session')}."
