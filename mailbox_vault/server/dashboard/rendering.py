"""Templates, and the words and addresses that they share."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, Response

from mailbox_vault.core import human_times, times
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.text import clip, counted, printable, shell_word, well_formed
from mailbox_vault.mail.addresses import is_group, spoken
from mailbox_vault.mail.message import Message
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.memory.store.snapshot import Record
from mailbox_vault.server.dashboard import markup


def page(template: str, status: int, **values: Any) -> Response:
    html = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status)


def compile_templates() -> None:
    """At start-up, so that the first visit to a page is as quick as can be."""
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def problem_page(status: int, title: str, message: str, **more: object) -> Response:
    values = {"title": title, "message": message, "signed_in": True}
    return page("problem.html", status, **values | more)


def address(*parts: object, **query: object) -> str:
    """`/ui/PART/...?QUERY`, leaving out the values that are not set."""
    path = "/".join(["/ui", *(quote(well_formed(str(part)), safe="@") for part in parts)])
    given = urlencode({k: v for k, v in query.items() if v}, safe="/", errors="replace")
    return f"{path}?{given}" if given else path


def finding_link(found: Finding | Record, *verb: str, **query: str) -> str:
    words = words_of(found) if verb and isinstance(found, Finding) else ""
    return address("findings", found.id, *verb, file=found.file, words=words, **query)


def words_of(found: Finding) -> str:
    """What tells a part from the one that takes its number when an earlier part is forgotten."""
    return short_hash(found.body) if _is_part(found) else ""


def _linked(text: str, ids: Iterable[str], file: str | None = None) -> Markup:
    """The text with each of these `[ID]`s as a link. A link that names the file needs no index."""
    html = escape(printable(text))
    for id in set(ids):
        link = Markup('[<a href="{}">{}</a>]')
        html = html.replace(f"[{id}]", link.format(address("findings", id, file=file), id))
    return html


def message_link(id: str) -> str:
    return f"{address('mail', id)}#m-{id}"


def _is_part(found: Finding) -> bool:
    return "." in found.id


def _is_overdue(message: Message) -> bool:
    return times.now() - message.time > timedelta(hours=1)


def _age(time: datetime) -> str:
    passed = times.now() - time
    if abs(passed) < timedelta(minutes=1):
        return "just now"
    return human_times.age(time) if passed > timedelta() else _moment(time).partition(" ")[0]


def _ago(time: datetime) -> Markup:
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        times.stamp(time), _moment(time), _age(time)
    )


def _moment(time: datetime) -> str:
    with suppress(OverflowError, OSError, ValueError):  # the last day of 9999 has no local time
        time = time.astimezone()
    return f"{time:%Y-%m-%d %H:%M %Z}"


def _sentence(text: str) -> Markup:
    """An error or a notice, with a capital unless it starts with a name or an id."""
    first = text.partition(" ")[0]
    is_ours = first in (
        "a",
        "cannot",
        "could",
        "no",
        "nobody",
        "the",
        "this",
        "type",
        "another",
        "somebody",
        "only",
    )
    return markup.with_code(text[0].upper() + text[1:] if is_ours else text)


def _shown(value: object) -> object:
    """No text reaches a page with controls that would reorder what is around it."""
    return printable(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(address=address, counted=counted)
_TEMPLATES.tests.update(
    formatted=markup.is_formatted, group=is_group, overdue=_is_overdue, part=_is_part
)
_TEMPLATES.filters.update(
    age=_age,
    ago=_ago,
    below_title=markup.below_title,
    clip=clip,
    gist=markup.gist,
    link=finding_link,
    linked=_linked,
    message_link=message_link,
    highlight=markup.highlight,
    markdown=markup.markdown,
    moment=_moment,
    opening=markup.opening,
    sentence=_sentence,
    shell_word=shell_word,
    spoken=spoken,
)
