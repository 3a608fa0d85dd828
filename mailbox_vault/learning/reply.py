"""Reading a model's reply. Nothing in it is trusted, and no message repeats its words."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.memory.formats.lessons import KINDS

_LONGEST_REPLY = 200_000
_FENCED = r"(?ms)^[ \t]*```[ \t]*\w*[ \t\r]*\n(.*?)^[ \t]*```"
_TEXTS = ("kind", "claim", "when", "quote")
_LISTS = ("files", "replaces")


class BadReplyError(InvalidError):
    """The reply is not what the job asked for, so nothing was changed."""


class Proposal(NamedTuple):
    """A lesson of the right shape, whose words are still to be checked."""

    kind: str
    claim: str
    when: str
    quote: str
    files: list[str]
    always: bool
    replaces: list[str]


def proposals_in(reply: str) -> list[Proposal | None]:
    """The reply's lessons, with None for each that is malformed."""
    parsed = _json_in(reply)
    if not isinstance(parsed, dict) or not isinstance(parsed.get("lessons"), list):
        raise BadReplyError('the reply is JSON, but not an object with a list named "lessons"')
    flaws = [_flaw(item) for item in parsed["lessons"]]
    if flaws and all(flaws):
        raise BadReplyError(f"every lesson in the reply is malformed: the first {flaws[0]}")
    judged = zip(parsed["lessons"], flaws, strict=True)
    return [None if flaw else _proposal(item) for item, flaw in judged]


def _json_in(reply: str) -> object:
    if len(reply) > _LONGEST_REPLY:
        raise BadReplyError(f"the reply has over {_LONGEST_REPLY:,} characters")
    text = reply.strip()
    if not text:
        raise BadReplyError("the reply is empty")
    fenced = [] if text.startswith("{") else re.findall(_FENCED, text)
    if len(fenced) > 1:
        raise BadReplyError("the reply has several code fences, and must be one JSON object")
    try:
        return json.loads(fenced[0] if fenced else text)
    except json.JSONDecodeError as error:
        raise BadReplyError(f"the reply is not JSON ({error})") from error
    except (RecursionError, ValueError) as error:
        raise BadReplyError("the reply is nested too deeply, or has a huge number") from error


def _flaw(item: object) -> str | None:
    """What is wrong with a lesson's shape, if anything."""
    if not isinstance(item, dict):
        return "is not an object"
    if not item.keys() <= {*_TEXTS, *_LISTS, "always"}:
        return "has a field that was not asked for"
    for name in _TEXTS:
        if not isinstance(item.get(name), str):
            return f'has no text for "{name}"'
    for name in _LISTS:
        value = item.get(name)
        is_list = isinstance(value, list) and all(isinstance(one, str) for one in value)
        if value is not None and not is_list:
            return f'has no list of texts for "{name}"'
    if not isinstance(item.get("always"), bool | None):
        return 'has neither true nor false for "always"'
    if item["kind"] not in KINDS:
        return f'has a "kind" that is none of {", ".join(KINDS)}'
    return None


def _proposal(item: dict[str, Any]) -> Proposal:
    return Proposal(
        kind=item["kind"],
        claim=item["claim"],
        when=item["when"],
        quote=item["quote"],
        files=item.get("files") or [],
        always=bool(item.get("always")),
        replaces=item.get("replaces") or [],
    )
