"""One call of `mailbox hook`: reading its input, and writing its answer in time, never failing."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import cached_property

from mailbox_vault import hosts
from mailbox_vault.core.location import locate
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.failures import OutOfTime, clear_deadline, log, set_deadline
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import MAX_PAYLOAD_BYTES, START, HookEvent, Payload, parse, text_of

HOOK_SECONDS = 5
"""How long a hook may take, unless its event has a limit of its own."""
_LOG_SECONDS = 0.25
_READING = "input"


class HookCall:
    """What a host has sent, and the vault that it is for."""

    def __init__(self, host: Host, payload: Payload) -> None:
        self.host = host
        self.payload = payload
        self.location = locate(start=host.project(payload), work=text_of(payload, "cwd") or None)
        self.stage = _READING
        """What the log names if the hook fails: the input, or the event that is being handled."""

    def needs_repair(self) -> bool:
        """Whether to look for files that git took from an untracked vault, before all else.

        That is done at a start, and at any event if the whole vault is gone.
        """
        is_start = self.host.kinds.get(self.host.event_name(self.payload)) == START
        return (is_start or not self.location.exists()) and self.location.is_untracked()

    @cached_property
    def events(self) -> list[HookEvent]:
        """The events in the payload, or none if there is no vault.

        They are read only once, because a host may take notes or wait while it reads them.
        """
        if not self.location.exists():
            return []
        return self.host.events(self.payload, self.location.state("hosts"))


def serve(
    arguments: list[str], respond: Callable[[HookCall], str], data: bytes | None = None
) -> None:
    """Print what `respond` gives for the payload in `data`, or else on standard input.

    Whatever goes wrong, this returns in time and prints nothing else. Unknown arguments are
    ignored.
    """
    try:
        set_deadline(HOOK_SECONDS)
        if runs.mode() == "off":
            sys.stdin.buffer.read(MAX_PAYLOAD_BYTES)  # or the host would write to a closed pipe
            return
        vault = _option(arguments, "--vault")
        if vault:
            os.environ["MAILBOX_VAULT"] = vault
        sys.stdout.write(_respond_or_log(_option(arguments, "--host"), respond, data))
        sys.stdout.flush()
    except BaseException:
        pass  # there is no vault to log this in, or no host left to tell
    finally:
        clear_deadline()


def _option(arguments: list[str], flag: str) -> str:
    """The value in `--flag value` or `--flag=value`; empty if there is none."""
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, _, value = word.partition("=")
        if name == flag:
            return value or following
    return ""


def _respond_or_log(host_name: str, respond: Callable[[HookCall], str], data: bytes | None) -> str:
    payload: Payload = {}
    call = None
    try:
        payload = parse(data or sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1))
        call = HookCall(hosts.sender(host_name, payload), payload)
        return respond(call)
    except (Exception, OutOfTime) as error:
        set_deadline(_LOG_SECONDS)
        location = locate(start=hosts.sender(host_name, payload).project(payload))
        if location.exists():
            log(location, call.stage if call else _READING, error)
        return ""
