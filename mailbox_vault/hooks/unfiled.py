"""Where answers wait until they are safe in the vault. Every start looks here: keep it light."""

from __future__ import annotations

import os

from mailbox_vault.core.location import Location
from mailbox_vault.hooks.failures import spare_folder


def folders(location: Location) -> list[str]:
    """The folder in the vault, and a spare one for when the vault cannot be written."""
    return [location.state("unfiled"), os.path.join(spare_folder(location), "unfiled")]


def waiting(location: Location) -> list[str]:
    """The files that this user can read, oldest first in each folder."""
    paths = []
    for folder in folders(location):
        try:
            paths += [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
        except OSError:
            continue
    return [path for path in paths if path.endswith(".json") and os.access(path, os.R_OK)]
