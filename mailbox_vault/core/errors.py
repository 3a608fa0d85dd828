"""Errors meant for the user. Each message names the cause and the way out."""

from __future__ import annotations


class MailboxError(Exception):
    """Something was refused or failed, and nothing was lost."""


class InvalidError(MailboxError):
    """A name, value or text that cannot be used."""


class TooLargeError(InvalidError):
    """Input past one of the stated limits."""


class SecretError(InvalidError):
    """Text that holds a secret.

    `maskable` says that the user could have asked for it to be masked. The command or server
    that shows the error then adds how.
    """

    def __init__(
        self, *args: object, what: str = "", kind: str = "", line: int = 0, maskable: bool = False
    ) -> None:
        super().__init__(*args)
        self.what = what
        self.kind = kind
        self.line = line
        self.maskable = maskable


class ConflictError(InvalidError):
    """Somebody else changed it after the caller had read it."""


class NotFoundError(MailboxError):
    """No such agent, finding or message."""


class NewerFormatError(MailboxError):
    """Data written by a later release, which this one leaves untouched."""


def reason(error: OSError) -> str:
    """The system's words for a failure, without the number and the path."""
    return (error.strerror or str(error)).lower()


def failure(error: OSError) -> MailboxError:
    """The user's error for a failed system call, when we know no more than the system does."""
    where = f"{error.filename}: " if error.filename else ""
    return MailboxError(f"{where}{reason(error)}. Correct that and try again.")


def cannot_write(path: str, error: OSError) -> MailboxError:
    return MailboxError(
        f"cannot write {path}: {reason(error)}. What was stored before is unchanged; "
        "free some space or allow writing there, then try again."
    )
