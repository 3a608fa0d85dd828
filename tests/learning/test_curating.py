"""People stay in charge of lessons, and what they remove stays removed."""

import shutil
from datetime import timedelta

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.core import times
from tests.learning.support import (
    FIXED,
    NEW_DECISION,
    OLD_DECISION,
    POSTGRES,
    RULE,
    SQLITE,
    TRAP,
    WISH,
    learn,
    lesson,
    lessons_of,
    reply,
    session,
)
from tests.support import git

BOTH = [TRAP["claim"], RULE["claim"]]


@pytest.fixture
def learnt(vault):
    """A rule and a trap from one session, whose answer they name."""
    session(vault, "run1", FIXED, WISH, days_ago=2)
    return learn(vault, RULE, TRAP).added


def files_with(project, words):
    files = (file for file in project.rglob("*") if file.is_file())
    return [file.name for file in files if words.encode() in file.read_bytes()]


def test_show_gives_the_quote_and_the_run_and_search_finds_it_by_its_symptom(mailbox, learnt):
    rule, trap = learnt
    page = mailbox("show", rule.id).stdout
    assert "(learned) Use pnpm" in page and "captured" not in page
    assert '- Quote: "we use pnpm here and never npm"' in page and "- Run: run1" in page
    assert mailbox("search", "flaky sign-in").stdout.endswith(f"(learned) {trap.subject}\n")


def test_a_retracted_lesson_is_not_told_or_learnt_again(vault, learnt):
    rule, _ = learnt
    vault.retract(rule.id, "That was one branch only.")
    assert "pnpm, never" not in vault.load("lead")
    session(vault, "run2", POSTGRES, "Remember that it is pnpm for us, and never npm!")
    assert f"learnt again:\n- {RULE['claim']}" in vault.learning_job()
    again = RULE | {"claim": "Never run npm; use pnpm.", "quote": "it is pnpm for us"}
    assert learn(vault, again).dropped == {"it is like a lesson that was retracted": 1}
    vault.retract(rule.id, undo=True)
    assert RULE["claim"] in vault.load("lead")


def test_retracting_a_decision_does_not_bring_back_the_one_before(vault):
    session(vault, "run1", SQLITE, days_ago=1)
    (old,) = learn(vault, OLD_DECISION).added
    session(vault, "run2", f"{POSTGRES} A separate server is no longer rejected.")
    (new,) = learn(vault, NEW_DECISION | {"replaces": [old.id]}).added
    assert vault.show(old.id).status == "superseded"
    vault.retract(new.id)
    assert lessons_of(vault) == []


def test_lessons_are_withdrawn_with_their_answer_but_not_when_it_is_kept(vault, learnt):
    rule, trap = learnt
    vault.retract(trap.lesson.answer, "Wrong.")
    assert lessons_of(vault) == [] and "pnpm" not in vault.load("lead")
    with pytest.raises(MailboxError, match="went with its answer"):
        vault.retract(rule.id, undo=True)
    vault.retract(trap.lesson.answer, undo=True)
    vault.keep(trap.lesson.answer)
    assert lessons_of(vault) == BOTH


def test_keeping_shares_the_claim_without_the_quote_and_a_rule_is_still_told_once(
    vault, learnt, root
):
    rule, trap = learnt
    kept = vault.keep(rule.id)
    pinned = vault.pin(trap.id)
    assert (kept.subject, kept.captured, kept.lesson) == (RULE["claim"], False, None)
    assert (pinned.body, pinned.pinned) == (f"When: {TRAP['when']}", True)
    block = vault.load("lead")
    assert f"Asked For\n- [{kept.id}]" in block and block.count(RULE["claim"]) == 1
    git("add", "-A")
    shared = git("diff", "--cached")
    assert RULE["claim"] in shared and "pnpm here" not in shared and "learned/" not in shared
    vault.retract(kept.id)
    assert RULE["claim"] not in vault.load("lead")


@pytest.mark.parametrize(
    "way",
    [
        lambda answer: {"run": "run1"},
        lambda answer: {"ids": [answer]},
        lambda answer: {"ids": [f"{answer}.0"]},
        lambda answer: {"text": "local time"},
        lambda answer: {"text": "By the way"},
    ],
    ids=["run", "answer", "prompt", "words of the answer", "words of the prompt"],
)
def test_forgetting_a_run_or_its_words_takes_its_lessons(vault, learnt, project, way):
    session(vault, "run2", SQLITE)
    learn(vault, OLD_DECISION)
    vault.search("pnpm")
    listed = vault.forget_many(**way(learnt[0].lesson.answer), dry_run=True)
    assert {one.id for one in learnt} <= {one.id for one in listed.taken}
    assert len(lessons_of(vault)) == 3
    vault.forget_many(**way(learnt[0].lesson.answer))
    assert lessons_of(vault) == [OLD_DECISION["claim"]]
    assert files_with(project, "Use pnpm") == files_with(project, "flaky") == []
    assert vault.learning_job() is None and vault.doctor() == []


