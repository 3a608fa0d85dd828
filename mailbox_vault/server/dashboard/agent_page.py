"""One agent: its next spawn block, and all that the block is made from."""

from __future__ import annotations

from itertools import islice

from starlette.responses import Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.memory.formats.filenames import CONTEXT, ORDERS
from mailbox_vault.server.dashboard.rendering import address
from mailbox_vault.server.dashboard.request import Visit
from mailbox_vault.server.dashboard.team_page import unreadable, without_mail

_PAGE = 20
_MOST_PINS = 100


def page(visit: Visit) -> Response:
    snapshot, task = visit.snapshot, visit.asked("task")
    mailbox = snapshot.mailbox(visit.part("name"))
    if names.fold(mailbox.name) == names.EVERYONE:
        return visit.redirect(address("search", agent=names.EVERYONE))
    troubles = []
    try:
        team = visit.board.teammates(only=mailbox.name)
    except MailboxError as error:  # memory does not depend on mail
        team, troubles = {}, [str(error)]
    mate = team.get(names.fold(mailbox.name)) or next(iter(team.values()), None)
    if not mate:
        mate = without_mail(mailbox.require().name)
    elif names.fold(mate.name) != names.fold(mailbox.name):
        return visit.redirect(address("agents", mate.name))
    usage = visit.usage(mailbox.name, task)
    usual = visit.usage(mailbox.name) if task else usage
    number = visit.number("page", 1)
    records = list(islice(snapshot.newest(mailbox), (number - 1) * _PAGE, number * _PAGE + 1))
    pins = snapshot.pins(mailbox)
    pinned = list(filter(None, (snapshot.find(*pin) for pin in pins[:_MOST_PINS])))
    return visit.page(
        "agent.html",
        mate=mate,
        task=task,
        usage=usage,
        added=set(usage.block.ids) - set(usual.block.ids),
        shared_orders=snapshot.text(ORDERS).strip(),
        orders=snapshot.document(mailbox, ORDERS),
        history=visit.vault.orders_history(mailbox.name) if mailbox.exists() else [],
        context=snapshot.document(mailbox, CONTEXT),
        pinned=pinned,
        pin_count=len(pins),
        in_block=usual.block.ids,
        findings=list(map(visit.finding, records[:_PAGE])),
        number=number,
        has_more=len(records) > _PAGE,
        troubles=troubles + unreadable(snapshot),
    )
