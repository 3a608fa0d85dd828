"""What was taken back is not told alone, and what was said often is told once."""

from datetime import UTC, datetime, timedelta

import pytest

from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store.snapshot import Snapshot
from tests.support import capture, finding_lines, run_mailbox

UPLOADS = "Large uploads fail with ECONNRESET after about a minute, find out why"
PROXY = "Large uploads fail with ECONNRESET because the proxy times out after 60 seconds."
SCANNER = "The virus scanner holds the temporary file open, and kills the connection."
SHRINK = "make truncate give the disk space back"
VACUUM = "truncate now always runs VACUUM afterwards, so the database file shrinks."
ASK_TRUNCATE = "does truncate shrink the database file?"


def converse(vault, *turns, run="run", **options):
    return [capture(vault, "lead", run, answer, asked, **options) for asked, answer in turns]


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def matches(vault, prompt, **options):
    found = Finder(Snapshot(vault.location), "lead", **options).for_prompt(prompt)
    return [match for match in found if not match.is_surplus]


def told(vault, prompt, **options):
    return [match.quote for match in matches(vault, prompt, **options)]


@pytest.mark.parametrize(
    ("objection", "opening"),
    [
        ("no, that's wrong, it still happens", ""),
        ("no, that's wrong, it still happens", "You're right, I was wrong and it still happens. "),
        ("I raised it and it still happens", "Then it is not the proxy. "),
        ("same thing", ""),
        ("nein, das passiert immer noch", ""),
        ("不对，还是一样", ""),
    ],
)
def test_an_answer_that_was_taken_back_comes_after_the_one_that_replaced_it(
    vault, objection, opening
):
    converse(vault, (UPLOADS, PROXY), (objection, opening + SCANNER))
    last, earlier = matches(vault, "why do large uploads fail with ECONNRESET?")
    assert (last.quote, last.is_earlier) == (opening + SCANNER, False)
    assert (earlier.quote, earlier.is_earlier) == (PROXY, True)


@pytest.mark.parametrize(
    "errand",
    [
        ("commit", "Committed as 3fa91c2."),
        ("run the tests", "All 214 tests pass."),
        ("push it please", "Pushed to origin/main."),
    ],
)
@pytest.mark.parametrize("reply", ["no, that's wrong, it still happens", "same thing"])
def test_an_errand_does_not_part_an_answer_from_its_correction(vault, errand, reply):
    converse(vault, (UPLOADS, PROXY), errand, (reply, SCANNER))
    assert told(vault, "large uploads fail with ECONNRESET") == [SCANNER, PROXY]


@pytest.mark.parametrize(
    "turns",
    [
        [("what about the mobile app?", "Good catch. It has no gateway, and breaks too.")],
        [("are you sure? check the contract", "I misread it. They allow ten minutes.")],
        [
            ("fix the typo in the footer", "The footer says Copyright now."),
            ("actually, revert the proxy thing", "Reverted. We are back on the old settings."),
        ],
    ],
)
def test_an_answer_that_gives_way_is_the_last_word(vault, turns):
    converse(vault, (UPLOADS, PROXY), *turns)
    assert told(vault, "large uploads fail with ECONNRESET") == [turns[-1][1], PROXY]


def test_a_question_at_the_end_of_a_long_answer_is_settled_by_a_yes(vault):
    choice = "One open choice: should purge archive the audit logs first? At the moment it won't."
    settled = "Added. Each batch is copied to the cold bucket."
    report = f"## Summary\nThere is a new command.\n## Open\n{choice}"
    converse(vault, ("add purge", report), ("yes do that", settled))
    assert told(vault, "does purge archive the audit logs?")[0] == settled