def test_a_phrase_takes_the_lesson_that_holds_it_and_spares_its_answer(vault, learnt, project):
    answer = learnt[0].lesson.answer
    vault.forget_many(text="sign-in spec")
    assert lessons_of(vault) == [RULE["claim"]] and files_with(project, "sign-in") == []
    assert vault.show(answer).body == FIXED


def test_a_forgotten_lesson_stays_away_and_others_of_its_session_are_named(vault, project):
    session(vault, "run1", FIXED, WISH)
    second = session(vault, "run1", SQLITE)
    rule, trap, _ = learn(vault, RULE, TRAP, OLD_DECISION).added
    vault.forget(rule.id)
    assert trap.id in vault.forget_many([second]).remains[0]
    session(vault, "run2", POSTGRES, "As I said, we use pnpm here and never npm.")
    assert learn(vault, RULE).added == [] and files_with(project, "Use pnpm") == []


def test_what_is_forgotten_while_the_model_thinks_is_not_learnt(vault):
    session(vault, "run1", FIXED, WISH)
    session(vault, "run1", SQLITE)
    vault.learning_job()
    vault.forget_many(text="TZ=UTC")
    vault.learn_from_reply(reply(TRAP, OLD_DECISION))
    assert lessons_of(vault) == [OLD_DECISION["claim"]]


def test_forgotten_words_leave_what_a_failing_program_said(vault, model, project):
    session(vault, "run1", FIXED)
    model.runs("print('cannot help with Acme Corp'); sys.exit(1)")
    vault.learn(model.command)
    vault.forget_many(text="Acme Corp")
    assert files_with(project, "Acme") == [] and "program failed" in vault.doctor()[0].message


def test_making_room_leaves_lessons_and_their_run_can_still_be_forgotten(vault, learnt):
    assert len(vault.forget_many(before=times.now() + timedelta(days=1)).taken) == 1
    assert lessons_of(vault) == BOTH and RULE["claim"] in vault.load("lead")
    vault.forget_many(run=learnt[0].id)
    assert lessons_of(vault) == []


def test_lessons_and_their_retractions_outlive_git_clean_a_clear_and_a_rename(mailbox, vault, root):
    mailbox("init")
    session(vault, "run1", FIXED, WISH)
    _, trap = learn(vault, RULE, TRAP).added
    vault.retract(trap.id)
    shutil.rmtree(root)
    assert lessons_of(vault) == [RULE["claim"]] and vault.learning_job() is None
    vault.clear("lead")
    assert "pnpm" not in vault.load("lead")
    vault.restore("lead")
    vault.rename("lead", "chief")
    assert lessons_of(vault, "chief") == [RULE["claim"]] and vault.doctor() == []
    assert (root / "chief/learned/.gitignore").read_text() == "*\n"


def test_five_rules_open_a_session_the_newest_and_the_most_restated(vault):
    session(vault, "first", FIXED, WISH, days_ago=6)
    learn(vault, RULE)
    session(vault, "second", SQLITE, f"Again: {WISH}", days_ago=5)
    assert len(learn(vault, RULE | {"always": False}).replaced) == 1
    for number, tool in enumerate(["ruff", "mypy", "black", "isort", "pylint"]):
        wish = f"Run {tool} before each commit."
        session(vault, tool, f"The hook now starts {tool} too.", wish, days_ago=4 - number)
        learn(vault, lesson(wish, wish, "rule", always=True))
    rules = [line.split(") ")[1] for line in vault.load("lead").split("\n") if "learned" in line]
    assert [rule.split()[1] for rule in rules] == ["pylint", "pnpm,", "isort", "black", "mypy"]
    (offer,) = vault.review()
    assert (offer.kind, offer.findings[0].subject) == ("lesson", RULE["claim"])


def test_a_shared_lesson_outlives_its_answer_and_goes_with_its_run(vault, learnt, project):
    _, trap = learnt
    kept = vault.keep(trap.id)
    vault.forget_many(text="By the way")
    assert vault.show(kept.id).status == "current" and vault.doctor() == []
    session(vault, "run2", SQLITE)
    vault.keep(learn(vault, OLD_DECISION).added[0].id)
    vault.forget_many(run="run2")
    assert files_with(project, "lives in SQLite") == [] and vault.doctor() == []
