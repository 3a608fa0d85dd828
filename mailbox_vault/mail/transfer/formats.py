"""Other tools' mail files, and our exports, read as drafts. Pure functions of text."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import yaml

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.core.times import parse_time
from mailbox_vault.mail.drafts import TOPIC, Draft
from mailbox_vault.mail.message import PRIORITIES, STATUSES, TYPES, Receipt, from_ms, to_ms

EXPORT_FORMAT = "mailbox-vault/1"
UNKNOWN = "unknown"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_MAX_FRONT_MATTER = 8 << 20
_STATUS_SYNONYMS = dict.fromkeys(("closed", "complete", "completed", "resolved"), "done")
_PRIORITY_SYNONYMS = dict.fromkeys(("urgent", "critical"), "high")
_MAX_SCANNED = 10_000
_MAX_GIVEN_SUBJECT = 1000
_MAX_DERIVED_SUBJECT = 100
_SEVERAL_RECIPIENTS = "it names several recipients; write a letter to each, or one with 'to: all'"


class HistoryEntry(NamedTuple):
    at: datetime
    actor: str | None
    action: str | None
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Arrival:
    """A message from elsewhere, with what had already happened to it."""

    draft: Draft
    time: datetime | None
    given_id: str | None = None
    uuid: str | None = None
    read: bool = False
    receipts: tuple[Receipt, ...] = ()
    expires_at: datetime | None = None
    deleted_at: datetime | None = None
    deleted_by: str | None = None
    history: tuple[HistoryEntry, ...] = ()
    fallback_time: datetime | None = None
    """Stands in for `time`, but is no part of what tells one message from another."""


def parse_json(text: str) -> list[Any]:
    """The records in a JSON file, which holds one or a list of them."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"it is not valid JSON ({error})") from error
    return value if isinstance(value, list) else [value]


def from_record(record: object, *, mailbox: str, delivered: bool) -> Arrival:
    """Read an envelope of the tmux mail scripts, or one of maw's messages.

    `mailbox` is the agent in whose folder it was.
    """
    fields = _fields(record)
    body = _text(fields, "message", "text", "body")
    if body is None or "from" not in fields:
        raise InvalidError("it is not a message: it lacks 'from', or 'text' or 'message'")
    team = _text(fields, "team")
    draft = Draft(
        sender=_name(fields, "from") or UNKNOWN,
        to=_name(fields, "to") or mailbox,
        subject=_subject(_text(fields, "summary", "subject"), body),
        body=body,
        status="done" if delivered else "open",
        labels=[f"team:{team}"] if team else [],
        attachments=_texts(fields, "attachments"),
    )
    return Arrival(
        draft, _time(fields, "sent_at", "timestamp"), _text(fields, "id"), read=_is_read(fields)
    )


def from_markdown(text: str, *, mailbox: str | None, outbox: bool, loose: bool = False) -> Arrival:
    """Read Markdown with YAML front matter. `mailbox` stands in for a missing `to` or `from`.

    With `loose`, a value may hold `: ` without quotes, as in `to: builder (cc: lead)`, and a
    subject may hold ` #`.
    """
    fields, body = _split_front_matter(text, loose)
    version = _text(fields, "format") if "uuid" in fields else None
    if version and version != EXPORT_FORMAT:
        raise InvalidError(f"it is in export format {version}; upgrade mailbox-vault to read it")
    if version:
        exact_body = _text(fields, "body")
        if exact_body is not None:
            body = exact_body
    topic = _text(fields, "topic")
    ref = _text(fields, "ref")
    to = _name(fields, "to")
    subject = _text(fields, "subject") or ref or topic
    sender = _name(fields, "from")
    if not (subject or sender or to):
        raise InvalidError("its front matter has no 'from', 'to', 'topic' or 'subject'")
    if outbox:
        sender = sender or mailbox
    else:
        to = to or mailbox
    if not to:
        raise InvalidError("its front matter has no 'to'")
    kind = (_text(fields, "type") or "").lower()
    if version and subject:
        final_subject = subject  # an export's is exact
    else:
        final_subject = _subject(subject or _text(fields, "title"), _opening(body))
    draft = Draft(
        sender=sender or UNKNOWN,
        to=to,
        subject=final_subject,
        body=body,
        type=kind if kind in TYPES else "note",
        priority=(_text(fields, "priority") or "normal").lower(),
        audience=(_text(fields, "audience") or "all").lower(),
        status=(_text(fields, "status") or "open").lower(),
        reply_to=_text(fields, "reply_to"),
        labels=_texts(fields, "labels", commas=True),
        refs=_data(fields, "refs") or {},
        attachments=_texts(fields, "attachments"),
        sender_session=_text(fields, "session"),
        topic=topic if topic and re.fullmatch(TOPIC, topic) else None,
        ref=ref if ref != subject else None,
        task_context=_data(fields, "task_context"),
    )
    deleted_at = _time(fields, "deleted_at")
    return Arrival(
        draft,
        time=_time(fields, "created", "date"),
        given_id=_text(fields, "id"),
        uuid=_text(fields, "uuid"),
        fallback_time=_time(fields, "timestamp"),
        read=_is_read(fields),
        receipts=tuple(map(_receipt, _list(fields, "receipts"))),
        expires_at=_time(fields, "expires_at"),
        deleted_at=deleted_at,
        deleted_by=_text(fields, "deleted_by") if deleted_at else None,
        history=tuple(map(_history_entry, _list(fields, "history"))),
    )


