"""Callers of the public API are promised one kind of error, also when the system is what failed."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from mailbox_vault.core.errors import failure

P = ParamSpec("P")
T = TypeVar("T")


def wrap_os_errors(method: Callable[P, T]) -> Callable[P, T]:
    """Decorate a method so that it raises `MailboxError` in place of `OSError`."""

    @wraps(method)
    def wrapper(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except BrokenPipeError:  # from printing a notice, not from the vault
            raise
        except OSError as error:
            raise failure(error) from error

    return wrapper
