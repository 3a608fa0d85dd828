"""A message before it is stored, and the rules that it must pass wherever it comes from."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from mailbox_vault.core import limits, names
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.intake import accept_line, accept_text
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.mail import addresses
from mailbox_vault.mail.addresses import Recipient
from mailbox_vault.mail.message import AUDIENCES, PRIORITIES, REQUESTS, STATUSES, TYPES, Message

TOPIC = r"[A-Za-z0-9][A-Za-z0-9-]{0,80}"
_MAX_LABELS = 100


@frozen()
class Draft:
    sender: str
    to: str
    subject: str
    body: str = ""
    type: str = "note"
    priority: str = "normal"
    audience: str = "all"
    status: str = "open"
    reply_to: str | None = None
    """The parent's id of either kind. It need not exist."""
    ttl_ms: int | None = None
    labels: Sequence[str] = ()
    refs: Mapping[str, Any] | None = None
    attachments: Sequence[str] = ()
    """Paths of files to copy."""
    sender_session: str | None = None
    topic: str | None = None
    ref: str | None = None
    task_context: Mapping[str, Any] | None = None
    redact: bool = False

    def changed(self, **fields: Any) -> Draft:
        """A copy with these fields replaced."""
        return Draft(**(vars(self) | fields))


@frozen()
class ReplyRule:
    """Where a reply goes, and what it does."""

    to: str
    type: str
    audience: str
    answers: bool
    """Whether it completes the parent. A follow-up to one's own, or a bystander's, does not."""


def reply_rule(parent: Message, writer: Recipient, also: Sequence[Message] = ()) -> ReplyRule:
    """Decide about a reply to `parent`, alike for commands, tools and pages.

    `also` are other messages that the reply completes.
    """
    follows_up = addresses.key(parent.sender) == writer.key
    to = parent.to if follows_up else parent.sender
    answers = writer.receives(parent.to, parent.audience) and not addresses.is_group(to)
    completed = [parent, *also] if answers else also
    kind = "result" if any(message.type in REQUESTS for message in completed) else "note"
    audience = parent.audience if addresses.is_group(to) else "all"
    return ReplyRule(to, kind, audience, answers)


def accept(draft: Draft) -> Draft:
    """The draft as it will be stored, or an error that says what to change."""
    check_choice(draft.type, TYPES, "type")
    check_choice(draft.priority, PRIORITIES, "priority")
    check_choice(draft.audience, AUDIENCES, "audience")
    check_choice(draft.status, STATUSES, "status")
    to = _accept_recipient(draft)
    if draft.type in ("assign", "steer") and addresses.is_group(to):
        raise InvalidError(
            f"type '{draft.type}' requires a specific recipient. Name one agent, or send a note."
        )
    if draft.ttl_ms is not None and draft.ttl_ms < 1:
        raise InvalidError("the time to live must be more than zero. Try 2h, or leave it out.")
    if draft.topic is not None and not re.fullmatch(TOPIC, draft.topic):
        raise InvalidError(
            "a topic is 1 to 81 letters, digits and dashes, and does not start with a dash."
        )
    limits.check_subject(draft.subject)
    if not draft.subject.strip():
        raise InvalidError("the subject is empty. Say in a few words what the message is about.")
    if len(draft.labels) > _MAX_LABELS:
        raise InvalidError(f"a message takes at most {_MAX_LABELS} labels. Use fewer.")
    redact = draft.redact
    labels = (accept_line(label, "a label", redact=redact) for label in draft.labels)
    return draft.changed(
        sender=accept_address(draft.sender, "the sender"),
        to=to,
        subject=accept_text(draft.subject, "the subject", redact=redact),
        body=accept_text(draft.body, redact=redact),
        labels=tuple(dict.fromkeys(filter(None, labels))),
        refs=_accept_data(draft.refs or {}, "refs", redact),
        reply_to=draft.reply_to and accept_line(draft.reply_to, "the parent's id"),
        sender_session=draft.sender_session and accept_line(draft.sender_session, "the session"),
        topic=draft.topic and accept_line(draft.topic, "the topic"),
        ref=draft.ref and accept_line(draft.ref, "the summary", redact=redact),
        task_context=draft.task_context and _accept_data(draft.task_context, "taskContext", redact),
    )


def accept_address(address: str, what: str) -> str:
    """The address, trimmed. It names no folder, so any one line of text will do."""
    address = names.clean(address)
    single_spaced = " ".join(word for word in address.split(" ") if word)
    if not address or accept_line(address, what) != single_spaced:
        raise InvalidError(f"{what} is empty or holds a control character. Use a name like scout.")
    return address


def check_choice(value: str, choices: Sequence[str], what: str) -> None:
    if value not in choices:
        raise InvalidError(
            f"'{clip(one_line(str(value)), 60)}' is no {what}. Use one of: {', '.join(choices)}."
        )


def _accept_recipient(draft: Draft) -> str:
    to = accept_address(draft.to, "the recipient")
    if to.lower() == "@session":
        if not draft.sender_session:
            raise InvalidError("'@session' needs a sender in a session. Send to @session:ID.")
        return addresses.SESSION + accept_address(draft.sender_session, "the session")
    if names.fold(to) == names.EVERYONE:
        return addresses.EVERYONE
    return to


def _accept_data(data: Mapping[str, Any], what: str, redact: bool) -> dict[str, Any]:
    """The data as it will be stored: names, each with a plain value or a list of them."""
    accepted: dict[str, Any] = {}
    for given_name, value in data.items():
        name = accept_line(str(given_name), what)
        if isinstance(value, list | tuple):
            accepted[name] = [_accept_value(name, item, what, redact) for item in value]
        else:
            accepted[name] = _accept_value(name, value, what, redact)
    limits.check_text(json.dumps(accepted, ensure_ascii=False), what)
    return accepted


def _accept_value(name: str, value: object, what: str, redact: bool) -> object:
    if isinstance(value, str):
        label = f"{name}: "  # the guard knows some secrets only by the name before them
        return accept_text(label + value, what, redact=redact).removeprefix(label)
    is_number = isinstance(value, int) or (isinstance(value, float) and isfinite(value))
    if is_number or value is None:
        return value
    raise InvalidError(f"{what} must hold only text, numbers or lists of them. Flatten it.")
