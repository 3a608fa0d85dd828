"""`mailbox why`: the hooks' own answer, with reasons, and without a trace."""

import pytest

from mailbox_vault.hooks.why import explain
from tests.hooks.support import REPORT
from tests.support import capture, git, mailbox_json, put, run_mailbox

ASKED = "Why does the retry queue drop jobs when Redis restarts?"
LONG = " ".join(f"Export {number} runs nightly on its own schedule." for number in range(6))


def why(vault, prompt="", files=(), agent="lead"):
    return explain(vault.location, agent, prompt, list(files), notes=[])


def reasons(lines):
    return {line.id: line.reason for line in lines}


def test_it_gives_what_the_hooks_give_and_leaves_no_trace(session, vault, root, project):
    put(project / "queue.py", "")
    vault.orders("lead", "Be brief.")
    vault.write("scout", "Workers never sleep", "See queue.py.")
    capture(vault, "scout", "earlier", REPORT)
    prompt = f"{ASKED} See @queue.py"
    mailbox_json("why", prompt)  # after this, only the disposable index may change
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    found = mailbox_json("why", "-", input=prompt)
    after = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert {path.name for path, _ in after.items() ^ before.items()} <= {"search.sqlite"}
    assert found["start"] == session.start() and found["loaded"] == "orders"
    assert found["text"] == session.prompt(prompt)
    assert sorted(line["reason"][:19] for line in found["told"]) == [
        "It names the file.",
        "It shares these wor",
    ]


def test_each_miss_has_its_own_reason(vault):
    at_start = vault.write("lead", "Retry queue drops jobs when Redis restarts")
    one_word = vault.write("scout", "Redis is pinned to version 6")
    wrong = vault.write("scout", "The retry queue drops jobs at midnight", "Bluebird says so.")
    vault.retract(wrong.id)
    first = capture(vault, "scout", "one", f"{REPORT} The appendonly setting is switched off.")
    second = capture(vault, "scout", "two", f"{REPORT} Its appendonly setting is switched off now.")
    found = why(vault, ASKED)
    [told] = found.told
    [repeat] = {first, second} - {told.id}
    assert reasons(found.missed) == {
        at_start.id: "The session has it from its start, so it is not told again.",
        one_word.id: "It shares only one word with the prompt (redis), which may be chance.",
        wrong.id: "It has been withdrawn.",
        repeat: "It matches, but seems to say the same as another line.",
    }
    assert "midnight" not in str(found) and "Bluebird" not in str(found)


def test_a_weak_match_is_told_what_it_lacks(vault):
    weak = capture(vault, "scout", "one", f"The billing queue is idle. {LONG}")
    asked = (
        "Make the billing queue survive a Kubernetes failover between regions without duplicates"
    )
    reason = reasons(why(vault, asked).missed)[weak]
    assert "It shares billing, queue with the prompt, which is " in reason
    assert "% of what it needs. It lacks " in reason and "kubernetes" in reason


def test_limits_of_lines_and_settings_are_named(vault, project):
    ids = {vault.write("scout", f"Point {n}", f"See queue.py for point {n}.").id for n in range(5)}
    file = [str(project / "queue.py")]
    found = why(vault, files=file)
    assert {line.id for line in found.told + found.missed} == ids and len(found.told) == 3
    assert all("taken all the lines" in line.reason for line in found.missed)
    for setting, value in (("mailbox.budget", "0"), ("mailbox.independent", "lead")):
        git("config", setting, value)
        found = why(vault, files=file)
        assert found.text == "" and len(found.missed) == 5
        assert all(setting in line.reason for line in found.missed)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["Redis"], "fewer than two key words"),
        (["Paint the garden fence"], "Nothing that is stored has these words."),
        (["/mailbox search retry queue"], "begins with /mailbox"),
        (["--file", "unknown.py"], "Nothing that is stored names this file."),
        (["retry", "queue"], "No host's hooks act here"),
        (["--as", "scout"], "Your mailbox is scout."),
    ],
)
def test_the_command_explains_silence(vault, arguments, said):
    vault.write("scout", "The retry queue needs Redis \x1b[2J")
    printed = run_mailbox("why", *arguments).stdout
    assert said in printed and "\x1b" not in printed


def test_what_the_start_holds_is_not_shown_as_a_miss(vault):
    finding = vault.write("lead", "The retry queue loses jobs when Redis restarts")
    start, _, rest = run_mailbox("why", ASKED).stdout.partition("\n\n")
    assert f"these come nearest:\n- [{finding.id}]" in start
    assert rest == "Then it is told nothing more.\n"


def test_it_creates_no_vault(project):
    assert "Then it is told nothing more." in run_mailbox("why", ASKED).stdout
    assert [path.name for path in project.iterdir()] == [".git"]
