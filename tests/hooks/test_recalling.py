"""What an agent is told after its start, and what it is not told again."""

import json
import shlex

import pytest

from mailbox_vault.hooks import history
from tests.hooks.support import REPORT
from tests.support import capture, finding_lines, put, run_mailbox

ASK = "Why does the retry queue drop jobs when Redis restarts?"


@pytest.fixture
def known(vault, project):
    """A fact of each kind, too old for the start block."""
    put(project / "src/payout.py", "rate = 1\n")
    capture(vault, "lead", "old", REPORT)
    capture(vault, "lead", "old", "src/payout.py rounds halves down, so totals drift.")
    capture(vault, "lead", "old", "`ECONNREFUSED 6379` in the fixtures means that Redis is down.")
    for number, topic in enumerate(["fonts", "themes", "icons", "menus", "tabs", "dialogs"]):
        capture(vault, "lead", f"run{number}", f"The {topic} were redrawn for the settings page.")


def test_a_fact_comes_at_the_prompt_that_needs_it_and_only_once(session, known):
    assert REPORT not in session.start()
    assert (session.prompt("hi"), session.prompt("yes, go ahead")) == ("", "")
    assert REPORT in session.prompt(ASK)
    assert session.prompt(ASK) == ""
    session.start("compact")
    assert REPORT in session.prompt(ASK)


def test_a_file_and_an_error_bring_what_is_known_of_them(new_session, known, project):
    session, other = new_session(), new_session()
    session.start(), other.start()
    assert session.step("Read", file_path=str(project / "README.md")) == ""
    assert "rounds halves" in session.step("Read", file_path=str(project / "src/payout.py"))
    assert session.step("Edit", file_path=str(project / "src/payout.py")) == ""
    failure = "Exit code 1\nError: connect ECONNREFUSED 6379"
    assert "Redis is down" in session.step(command="npm test", response=failure)
    assert "rounds halves" in other.prompt("see @src/payout.py")


def test_a_prompt_gets_a_few_answers_and_a_search_that_shows_the_rest(session, vault):
    causes = ("ledger lock", "bastion certificate", "Grafana panel", "cron schedule", "disk quota")
    for cause in (*causes, "proxy socket"):
        capture(vault, "scout", cause, f"The payout worker retries because of a {cause}.")
    session.start()
    told = session.prompt("why does the payout worker retry?")
    assert len(finding_lines(told)) == 4
    command = told.rpartition("\nMore is known: ")[2]
    printed = run_mailbox(*shlex.split(command)[1:]).stdout
    assert all(cause in printed for cause in causes)


def test_a_subagents_report_is_not_told_without_what_its_session_found_later(new_session):
    first, other, later = new_session(), new_session(), new_session()
    first.start(), first.prompt(ASK)
    first.subagent("Explore").run(REPORT)
    first.prompt("no, that's wrong, it still happens")
    first.answer("The supervisor kills idle workers at midnight.")
    other.start(), other.answer("The icons were redrawn.")
    assert "supervisor" not in later.start()
    last, earlier = finding_lines(later.prompt(ASK))
    assert "supervisor" in last and earlier.endswith(f"(said earlier) {REPORT}")


def test_an_unnamed_subagent_is_told_what_bears_on_its_task(session, known):
    agent = session.subagent("Explore", task=ASK)
    agent.start()
    assert REPORT in agent.step()


def test_a_session_is_not_told_its_own_answers_until_it_is_compacted(session, vault):
    session.start()
    session.answer(REPORT)
    session.subagent("Explore").run("The retry queue loses jobs whenever Redis restarts at night.")
    assert session.prompt(ASK) == ""
    assert REPORT in session.start("compact")


def test_a_line_of_the_start_block_is_not_told_again(session, vault):
    vault.write("lead", REPORT)
    assert REPORT in session.start()
    assert session.prompt(ASK) == ""


