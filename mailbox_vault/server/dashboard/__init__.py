"""The dashboard: what the team knows and what it is waiting for."""

from mailbox_vault.server.dashboard.app import create_app

__all__ = ["create_app"]
