"""The requests that both the bridge and MCP take. The others are declared beside their handlers."""

from typing import Annotated

from pydantic import Field

from mailbox_vault.mail.message import AUDIENCES, PRIORITIES, TYPES
from mailbox_vault.server.fields import (
    Count,
    Name,
    Nonblank,
    Nonempty,
    Positive,
    RequestModel,
    Text,
    Time,
    int_between,
    max_length,
    one_of,
)

MAX_ITEMS = 500
"""The most results that one request may ask for, and the longest batch that it may hold."""
Limit = Annotated[int | None, int_between(1, MAX_ITEMS)]

_AGENT_HELP = "Whose memory. A subagent gives its own name. Default: yours."
_ID_HELP = "A finding's id, such as k3x9q2md, or a part's, such as k3x9q2md.2."
_REDACT_HELP = "Mask secrets instead of refusing the text."


class Send(RequestModel):
    type: Annotated[str, one_of(TYPES)]
    subject: Annotated[Nonblank, max_length(200)]
    to: Nonblank = Field(description="An agent, or all.")
    body: Annotated[Nonempty, max_length(32_000)]
    priority: Annotated[str, one_of(PRIORITIES)] = "normal"
    audience: Annotated[str, one_of(AUDIENCES)] = "all"
    reply_to: Text = Field(None, description="A message's id.")
    ttl_ms: Positive | None = None


class Filters(RequestModel):
    to: Text = None
    sender: Text = Field(None, alias="from", description="A filter; the sender is always you.")
    unread_by: Text = None
    incomplete_only: bool | None = None
    type: Annotated[str | None, one_of((*TYPES, "control"))] = None
    min_priority: Annotated[str | None, one_of(PRIORITIES)] = None
    since: Text = Field(None, description="An ISO time.")


class Receipt(RequestModel):
    is_read: bool | None = Field(None, alias="read")
    completed: bool | None = None
    outcome: Text = None


class Progress(RequestModel):
    """What a heartbeat says of an agent's work, under the store's names for it."""

    name: Text = None
    role: Text = None
    status: Text = None
    tool: Text = Field(None, alias="currentTool")
    task: Text = Field(None, alias="currentTask")
    iterations: Count = None
    tool_calls: Count = None


class Load(RequestModel):
    agent: Name = Field(None, description=_AGENT_HELP)
    task: Text = Field(None, description="What you are about to do; adds related findings.")
    lines: Annotated[int | None, int_between(2, 10_000)] = None
    chars: Annotated[int | None, int_between(200, 1 << 20)] = None


class Search(RequestModel):
    query: Nonblank = Field(description="Words to look for.")
    agent: Name = Field(None, description="Only this agent's findings.")
    limit: Limit = Field(None, description="Default 10.")
    since: Time = Field(None, description="An ISO date or time.")
    until: Time = Field(None, description="An ISO date or time.")
    withdrawn: bool | None = Field(None, description="Include retracted and superseded findings.")


class Show(RequestModel):
    id: Nonblank = Field(description=_ID_HELP)


class Write(RequestModel):
    subject: Nonblank = Field(description="The finding in one line.")
    body: Text = Field(None, description="Evidence, files and what to do.")
    agent: Name = Field(None, description=f"{_AGENT_HELP} Give all to tell every agent.")
    supersedes: Text = Field(
        None, description="The id of the wrong finding or part that this one replaces."
    )
    pin: bool | None = Field(None, description="Show it at every start, however old it gets.")
    redact: bool | None = Field(None, description=_REDACT_HELP)


class Retract(Show):
    why: Text = Field(None, description="What showed it to be wrong.")
    redact: bool | None = Field(None, description=_REDACT_HELP)


class Context(RequestModel):
    agent: Name = Field(None, description=_AGENT_HELP)
    text: Text = Field(None, description="The new note.")
    redact: bool | None = Field(None, description=_REDACT_HELP)
