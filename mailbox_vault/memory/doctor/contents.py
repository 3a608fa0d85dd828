"""Checks of what the files hold."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.files import read_text
from mailbox_vault.core.location import Location
from mailbox_vault.core.names import EVERYONE
from mailbox_vault.core.secrets import find_secrets
from mailbox_vault.memory.block.select import orders_fit
from mailbox_vault.memory.doctor import reformatted
from mailbox_vault.memory.doctor.fault import Fault
from mailbox_vault.memory.formats.conflicts import is_nested, sides
from mailbox_vault.memory.formats.entries import FIELDS_MARK, read_fields
from mailbox_vault.memory.formats.filenames import (
    HISTORIES,
    LEDGER,
    ORDERS,
    SET_ASIDE,
    holds_entries,
)
from mailbox_vault.memory.formats.merge_driver import assemble
from mailbox_vault.memory.formats.parser import NEWER, TANGLED, TORN, split_entries
from mailbox_vault.memory.formats.records import entries_in
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.trash import set_aside
from mailbox_vault.memory.store.writer import Writer

_TEXT_FILES = (".md", ".txt", ".json", ".jsonl", ".restored")
_MOST_SECRETS = 10


def check(location: Location) -> Iterator[Fault]:
    files = [ORDERS, HISTORIES[ORDERS], LEDGER, SET_ASIDE]
    mailboxes = all_mailboxes(location)
    snapshot = Snapshot(location)
    for mailbox in mailboxes:
        mailbox.listings(snapshot.problems)
        files += [file for file in mailbox.files() if file.lower().endswith(_TEXT_FILES)]
        files += sorted(mailbox.captured_files(snapshot.problems))
        files += sorted(mailbox.lesson_files(snapshot.problems))
    for file in files:
        yield from _check_file(file, snapshot.text(file))
    for file, why in snapshot.problems.items():
        remedy = "Make it readable, or move it out of the vault."
        yield Fault("unreadable", f"{file} cannot be read: {why}", remedy)
    yield from _check_orders(location, mailboxes)


def _check_orders(location: Location, mailboxes: list[Mailbox]) -> Iterator[Fault]:
    shared = Mailbox(location, EVERYONE)
    if not orders_fit(shared):
        mailboxes = [shared]  # then no block has room, and saying so once is enough
    for mailbox in mailboxes:
        if not orders_fit(mailbox):
            yield Fault(
                "orders-too-long",
                f"the standing orders for {mailbox.name} do not fit the spawn block",
                "Shorten them, or move detail to a file that they name: "
                f"mailbox orders {shell_word(mailbox.name)} --file PATH",
            )


def _check_file(file: str, text: str) -> Iterator[Fault]:
    secrets = find_secrets(text)[:_MOST_SECRETS]
    if secrets:
        places = ", ".join(f"{secret.kind} on line {secret.line(text)}" for secret in secrets)
        yield Fault(
            "secret",
            f"{file} holds a secret: {places}",
            "Revoke it. Then edit it out of the file and of every copy: see "
            "'Remove a name everywhere' in docs/guide/remove.md.",
        )
    in_conflict = len(sides(text)) > 1
    if holds_entries(file):
        yield from _check_entries(file, text, in_conflict=in_conflict)
    elif in_conflict and file not in (LEDGER, SET_ASIDE):
        yield Fault(
            "conflict",
            f"{file} has git's conflict markers, so agents get both versions",
            "Edit the file and keep the version that holds.",
        )


def _check_entries(file: str, text: str, *, in_conflict: bool) -> Iterator[Fault]:
    entries = entries_in(text)
    flaws = [entry.flaw for entry in entries]
    if NEWER in flaws:
        yield Fault(
            "newer-format",
            f"{file} has entries that a later release wrote; they are left as they are",
            "Upgrade mailbox-vault.",
        )
        return
    if TANGLED in flaws:
        yield Fault(
            "conflict",
            f"{file} has conflict markers from several merges, which may have mixed its entries",
            "Edit the file, taking each entry from the commit that added it: `git log -p` shows "
            "them. `mailbox install` registers the merge driver, which prevents this.",
        )
        return
    rewrite = partial(_rewrite, file)
    if in_conflict:
        yield Fault(
            "conflict",
            f"{file} has git's conflict markers; both sides are being read",
            "`mailbox doctor --fix` keeps the entries of both. Then `git add` the file.",
            rewrite,
        )
    else:
        yield from reformatted.check(file, entries)
    if any(entry.has_damaged_comment() for entry in entries):
        places = ", ".join(
            f"line {number}"
            for number, line in enumerate(text.split("\n"), 1)
            if line.startswith(FIELDS_MARK) and not read_fields(line)
        )
        yield Fault(
            "unreadable",
            f"{file} has an entry whose comment is not JSON ({places}), so it has lost its id, "
            "and any pin or retraction with it",
            "Edit the comment: look at its quotes and commas.",
        )
    if TORN in flaws:
        yield Fault(
            "torn-entry",
            f"{file} has an entry that was cut short, and is not shown",
            f"`mailbox doctor --fix` moves it to {SET_ASIDE}. Write it again if it matters.",
            rewrite,
        )


def _rewrite(file: str, writer: Writer) -> None:
    """Write the file anew with the entries of every side of a conflict, and set torn ones aside."""
    text = read_text(writer.location.path(file))
    entries = entries_in(text)
    top, _ = split_entries(sides(text)[0])
    repaired = assemble(top, [entry for entry in entries if entry.flaw != TORN])
    if repaired is None:
        return
    if is_nested(text):  # its sides are our best guess
        set_aside(writer, file, text)
    for entry in entries:
        if entry.flaw == TORN:
            set_aside(writer, file, "\n".join(entry.lines))
    writer.replace(file, repaired, copy=False)
