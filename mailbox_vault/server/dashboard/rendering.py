"""The templates, with the filters and tests that they use."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, Response

from mailbox_vault.core import human_times, times
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.text import clip, counted, printable
from mailbox_vault.mail.addresses import is_group, spoken
from mailbox_vault.mail.message import Message
from mailbox_vault.mail.reminders import is_reminder
from mailbox_vault.memory.store.results import doubts, is_doubtful
from mailbox_vault.server.dashboard import links, markup

_OVERDUE_AFTER = timedelta(hours=1)
# A message that begins with another word may begin with a name or an id, whose case must stay.
_CAPITALIZED_FIRST_WORDS = (
    "a",
    "another",
    "cannot",
    "could",
    "no",
    "nobody",
    "only",
    "somebody",
    "the",
    "this",
    "type",
)


def render(template: str, status: int, **values: Any) -> Response:
    html = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status)


def problem_page(
    status: int, title: str, message: str, *, signed_in: bool = True, **values: object
) -> Response:
    return render(
        "problem.html", status, title=title, message=message, signed_in=signed_in, **values
    )


def compile_templates() -> None:
    """Compile every template at start-up, so that the first visit to a page need not."""
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def _link_ids(text: str, ids: Iterable[str], file: str | None = None) -> Markup:
    """The text with each of these `[ID]`s as a link. A link that names the file needs no index."""
    html = escape(printable(text))
    for finding_id in set(ids):
        target = links.address("findings", finding_id, file=file)
        link = Markup('[<a href="{}">{}</a>]').format(target, finding_id)
        html = html.replace(f"[{finding_id}]", link)
    return html


def _is_overdue(message: Message) -> bool:
    return times.now() - message.time > _OVERDUE_AFTER


def _age(time: datetime) -> str:
    """How long ago it was, or the date for a time in the future."""
    passed = times.now() - time
    if abs(passed) < timedelta(minutes=1):
        return "just now"
    if passed > timedelta():
        return human_times.age(time)
    return _local_time(time).partition(" ")[0]


def _time_element(time: datetime) -> Markup:
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        times.stamp(time), _local_time(time), _age(time)
    )


def _local_time(time: datetime) -> str:
    with suppress(OverflowError, OSError, ValueError):  # the last day of 9999 has no local time
        time = time.astimezone()
    return f"{time:%Y-%m-%d %H:%M %Z}"


def _sentence(text: str) -> Markup:
    """An error or a notice, with a capital unless it starts with a name or an id."""
    if text.partition(" ")[0] in _CAPITALIZED_FIRST_WORDS:
        text = text[0].upper() + text[1:]
    return markup.with_code(text)


def _make_printable(value: object) -> object:
    """Keep out of every page the control characters that would reorder the text around them."""
    if type(value) is str:  # not `Markup`, which would be escaped again
        return printable(value)
    return value


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_make_printable,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(address=links.address, counted=counted)
_TEMPLATES.tests.update(
    doubtful=is_doubtful,
    formatted=markup.is_formatted,
    group=is_group,
    overdue=_is_overdue,
    part=links.is_part,
    reminder=is_reminder,
)
_TEMPLATES.filters.update(
    ago=_time_element,
    below_title=markup.below_title,
    clip=clip,
    doubts=doubts,
    gist=markup.gist,
    highlight=markup.highlight,
    highlighted_markdown=markup.highlighted_markdown,
    link=links.finding_link,
    linked=_link_ids,
    markdown=markup.markdown,
    message_link=links.message_link,
    moment=_local_time,
    opening=markup.opening,
    sentence=_sentence,
    shell_word=shell_word,
    spoken=spoken,
)
