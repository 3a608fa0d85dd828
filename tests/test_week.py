"""A week's work, alone and in a team, through the real commands, hooks, git and servers."""

import json
import re
from datetime import timedelta
from pathlib import Path

import pytest

from mailbox_vault.core import times
from tests.hosts.sessions import run_entry
from tests.server.clients import connected, process
from tests.server.dashboard.visiting import signed_in, text
from tests.server.serving import serving
from tests.support import commit_all, finding_lines, git, mailbox_json, put, run_mailbox

pytestmark = pytest.mark.slow


def host(folder, event, agent, **fields):
    """One event from Claude Code about a subagent, and the context that it is given."""
    payload = {"hook_event_name": event, "session_id": folder.name, "cwd": str(folder)}
    payload |= {"agent_id": f"a{agent.encode().hex()}", "agent_type": agent, **fields}
    printed = run_mailbox("hook", input=json.dumps(payload), cwd=folder).stdout
    return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""


class Client:
    """A session of Claude Code, which runs the hooks that `init` put into the user's settings."""

    def __init__(self, folder, session):
        settings = json.loads((Path.home() / ".claude/settings.json").read_text())
        self.hooks, self.folder, self.session = settings["hooks"], folder, session
        self.block = self.send("SessionStart", source="startup")

    def send(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.folder)}
        [hook] = (hook for group in self.hooks[event] for hook in group["hooks"])
        sent = json.dumps(payload | fields).encode()
        printed = run_entry(hook, cwd=self.folder, input=sent, check=True).stdout
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""

    def turn(self, prompt, answer):
        told = self.send("UserPromptSubmit", prompt=prompt)
        self.send("Stop", last_assistant_message=answer)
        return told

    def step(self, tool, response, **given):
        call = {"tool_name": tool, "tool_input": given, "tool_response": response}
        return self.send("PostToolBatch", tool_calls=[call])


def test_a_lone_users_week_and_then_a_teammate(project, mailbox, root, tmp_path):
    put(project / "shop/refunds.py", "def refund(order):\n    pay(order)\n")
    commit_all()
    mailbox("init")

    # Monday: nobody saves anything. The facts are in a subagent's report and in mid-session.
    monday = Client(project, "monday")
    explorer = {"agent_id": "a0123456789abcdef", "agent_type": "Explore"}
    monday.send("SubagentStart", **explorer)
    report = "Jobs vanish from the retry queue when Redis restarts, because appendonly is off."
    monday.send("SubagentStop", last_assistant_message=report, **explorer)
    cause = "A retry pays twice, because `refund` in shop/refunds.py pays before it sets a key."
    monday.turn("Why the double refunds?", cause)
    monday.turn("Run the tests.", "test_expiry fails with 'token expired early' unless TZ=UTC.")
    monday.turn("Log in with <private>hunter4711</private>", "The staging login works again now.")
    monday.turn("thanks", "You're welcome!")
    monday.send("SessionEnd", reason="other")
    assert git("status", "--porcelain") == ""
    assert not any(b"hunter4711" in f.read_bytes() for f in project.rglob("*") if f.is_file())

    # Tuesday and Wednesday: other work pushes those facts out of the block, and git cleans up.
    git("switch", "-c", "feature")
    for day, page in enumerate(("basket", "checkout", "invoice")):
        Client(project, f"day{day}").turn(f"Restyle the {page}", f"The {page} now uses the grid.")
    git("clean", "-fdx", "ψ")

    # Thursday: each fact comes when it is needed, once, and small talk brings nothing.
    thursday = Client(project, "thursday")
    assert "uses the grid" in thursday.block and "welcome" not in thursday.block
    assert thursday.send("UserPromptSubmit", prompt="yes, go ahead") == ""
    question = {"prompt": "Why do jobs vanish from the retry queue?"}
    told = thursday.send("UserPromptSubmit", **question)
    assert "(Explore)" in told and "appendonly is off" in told
    assert thursday.send("UserPromptSubmit", **question) == ""
    assert "pays before" in thursday.step("Read", "", file_path=str(project / "shop/refunds.py"))
    failure = "Exit code 1\nFAILED test_expiry - AssertionError: token expired early"
    assert "TZ=UTC" in thursday.step("Bash", failure, command="pytest")

    # Friday: a teammate gets what was kept, and nothing that was only said.
    remote, mate = tmp_path / "remote.git", tmp_path / "mate"
    git("init", "--bare", remote)
    git("remote", "add", "origin", remote)
    git("push", "origin", "main")
    kept = mailbox_json("keep", re.search(r"\[(\S+)\]", told)[1])["id"]
    mailbox("orders", "all", "Never push to main.")
    mailbox("sync")
    git("clone", remote, mate)
    mailbox("init", cwd=mate)
    block = Client(mate, "friday").block
    assert "appendonly is off" in block and "Never push to main." in block
    assert mailbox_json("search", "refund grid expiry", cwd=mate) == []

    # The teammate's correction reaches the session that is still running here.
    mailbox("write", "lead", "Redis keeps its jobs since May", "--supersedes", kept, cwd=mate)
    mailbox("sync", cwd=mate)
    mailbox("sync")
    assert "Redis keeps its jobs since May" in thursday.step("Bash", "ok", command="ls")
    assert git("status", "--porcelain") == git("status", "--porcelain", cwd=mate) == ""
    assert mailbox("doctor").stdout == f"No problems in {root}\n"


