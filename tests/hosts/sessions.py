"""Plays a host as far as its settings go: it runs every hook that they have for an event."""

import json
import os
import subprocess
import uuid
from pathlib import Path

LOCAL = ".claude/settings.local.json"
USERS = ".claude/settings.json"


def entries(file, event):
    if not file.exists():
        return []
    groups = json.loads(file.read_text(encoding="utf-8")).get("hooks", {}).get(event, [])
    return [entry for group in groups for entry in group["hooks"]]


def run_entry(entry, **options):
    """Run a hook as Claude Code does: through a shell, unless it has `args`."""
    if "args" in entry:
        return subprocess.run([entry["command"], *entry["args"]], capture_output=True, **options)
    return subprocess.run(entry["command"], shell=True, capture_output=True, **options)


def fire(event="SessionStart", folder=".", home=None, **fields):
    """What each of Claude Code's hooks printed, leaving out the silent ones."""
    folder = Path(folder).resolve()
    home = home or Path.home()
    payload = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": str(folder)}
    env = {**os.environ, "HOME": str(home), "USERPROFILE": str(home)}
    printed = []
    for file in (home / USERS, folder / USERS, folder / LOCAL):
        for entry in entries(file, event):
            done = run_entry(
                entry, input=json.dumps(payload | fields), cwd=folder, env=env, encoding="utf-8"
            )
            assert (done.returncode, done.stderr) == (0, "")
            printed.append(done.stdout)
    return [text for text in printed if text]


def told(**options):
    """What a new session is told. No two hooks may answer."""
    printed = fire(**options)
    assert len(printed) <= 1
    return "".join(printed)
