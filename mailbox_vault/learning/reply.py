"""Reading a model's reply. Nothing in it is trusted, and no message repeats its words."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.memory.formats.lessons import KINDS

LONGEST_REPLY = 200_000
_FENCED = r"(?ms)^[ \t]*```[ \t]*\w*[ \t\r]*\n(.*?)^[ \t]*```"
_REQUIRED = {"kind": str, "claim": str, "when": str, "quote": str}
_OPTIONAL = {"files": list, "always": bool, "replaces": list}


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
    found = [_proposal(item) for item in parsed["lessons"]]
    if found and not any(found):
        fields = ", ".join(_REQUIRED)
        raise BadReplyError(f"no lesson in the reply has just the fields asked for ({fields})")
    return found


def _json_in(reply: str) -> object:
    if len(reply) > LONGEST_REPLY:
        raise BadReplyError(f"the reply has over {LONGEST_REPLY:,} characters")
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


def _proposal(item: object) -> Proposal | None:
    if not isinstance(item, dict):
        return None
    given = {name: value for name, value in item.items() if value is not None}
    types = _REQUIRED | _OPTIONAL
    if not _REQUIRED.keys() <= given.keys() <= types.keys():
        return None
    if any(type(value) is not types[name] for name, value in given.items()):
        return None
    proposal = Proposal(**{"files": [], "always": False, "replaces": [], **given})
    has_only_texts = all(isinstance(one, str) for one in proposal.files + proposal.replaces)
    return proposal if has_only_texts and proposal.kind in KINDS else None
