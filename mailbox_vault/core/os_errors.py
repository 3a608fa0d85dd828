"""Callers of the public API are promised one kind of error, also when the system is what failed."""

from __future__ import annotations

from functools import wraps

from mailbox_vault.core.errors import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import ParamSpec, TypeVar

    P = ParamSpec("P")
    T = TypeVar("T")


def wrap_os_errors(method: Callable[P, T]) -> Callable[P, T]:
    @wraps(method)
    def wrapper(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except BrokenPipeError:  # from a notice, not from the vault
            raise
        except OSError as error:
            raise failure(error) from error

    return wrapper