def test_a_teams_week(project, mailbox, vault, tmp_path, monkeypatch):
    # Monday to Thursday: the team is set up, and the scout learns things.
    put(project / "src/auth.py", "TTL = 900\n")
    mailbox("install")
    mailbox("orders", "all", "Never push to main.")
    mailbox("orders", "scout", "Cite the file and line for every claim.")
    for days_ago in (4, 3, 2, 1):
        then = times.now() - timedelta(days=days_ago)
        with monkeypatch.context() as clock:
            clock.setattr(times, "now", lambda then=then: then)
            if days_ago == 4:
                wrong = vault.write("scout", "Token TTL is 900 s", "See auth.py.", pin=True).id
                vault.write("scout", "Refunds are paid twice", "The idempotency key comes late.")
            for n in range(12):
                vault.write("scout", f"Module {days_ago}.{n} is sound", "Nothing to report.")
    commit_all()
    laptop = tmp_path / "laptop"
    git("clone", project, laptop)
    mailbox("install", cwd=laptop)

    # Friday: a new scout starts with all that, and hands work to the builder.
    briefing = host(project, "SubagentStart", "scout")
    assert "Never push to main.\nCite the file" in briefing and "(pinned) Token TTL" in briefing
    assert "Refunds" not in briefing and len(finding_lines(briefing)) >= 20
    plan = put(tmp_path / "plan.md", "Make the key first.\n")
    handed = mailbox_json(
        *("send", "builder", "Fix the refunds", "--type", "assign"),
        *("--attach", plan, "--as", "scout"),
    )
    plan.unlink()

    # The builder works in a worktree, and gets the scout's old finding for its task.
    tree = tmp_path / "tree"
    git("worktree", "add", tree, "-b", "fix-refunds")
    block = mailbox("load", "builder", "--task", "fix refunds that are paid twice", cwd=tree).stdout
    assert "(from scout) Refunds are paid twice" in block and "1 unread message" in block
    (message,) = mailbox_json("check", "--as", "builder", cwd=tree)
    with open(message["attachments"][0]["path"]) as attached:
        assert attached.read() == "Make the key first.\n"
    host(tree, "SubagentStart", "builder")
    mailbox("reply", message["id"], "Fixed on fix-refunds.", "--as", "builder", cwd=tree)
    host(
        tree, "SubagentStop", "builder", last_assistant_message="The key now precedes the transfer."
    )
    git("worktree", "remove", "--force", tree)
    assert "(captured) (on branch fix-refunds) The key now" in mailbox("load", "builder").stdout
    assert mailbox_json("show", handed["id"])["completed"]

    # On the laptop the auditor corrects the scout through MCP. Both clones add to one file.
    with connected(process("--writable", "--actor", "auditor", "--project-root", laptop)) as tools:
        assert wrong in tools.text("memory_search", query="token lifetime ttl")
        tools.text("memory_write", subject="Token TTL is 600 s", body="In prod.", supersedes=wrong)
    mailbox("write", "scout", "Seen on the laptop", cwd=laptop)
    mailbox("write", "scout", "Seen on the desktop", "--pin")
    commit_all(cwd=laptop)
    commit_all()
    git("pull", "--no-rebase", "--no-edit", laptop, "main")

    # The scout, still running, is told once. The next one never sees the wrong finding.
    news = host(project, "PostToolBatch", "scout")
    assert f"[{wrong}] Token TTL is 900 s was corrected" in news and "1 new message" in news
    assert host(project, "PostToolBatch", "scout") == ""
    block = mailbox("load", "scout").stdout
    assert "(pinned) (from auditor) Token TTL is 600 s" in block and "900 s" not in block
    assert "Seen on the laptop" in block and "Seen on the desktop" in block

    # An accident, undone; then the person in charge looks at the team.
    mailbox("write", "auditor", "Not yet committed")
    git("reset", "--hard")
    git("clean", "-fdx", "ψ")
    assert "mailbox doctor --fix" in mailbox("doctor", status=1).stdout
    mailbox("doctor", "--fix")
    with serving() as served, signed_in(served) as web:
        team = text(web, "/ui")
        assert "Not yet committed" in team and "Fix the refunds" in team
        assert "Token TTL is 600 s" in text(web, "/ui/agents/scout")
