"""What the user stated is told in the user's own words, under an id of its own."""

from itertools import count

import pytest

from mailbox_vault.core.settings import Settings
from mailbox_vault.hooks.recall import Recall
from mailbox_vault.hooks.runs import Run
from tests.support import capture, finding_lines, run_mailbox

RULE = "no, we never pin upper bounds on deps here"
REPLY = "Understood. I'll leave setup.py alone."
LATER = "should we put an upper bound on the requests dep?"


@pytest.fixture
def say(vault):
    """Files the one turn of a new run."""
    runs = count()
    return lambda prompt=RULE, answer=REPLY: capture(
        vault, "lead", f"r{next(runs)}", answer, prompt
    )


@pytest.fixture
def told(vault):
    """Gives the lines that a new run is told for a prompt."""

    def ask(prompt=LATER):
        run = Run("new")
        run.agent = "lead"
        recall = Recall(vault.location, run, 4000, Settings(vault.location))
        recall.add_prompt(prompt)
        return finding_lines(recall.text())

    return ask


@pytest.fixture
def answer_id(say):
    return say()


@pytest.mark.parametrize("reply", [REPLY, "Understood."])
def test_a_rule_said_in_passing_reaches_a_later_session(new_session, reply):
    for prompt, answer in ((RULE, reply), ("What colour is the logo?", "The logo is teal.")):
        session = new_session()
        session.start(), session.prompt(prompt), session.answer(answer), session.end()
    later = new_session()
    assert RULE not in later.start() and f'(the user\'s words) "{RULE}"' in later.prompt(LATER)


def test_the_prompt_is_quoted_whether_it_or_its_acknowledgement_matches(told, answer_id):
    for prompt in (LATER, "leave a cap for requests in setup.py"):
        line = told(prompt)[0]
        assert line.startswith(f"- [{answer_id}.0] ")
        assert line.endswith(f'(captured) (the user\'s words) "{RULE}"')


@pytest.mark.parametrize("reply", ["Understood.", "Got it, I'll keep that in mind."])
def test_a_rule_is_not_lost_with_a_bare_or_repeated_acknowledgement(say, told, vault, reply):
    say("always run the migrations inside a transaction", reply), say(RULE, reply)
    say(RULE, reply)
    [line] = told()
    assert line.endswith(f'(the user\'s words) "{RULE}"')
    vault.forget(line[3:].partition("]")[0])
    assert told() == [] and told("run the migrations in a transaction")


def test_a_rule_in_another_language_is_told(say, told):
    rule = "Bei uns bekommen Abhängigkeiten keine Obergrenzen"
    say(rule, "Verstanden, ich lasse die Datei so.")
    assert rule in told("Setze Obergrenzen für die Abhängigkeiten")[0]


def test_only_the_rule_of_a_long_prompt_is_told(say, told):
    say(f"{'Make the export page load its rows lazily. ' * 8}We never pin upper bounds on deps.")
    assert told()[0].endswith('"We never pin upper bounds on deps."')


def test_a_question_a_request_a_wish_for_now_and_a_subagents_task_are_not_quoted(
    say, told, session
):
    say("why is there an upper bound on the requests dep?", "An old release broke the proxy.")
    say("remove the upper bound on the requests dep", "Removed it, and the lock file is updated.")
    say("don't touch the upper bound on the requests dep for now", "Noted.")
    for agent in (session.subagent("Explore", RULE), session.subagent("scout", RULE)):
        agent.run("Understood. I'll only look at the lock file.")
    assert "user's words" not in "".join(told())


def test_a_session_is_not_told_its_own_words(session):
    session.start(), session.prompt(RULE), session.answer(REPLY)
    assert session.prompt(LATER) == ""


def test_a_main_session_of_another_name_has_a_user_too(new_session, told):
    session = new_session()
    session.env["MAILBOX_AGENT"] = "captain"
    session.start(), session.prompt(RULE), session.answer(REPLY)
    assert RULE in told()[0]


def test_search_and_show_take_its_id(answer_id):
    assert f"[{answer_id}.0]" in run_mailbox("search", "upper bounds").stdout
    shown = run_mailbox("show", f"{answer_id}.0").stdout
    assert RULE in shown and "the user's words" in shown and REPLY not in shown


def test_keeping_the_answer_neither_shares_nor_hides_the_prompt(vault, answer_id, root, told):
    assert RULE not in (root / vault.keep(answer_id).file).read_text()
    assert RULE in told()[0]


def test_a_pinned_prompt_opens_each_session_without_its_answer(vault, answer_id, root, told):
    pinned = vault.pin(f"{answer_id}.0")
    assert (pinned.body, pinned.captured) == (RULE, False)
    assert REPLY not in (root / pinned.file).read_text() and vault.show(answer_id).body == REPLY
    assert f"(pinned) (the user's words) {RULE}" in vault.load("lead")
    [line] = told()
    assert pinned.id in line and vault.doctor() == []


def test_a_pinned_prompt_that_opened_the_session_is_not_told_again(vault, answer_id, new_session):
    vault.pin(f"{answer_id}.0")
    session = new_session()
    assert RULE in session.start()
    assert finding_lines(session.prompt(LATER)) == []


@pytest.mark.parametrize("suffix", ["", ".0"])
def test_a_retraction_of_it_or_of_its_answer_hides_it_until_undone(vault, answer_id, told, suffix):
    vault.retract(answer_id + suffix)
    assert RULE not in vault.load("lead") + "".join(told())
    assert RULE not in run_mailbox("search", "upper bounds").stdout
    vault.retract(answer_id + suffix, undo=True)
    assert RULE in told()[0]


@pytest.mark.parametrize("is_kept", [False, True])
def test_forgetting_it_leaves_the_answer_and_no_copy(vault, answer_id, project, say, told, is_kept):
    assert told()
    if is_kept:
        vault.pin(f"{answer_id}.0")
    assert f"[{answer_id}.0]" in run_mailbox("forget", f"{answer_id}.0").stdout
    assert vault.show(answer_id).body == REPLY and vault.doctor() == []
    assert told() == []
    files = [file for file in project.rglob("*") if file.is_file()]
    assert [file for file in files if b"never pin" in file.read_bytes()] == []
    say(RULE, "Noted.")
    assert told() == []


def test_forgetting_a_phrase_of_a_retracted_prompt_leaves_a_sound_ledger(vault, answer_id):
    vault.retract(f"{answer_id}.0")
    vault.forget_many(text="upper bounds")
    assert vault.doctor() == [] and vault.show(answer_id).asked is None


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        (RULE, "add httpx as a dependency"),
        ("use pnpm, not npm", "install the date library with npm"),
        ("we use structlog for logging, not print", "add some logging to the uploader"),
        ("stop mocking the database in tests", "add a test for the database truncate function"),
        ("don't put emoji in commit messages", "write the commit message for this"),
    ],
)
def test_a_short_rule_is_told_when_a_prompt_touches_it(say, told, rule, later):
    say(rule, "I have changed it everywhere. " * 9)
    assert rule in told(later)[0]
    assert told("add a test for the uploader's retry delay") == []


def test_the_newer_of_two_rules_comes_first(say, told):
    say("always indent with tabs", "Noted."), say("don't indent with tabs any more", "Noted.")
    assert "any more" in told("indent the parser")[0]


def test_a_rename_does_not_change_whose_words_they_are(say, told, session, vault):
    session.subagent("scout", "never read the lock file of the deps").run("Understood, I will not.")
    say(), vault.rename("lead", "captain"), vault.rename("scout", "lead")
    [line] = [line for line in told(f"{LATER} see the lock file") if "user's words" in line]
    assert RULE in line
