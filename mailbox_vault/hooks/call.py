"""One call of `mailbox hook`: reading its input, and writing its answer in time, never failing."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import cached_property

from mailbox_vault import hosts
from mailbox_vault.core import settings
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import locate
from mailbox_vault.hooks.failures import (
    OutOfTime,
    cause_of,
    clear_deadline,
    log,
    set_deadline,
    take_warnings,
    warn,
)
from mailbox_vault.hooks.rivals import is_handled_by_another
from mailbox_vault.hooks.switch import UNKNOWN_HOST, Switch
from mailbox_vault.hosts.base import Host
from mailbox_vault.hosts.events import (
    MAX_PAYLOAD_BYTES,
    START,
    STOP,
    HookEvent,
    Payload,
    parse,
    text_of,
)

HOOK_SECONDS = 5
"""How long a hook may take, unless its event has a limit of its own."""
_LOG_SECONDS = 0.25
_LAST_SCAN = "last-scan.json"
"""A repair leaves this in the vault's state once nothing is missing, and `git clean` takes it."""


class HookCall:
    """What a host has sent, and the vault that it is for."""

    def __init__(self, host: Host, payload: Payload, origin: str) -> None:
        """`origin` says where the hook is installed, as `switch` names that."""
        self.host = host
        self.payload = payload
        self._origin = origin
        self._folder = host.project(payload) or os.curdir
        self.switch = Switch(self._folder, host.name)
        self.location = locate(start=host.project(payload), work=text_of(payload, "cwd") or None)
        if not (self.location.home or _may_exist(self.location.root)):
            from mailbox_vault.hooks import vaults

            below = vaults.stand_in(self.location, host, payload, origin)
            if below and below.work:
                self.location = below
                self.switch = Switch(below.work.top, host.name)
        self.event: HookEvent | None = None
        """The event that is being handled."""

    def is_wanted(self) -> bool:
        """Whether the user wants this hook to act in the project, and no other of ours does."""
        if not self.switch.lets_through(self._origin) or self._is_set_to_off():
            return False
        stranger = self.host.stranger(self.payload)
        if stranger:
            if _may_exist(self.location.root):
                Switch(self._folder, UNKNOWN_HOST).note_heard(stranger)
            return False
        name = self.host.event_name(self.payload)
        return not is_handled_by_another(self.host, name, self._folder, self._origin, self.switch)

    def _is_set_to_off(self) -> bool:
        if not (_may_exist(self.location.root) or self.location.is_untracked()):
            return False  # there is nothing to do anyway, and nowhere to keep git's answer
        return settings.Settings(self.location).mode() == settings.OFF

    def kind(self) -> str:
        """The kind of event, as far as its name shows it."""
        return self.host.kinds.get(self.host.event_name(self.payload), "")

    def needs_repair(self) -> bool:
        """Whether to look for files that git took from an untracked vault, before all else.

        That is done at a start, and at any event from a `git clean` until all is back.
        """
        is_due = self.kind() == START or not os.path.exists(self.location.state(_LAST_SCAN))
        return is_due and self.location.is_untracked()

    @cached_property
    def events(self) -> list[HookEvent]:
        """The events in the payload, or none if there is no vault.

        They are read only once, because a host may take notes or wait while it reads them.
        """
        if not _may_exist(self.location.root):
            return []
        return self.host.events(self.payload, self.location.state("hosts"))


def _may_exist(path: str) -> bool:
    """Whether it is there, or below a folder that cannot be read."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        pass
    return True


def serve(
    arguments: list[str], respond: Callable[[HookCall], str], data: bytes | None = None
) -> None:
    """Print what `respond` gives for the payload in `data`, or else on standard input.

    Whatever goes wrong, this returns in time and prints nothing else. Unknown arguments are
    ignored.
    """
    try:
        set_deadline(HOOK_SECONDS)
        if settings.mode_of_environment() == settings.OFF:
            sys.stdin.buffer.read(MAX_PAYLOAD_BYTES)  # or the host would write to a closed pipe
            return
        vault = _option(arguments, "--vault")
        if vault:
            os.environ["MAILBOX_VAULT"] = vault
        sys.stdout.write(_respond_or_log(arguments, respond, data))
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


def _respond_or_log(
    arguments: list[str], respond: Callable[[HookCall], str], data: bytes | None
) -> str:
    host_name = _option(arguments, "--host")
    origin = _option(arguments, "--from")
    payload: Payload = {}
    call = None
    try:
        payload = parse(data or sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1))
        call = HookCall(hosts.sender(host_name, payload), payload, origin)
        return respond(call) if call.is_wanted() else ""
    except (Exception, OutOfTime) as error:
        set_deadline(_LOG_SECONDS)
        host = hosts.sender(host_name, payload)
        event = call.event if call else None
        switch = call.switch if call else Switch(host.project(payload) or os.curdir, host.name)
        if not switch.lets_through(origin):
            return ""
        try:
            location = locate(start=host.project(payload))
            if _may_exist(location.root):
                log(location, event.name if event else "input", error)
        except MailboxError:  # the way to the vault is broken, as by a link that leads nowhere
            name = host.event_name(payload)
            if host.kinds.get(name) == STOP:
                event = HookEvent(payload, name, STOP)
        if not event:
            return ""
        loss = "an answer may not have been kept" if event.kind == STOP else "memory was not given"
        warn(loss, f"{loss}: {cause_of(error)}")
        return host.answer(event, "", take_warnings(host, event))
