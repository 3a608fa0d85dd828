"""A hook may neither fail nor stall its host: it gives up in time, logs why, and tells the user.

A quiet step imports this, so what only the log needs is imported there.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from mailbox_vault.core import system
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_text
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location, user_state
from mailbox_vault.core.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from mailbox_vault.hosts.base import Host
    from mailbox_vault.hosts.events import HookEvent

    T = TypeVar("T")

_LOG = "hook.log"
_LOG_BYTES = 64 << 10
_CAUSE_CHARS_READ = 10_000
_CAUSE_CHARS = 500
_KEPT_SECONDS = 0.5
"""What a job that has a time of its own must leave for the rest of the hook."""
_LEAST_SECONDS = 0.001

_warnings: dict[str, str] = {}
"""What this hook has to tell the user, by topic."""


class OutOfTime(BaseException):
    """The deadline has passed. It is no `Exception`, so that handlers on the way let it through."""

    def __str__(self) -> str:
        return "gave up after waiting too long."


def set_deadline(seconds: float) -> None:
    """Have `OutOfTime` raised this long from now, in place of any earlier deadline."""
    system.set_alarm(seconds, _give_up)


def clear_deadline() -> None:
    set_deadline(0)  # which stops the timer


def _give_up(*_: object) -> None:
    raise OutOfTime


def attempt(location: Location, what: str, job: Callable[[], T]) -> T | None:
    """Give the job's result, or log its failure and give None, so that the hook can go on."""
    try:
        return job()
    except Exception as error:
        log(location, what, error)
        return None


def attempt_within(location: Location, what: str, seconds: float, job: Callable[[], T]) -> T | None:
    """As `attempt`, but also give up on the job after this long, or shortly before the deadline."""
    left = system.seconds_to_alarm()
    if not left:
        return attempt(location, what, job)
    deadline = time.monotonic() + left
    try:
        set_deadline(max(min(seconds, left - _KEPT_SECONDS), _LEAST_SECONDS))
        result = attempt(location, what, job)
        set_deadline(max(deadline - time.monotonic(), _LEAST_SECONDS))
    except OutOfTime as error:
        set_deadline(max(deadline - time.monotonic(), _KEPT_SECONDS))
        log(location, what, error)
        return None
    return result


def log(location: Location, what: str, error: BaseException) -> None:
    """Add a line to the vault's log, or to the spare one if the vault cannot be written."""
    from mailbox_vault.core import times

    line = f"{times.stamp(times.now())} {what}: {cause_of(error)}\n".encode()
    try:
        location.prepare()
        _append(location.state(_LOG), line)
    except (OSError, MailboxError):
        try:
            _append(os.path.join(_make_spare_folder(location), _LOG), line)
        except OSError:
            pass


def cause_of(error: BaseException, chars: int = _CAUSE_CHARS) -> str:
    """The error's message on one short line, with secrets masked."""
    from mailbox_vault.core.secrets import guard

    cause = str(error)
    if not isinstance(error, MailboxError | OutOfTime):
        cause = f"{type(error).__name__}: {cause}"
    cause = guard(cause[:_CAUSE_CHARS_READ], "the failure", redact=True)
    return clip(one_line(cause), chars)


def _append(path: str, line: bytes) -> None:
    """Add the line. A log that is full loses its older half."""
    descriptor = system.open_file(path, os.O_RDWR | os.O_APPEND | os.O_CREAT)
    with open(descriptor, "r+b", buffering=0) as file:
        kept = b""
        if file.seek(0, os.SEEK_END) + len(line) > _LOG_BYTES:
            file.seek(-_LOG_BYTES // 2, os.SEEK_END)
            _cut_line, _, kept = file.read().partition(b"\n")
            file.truncate(0)
        file.write(kept + line)


def spare_folder(location: Location) -> str:
    """A folder of the user's own, for what cannot be written to the vault."""
    return user_state(short_hash(os.fsencode(location.root)))


def _make_spare_folder(location: Location) -> str:
    folder = spare_folder(location)
    os.makedirs(folder, 0o700, exist_ok=True)
    return folder


def logs(location: Location) -> list[str]:
    """The paths of the logs that exist."""
    paths = [location.state(_LOG), os.path.join(spare_folder(location), _LOG)]
    return [path for path in paths if os.path.isfile(path)]


def logged_within(location: Location, seconds: float) -> list[str]:
    """The lines that were logged in the last so many seconds."""
    from mailbox_vault.core.times import parse_time

    since = time.time() - seconds
    recent = []
    for path in logs(location):
        for line in read_text(path).split("\n"):
            logged = parse_time(line.partition(" ")[0])
            if logged and logged.timestamp() > since:
                recent.append(line)
    return recent


def warn(topic: str, message: str) -> None:
    """Have the user told that something was dropped. A session hears of each topic once."""
    _warnings.setdefault(topic, message)


def take_warnings(host: Host, event: HookEvent) -> str:
    """The message for the user in the answer to this event; empty if there is nothing new."""
    warnings = dict(_warnings)
    _warnings.clear()
    if not host.reaches_user(event):
        return ""
    new = [text for topic, text in warnings.items() if _is_first_warning(event.session, topic)]
    if not new:
        return ""
    from mailbox_vault.core import program

    return f"mailbox-vault: {' Also, '.join(new)} See: {program.for_agents()} doctor"


def _is_first_warning(session: str, topic: str) -> bool:
    """Note a warning, and say whether it is the session's first on this topic. If in doubt, yes."""
    try:
        os.makedirs(user_state(), 0o700, exist_ok=True)
        os.makedirs(user_state("warned", short_hash(session, topic)))
    except FileExistsError:
        return not os.path.isdir(user_state("warned"))  # a file may be in the way
    except OSError:
        pass
    return True
