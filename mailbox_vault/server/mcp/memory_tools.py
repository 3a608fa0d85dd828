"""The `memory_*` tools. The "hand-off note" of their descriptions is an agent's saved context."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from mailbox_vault.mail.addresses import name_part
from mailbox_vault.server.fields import Json, RequestModel, model_of
from mailbox_vault.server.mcp.identity import ServerIdentity, Tier
from mailbox_vault.server.mcp.tool import Tool, in_thread
from mailbox_vault.server.memory import Memory, Operation

# A host cuts a long result short, so whole bodies are left to `memory_show`.
_BRIEF_FIELDS = (
    "id",
    "part",
    "agent",
    "user",
    "time",
    "subject",
    "status",
    "pinned",
    "captured",
    "labels",
    "snippet",
    "passages",
    "notices",
)


def tools(identity: ServerIdentity) -> list[Tool]:
    # As with `mailbox load`, any agent's block has its line about waiting mail.
    caller = replace(identity.caller, capabilities=(*identity.caller.capabilities, "mail.read.all"))

    def tool(
        name: str,
        operation: Operation,
        description: str,
        *,
        present: Callable[[Json], object] | None = None,
        without: Collection[str] = (),
        tier: Tier = Tier.READ,
        destructive: bool = False,
    ) -> Tool:
        """`present` shortens the result. `without` names the arguments that the tool lacks."""

        def handle(request: RequestModel) -> object:
            memory = Memory(identity.store.location, caller, identity.author)
            result = memory.run(operation, request)
            return present(result) if present else result

        model = model_of(operation)
        return Tool(
            name=name,
            description=description,
            schema=_schema_without(model, without),
            run=in_thread(model, handle),
            tier=tier,
            destructive=destructive,
        )

    if identity.tier >= Tier.WRITE:
        context_tool = tool(
            "memory_context",
            Memory.context,
            "Read or replace the hand-off note that the next session starts with. "
            "Save one before you stop with work unfinished.",
            tier=Tier.WRITE,
            destructive=True,
        )
    else:
        context_tool = tool(
            "memory_context",
            Memory.context,
            "Read an agent's hand-off note: where its work stands. "
            "Use it to resume unfinished work.",
            without=("text", "redact"),
        )

    return [
        tool(
            "memory_load",
            Memory.load,
            "Get an agent's standing orders, hand-off note and latest findings. "
            f"You are {name_part(identity.author)}. "
            "Call it before starting work, unless your prompt already has its Previous Context.",
            present=lambda result: result["block"],
            without=("lines", "chars"),
        ),
        tool(
            "memory_search",
            Memory.search,
            "Search what every agent has found before, and read the best passages whole. "
            "Use it before you investigate an error, a file or a decision.",
            present=_brief_hits,
        ),
        tool(
            "memory_show",
            Memory.show,
            "Read one finding whole. Use it when what a load or a search gave is not enough.",
        ),
        context_tool,
        tool(
            "memory_write",
            Memory.write,
            "Save a finding for later sessions: a cause, a trap, a decision and its reason. "
            "Use it as soon as you learn one. To correct a finding, give its id as supersedes.",
            present=_brief,
            tier=Tier.WRITE,
        ),
        tool(
            "memory_retract",
            Memory.retract,
            "Withdraw a finding. Use it when one proves wrong and you have no correction to write.",
            present=_brief,
            tier=Tier.WRITE,
            destructive=True,
        ),
    ]


def _schema_without(model: type[RequestModel], left_out: Collection[str]) -> Json:
    schema = model.input_schema()
    kept = {name: field for name, field in schema["properties"].items() if name not in left_out}
    return schema | {"properties": kept}


def _brief(finding: Json) -> Json:
    return {name: finding[name] for name in _BRIEF_FIELDS if finding.get(name)}


def _brief_hits(result: Json) -> Json:
    return result | {"data": [_brief(hit) for hit in result["data"]]}
