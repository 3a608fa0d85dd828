"""The `mail_*` tools of mailbox-mcp. Its folders are views of the store, not files."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from mailbox_vault.core.errors import InvalidError, NotFoundError
from mailbox_vault.mail import addresses, drafts, roster, views
from mailbox_vault.mail.message import FINAL, STATUSES, Message
from mailbox_vault.mail.store.store import Ack, Draft, Query, Recipient, Store
from mailbox_vault.server.fields import (
    Json,
    Nonblank,
    Nonempty,
    Positive,
    RequestModel,
    Text,
    Time,
    excerpt,
    model_of,
    one_of,
)
from mailbox_vault.server.mcp.identity import ServerIdentity, Tier
from mailbox_vault.server.mcp.tool import Tool, in_thread

_FOLDERS = ("inbox", "outbox")
_PAGE_SIZE = 200
_MAX_LISTED = 10_000
_TOPIC_HELP = "Letters, digits and dashes, such as port-question."
_STATUS_SCHEMA = {"type": "string", "enum": list(STATUSES)}
_REFS_SCHEMA = {
    "type": "object",
    "properties": {
        "issue": {"type": "string"},
        "mr": {"type": "string"},
        "ticket": {"type": "string"},
        "depends_on": {"type": "array", "description": "Mail ids.", "items": {"type": "string"}},
    },
}

_Status = Annotated[str, one_of(STATUSES)]
_Labels = Annotated[list[Nonblank], Field(max_length=100)]


def _as_list(given: object) -> object:
    if isinstance(given, list):
        return given
    return [given]


class _NewMail(RequestModel, alias_generator=None):
    body: Nonempty = Field(description="Markdown.")
    ref: Text = Field(None, description="A one-line summary.")
    refs: Annotated[Json, WithJsonSchema(_REFS_SCHEMA)] = Field({})
    labels: _Labels = Field([])
    new: bool = Field(
        False, description="Send even if the recipient looks like a typo for a known name."
    )


class _Send(_NewMail):
    to: Nonblank = Field(description="An agent, or all.")
    topic: Nonempty = Field(description=_TOPIC_HELP)
    status: _Status = "open"
    reply_to: Text = Field(None, description="A related mail's id.")


class _Reply(_NewMail):
    in_reply_to: Nonblank = Field(description="The mail's id.")
    to: Text = Field(None, description="An agent, or all.")
    topic: Text = Field(None, description=_TOPIC_HELP)
    parent_status: _Status | None = None
    initial_status: _Status = "open"


class _InFolder(RequestModel):
    agent: Nonblank = Field(description="Whose folder.")
    folder: Annotated[str, one_of(_FOLDERS)]


class _List(_InFolder):
    status: Annotated[
        list[_Status],
        BeforeValidator(_as_list),
        WithJsonSchema({"anyOf": [_STATUS_SCHEMA, {"type": "array", "items": _STATUS_SCHEMA}]}),
    ] = Field([])
    since: Time = Field(None, description="An ISO date or time.")
    labels: _Labels = Field([], description="Any one of them.")
    limit: Positive = Field(100, description="Default 100.")


class _Get(_InFolder):
    id: Nonblank


class _SetStatus(_Get):
    status: _Status


class _Thread(RequestModel, alias_generator=None):
    root_id: Nonblank


def tools(identity: ServerIdentity) -> list[Tool]:
    def tool(
        name: str,
        handler: Callable[[ServerIdentity, Any], Json],
        description: str,
        *,
        tier: Tier = Tier.READ,
        destructive: bool = False,
    ) -> Tool:
        model = model_of(handler)
        return Tool(
            name=name,
            description=description,
            schema=model.input_schema(),
            run=in_thread(model, partial(handler, identity)),
            tier=tier,
            destructive=destructive,
            refuses_unknown_arguments=False,
        )

    return [
        tool(
            "mail_send",
            _send,
            f"Send mail as {identity.actor}. Use it to start a topic with another agent.",
            tier=Tier.WRITE,
        ),
        tool(
            "mail_list",
            _list,
            f"List a folder, newest first. Use it on the inbox of {identity.actor}, "
            "with status open, to see what waits for you.",
        ),
        tool("mail_get", _get, "Read one mail whole. Use it with an id from mail_list."),
        tool(
            "mail_reply",
            _reply,
            "Answer a mail to you, which becomes done unless you give another parent_status, "
            "or follow up one that you sent.",
            tier=Tier.WRITE,
        ),
        tool(
            "mail_status",
            _set_status,
            "Change a mail's status without answering it. done and superseded are final.",
            tier=Tier.WRITE,
            destructive=True,
        ),
        tool(
            "mail_thread",
            _thread,
            "List a mail and all replies below it. Use it to catch up on a conversation.",
        ),
    ]


@dataclass(frozen=True)
class _Folder:
    """An agent's inbox or outbox."""

    owner: Recipient
    name: str

    @classmethod
    def named_in(cls, identity: ServerIdentity, request: _InFolder) -> _Folder:
        if addresses.key(request.agent) == identity.reader.key:
            return cls(identity.reader, request.folder)
        return cls(Recipient(request.agent), request.folder)

    def holds(self, mail: Message) -> bool:
        is_from_owner = addresses.key(mail.sender) == self.owner.key
        if self.name == "outbox":
            return is_from_owner
        if is_from_owner and self.is_shared(mail):
            return False
        return self.owner.receives(mail.to, mail.audience)

    def is_shared(self, mail: Message) -> bool:
        """Whether the mail is in this inbox through an address that others have too."""
        return self.name == "inbox" and addresses.key(mail.to) not in self.owner.own

    def status(self, mail: Message) -> str:
        """The mail's status here. Shared mail is `done` in the inbox of each who completed it."""
        if not self.is_shared(mail) or mail.is_closed:
            return mail.status
        receipt = mail.receipt(self.owner.name)
        if receipt and receipt.completed_at:
            return "done"
        if mail.status == "done":
            return "open"
        return mail.status

    def queries(self, statuses: list[str]) -> list[Query]:
        """Queries that together find all mail with one of these statuses here, and maybe more."""
        if self.name == "outbox":
            return [Query(sender=self.owner.name, statuses=statuses)]
        shared = Query(to=self.owner.shared)
        if statuses and set(statuses).isdisjoint(FINAL):
            shared = replace(shared, incomplete_for=self.owner.name)
        return [Query(to=self.owner.own, statuses=statuses), shared]

    def describe(self, mail: Message) -> Json:
        return views.front_matter(mail) | {"status": self.status(mail)}


