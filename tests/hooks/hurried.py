"""Runs a hook whose limits of time have been shortened, so that no test waits for them."""

import json
import os
import subprocess
import sys

from tests.support import warning_in, without_write_access


def hook_command(setup):
    """The command line of a hook. `setup` is Python that runs first."""
    program = f"{setup}\nfrom mailbox_vault.__main__ import main\nmain()"
    return [sys.executable, "-c", program, "hook"]


def send(event, setup="", **fields):
    """The context for the agent and the message for the user.

    File permissions hold for the hook, even when the tests run as root.
    """
    payload = {"hook_event_name": event, "session_id": "s", "cwd": os.getcwd(), **fields}
    command = without_write_access(*hook_command(setup), "--host", "claude")
    done = subprocess.run(
        command, input=json.dumps(payload), capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    output = json.loads(done.stdout or "{}")
    context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
    return context, warning_in(output)
