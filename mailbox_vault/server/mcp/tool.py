"""How a tool is declared, in each of the three families."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mailbox_vault.server.fields import Json, RequestModel, without_nulls
from mailbox_vault.server.mcp.identity import Tier


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    schema: Json
    """Its `properties`, and which are `required`."""
    run: Callable[[Json], Awaitable[object]]
    """Takes the arguments as they came, and gives text, or a value to send as JSON."""
    tier: Tier = Tier.READ
    """The lowest that has it."""
    destructive: bool = False
    """Whether it can replace, withdraw or hide what is there."""
    refuses_unknown_arguments: bool = True


def in_thread(
    model: type[RequestModel], handler: Callable[[Any], object]
) -> Callable[[Json], Awaitable[object]]:
    """Make a tool's `run`, which validates the arguments and calls the handler in a thread.

    An argument that is `null` counts as absent.
    """

    def run(arguments: Json) -> Awaitable[object]:
        return asyncio.to_thread(handler, model.read(without_nulls(arguments)))

    return run