def _may_see(identity: ServerIdentity, mail: Message) -> bool:
    """Any folder may be read, but mail for leaders only by them, its sender and an admin."""
    return (
        mail.audience == "all"
        or identity.reader.is_leader
        or addresses.key(mail.sender) == identity.reader.key
        or identity.tier == Tier.ADMIN
    )


def _find_in(identity: ServerIdentity, mail_id: str, *folders: _Folder) -> tuple[_Folder, Message]:
    """The mail with this id, and the first of one agent's folders that holds it."""
    mail = identity.store.get(mail_id)
    for folder in folders:
        if folder.holds(mail) and _may_see(identity, mail) and not mail.deleted_at:
            return folder, mail
    folder_names = " or ".join(folder.name for folder in folders)
    raise NotFoundError(
        f"no mail has the id '{excerpt(mail_id)}' in the {folder_names} of "
        f"{excerpt(folders[0].owner.name)}. mail_list shows ids."
    )


def _make_draft(
    identity: ServerIdentity, request: _Send | _Reply, *, to: str, subject: str, status: str
) -> tuple[Draft, str | None]:
    """The draft, and a notice if nobody has its recipient's name. A `ref` replaces `subject`."""
    try:
        to, notice = roster.resolve_recipient(identity.store, to, new=request.new)
    except roster.UnknownRecipientError as error:
        advice = f'If {error.name} is a new agent, add "new": true.'
        raise InvalidError(f"{error.problem} {advice}") from error
    ref = (request.ref or "").strip()
    draft = Draft(
        sender=identity.actor,
        to=to,
        subject=" ".join(ref.split()) or subject,
        body=request.body,
        status=status,
        labels=request.labels,
        refs=request.refs,
        topic=request.topic,
        ref=ref or None,
        sender_session=identity.session,
    )
    return draft, notice


def _with_notice(result: Json, notice: str | None) -> Json:
    if notice:
        return result | {"notice": notice}
    return result


