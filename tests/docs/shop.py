"""The made-up project in which the guide's examples run."""

import json
import os
import time
from pathlib import Path

from tests.support import MAILBOX, commit_all, git, put, python_program, run_mailbox

FILES = {
    "deploy/redis.conf": "appendonly no\n",
    "billing/export.py": "def total(lines):\n    return sum(round(line, 2) for line in lines)\n",
    "auth/settings.py": "SESSION_SECONDS = 900\n",
    "memory-bank/ports.md": "# Ports\n\nThe preview server listens on port 4173.\n",
}
SESSIONS = [
    (
        "Why do jobs vanish from the retry queue?",
        "Jobs in the retry queue are lost when Redis restarts, "
        "because appendonly is off in deploy/redis.conf.",
    ),
    (
        "Why are the invoices for Globex off by a cent?",
        "The export rounds each line before it adds them up, so the invoice totals for Globex "
        "drift by cents.",
    ),
    (
        "Add a date picker. And we use pnpm here, never npm.",
        "The checkout form now has a date picker, installed with pnpm.",
    ),
]
LESSONS = [
    {
        "kind": "trap",
        "claim": "Redis loses the retry queue at a restart unless appendonly is on.",
        "when": "jobs vanish or never run again after a deploy",
        "quote": "are lost when Redis restarts",
    },
    {
        "kind": "rule",
        "claim": "Use pnpm, never npm.",
        "when": "installing or adding a package",
        "quote": "we use pnpm here, never npm",
        "always": True,
    },
]
_SCRIPTED_MODEL = f"""
import json, sys
job = sys.stdin.read()
print(json.dumps({{"lessons": [one for one in {LESSONS!r} if one["quote"] in job]}}))
"""


def make_shop(home):
    """Make `~/shop` with its remote `~/shop.git`, and give its path and a PATH to use there.

    On that PATH, `claude` is a scripted model, and no other host is found.
    """
    shop = home / "shop"
    git("init", shop)
    for name, text in FILES.items():
        put(shop / name, text)
    commit_all(cwd=shop)
    git("init", "--bare", home / "shop.git")
    git("remote", "add", "origin", home / "shop.git", cwd=shop)
    git("push", "origin", "main", cwd=shop)
    claude = python_program(home / "bin/claude", _SCRIPTED_MODEL)
    return shop, os.pathsep.join([str(claude.parent), str(Path(MAILBOX).parent), os.defpath])


def work_in(shop):
    """Run `init`, and then play the sessions through the hooks."""
    run_mailbox("init", cwd=shop)
    for number, (prompt, answer) in enumerate(SESSIONS):
        time.sleep(1)  # answers are ordered by their time in whole seconds
        for name, fields in (
            ("SessionStart", {"source": "startup"}),
            ("UserPromptSubmit", {"prompt": prompt}),
            ("Stop", {"last_assistant_message": answer}),
            ("SessionEnd", {}),
        ):
            event = {"session_id": f"s{number}", "cwd": str(shop), "hook_event_name": name}
            hook = ("hook", "--host", "claude", "--from", "init")
            run_mailbox(*hook, input=json.dumps(event | fields), cwd=shop)
