"""The `memory_*` tools."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace

from mailbox_vault.mail.addresses import name_part
from mailbox_vault.server.fields import Fields
from mailbox_vault.server.mcp.tool import WRITE, Seat, Tool, integer, switch, text, threaded
from mailbox_vault.server.memory import Memory, Result

# A host cuts a long result short, so bodies are left to `memory_show`.
_BRIEF = ("id", "agent", "time", "subject", "status", "pinned", "labels", "snippet", "notices")


def tools(seat: Seat) -> list[Tool]:
    # As with `mailbox load`, any agent's block has its line about waiting mail.
    caller = replace(seat.caller, capabilities=(*seat.caller.capabilities, "mail.read.all"))
    own = name_part(seat.author)
    agent = text(f"Whose memory. A subagent gives its own name. Default: {own}.")
    finding_id = text("A finding's id, such as k3x9q2md.")
    redact = switch("Mask secrets instead of refusing the text.")

    def using(
        operation: Callable[[Memory, Fields], Result], shape: Callable[[Result], object] = dict
    ) -> Callable[[Fields], Awaitable[object]]:
        def work(fields: Fields) -> object:
            memory = Memory(seat.store.location, caller, seat.author)
            return shape(operation(memory, fields.without_nulls()))

        return threaded(work)

    context = Tool(
        "memory_context",
        "Read an agent's hand-off note: where its work stands. Use it to resume unfinished work.",
        {"agent": agent},
        [],
        using(Memory.context),
    )
    if seat.tier >= WRITE:
        context = replace(
            context,
            description="Read or replace the hand-off note that the next session starts with. "
            "Save one before you stop with work unfinished.",
            properties={"agent": agent, "text": text("The new note."), "redact": redact},
            tier=WRITE,
        )
    return [
        Tool(
            "memory_load",
            "Get an agent's standing orders, hand-off note and latest findings. "
            "Call it before starting work, unless your prompt already has its Previous Context.",
            {"agent": agent, "task": text("What you are about to do; adds related findings.")},
            [],
            using(Memory.load, lambda result: result["block"]),
        ),
        Tool(
            "memory_search",
            "Search what every agent has found before. "
            "Use it before you investigate an error, a file or a decision.",
            {
                "query": text("Words to look for."),
                "agent": text("Only this agent's findings."),
                "limit": integer("Default 10.", minimum=1),
                "since": text("An ISO date or time."),
                "until": text("An ISO date or time."),
                "withdrawn": switch("Include retracted and superseded findings."),
            },
            ["query"],
            using(Memory.search, lambda result: result | {"data": [*map(_brief, result["data"])]}),
        ),
        Tool(
            "memory_show",
            "Read one finding whole. Use it when a line from a load or a search is not enough.",
            {"id": finding_id},
            ["id"],
            using(Memory.show),
        ),
        context,
        Tool(
            "memory_write",
            "Save a finding for later sessions: a cause, a trap, a decision and its reason. "
            "Use it as soon as you learn one. To correct a finding, give its id as supersedes.",
            {
                "subject": text("The finding in one line."),
                "body": text("Evidence, files and what to do."),
                "agent": agent,
                "supersedes": text("The id of the wrong finding that this one replaces."),
                "pin": switch("Show it at every start, however old it gets."),
                "redact": redact,
            },
            ["subject"],
            using(Memory.write, _brief),
            WRITE,
        ),
        Tool(
            "memory_retract",
            "Withdraw a finding. Use it when one proves wrong and you have no correction to write.",
            {"id": finding_id, "why": text("What showed it to be wrong.")},
            ["id"],
            using(Memory.retract, _brief),
            WRITE,
        ),
    ]


def _brief(finding: Result) -> Result:
    return {name: finding[name] for name in _BRIEF if finding.get(name)}
