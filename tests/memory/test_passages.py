"""What is told of a finding: without offers, in whole sentences, with readable tables."""

from datetime import UTC, datetime

import pytest
from hypothesis import given

from mailbox_vault.memory.formats import sentences
from mailbox_vault.memory.formats.markdown import flat_lines
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.part_records import parts_of
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.formats.reports import subject_of
from mailbox_vault.memory.search.passages import quote, quote_of_rest, summary
from mailbox_vault.memory.store.captured import Answer
from tests.memory.texts import awkward_text
from tests.support import capture

FACT = "The lock file pins an old parser."


def answer(text, **fields):
    entry = Entry(subject_of(text))
    entry.body = text
    entry.fields = {"captured": True, "run": "one", **fields}
    return Record("abcd1234", "lead/captured/a.md", entry, datetime.now(UTC), "2026-04-13")


@pytest.mark.parametrize(
    "closing",
    [
        " Want me to pin it?",
        " One open choice: should it VACUUM?",
        " Let me know if the build still fails.",
        " I can bump it if you'd like.",
        "\n\n**Want me to bump it?** That would also fix the lexer.",
        "\n\n## Next\n\nWould you like me to:\n1. Bump it\n2. Drop it",
        "\n\nShould I:\n- bump it\n- drop it",
        "\n\n**Next steps** (tell me which you want):\n1. Bump it\n\nHappy to do it.",
        "\n\n¿Quieres que lo actualice?",
        "\n\nWie soll es weitergehen?\n\n1. Anheben\n2. Entfernen",
        "\n\n需要我更新它吗？",
        "\n\n更新しましょうか。",
        "\n\nهل أحدّثه؟",
    ],
)
def test_a_closing_question_or_offer_is_not_told(closing):
    assert quote(answer(FACT + closing)) == FACT
    assert summary(answer(FACT + closing)) == ("", FACT)
    assert quote(answer(closing.strip())) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Why did your build fail? The lock file is old.",
        "What changed?\n- The lock file\n- The parser",
        "Why does it fail?\n1. The lock file is old",
        'The installer stops at "Overwrite your files?"',
        "The guard is `jobs.empty?`",
        "The guard is:\n```\njobs.empty?\n```",
        "Pass --force if you want the old parser.",
        "Here is what not to run:\n- make wipe",
    ],
)
def test_what_only_looks_like_an_offer_or_a_preamble_is_told(text):
    assert summary(answer(text)) == ("", flat_lines(text))
    assert quote(answer(text)) == flat_lines(text).replace("\n", " ")


def test_an_answer_that_only_announces_removed_words_is_not_told():
    assert quote(answer("I removed this note: […]")) == ""
    assert FACT in quote(answer(f"I removed this note: […] {FACT}"))


def test_facts_beside_an_offer_stay():
    assert quote(answer("The lock file is stale — want me to bump it?")) == "The lock file is stale"
    assert quote(answer(f"Want me to bump it? {FACT}")) == FACT


def test_the_choices_of_an_offer_are_not_told_from_any_part_but_are_shown(vault):
    choices = "".join(f"{n}. Rewrite module {n}, {'with care ' * 12}\n" for n in range(1, 9))
    text = f"{FACT}\n\nWould you like me to:\n{choices}".strip()
    assert [quote(part) for part in parts_of(answer(text))][:3] == [FACT, "", ""]
    assert vault.show(capture(vault, "lead", "one", text)).body == text


@pytest.mark.parametrize(
    "text",
    [
        "You’ve hit your limit · resets 3pm (UTC)",
        "5-hour limit reached ∙ resets 2am",
        "Prompt is too long",
        "Invalid API key · Please run /login",
        "You've hit your usage limit. Try again in 4 days.",
        "stream disconnected before completion: Transport error",
        "[API Error: got status 429]",
        "[no response text]",
        "Execution failed: Error: Failed to get response from the AI model; retried 5 times",
        "AI_APICallError: Overloaded",
    ],
)
def test_a_message_of_the_host_is_neither_kept_nor_told(text):
    assert not Answer(text).is_worth_keeping()
    assert quote(answer(text)) == ""


@pytest.mark.parametrize(
    "text",
    [
        "You've hit your rate limit because the poller never sleeps.",
        "Prompt is too long: the template embeds the whole file.",
        "Request timed out. The proxy closes idle connections after 30 s.",
        "API Error: 429 comes from our own retries.\n\nThey have no delay.",
    ],
)
def test_an_answer_about_a_limit_is_kept_and_told(text):
    assert Answer(text).is_worth_keeping()
    assert quote(answer(text)) == text.replace("\n\n", " ")


@pytest.mark.parametrize("fields", [{}, {"source": "claude session"}])
@pytest.mark.parametrize("row", ["| {} | {} |", "{} | {}"])
def test_a_table_is_told_with_its_head_once_and_its_rows_apart(row, fields):
    cells = [("Service", "Port"), (":--", "---"), ("api", "80"), ("db", "`a \\| b`")]
    table = answer("\n".join(row.format(*pair) for pair in cells), **fields)
    assert quote(table) == "Service | Port; api | 80; db | `a \\| b`"
    assert summary(table) == ("", "Service | Port;\napi | 80;\ndb | `a \\| b`;")


def test_every_part_of_a_long_table_has_its_whole_head_once():
    head = "Name of the service | Port that it listens on | Team that runs it"
    rows = "".join(f"| service{n} | {8000 + n} | |\n" for n in range(60))
    text = (
        f"# Services of the staging cluster\n## Those that face the public\n| {head} |\n|-|-|-|\n"
    )
    quotes = [quote(part) for part in parts_of(answer(text + rows))]
    assert len(quotes) > 2
    assert all(line.count(head) == line.count(f"{head}; service") == 1 for line in quotes)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("It works. Wipe it with `rm -r. Now` if nobody is logged in.", "It works. …"),
        ("It works. It is the proxy. But only at night, when the scanner runs.", "It works. …"),
        ("It works.\n\nWipe it\nunless somebody is logged in at that time.", "It works. …"),
        ("It works.\n\nRun these:\n1. make clean, and then wait for it", "It works. …"),
        ("It works.\n\n| A | B |\n|-|-|\n| one two three | four five six |", "It works. …"),
        ("動きます。" + "消してはいけません" * 5 + "。", "動きます。 …"),
    ],
)
def test_a_cut_leaves_no_sentence_lead_in_or_head_without_its_end(text, start):
    assert sentences.shortened(flat_lines(text), 36) == start


@pytest.mark.parametrize(
    ("text", "told", "rest"),
    [
        (
            "Never run:\n- make wipe\n- make nuke",
            "Never run: - make wipe",
            "Never run: - make nuke",
        ),
        ("| A | B |\n|-|-|\n| 1 | 2 |\n| 3 | 4 |", "A | B; 1 | 2", "A | B; 3 | 4"),
        ("No. The proxy is fine.", "Nothing is known.", "No. The proxy is fine."),
        (f"Here is what I found. {FACT}", FACT, ""),
    ],
)
def test_the_rest_of_a_cut_line_keeps_what_it_cannot_be_read_without(text, told, rest):
    assert quote_of_rest(answer(text), told) == rest


@given(awkward_text)
def test_any_answer_is_quoted_on_one_line(text):
    assert all("\n" not in quote(part) for part in parts_of(answer(text)))
