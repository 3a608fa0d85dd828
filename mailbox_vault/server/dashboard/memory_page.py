"""Every agent's findings: searched by words or by file, or browsed by kind."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

from starlette.responses import Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.human_times import parse_moment
from mailbox_vault.core.words import query_words
from mailbox_vault.memory.search.substance import STOP_WORDS
from mailbox_vault.memory.store.copies import status_if_copied
from mailbox_vault.memory.store.lessons import every_lesson
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard.hits import Hit, with_targets
from mailbox_vault.server.dashboard.visit import Visit

_PAGE_SIZE = 20
_HITS_ON_A_PAGE = 10
"""As many as the command prints, so that they have as much room for their parts."""
_MAX_HIGHLIGHTED_WORDS = 32
_MAX_SCANNED = 1000
"""For one page, so that a view with few findings in it opens as quickly as the others."""
_FILTERS = ("q", "file", "agent", "since", "withdrawn")
_VIEWS = ("pinned", "lessons", "captured", "stale", "withdrawn")
"""The values of `show`. With none, the page lists the latest findings."""


class _Page(NamedTuple):
    hits: list[Hit]
    next_start: int | None


def page(visit: Visit) -> Response:
    asked = {name: visit.query_param(name) for name in _FILTERS}
    is_search = bool(asked["q"] or asked["file"])
    view = visit.query_param("show")
    if view not in _VIEWS:
        view = ""
    page_size = _HITS_ON_A_PAGE if is_search else _PAGE_SIZE
    page_start = (visit.query_number("page", default=1) - 1) * page_size
    start = visit.query_number("start", default=page_start)
    error = None
    try:
        since = parse_moment(asked["since"]) if asked["since"] else None
        list_page = _search if is_search else _browse
        found = list_page(visit, view, since, start)
    except InvalidError as refusal:
        found = _Page([], None)
        error = str(refusal)
    return visit.render(
        "memory.html",
        400 if error else 200,
        error=error,
        asked=asked | {"show": view},
        is_search=is_search,
        views=_VIEWS,
        agents=_agents(visit),
        words=_words_to_highlight(asked["q"]),
        hits=found.hits,
        start=start,
        next_start=found.next_start,
    )


def _agents(visit: Visit) -> list[str]:
    """The project's mailboxes, and then those that only the user's own vault has."""
    agents: dict[str, str] = {}
    for vault in visit.snapshots:
        for mailbox in all_mailboxes(vault.location):
            agents.setdefault(names.fold(mailbox.name), mailbox.name)
    return list(agents.values())


def _words_to_highlight(query: str) -> list[str]:
    words = [word.rstrip("*") for word in query_words(query) if word not in STOP_WORDS]
    return list(dict.fromkeys(words))[:_MAX_HIGHLIGHTED_WORDS]


def _search(visit: Visit, view: str, since: datetime | None, start: int) -> _Page:
    end = start + _HITS_ON_A_PAGE
    with_withdrawn = bool(visit.query_param("withdrawn"))
    only = None
    if view:
        with_withdrawn = view == "withdrawn"
        only = partial(_is_in_view, visit.snapshot, view)
    results = visit.vault._search(
        visit.query_param("q"),
        visit.query_param("agent") or None,
        end + 1,
        since=since,
        withdrawn=with_withdrawn,
        file=visit.query_param("file") or None,
        page=slice(start, end),
        only=only,
    )
    return _Page(with_targets(visit, results[start:end]), end if len(results) > end else None)


def _browse(visit: Visit, view: str, since: datetime | None, start: int) -> _Page:
    """A page of a view. `start` counts candidates, also those that turn out not to be in it."""
    snapshot = visit.snapshot
    candidates = _candidates(visit.snapshots, view, visit.query_param("agent"))
    found: list[Hit] = []
    for position, record in enumerate(islice(candidates, start, None), start):
        if len(found) == _PAGE_SIZE or position == start + _MAX_SCANNED:
            return _Page(found, position)
        if not record or (since and record.time < since):
            continue
        if _is_in_view(snapshot, view, record):
            found.append(Hit(visit.finding(record), {}))
    return _Page(found, None)


def _candidates(vaults: list[Snapshot], view: str, agent: str) -> Iterator[Record | None]:
    """The findings that may be in a view, in its order. None stands for one that is gone."""
    wanted = names.fold(agent)

    def is_wanted(mailbox_name: str) -> bool:
        return not wanted or names.fold(mailbox_name) == wanted

    if view == "lessons":
        return (one for vault in vaults for one in every_lesson(vault) if is_wanted(one.agent))
    if view == "pinned":
        places = [
            (vault, key, files[0]) for vault in vaults for key, files in vault.ledger.pins.items()
        ]
    elif view == "withdrawn":
        lines = [(vault, line) for vault in vaults for line in vault.ledger.withdrawals.values()]
        lines.sort(key=lambda pair: pair[1].when, reverse=True)
        places = [(vault, line.id, line.file) for vault, line in lines]
    else:
        newest = [
            vault.newest(mailbox)
            for vault in vaults
            for mailbox in all_mailboxes(vault.location)
            if is_wanted(mailbox.name)
        ]
        return heapq.merge(*newest, key=Record.order, reverse=True)
    return (
        vault.find(key, file) for vault, key, file in places if is_wanted(file.partition("/")[0])
    )


def _is_in_view(snapshot: Snapshot, view: str, record: Record) -> bool:
    if view == "pinned":
        return snapshot.is_pinned(record) or snapshot.is_pinned(record.whole)
    if view == "withdrawn":
        return snapshot.is_withdrawn(record) and not status_if_copied(snapshot, record)
    if snapshot.is_withdrawn(record):
        return False
    if view == "stale":
        return bool(snapshot.labels(record.whole))
    if view == "lessons":
        return record.is_lesson()
    if view == "captured":
        return record.is_captured() and not record.is_lesson()
    return True