def test_a_long_answer_is_taken_back_too_but_not_its_other_points(vault):
    fonts = "The Greek glyphs are missing from the invoice font, so passenger names print as boxes."
    converse(
        vault,
        (UPLOADS, f"## Uploads\n{PROXY}\n## Fonts\n{fonts}"),
        ("no, it still happens", f"I withdraw the proxy. {SCANNER}"),
    )
    assert SCANNER in told(vault, "large uploads fail with ECONNRESET")[0]
    assert told(vault, "Greek glyphs are missing on the invoice") == [f"Fonts: {fonts}"]


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("make it opt-in", "It's opt-in now."),
        ("that is too slow on big tables, put it behind a flag", "It's opt-in now: pass --vacuum."),
        ("haz que eso sea opcional", "Ahora es opcional."),
        ("vacuum should be opt-in", "Done. truncate only runs VACUUM if you pass --vacuum."),
    ],
)
def test_a_reversed_decision_is_never_told_alone(vault, asked, answer):
    converse(vault, (SHRINK, VACUUM), (asked, answer))
    assert told(vault, ASK_TRUNCATE)[0] == answer


def test_the_last_word_comes_though_an_errand_and_another_subject_followed(vault):
    converse(
        vault,
        (UPLOADS, PROXY),
        ("no, it still happens", "Then it is the DNS resolver, which drops the lookup."),
        ("nope, same", SCANNER),
        ("thanks, write that down", "It is in the runbook now."),
        ("add a dark theme to the settings screen", "The settings screen has a dark theme."),
    )
    lines = told(vault, "why do large uploads fail with ECONNRESET?")
    assert lines.index(SCANNER) < lines.index(PROXY)
    assert not any("dark theme" in line for line in lines)


@pytest.mark.parametrize(
    "errand", [("commit it", "Committed as 77ab01c."), ("lint it", "Linted 12 modules.")]
)
def test_a_routine_errand_is_no_last_word(vault, errand):
    for number in range(9):
        converse(vault, ("lint it", f"Linted {number} modules."), run=f"other {number}")
    converse(vault, (SHRINK, VACUUM), errand)
    assert told(vault, ASK_TRUNCATE) == [VACUUM]


def test_short_turns_on_different_subjects_are_no_thread(vault):
    turns = {
        "Why the double refunds?": "A retry pays refunds twice, because the key is set too late.",
        "Run the tests.": "test_expiry fails with 'token expired early' unless TZ=UTC.",
        "the csv is garbled in Excel": "Excel needs a byte order mark to read the CSV as UTF-8.",
        "why is the docker build slow": "The Docker build copies node_modules every time.",
        "the navbar is still broken": "The navbar overflowed because of a fixed width.",
        "the year on the about page is wrong": "The year came from a stale constant in the footer.",
        "Restyle the basket": "It uses the grid now.",
    }
    converse(vault, *turns.items())
    for answer in list(turns.values())[:-1]:
        assert told(vault, answer) == [answer]


def test_a_thread_goes_on_after_midnight(vault):
    evening = datetime(2026, 6, 1, 12, tzinfo=UTC)
    converse(vault, (UPLOADS, PROXY), time=evening)
    converse(vault, ("no, it still happens", SCANNER), time=evening + timedelta(days=1))
    assert told(vault, "large uploads fail with ECONNRESET") == [SCANNER, PROXY]


def test_another_sessions_next_answer_is_no_last_word(vault):
    converse(vault, (UPLOADS, PROXY))
    converse(vault, ("no, it still happens", SCANNER), run="other")
    assert told(vault, "large uploads fail with ECONNRESET") == [PROXY]


def test_a_retracted_last_word_is_not_told(vault):
    _, scanner = converse(vault, (UPLOADS, PROXY), ("no, it still happens", SCANNER))
    vault.retract(scanner, "It was the proxy after all.")
    assert told(vault, "large uploads fail with ECONNRESET") == [PROXY]
    assert "scanner" not in str(vault.search("proxy ECONNRESET"))