def normalize_letter(draft: Draft) -> Draft:
    """Put a letter from `ψ/inbox` or `ψ/outbox` into our terms. Its refs keep the original values.

    Agents write these freely: `from: laptop:scout`, `to: builder (cc: lead)`, `status: pending`.
    """
    if "," in draft.to.partition(" (")[0]:
        raise InvalidError(_SEVERAL_RECIPIENTS)
    normalized = replace(
        draft,
        sender=_bare_name(draft.sender),
        to=_bare_name(draft.to),
        status=_our_word(draft.status, STATUSES, _STATUS_SYNONYMS, default="open"),
        priority=_our_word(draft.priority, PRIORITIES, _PRIORITY_SYNONYMS, default="normal"),
    )
    refs = dict(draft.refs or {})
    for name in ("sender", "to", "status", "priority"):
        if getattr(normalized, name) != getattr(draft, name):
            refs[f"original_{name}"] = getattr(draft, name)
    return replace(normalized, refs=refs)


def _our_word(word: str, ours: tuple[str, ...], synonyms: dict[str, str], *, default: str) -> str:
    if word in ours:
        return word
    return synonyms.get(word, default)


def _bare_name(address: str) -> str:
    """`scout` for `laptop:scout` and `scout (cc: lead)`."""
    return address.partition(" (")[0].rpartition(":")[2].strip() or address


def _opening(body: str) -> str:
    """The start of the body, without a heading's signs or maw's `[machine:sender]` before it."""
    return re.sub(r"^\s*(\[[\w.-]+:[\w.-]+\]\s*)?(#+ )?", "", body[:_MAX_SCANNED])


