"""Lessons are told sparingly, whole, and ahead of captured text."""

import pytest

from mailbox_vault.memory.search.finder import Finder
from tests.learning.support import (
    FIXED,
    NEW_DECISION,
    OLD_DECISION,
    RULE,
    SQLITE,
    WISH,
    learn,
    lesson,
    session,
)
from tests.support import finding_lines, put

CAUSE = "Uploads over 2 GB are cut off because the proxy closes idle connections after 60 s."
UPLOADS = lesson(
    "Uploads over 2 GB are cut off since the proxy closes idle connections after 60 s, so keep "
    "proxy_read_timeout in deploy/nginx.conf at 900. Raising the limit on a body's size does not "
    "help, and neither does a retry in the client.",
    "the proxy closes idle connections",
    "trap",
    "large video never finishes, progress bar stalls",
    files=["deploy/nginx.conf"],
)


def told(vault, prompt, **options):
    return [match.quote for match in Finder(vault._snapshot()).for_prompt(prompt, **options)]


def test_a_lesson_is_found_by_its_symptom_told_whole_and_once_and_offered_for_sharing(
    vault, new_session, project
):
    session(vault, "run1", f"{CAUSE} See deploy/nginx.conf.", days_ago=1)
    session(vault, "run2", "The changelog has a section for this release now.")
    (trap,) = learn(vault, UPLOADS).added
    for _ in range(2):
        main = new_session()
        assert "(learned)" not in main.start()
        (line,) = finding_lines(main.prompt("The progress bar stalls for a large video"))
        assert line.endswith(f"(learned) {UPLOADS['claim']}")
    assert "(learned)" not in main.prompt("Why does a large video upload never finish?")
    assert vault.review() == []
    main = new_session()
    main.start()
    assert trap.id in main.step("Read", file_path=str(put(project / "deploy/nginx.conf", "")))
    (offer,) = vault.review()
    assert (offer.kind, offer.findings[0].id) == ("lesson", trap.id)


def test_a_lesson_comes_first_and_replaces_only_the_captured_text_that_says_the_same(vault):
    other = "Uploads over 2 GB also need a temporary folder on the big disk."
    session(vault, "run1", CAUSE, days_ago=2)
    learn(vault, UPLOADS)
    session(vault, "run2", f"As before: {CAUSE}", days_ago=1)
    session(vault, "run3", other)
    assert told(vault, "Why are uploads over 2 GB cut off?") == [UPLOADS["claim"], other]


def test_a_rule_stands_in_for_the_prompt_that_stated_it_also_once_it_is_retracted(vault):
    session(vault, "run1", "Understood, I will keep to that from now on.", WISH)
    assert "never npm" in told(vault, "install it with npm or pnpm")[0]
    (rule,) = learn(vault, RULE | {"always": False}).added
    assert told(vault, "install it with npm or pnpm") == [RULE["claim"]]
    vault.retract(rule.id)
    assert told(vault, "install it with npm or pnpm") == []


def test_a_reversed_decision_is_not_told_in_an_old_answers_words_either(vault):
    session(vault, "run1", SQLITE, days_ago=3)
    (old,) = learn(vault, OLD_DECISION).added
    session(vault, "run2", "You asked where the job queue is stored: in SQLite.", days_ago=2)
    learn(vault)
    session(vault, "run3", "It has moved to Postgres.", "Move the queue.", days_ago=1)
    assert f"[{old.id}]" in vault.learning_job()
    learn(vault, NEW_DECISION | {"replaces": [old.id]})
    for prompt in ("Where is the job queue stored?", "Is the job queue still in SQLite?"):
        assert told(vault, prompt) == [NEW_DECISION["claim"]]


@pytest.mark.parametrize(
    ("prompt", "is_first", "count"),
    [
        ("large video stalls, the proxy closes idle connections", False, 1),
        ("make the client retry a theme", True, 0),
        ("the upload of a video is cut after the login", True, 1),
        ("the upload of a video is cut after the login", False, 0),
    ],
)
def test_in_a_large_vault_a_lesson_needs_more_than_a_written_finding(
    vault, root, prompt, is_first, count
):
    session(vault, "run1", f"{FIXED} Then the proxy closes idle connections.")
    (trap,) = learn(vault, UPLOADS).added
    notes = (f"## Note {n}\n\nAdd a button to show part {n}.\n\n---\n" for n in range(200))
    put(root / "lead/2026-04-13_findings.md", "\n".join(notes))
    assert told(vault, prompt, is_first=is_first).count(UPLOADS["claim"]) == count
    vault.keep(trap.id)
    assert any(UPLOADS["claim"] in line for line in told(vault, prompt, is_first=is_first))