def test_a_resumed_session_is_told_only_the_news(session, known, vault):
    vault.orders("lead", "Delegate.")
    wrong = vault.write("lead", "The port is 8443")
    session.start(), session.prompt(ASK), session.end()
    assert session.start("resume") == session.prompt(ASK) == ""
    session.end()
    vault.orders("all", "Never push.")
    vault.retract(wrong.id)
    vault.write("lead", "Staging is shared")
    news = session.start("resume")
    assert "Never push." in news and "Staging" in news and "was retracted" in news
    assert "redrawn" not in news and "Your mailbox is" not in news


def test_after_compaction_a_session_gets_its_own_saved_context_and_its_running_agents(new_session):
    ours, theirs, late = new_session(), new_session(), new_session()
    late.start()
    for session, text in ((ours, "Half of the refunds."), (theirs, "All of the fonts.")):
        session.start()
        run_mailbox("context", "lead", text)
        session.step(command=f"mailbox context lead '{text}'")
        ours.step()
    running = ours.subagent(task="Audit the refunds")
    running.start(), running.step()
    ours.subagent("builder").run()
    block = ours.start("compact")
    assert "another session has saved a newer one" in block and "Half of the refunds." in block
    assert "fonts" not in block
    assert "still running: scout (Audit the refunds)\n" in block + "\n"
    assert "by another session, not by this one) All of the fonts." in late.start("compact")


def test_a_named_subagent_gets_the_orders_for_all_once(session, vault):
    vault.orders("all", "Never push.")
    vault.orders("scout", "Cite your sources.")
    agent = session.subagent("general-purpose", name="scout", isBuiltIn=True)
    told = agent.start() + agent.step()
    assert (told.count("Never push."), told.count("Cite your sources.")) == (1, 1)


def test_a_search_that_found_the_index_busy_is_tried_at_the_next_step(session, known, vault):
    session.start()
    with vault.location.lock("search"):
        assert session.prompt(ASK) == ""
    assert REPORT in session.step()


def test_the_retraction_of_captured_text_reaches_those_who_were_told_it(session, known, vault):
    session.start()
    id = finding_lines(session.prompt(ASK))[0][3:11]
    vault.retract(id, "It was the worker.")
    assert "was retracted: It was the worker." in session.step()


def test_what_a_run_was_told_and_left_outlasts_its_session(session, known, vault):
    session.start(), session.prompt(ASK), session.answer("The worker restarts too."), session.end()
    [run] = history.recent(vault._snapshot(), 10)
    assert [(told.moment, told.about) for told in run.told] == [("start", ""), ("prompt", ASK)]
    assert REPORT in run.told[1].text and run.ended
    assert [vault.show(id).body for id, _ in run.left] == ["The worker restarts too."]


def test_only_the_session_is_told_how_to_save_a_rule_and_only_at_its_start(session, vault):
    assert "lasting rule" in session.start()
    assert "lasting rule" not in session.subagent("Explore").start()
    assert session.prompt("From now on, use pnpm.") == ""
    assert vault.orders("all") == ""


def test_the_end_of_a_kept_answer_comes_with_its_file_though_the_block_showed_its_verdict(
    session, vault, project
):
    put(project / "deploy/redis.conf", "appendonly no\n")
    verdict = "Refunds can be paid twice because the key is set too late."
    details = "The worker pays first, and only then writes the key. " * 4
    ending = "Jobs are lost, as appendonly is off in deploy/redis.conf."
    text = f"Here is what I found.\n## Summary\n{verdict}\n## Details\n{details}\n## Also\n{ending}"
    vault.keep(capture(vault, "lead", "old", text))
    block = session.start()
    assert block.count(verdict) == 1 and "Here is what" not in block and ending not in block
    assert ending in session.step("Read", file_path=str(project / "deploy/redis.conf"))


def test_a_context_that_has_been_told_much_gets_only_very_strong_matches(new_session, known, root):
    full, fresh, loose = new_session(), new_session(), "what do we know about the Redis queue"
    full.start()
    [state] = root.glob(".vault/runs/*.json")
    state.write_text(json.dumps(json.loads(state.read_text()) | {"spent": 30_001}))
    fresh.start()
    assert REPORT in fresh.prompt(loose)
    assert full.prompt(loose) == ""
    assert REPORT in full.prompt(ASK)
