"""One agent: its next spawn block, and all that the block is made from."""

from __future__ import annotations

from itertools import islice

from starlette.responses import Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.memory.formats.filenames import ORDERS
from mailbox_vault.memory.store.copies import status_if_copied
from mailbox_vault.memory.store.hand_offs import SavedContext
from mailbox_vault.memory.store.snapshot import Record
from mailbox_vault.server.dashboard.links import address
from mailbox_vault.server.dashboard.team_page import read_problems, teammate_without_mail
from mailbox_vault.server.dashboard.visit import Visit

_PAGE_SIZE = 20
_MAX_PINS = 100


def page(visit: Visit) -> Response:
    snapshot = visit.snapshot
    mailbox = snapshot.mailbox(visit.path_param("name"))
    key = names.fold(mailbox.name)
    if key == names.EVERYONE:
        return visit.redirect(address("search", agent=names.EVERYONE))

    problems = []
    try:
        team = visit.board.teammates(only=mailbox.name)
    except MailboxError as error:  # memory does not depend on mail
        team = {}
        problems.append(str(error))
    teammate = team.get(key) or next(iter(team.values()), None)
    if not teammate:
        teammate = teammate_without_mail(mailbox.require().name)
    elif names.fold(teammate.name) != key:  # the name is one of another agent's addresses
        return visit.redirect(address("agents", teammate.name))

    task = visit.query_param("task")
    usage = visit.block_usage(mailbox.name, task)
    without_task = visit.block_usage(mailbox.name) if task else usage
    number = visit.query_number("page", default=1)
    start = (number - 1) * _PAGE_SIZE
    listed = (one for one in snapshot.newest(mailbox) if not status_if_copied(snapshot, one))
    records = list(islice(listed, start, start + _PAGE_SIZE + 1))
    pins = _pins(visit, mailbox.name)
    return visit.render(
        "agent.html",
        teammate=teammate,
        task=task,
        usage=usage,
        added=set(usage.block.ids) - set(without_task.block.ids),
        shared_orders=snapshot.text(ORDERS).strip(),
        users_orders=_users_orders(visit, mailbox.name),
        orders=snapshot.document(mailbox, ORDERS),
        history=visit.vault.orders_history(mailbox.name) if mailbox.exists() else [],
        context=SavedContext(snapshot, mailbox),
        pinned=[visit.finding(record) for record in pins[:_MAX_PINS]],
        has_more_pins=len(pins) > _MAX_PINS,
        in_block=without_task.block.ids,
        findings=[visit.finding(record) for record in records[:_PAGE_SIZE]],
        number=number,
        has_more=len(records) > _PAGE_SIZE,
        problems=problems + read_problems(snapshot),
    )


def _pins(visit: Visit, agent: str) -> list[Record]:
    """The pins for this agent and for all, in its block's order. It stops at one too many."""
    places = dict.fromkeys(
        (vault, key, file)
        for vault in visit.snapshots
        for name in (agent, names.EVERYONE)
        for key, file in vault.pins(vault.mailbox(name))
    )
    records = (vault.find(key, file) for vault, key, file in places)
    return list(islice(filter(None, records), _MAX_PINS + 1))


def _users_orders(visit: Visit, agent: str) -> str:
    user = visit.snapshot.user
    if not user:
        return ""
    return f"{user.orders()}\n\n{user.orders(user.mailbox(agent))}".strip()
