"""The public API."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from mailbox_vault.core import names
from mailbox_vault.core.location import locate

if TYPE_CHECKING:
    from mailbox_vault.mail.api import Mail


class Vault:
    """A team's memory and mail."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        caller: str | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        self.location = locate(path)
        self._caller = names.named_caller(caller)
        self._notify = on_notice or (lambda _: None)

    @cached_property
    def mail(self) -> Mail:
        """This caller's mail."""
        from mailbox_vault.mail.api import Mail

        return Mail(self.location, self._caller, self._notify)
