"""Every agent's findings: searched by words or by file, or browsed by kind."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from heapq import merge
from itertools import islice

from starlette.responses import Response

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.human_times import parse_moment
from mailbox_vault.core.words import query_words
from mailbox_vault.memory.search.words import STOP_WORDS
from mailbox_vault.memory.store.mailboxes import all_mailboxes
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.memory.store.snapshot import Record, Snapshot
from mailbox_vault.server.dashboard.request import Visit

_PAGE = 20
_MOST_MARKED = 32
_MOST_SCANNED = 1000
"""For one page, so that a view with few findings in it opens as quickly as the others."""
_VIEWS = ("pinned", "captured", "stale", "withdrawn")

_Page = tuple[list[Finding], int | None]
"""The findings, and where the next page starts."""


def page(visit: Visit) -> Response:
    asked = {name: visit.asked(name) for name in ("q", "file", "agent", "since", "withdrawn")}
    is_search = bool(asked["q"] or asked["file"])
    view = visit.asked("show") if visit.asked("show") in _VIEWS and not is_search else ""
    start = visit.number("start", (visit.number("page", 1) - 1) * _PAGE)
    try:
        since = parse_moment(asked["since"]) if asked["since"] else None
        found, following = (
            _search(visit, since, start) if is_search else _browse(visit, view, since, start)
        )
        error = None
    except InvalidError as refusal:
        found, following, error = [], None, str(refusal)
    words = (word.rstrip("*") for word in query_words(asked["q"]) if word not in STOP_WORDS)
    return visit.page(
        "memory.html",
        400 if error else 200,
        error=error,
        asked=asked | {"show": view},
        is_search=is_search,
        views=_VIEWS,
        agents=visit.mailbox_names(),
        words=list(dict.fromkeys(words))[:_MOST_MARKED],
        findings=found,
        start=start,
        following=following,
    )


def _search(visit: Visit, since: datetime | None, start: int) -> _Page:
    end = start + _PAGE
    hits = visit.vault.search(
        visit.asked("q"),
        visit.asked("agent") or None,
        end + 1,
        since=since,
        withdrawn=bool(visit.asked("withdrawn")),
        file=visit.asked("file") or None,
    )
    return hits[start:end], end if hits[end:] else None


def _browse(visit: Visit, view: str, since: datetime | None, start: int) -> _Page:
    snapshot, who = visit.snapshot, names.fold(visit.asked("agent"))
    found: list[Finding] = []
    for place, record in enumerate(islice(_candidates(snapshot, view, who), start, None), start):
        if len(found) == _PAGE or place == start + _MOST_SCANNED:
            return found, place
        if record and (not since or record.time >= since) and _belongs(snapshot, view, record):
            found.append(visit.finding(record))
    return found, None


def _candidates(snapshot: Snapshot, view: str, who: str) -> Iterator[Record | None]:
    if view == "pinned":
        places = [(key, files[0]) for key, files in snapshot.ledger.pins.items()]
    elif view == "withdrawn":
        lines = sorted(snapshot.ledger.withdrawals.values(), key=lambda x: x.when, reverse=True)
        places = [(line.id, line.file) for line in lines]
    else:
        chosen = (m for m in all_mailboxes(snapshot.location) if who in ("", names.fold(m.name)))
        return merge(*map(snapshot.newest, chosen), key=Record.order, reverse=True)
    own = (place for place in places if who in ("", names.fold(place[1].partition("/")[0])))
    return (snapshot.find(*place) for place in own)


def _belongs(snapshot: Snapshot, view: str, record: Record) -> bool:
    if view in ("pinned", "withdrawn"):
        return True
    if snapshot.is_withdrawn(record):
        return False
    if view == "stale":
        return bool(snapshot.labels(record))
    return view != "captured" or record.is_captured()
