"""Sending, replying, reminding and acknowledging."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.datastructures import UploadFile
from starlette.responses import Response

from mailbox_vault.core import limits
from mailbox_vault.core.errors import MailboxError, reason
from mailbox_vault.core.text import clip, one_line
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
        message = visit.vault.mail.reply(
            visit.path_param("id"), visit.form_field("body"), attachments=paths, redact=visit.redact
        )
    return _wake_and_report(visit, message)


def ack(visit: Visit) -> Response:
    [message] = visit.vault.mail.ack(visit.path_param("id"))
    notice = f"Done: {clip(message.subject, NOTICE_SUBJECT_CHARS)}"
    return visit.redirect(_return_address(visit, message), notice)


def chase(visit: Visit) -> Response:
    """Remind the recipient of a message that still waits."""
    return _wake_and_report(visit, visit.vault.mail._remind(visit.path_param("id")))


def _wake_and_report(visit: Visit, message: Message) -> Response:
    try:
        woken = visit.vault.mail.wake(message).replace("wakeup:", "Wake-up:", 1)
    except MailboxError as error:  # the message is stored, and must not look unsent
        woken = f"No wake-up: {error}"
    return visit.redirect(_return_address(visit, message), f"Sent to {spoken(message.to)}. {woken}")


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