def test_a_search_and_a_task_give_the_last_word_too(vault):
    _, scanner = converse(vault, (UPLOADS, PROXY), ("no, it still happens", SCANNER))
    converse(vault, ("draw the icons", "The icons were redrawn."), run="later")
    printed = run_mailbox("search", "proxy", "ECONNRESET").stdout
    assert printed.index(f"[{scanner}] (said later)\n    {SCANNER}") > printed.index(PROXY)
    first, second, *_ = finding_lines(vault.load("lead", task="proxy ECONNRESET"))
    assert first.endswith(SCANNER) and second.endswith(f"(said earlier) {PROXY}")


def test_of_two_sessions_answers_on_one_point_the_newer_comes_first(vault):
    old = "The staging database listens on port 5432, as the staging database always has."
    new = "The staging database has moved behind pgbouncer, on port 6543."
    converse(vault, ("which port has the staging database?", old), run="old", time=days_ago(1))
    converse(vault, ("move it", new), run="new")
    assert told(vault, "which port does the staging database listen on?")[0] == new


def test_many_newer_answers_do_not_push_out_the_best_one(vault):
    best = "The staging database rejects connections when pgbouncer is saturated."
    converse(vault, ("why does pgbouncer fail?", best), run="best", time=days_ago(9))
    for age, kind in enumerate(("superuser", "anonymous", "overseas", "replication", "plain")):
        answer = f"The staging database rejects {kind} connections."
        converse(vault, ("and?", answer), run=kind, time=days_ago(age))
    lines = told(vault, "why does pgbouncer on the staging database reject connections?")
    assert "superuser" in lines[0] and lines[1] == best


RESTATED = [
    "The integration suite needs Redis running: start it with docker compose up redis.",
    "Added the CSV export. Note that the integration suite needs Redis, via docker compose.",
    "Redis has to be running for the integration suite, so I ran docker compose up redis first.",
    "I renamed the helper. The integration suite only passes with Redis started by docker compose.",
    "Remember that Redis must be running (docker compose up redis) for the integration suite.",
    "The integration suite failed until I started Redis with docker compose. The icons are done.",
    "Start Redis using docker compose before running the integration suite.",
    "As before, the integration suite needs a running Redis from docker compose.",
]


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize(
    "prompt", ["why does the integration suite need Redis?", "integration suite hangs on redis"]
)
def test_a_fact_that_many_sessions_restated_is_told_once(vault, others, prompt):
    chores = "".join(f"\n## Chore {number}\n\nIt hangs.\n\n---\n" for number in range(others))
    for number, text in enumerate(RESTATED):
        capture(vault, "lead", f"run {number}", text)
    (vault.path / "lead/2026-01-01_findings.md").write_text(chores)
    (once,) = matches(vault, prompt)
    assert once.quote in RESTATED
    assert told(vault, prompt, told=[once.record.id]) == []


def test_a_number_that_many_sessions_restated_is_told_once(vault):
    for text in (
        "The integration tests need Postgres running on port 5433.",
        "Note that the integration tests need Postgres running on port 5433, not the default.",
        "Integration tests require a Postgres on port 5433.",
        "As before, the integration tests need Postgres to be running on port 5433.",
    ):
        capture(vault, "lead", text, text)
    assert len(told(vault, "which Postgres port do the integration tests need?")) == 1


def test_different_facts_on_one_topic_are_all_told(vault):
    facts = [
        "The payout worker retries forever when the ledger lock leaks.",
        "The payout worker retries are counted in Grafana, under billing.",
    ]
    for fact in facts:
        capture(vault, "lead", fact, fact)
    assert sorted(told(vault, "payout worker retries")) == sorted(facts)


def test_the_same_sentence_about_another_service_is_no_repeat(vault):
    pattern = "The {} service listens on port {} behind the shared gateway."
    for name, port in (("billing", 8081), ("search", 8082)):
        capture(vault, "lead", name, pattern.format(name, port))
    assert "8081" in str(told(vault, "which port does the billing service listen on?"))
