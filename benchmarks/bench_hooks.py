"""`hook` as a whole process, beside a bare Python, on a vault with memory, a ledger and mail."""

import json
import statistics
import time
from itertools import count

from benchmarks.harness import BARE_PYTHON, MAILBOX, command, medians, new_project
from benchmarks.vaults import PER_DAY, fill
from mailbox_vault import Vault
from mailbox_vault.core.location import VAULT_PATH

HOOK = [MAILBOX, "hook"]
SCOUT = {"agent_id": "a1", "agent_type": "scout"}
CALLS = [{"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "a.py\n" * 2000}]
KILLED = 5


def run(report, scratch, data):
    project, bare = new_project(scratch / "project"), new_project(scratch / "no vault")
    fill(project / VAULT_PATH, 3, 21 * PER_DAY)
    vault = Vault(project / VAULT_PATH)
    vault.pin(vault.write("scout", "Never reset the staging schema").id)
    vault.mail.send("builder", "The audit is done")
    command([MAILBOX, "install"], cwd=project)()
    settings = json.loads((project / ".claude" / "settings.local.json").read_text())
    installed = ["/bin/sh", "-c", settings["hooks"]["Stop"][0]["hooks"][0]["command"]]

    def event(name, session="s", *, cwd=project, program=HOOK, **fields):
        payload = {"hook_event_name": name, "session_id": session, "cwd": str(cwd), **fields}
        return command(program, cwd=cwd, input=json.dumps(payload).encode())

    event("SessionStart")()
    assert b"staging schema" in event("SubagentStart", **SCOUT)().stdout
    answers = (f"The answer to that question is {number}." for number in count())
    quiet = {
        "a step": event("PostToolBatch", tool_calls=CALLS, **SCOUT),
        "a step, through the shell": event(
            "PostToolBatch", program=installed, tool_calls=CALLS, **SCOUT
        ),
        "a prompt": event("UserPromptSubmit", prompt="Carry on."),
        "a turn of the lead": lambda: event("Stop", last_assistant_message=next(answers))(),
        "a project with no vault": event("PostToolBatch", cwd=bare, tool_calls=CALLS),
    }
    for job in quiet.values():
        job()
        assert not job().stdout
    busy = {
        "an agent's start": event("SubagentStart", **SCOUT),
        "an agent's stop": lambda: event(
            "SubagentStop",
            last_assistant_message=next(answers),
            agent_id="a2",
            agent_type="auditor",
        )(),
    }
    event("SubagentStart", agent_id="a2", agent_type="auditor")()
    taken = medians({"bare": command(BARE_PYTHON, cwd=project), **quiet, **busy})
    for name in (*quiet, *busy):
        ratio, target = taken[name] / taken["bare"], 4 if name in quiet else None
        report.figure(f"hook for {name} / python -c pass", ratio, "×", at_most=target)

    endings = []
    for session in "abcde":
        for number in range(KILLED):
            event("SubagentStart", session, agent_id=f"a{number}", agent_type="builder")()
        start = time.perf_counter()
        event("SessionEnd", session)()
        endings.append(time.perf_counter() - start)
    assert len(list(vault.path.glob("builder/*_session-end.md"))) == KILLED * len(endings)
    ending = statistics.median(endings)
    report.figure(f"session's end with {KILLED} killed runs", ending, "s", at_most=1.5)
