"""`mailbox mail …`: the rarer mail verbs."""

from __future__ import annotations

from typing import Annotated

from mailbox_vault.cli.inputs import given_moment
from mailbox_vault.cli.mail.options import IdArgument, IdsArgument, given_duration
from mailbox_vault.cli.mail.pages import say_changed, say_rows
from mailbox_vault.cli.output import notice, say, say_json, say_table
from mailbox_vault.cli.parameters import Redact, Since
from mailbox_vault.cli.verb import Argument, Invocation, Option, UsageError, verb
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.mail.message import STATUSES, short_id


@verb("mail list")
def list_mail(
    call: Invocation,
    to: Annotated[str | None, Option("--to NAME", "Mail that reaches this agent.")] = None,
    sender: Annotated[str | None, Option("--from NAME", "Mail that this agent sent.")] = None,
    status: Annotated[str | None, Option("--status", "Only this status.", choices=STATUSES)] = None,
    label: Annotated[str | None, Option("--label LABEL", "Only with this label.")] = None,
    since: Since = None,
    deleted: Annotated[
        bool, Option("--deleted", "List deleted, purged and expired mail instead.")
    ] = False,
    limit: Annotated[int, Option("--limit N", "At most this many.", within=(1, None))] = 50,
    waiting: Annotated[
        bool, Option("--waiting", "List what somebody has yet to deal with, most pressing first.")
    ] = False,
) -> None:
    """List the team's mail, newest first. Nothing is marked as read."""
    if not waiting:
        found = call.vault.mail.messages(
            to=to,
            sender=sender,
            status=status,
            label=label,
            since=given_moment(since),
            deleted=deleted,
            limit=limit + 1,
        )
    elif sender or status or label or since or deleted:
        raise UsageError("--waiting goes with --to and --limit, but with no other filter.")
    else:
        found, _ = call.vault.mail._board.waiting(to, limit + 1)
    if call.as_json:
        say_json(found[:limit])
    elif found:
        say_rows(call, found[:limit])
    else:
        say("No messages.")
    if len(found) > limit:
        if waiting:
            notice(f"these are the first {limit}. Raise --limit for the rest.")
        else:
            notice(f"these are the newest {limit}. Raise --limit for older ones.")


@verb("mail status")
def status(
    call: Invocation,
    message_id: IdArgument,
    new: Annotated[
        str | None, Argument("[STATUS]", "done and superseded are final.", choices=STATUSES)
    ] = None,
) -> None:
    """Show a message's status and history, or set its status."""
    mail = call.vault.mail
    message = mail.set_status(message_id, new) if new else mail.get(message_id)
    history = mail.history(message.id)
    if call.as_json:
        say_json(message.to_json() | {"history": history})
        return
    say(f"{short_id(message.id)} is {message.status}: {one_line(message.subject)}")
    if not new:
        rows = []
        for event in history:
            change = f"{event['old']} → {event['new']}" if "new" in event else ""
            rows.append((event["at"], event["actor"], event["action"], change))
        say_table(("When", "Who", "Action", "Status"), rows)


@verb("mail delete")
def delete(call: Invocation, message_ids: IdsArgument) -> None:
    """Hide messages from everyone. `restore` brings them back."""
    say_changed(call, "deleted", call.vault.mail.delete(*message_ids))


@verb("mail restore")
def restore(call: Invocation, message_ids: IdsArgument) -> None:
    """Bring back deleted, purged or expired messages. `list --deleted` shows them."""
    say_changed(call, "restored", call.vault.mail.restore(*message_ids))


@verb("mail purge")
def purge(
    call: Invocation,
    older_than: Annotated[
        str, Option("--older-than DURATION", "Finished this long ago.")
    ] = "1 day",
) -> None:
    """Hide finished mail. Open mail stays, and `restore` brings any back."""
    count = call.vault.mail.purge(given_duration(older_than, "--older-than"))
    call.answer(
        {"purged": count},
        f"Purged {counted(count, 'finished message')}. See: mailbox mail list --deleted",
    )


@verb("mail hint")
def hint(
    call: Invocation,
    name: Annotated[str | None, Argument("[AGENT]", "Default: the caller.")] = None,
) -> None:
    """Print a first prompt for an agent that has mail waiting. With none, print nothing."""
    line = Invocation(call.path, name or call.caller).vault.mail.hint()
    if call.as_json:
        say_json({"hint": line})
    elif line:
        say(line)


@verb("mail import")
def import_mail(
    call: Invocation,
    paths: Annotated[
        list[str] | None,
        Argument("[PATH...]", "Default: .claude, ψ/inbox, ψ/outbox and the vault."),
    ] = None,
    redact: Redact = False,
) -> None:
    """Take in an export, or other tools' mail. Safe to repeat.

    It reads a tmux hand-off queue, Markdown in inbox and outbox folders, and maw's messages.
    """
    report = call.vault.mail.import_from(*(paths or ()), redact=redact)
    if call.as_json:
        say_json(report.to_json())
        return
    say(
        f"Imported {counted(report.imported, 'message')}; {report.already_there:,} already here; "
        f"{len(report.skipped):,} skipped."
    )
    for source, why in report.skipped:
        say(one_line(f"skipped {source}: {why}"))


@verb("mail export")
def export_mail(
    call: Invocation, folder: Annotated[str, Argument("FOLDER", "Outside the vault.")]
) -> None:
    """Write all mail to a folder as Markdown. Receipts and attachments go too."""
    count = call.vault.mail.export_to(folder)
    call.answer(
        {"exported": count, "folder": folder}, f"Exported {counted(count, 'message')} to {folder}"
    )
