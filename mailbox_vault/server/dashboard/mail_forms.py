"""Sending, replying, reminding, withdrawing and acknowledging."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.datastructures import UploadFile
from starlette.responses import Response

from mailbox_vault.core import limits
from mailbox_vault.core.errors import InvalidError, MailboxError, reason
from mailbox_vault.core.text import clip, counted, one_line
from mailbox_vault.mail.addresses import spoken
from mailbox_vault.mail.message import Message
from mailbox_vault.server.dashboard.links import address
from mailbox_vault.server.dashboard.visit import NOTICE_SUBJECT_CHARS, Visit

_MAX_NAME_BYTES = 250


def send(visit: Visit) -> Response:
    to = visit.form_field("to")
    is_new_agent = visit.form_field("new") in ("1", to)
    if not is_new_agent:
        visit.board.check_recipient(to)
    with _saved_uploads(visit) as paths:
        message = visit.vault.mail.send(
            to,
            visit.form_field("subject"),
            visit.form_field("body"),
            type=visit.form_field("type") or None,
            priority=visit.form_field("priority") or "normal",
            attachments=paths,
            new=is_new_agent,
            redact=visit.redact,
        )
    return _wake_and_report(visit, message)


def reply(visit: Visit) -> Response:
    with _saved_uploads(visit) as paths:
        message = visit.vault.mail._answer(
            visit.path_param("id"),
            visit.form_field("body"),
            _ticked_ids(visit),
            attachments=paths,
            redact=visit.redact,
        )
    return _wake_and_report(visit, message)


def ack(visit: Visit) -> Response:
    done = visit.vault.mail.ack(visit.path_param("id"))
    return visit.redirect(_return_address(visit, done[0]), _done_notice(done))


def ack_ticked(visit: Visit) -> Response:
    ids = _ticked_ids(visit)
    if not ids:
        raise InvalidError("no mail is ticked. Tick what you have dealt with first.")
    done = visit.vault.mail.ack(*ids)
    return visit.redirect(visit.return_address(address("mail")), _done_notice(done))


def chase(visit: Visit) -> Response:
    """Remind those for whom a message still waits."""
    original = visit.vault.mail.get(visit.path_param("id"))
    notices = [_wake(visit, reminder) for reminder in visit.vault.mail._remind(original.id)]
    return visit.redirect(_return_address(visit, original), *notices)


def withdraw(visit: Visit) -> Response:
    message = visit.vault.mail.get(visit.path_param("id"))
    notes = visit.vault.mail._withdraw(message.id)
    notices = [f"Withdrawn: {clip(message.subject, NOTICE_SUBJECT_CHARS)}"]
    notices += [_wake(visit, note, "It had been read, so a note went to") for note in notes]
    return visit.redirect(_return_address(visit, message), *notices)


def _ticked_ids(visit: Visit) -> list[str]:
    """The messages whose boxes are ticked. The box of a thread names several."""
    boxes = [box for box in visit.form.getlist("ids") if isinstance(box, str)]
    return " ".join(boxes).split()


def _done_notice(done: list[Message]) -> str:
    if len(done) > 1:
        return f"Done: {counted(len(done), 'message')}"
    return f"Done: {clip(done[0].subject, NOTICE_SUBJECT_CHARS)}"


def _wake_and_report(visit: Visit, message: Message) -> Response:
    notice = _wake(visit, message)
    return visit.redirect(_return_address(visit, message), notice)


def _wake(visit: Visit, message: Message, opening: str = "Sent to") -> str:
    """Wake the recipient, and give a notice of how that went."""
    try:
        woken = visit.vault.mail.wake(message).replace("wakeup:", "Wake-up:", 1)
    except MailboxError as error:  # the message is stored, and must not look unsent
        woken = f"No wake-up: {error}"
    return f"{opening} {spoken(message.to)}. {woken}"


def _return_address(visit: Visit, message: Message) -> str:
    page = visit.return_address(address("mail", message.id))
    return f"{page}#m-{message.id}"


@contextmanager
def _saved_uploads(visit: Visit) -> Iterator[list[str]]:
    """Give the form's uploads temporary paths, because the vault copies attachments from paths.

    An error raised inside the block names each file without its temporary folder.
    """
    uploads = visit.uploads()
    if not uploads:
        yield []
        return
    with tempfile.TemporaryDirectory() as scratch:
        # A folder each, because two uploads may have the same name.
        folders = [os.path.join(scratch, str(number)) for number in range(len(uploads))]
        paths = [_save(upload, folder) for upload, folder in zip(uploads, folders, strict=True)]
        try:
            yield paths
        except MailboxError as error:
            message = str(error)
            for folder in folders:
                message = message.replace(folder + os.sep, "")
            error.args = (message,)
            raise


def _save(upload: UploadFile, folder: str) -> str:
    name = _safe_name(upload.filename or "")
    limits.check_attachment(upload.size or 0, name)
    path = folder + os.sep + name
    try:
        os.mkdir(folder)
        with open(path, "wb") as copy:
            shutil.copyfileobj(upload.file, copy)
    except OSError as error:
        raise MailboxError(
            f"cannot attach {name}: {reason(error)}. Rename it, or free some space."
        ) from error
    return path


def _safe_name(given: str) -> str:
    """The last part of the path that a browser gave, cut at its start to keep the extension."""
    name = one_line(given).replace("\\", "/").rpartition("/")[2]
    if not name.strip("."):
        return "file"
    return name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore")