def _send(identity: ServerIdentity, request: _Send) -> Json:
    draft, notice = _make_draft(
        identity, request, to=request.to, subject=request.topic, status=request.status
    )
    mail = identity.send(replace(draft, reply_to=request.reply_to or None))
    return _with_notice({"id": mail.mail_id}, notice)


def _reply(identity: ServerIdentity, request: _Reply) -> Json:
    own_folders = [_Folder(identity.reader, name) for name in _FOLDERS]
    folder, parent = _find_in(identity, request.in_reply_to, *own_folders)
    rule = drafts.reply_rule(parent, identity.reader)
    draft, notice = _make_draft(
        identity,
        request,
        to=request.to or rule.to,
        subject=request.topic or parent.subject,
        status=request.initial_status,
    )
    draft = replace(draft, type=rule.type, reply_to=parent.id)
    if not request.to:
        draft = replace(draft, audience=rule.audience)
    if request.topic is None:
        draft = replace(draft, topic=parent.topic)

    status_before = folder.status(parent)
    status_wanted = request.parent_status
    if not status_wanted and rule.answers:
        status_wanted = "done"
    if status_before in FINAL:
        mail = identity.send(draft)
        notice = f"the parent is {status_before}, which is final, so it stays so."
    elif status_wanted == "done" and folder.name == "inbox":
        mail = identity.send(draft, completing=identity.reader)
    else:
        mail = identity.send(draft, parent_status=status_wanted)
    status_after = folder.status(identity.store.get(parent.id))
    result = {"id": mail.mail_id, "parent": {"id": parent.mail_id, "status": status_after}}
    return _with_notice(result, notice)


def _list(identity: ServerIdentity, request: _List) -> Json:
    folder = _Folder.named_in(identity, request)

    def is_wanted(mail: Message) -> bool:
        if not folder.holds(mail) or not _may_see(identity, mail):
            return False
        return not request.status or folder.status(mail) in request.status

    results = [
        _query_in_pages(identity.store, replace(query, labels=request.labels, since=request.since))
        for query in folder.queries(request.status)
    ]
    newest_first = heapq.merge(*results, key=lambda mail: mail.time, reverse=True)
    wanted = islice(filter(is_wanted, newest_first), min(request.limit, _MAX_LISTED))
    mails = [folder.describe(mail) for mail in wanted]
    return {"mails": mails, "count": len(mails), "skipped": 0}


def _query_in_pages(store: Store, query: Query) -> Iterator[Message]:
    seen: set[str] = set()  # mail that arrives meanwhile pushes some onto the next page
    for offset in count(0, _PAGE_SIZE):
        page = store.query(query, _PAGE_SIZE, offset)
        yield from (mail for mail in page if mail.id not in seen)
        seen.update(mail.id for mail in page)
        if len(page) < _PAGE_SIZE:
            return


def _get(identity: ServerIdentity, request: _Get) -> Json:
    folder, mail = _find_in(identity, request.id, _Folder.named_in(identity, request))
    result = folder.describe(mail) | {"body": mail.body}
    if mail.attachments:
        result["attachments"] = [file.to_json() for file in mail.attachments]
    return result


def _set_status(identity: ServerIdentity, request: _SetStatus) -> Json:
    folder, mail = _find_in(identity, request.id, _Folder.named_in(identity, request))
    previous = folder.status(mail)
    if request.status != previous:
        if previous in FINAL:
            raise InvalidError(f"{mail.mail_id} is {previous}, which is final. Send a new mail.")
        if request.status == "done" and folder.is_shared(mail):
            identity.store.ack([Ack(mail.id, folder.owner, completed=True)])
        else:
            previous, _ = identity.store.set_status(mail.id, request.status, identity.actor)
    return {"id": mail.mail_id, "previous": previous, "status": request.status}


def _thread(identity: ServerIdentity, request: _Thread) -> Json:
    thread = identity.store.thread(request.root_id)
    root, _ = thread[0]
    if root.deleted_at or not _may_see(identity, root):
        raise NotFoundError(
            f"no mail has the id '{excerpt(request.root_id)}'. mail_list shows ids."
        )
    mails = [
        views.front_matter(mail) | {"depth": depth}
        for mail, depth in thread
        if _may_see(identity, mail)
    ]
    return {"root_id": root.mail_id, "mails": mails}