class _Loader(yaml.SafeLoader):
    """Keeps plain values as typed, so that `007`, `no` and `1.10` stay what they are."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases are not read")
        return super().compose_node(parent, index)


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
# Integers are read as decimal only: Python then refuses at once one that is too long to print.
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


def _split_front_matter(text: str, loose: bool) -> tuple[dict[str, Any], str]:
    """The fields of the front matter, and the body."""
    match = _FRONT_MATTER.match(text[:_MAX_FRONT_MATTER])
    if not match:
        raise InvalidError("it has no front matter between two '---' lines")
    head = _mend_white_space(match[1])
    if loose:
        if len(re.findall(r"(?im)^to *:", head)) > 1:
            raise InvalidError(_SEVERAL_RECIPIENTS)
        head = _quote_loose_values(head)
    try:
        loaded = yaml.load(head, _Loader)
    except Exception as error:  # a value such as `!!bool x` gives whatever PyYAML trips over
        problem = getattr(error, "problem", None) or one_line(str(error))
        mark = getattr(error, "problem_mark", None)
        line = ""
        if mark:
            lines_before = text.count("\n", 0, match.start(1))
            line = f", line {lines_before + mark.line + 1}"
        raise InvalidError(
            f"its front matter is not valid YAML ({clip(problem, 80)}{line}); "
            "put quotes around a value that holds ': ' or starts with a sign"
        ) from error
    return _fields(loaded), text[match.end() :]


def _mend_white_space(head: str) -> str:
    """Replace tabs, which YAML forbids, and no-break spaces, which it reads as text."""
    head = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(4), head)
    head = re.sub(r"(?m)(?<![ \t])[ \t]++$", "", head)  # at the end of a line
    return re.sub(r"(?m)^([\w -]+:)[\t\xa0]+", r"\1 ", head)  # after a field's name


def _quote_loose_values(head: str) -> str:
    """Quote what YAML would refuse for its `: `, and a subject that it would cut off at ` #`."""
    has_colon = r"[\w-]+: ++(?=.*: )"
    has_number_sign = r"(?:subject|title|topic|ref):(?=.* #) ++"
    unquoted = rf"""(?im)^({has_colon}|{has_number_sign})((?!["'\[{{])[^\r\n]+)"""
    return re.sub(unquoted, lambda line: line[1] + json.dumps(line[2], ensure_ascii=False), head)


def _fields(value: object) -> dict[str, Any]:
    """A mapping's items, with each name in lower case and its words joined by underscores."""
    if not isinstance(value, dict):
        raise InvalidError("it is not a message: it holds no named fields")
    return {re.sub(r"[ -]", "_", str(name).strip().lower()): item for name, item in value.items()}


def _text(fields: Mapping[str, Any], *names: str) -> str | None:
    """The first of these fields that is set, as text."""
    for name in names:
        value = fields.get(name)
        if value is not None:
            return _as_text(value, name)
    return None


def _as_text(value: object, name: str) -> str:
    if isinstance(value, dict | list):
        raise InvalidError(f"its '{name}' is not text")
    return str(value)


def _name(fields: Mapping[str, Any], name: str) -> str | None:
    """An agent's name, which the field holds as text or in a mapping under `name`."""
    value = fields.get(name)
    if isinstance(value, dict):
        return _text(_fields(value), "name")
    return _text(fields, name)


def _list(fields: Mapping[str, Any], name: str) -> list[Any]:
    """The field as a list, even if it holds a single value or none."""
    value = fields.get(name)
    if isinstance(value, list):
        return value
    return [value] if value else []


def _texts(fields: Mapping[str, Any], name: str, *, commas: bool = False) -> list[str]:
    """The field as a list of texts. With `commas`, a single text is split at them."""
    if commas and isinstance(fields.get(name), str):
        return [part.strip() for part in fields[name].split(",")]
    return [_as_text(item, name) for item in _list(fields, name) if item not in (None, "")]


def _data(fields: Mapping[str, Any], name: str) -> dict[str, Any] | None:
    """The field as a mapping. Any other value is put under `links`."""
    value = fields.get(name)
    if isinstance(value, dict):
        return value
    return {"links": value} if value else None


def _time(fields: Mapping[str, Any], *names: str) -> datetime | None:
    """The first of these fields that is set, as a time."""
    text = (_text(fields, *names) or "").strip()
    if not text:
        return None
    if re.fullmatch(r"[0-9]{10}", text):
        return from_ms(int(text) * 1000)
    if re.fullmatch(r"[0-9]{13}", text):
        return from_ms(int(text))
    with suppress(ValueError, OverflowError):
        exact = datetime.fromisoformat(text)
        if exact.tzinfo and to_ms(exact) >= 0:
            return from_ms(to_ms(exact))
    time = parse_time(text)
    if time:
        return time
    shown = clip(one_line(text), 40)
    raise InvalidError(f"its time '{shown}' is unclear; write it like 2026-04-13T09:30:00Z")


def _is_read(fields: Mapping[str, Any]) -> bool:
    return str(fields.get("read")).strip().lower() in ("true", "yes")


def _subject(given: str | None, body: str) -> str:
    """The given subject as one line, else the body's first line."""
    subject = clip(one_line((given or "")[:_MAX_SCANNED]), _MAX_GIVEN_SUBJECT)
    first_line = body.lstrip()[:_MAX_SCANNED].partition("\n")[0]
    return subject or clip(one_line(first_line), _MAX_DERIVED_SUBJECT) or "(no subject)"


def _receipt(value: object) -> Receipt:
    fields = _fields(value)
    return Receipt(
        read_at=_time(fields, "readat"),
        completed_at=_time(fields, "completedat"),
        reader=_text(fields, "actorid") or UNKNOWN,
        completed_by=_text(fields, "completedby"),
        outcome=_text(fields, "outcome"),
    )


def _history_entry(value: object) -> HistoryEntry:
    fields = _fields(value)
    at = _time(fields, "at")
    if not at:
        raise InvalidError("an entry of its 'history' has no time")
    return HistoryEntry(
        at,
        actor=_text(fields, "actor"),
        action=_text(fields, "action"),
        old=_text(fields, "old"),
        new=_text(fields, "new"),
    )
