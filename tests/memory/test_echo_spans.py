"""What an answer loses of a finding that it cites, and what stays its own."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.memory.formats import echo_spans
from mailbox_vault.memory.formats.fingerprints import Fingerprints, fingerprint
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.quotations import cited_ids
from mailbox_vault.memory.formats.records import Record

ID = "7f3kq2md"
CLAIM = "The retry queue drops jobs when Redis restarts"
ERROR = "ConnectionError: connection reset by peer while reading from the socket"
BODY = f"Staging listens on port 5433. Use the staging database.\n\n```\n{ERROR}\n```"
FORGOTTEN = Fingerprints([fingerprint(ID, CLAIM, BODY)])


def without_echoes(text):
    entry = Entry(CLAIM)
    entry.body = BODY
    note = Record(ID, "scout/2026-04-13_findings.md", entry, datetime.now(UTC), "2026-04-13")
    return echo_spans.without(text, echo_spans.of_cited(text, note))


def without_forgotten(text):
    return echo_spans.without(text, echo_spans.of_forgotten(text, ID, FORGOTTEN))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"I removed this note:\n\n- [ID] 2026-04-13 (pinned) {CLAIM}: Staging lis…", ""),
        (f"According to [ID], {CLAIM.lower()}.", ""),
        (
            f"[ID] 2026-04-13 scout: (a.py changed since) {CLAIM}. The scanner is to blame.",
            "[ID] […] The scanner is to blame.",
        ),
        (
            "As [ID] says, the retry queue loses jobs whenever Redis restarts, so I set up AOF.",
            "As [ID] says, […] so I set up AOF.",
        ),
        (
            "The retry queue can lose jobs if Redis restarts (see [ID]). I set up AOF there.",
            "[…] (see [ID]). I set up AOF there.",
        ),
        ("Note [ID] is wrong: the virus scanner holds a lock on the spool.", ...),
        ("Note [ID] is wrong: the retry queue keeps jobs when Redis restarts.", ...),
        ("I removed [ID] because a scanner holds a lock on the spool.", ...),
    ],
)
@pytest.mark.parametrize("without", [without_echoes, without_forgotten])
def test_an_echo_goes_and_the_agents_own_words_stay(without, text, left):
    left = text if left is ... else left
    assert without(text.replace("ID", ID)) == left.replace("ID", ID)


@pytest.mark.parametrize(
    "text",
    [
        "I retracted [ID] because the retry queue does not drop jobs when Redis restarts.",
        "Despite [ID], staging listens on port 5434.",
        "Unlike in [ID], the retry queue drops jobs when Postgres restarts.",
        "Note [ID] is outdated. Never use the staging database.",
        f"This is not the cause in [ID]. The proxy gives it too:\n\n```\n{ERROR}\n```",
    ],
)
def test_a_denial_a_new_value_and_an_error_that_came_again_are_no_echoes(text):
    assert without_echoes(text.replace("ID", ID)) == text.replace("ID", ID)


PIECES = [f"[{ID}]", ID, " 2026-04-13", CLAIM, "the retry queue", *' \n.,:…"()`>', "```"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_new_fact_outlasts_any_echo(echo):
    fact = "An exporter writes checkpoints after every page."
    for without in (without_echoes, without_forgotten):
        assert without(f"{fact}\n\n{echo}\n\n{fact}").count(fact) == 2


def test_words_and_commits_are_not_taken_for_ids():
    text = f"The database at 4be91c07 has [wxyzwxyz.4] and {ID}."
    assert cited_ids(text) == ["wxyzwxyz", ID]
