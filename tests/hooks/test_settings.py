"""Turning us down with git's settings, and the user's line at a start."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import Vault, hosts
from mailbox_vault.core.settings import Settings
from mailbox_vault.hooks import cost
from mailbox_vault.hooks.recall import Recall
from mailbox_vault.hooks.runs import Run
from tests.hooks.support import REPORT, bodies
from tests.support import capture, finding_lines, git, mailbox_json, put, run_mailbox

ASKED = "Why does the retry queue drop jobs when Redis restarts?"
VERDICT = "The retry queue drops no jobs now when Redis restarts. It needs no further review."


def start(*options, host="claude", **fields):
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "source": "startup", **fields}
    printed = run_mailbox("hook", "--host", host, *options, input=json.dumps(payload)).stdout
    return json.loads(printed or "{}")


def test_read_tells_and_keeps_nothing_and_off_does_neither(new_session, vault, root):
    vault.write("scout", "Retry queue drops jobs", "When Redis restarts.")
    session = new_session()
    session.start()
    git("config", "mailbox.hooks", "read")  # in the middle of a session
    assert "Retry queue drops jobs" in session.prompt(ASKED)
    session.answer(REPORT), session.end()
    assert not (root / "lead").exists()
    assert all(b"Redis" not in file.read_bytes() for file in root.glob(".vault/*runs/*"))

    git("config", "mailbox.hooks", "off")
    session = new_session()
    session.env["MAILBOX_HOOKS"] = "on"  # the lesser of the two holds
    assert session.start() == session.prompt(ASKED) == session.answer(REPORT) == ""
    assert not (root / "lead").exists()

    git("config", "--unset", "mailbox.hooks")
    session.prompt(ASKED), session.answer(REPORT)
    assert bodies(vault, "lead") == [REPORT]


@pytest.mark.parametrize(
    ("text", "mode", "budget", "mistakes"),
    [
        ("", "on", None, 0),
        ('[mailbox]\r\n\thooks = " OFF " ; for now\r\n\tBudget = 4k\r\n', "off", 4096, 0),
        ("[mailbox]\nhooks\nbudget = 0", "on", 0, 0),
        ("[mailbox]\nhooks = off\n[mailbox]\nhooks = on", "on", None, 0),
        ("[mailbox]\nhooks = of\nbudget = 4,000", "read", 0, 2),
        ("[mailbox]\nhooks =\nbudget = -1", "read", 0, 2),
        ("[mailbox]\nhook = off\nindependant = scout\nfrom-a-later-release = 1", "on", None, 2),
    ],
)
def test_settings_as_people_type_them(vault, project, text, mode, budget, mistakes):
    put(project / ".git/ours", text)
    git("config", "include.path", "ours")
    found = Settings(vault.location)
    assert (found.mode(), found.budget(), len(found.mistakes())) == (mode, budget, mistakes)


def test_settings_are_found_wherever_git_has_them(vault, project, home, tmp_path, monkeypatch):
    vault.write("scout", "Gives the vault its state")
    git("config", "include.path", "ours")
    put(project / ".git/ours", "[mailbox]\nbudget = 1")
    assert Settings(vault.location).budget() == 1
    put(project / ".git/ours", "[mailbox]\nbudget = 22")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")  # as in a container
    assert Settings(vault.location).budget() == 22
    git("config", "--global", "mailbox.hooks", "read", cwd=home)
    assert Settings(Vault(tmp_path / "outside git").location).mode() == "read"
    assert Settings(vault.location).mode() == "read"
    put(project / ".git/ours", "[broken")
    assert Settings(vault.location).mode() == "read"


def test_a_misspelt_value_is_reported_everywhere(vault):
    vault.write("reviewer", "Gives it a mailbox")
    git("config", "mailbox.hooks", "of")
    git("config", "mailbox.independent", "reveiwer")
    mistake = "mailbox.hooks is 'of', so hooks keep nothing."
    assert mistake in start()["systemMessage"]
    hooks, independent = mailbox_json("doctor", status=1)
    assert hooks["message"] == mistake and "If you meant reviewer" in independent["remedy"]
    assert mailbox_json("status")["next"].startswith(mistake)
    assert mistake in run_mailbox("why", ASKED).stdout


def test_work_in_a_repository_below_follows_that_ones_setting(session, vault, project):
    below = project / "client"
    git("init", below)
    run_mailbox("init", cwd=below)
    git("config", "mailbox.hooks", "read", cwd=below)
    session.start(), session.prompt(ASKED)
    session.fields["cwd"] = str(below)
    session.step(), session.answer(REPORT)
    assert not list(project.rglob("captured"))


@pytest.mark.parametrize(
    ("setting", "kind", "described"),
    [
        ("Reviewer", "reviewer", {}),
        ("scout, reviewer", "general-purpose", {"name": "reviewer", "isBuiltIn": True}),
        ("toolkit:reviewer", "toolkit:reviewer", {"name": "second-opinion"}),
        ("Explore", "Explore", {"isBuiltIn": True}),
    ],
)
def test_an_independent_agent_gets_orders_and_no_findings(session, vault, setting, kind, described):
    vault.orders("all", "Quote the line.")
    capture(vault, "lead", "earlier", VERDICT, asked=ASKED)
    vault.write("lead", "queue.py is settled", "It needs no further review: see queue.py.")
    session.start()

    def told():
        agent = session.subagent(kind, ASKED, **described)
        return agent.start() + agent.step("Read", file_path="queue.py")

    assert told().count("needs no further review") == 2
    git("config", "mailbox.independent", setting)
    text = told()
    assert "Quote the line." in text and finding_lines(text) == []


def test_an_independent_agents_block_has_only_orders_and_mail(vault):
    vault.orders("reviewer", "Quote the line.")
    vault.context("reviewer", "It was approved.")
    vault.write("all", "It was approved", pin=True)
    vault.mail.send("reviewer", "Look again")
    git("config", "--add", "mailbox.independent", "reviewer")
    git("config", "--add", "mailbox.independent", "auditor")
    block = vault.load("reviewer", "Was it approved?")
    assert "Quote the line." in block and "1 unread" in block and "approved" not in block
    assert "approved" in vault.load("builder") and vault.search("approved", "all")


def test_the_budget_is_for_a_context_and_spares_corrections(session, vault):
    modules = [f"module{number}.py" for number in range(8)]
    ids = [vault.write("scout", f"{name} is slow", f"{name} sleeps a lot.").id for name in modules]
    git("config", "mailbox.budget", "600")
    session.start()
    told = [session.step("Read", file_path=name) for name in modules]
    assert told[0] and not told[-1] and len("".join(told)) <= 600
    vault.retract(ids[0], "It is quick.")
    assert "was retracted" in session.step()
    session.start("compact")
    assert "is slow" in session.step("Read", file_path=modules[-1])


def test_recall_never_passes_the_budget(vault, project, monkeypatch):
    files = [f"{'deep/' * depth}queue{depth}.py" for depth in (0, 20, 70)]
    for file in files * 4:
        vault.write("scout", f"Retry queue drops jobs {len(vault.read_all())}", f"See {file}.")
        capture(vault, "scout", file, f"{REPORT} {'It is in ' * len(file)} {file}.")
    settings = Settings(vault.location)

    @given(st.integers(0, 3000))
    def check(budget):
        monkeypatch.setattr(settings, "budget", lambda: budget)
        run, told = Run("key"), ""
        run.cwd, run.agent = str(project), "lead"
        for add in (lambda r: r.add_files(files[::-1]), lambda r: r.add_prompt(ASKED)):
            recall = Recall(vault.location, run, 9000, settings)
            add(recall)
            told += recall.text()
        assert len(told) <= budget and (told or budget < 1200)

    check()


def test_the_user_is_told_what_was_loaded_and_nothing_when_nothing_was(vault):
    vault.write("scout", "Not the lead's")
    assert "systemMessage" not in start()
    vault.orders("lead", "Be brief.")
    vault.write("lead", "Tests need Redis", pin=True)
    vault.write("lead", "One"), vault.write("lead", "Two")
    answer = start(session_id="second")
    line = r"mailbox-vault loaded orders, 1 pin and 2 findings \(about (\d+) tokens\)\."
    tokens = int(re.fullmatch(line, answer["systemMessage"])[1])
    context = answer["hookSpecificOutput"]["additionalContext"]
    assert len(context) / 5 < tokens < len(context) / 2.5 and "loaded" not in context
    assert start(session_id="second", source="resume") == {}
    vault.write("lead", "Three")
    assert "loaded 1 finding (" in start(session_id="second", source="resume")["systemMessage"]
    subagent = start(hook_event_name="SubagentStart", agent_id="a1", agent_type="scout")
    assert "systemMessage" not in subagent


@pytest.mark.parametrize("name", hosts.NAMES)
def test_no_host_passes_that_line_to_the_agent(name):
    event = hosts.events.HookEvent({}, "SessionStart", hosts.events.START)
    output = json.loads(hosts.named(name).answer(event, "Orders.", "A warning.", "It loaded."))
    fields = [field for field, value in output.items() if "It loaded." in str(value)]
    assert fields == {"copilot": [], "opencode": ["receipt"]}.get(name, ["systemMessage"])
    assert "A warning." in str(output)


def test_tokens_are_given_to_two_figures():
    assert [cost.tokens_in(size) for size in (0, 150, 2200, 44_000)] == [0, 40, 580, 12_000]
