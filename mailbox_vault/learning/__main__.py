"""Learning in the background. A hook starts this, detached, with the vault's path."""

from __future__ import annotations

import os
import sys

from mailbox_vault.core.location import Location, locate
from mailbox_vault.core.lock import BusyError
from mailbox_vault.hooks import failures
from mailbox_vault.learning.choice import chosen_command
from mailbox_vault.learning.learner import learner
from mailbox_vault.learning.model import Model

_LOCK_SECONDS = 5
"""Long enough for a learner that is about to end. One that goes on reads the new session itself."""


def learn(location: Location) -> None:
    command = chosen_command(location)
    if not command:
        return
    try:
        with learner(location, lambda _: None, _LOCK_SECONDS) as learning:
            learning.in_background(Model(command), lambda: chosen_command(location) == command)
    except BusyError:
        return
    except Exception as error:  # nobody reads this process's output, and `doctor` reads the log
        failures.log(location, "learn", error)


if __name__ == "__main__":
    vault = locate(sys.argv[1])
    if vault.home:
        os.chdir(vault.home.project_folder())  # the session's work tree may be deleted
        vault = locate(sys.argv[1])
    learn(vault)
