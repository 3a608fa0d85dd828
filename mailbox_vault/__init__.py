"""Memory and mail for teams of coding agents.

The names in `__all__` are the public API. They are imported on first use, so that hooks start fast.
"""

from __future__ import annotations

TYPE_CHECKING = False  # every hook loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from mailbox_vault.core.errors import MailboxError
    from mailbox_vault.mail.message import Message
    from mailbox_vault.memory.store.results import Finding
    from mailbox_vault.vault import Vault

__version__ = "1.3.0"
__all__ = ["Finding", "MailboxError", "Message", "Vault"]

_MODULES = {
    "Finding": "memory.store.results",
    "MailboxError": "core.errors",
    "Message": "mail.message",
    "Vault": "vault",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
