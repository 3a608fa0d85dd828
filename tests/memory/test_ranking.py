"""How well findings are ranked and gated: on a whole project's memory, and rule by rule.

The floors and ceilings are the figures that the ranker reaches. Tighten them when it gets better.
"""

from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from mailbox_vault import Vault
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store import captured
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Writer
from tests.memory import ferry_project as ferry
from tests.support import capture, old_entry, put

TODAY = datetime(2026, 6, 30, 12, tzinfo=UTC)
LINES_FOR_A_PROMPT = 8


def write(vault, subject, body="", *, days_ago=0, agent="scout"):
    time = TODAY - timedelta(days=days_ago)
    path = vault.path / agent / f"{time:%Y-%m-%d}_findings.md"
    before = path.read_text("utf-8") if path.exists() else ""
    put(path, before + render_entry(subject, time, body, {}))


def answer(vault, text, *, days_ago=0):
    return capture(vault, "scout", text, text, time=TODAY - timedelta(days=days_ago))


def finder(vault, **options):
    return Finder(Snapshot(vault.location), "lead", **options)


def quotes(matches):
    told = (match for match in matches if not match.is_surplus)
    return [match.quote for match in islice(told, LINES_FOR_A_PROMPT)]


def searched(vault, query):
    return [f"{finding.subject}: {finding.snippet}" for finding in vault.search(query)]


def missed(phrases, lines, *, within):
    """The questions whose phrase is not in the first lines that they brought."""
    return [
        question
        for question, phrase in phrases.items()
        if not any(phrase in line for line in lines[question][:within])
    ]


@pytest.fixture
def ferries(vault):
    for days_ago, subject, body in ferry.FINDINGS:
        write(vault, subject, body, days_ago=days_ago)
    routine = [(number, "", text) for number, text in enumerate(ferry.ROUTINE_ANSWERS)]
    with Writer(vault.location) as writer:
        for days_ago, asked, text in ferry.REPORTS + routine:
            given = captured.Answer(text, asked, time=TODAY - timedelta(days=days_ago))
            captured.capture(writer, "lead", f"run-{days_ago}", [given])
    return vault


@pytest.fixture(autouse=True)
def files_settle_at_once(monkeypatch):
    """Or each question would read every file again."""
    monkeypatch.setattr("mailbox_vault.core.file_stamp.SETTLING_NS", 0)


# Each kind has its own floor, so that a gain in one kind cannot hide a loss in another. An
# indirect prompt shares little with the part that it needs, which is left for `search` to find.
@pytest.mark.parametrize(
    ("prompts", "fewest_told", "fewest_first", "most_needless"),
    [
        pytest.param(ferry.PLAIN_PROMPTS, 32, 30, 40, id="plain"),
        pytest.param(ferry.PROMPTS_WITH_A_STALE_RIVAL, 2, 2, 1, id="stale rival"),
        pytest.param(ferry.INDIRECT_PROMPTS, 1, 1, 3, id="indirect"),
        pytest.param(ferry.LONG_PROMPTS, 3, 3, 7, id="long"),
    ],
)
def test_prompts_bring_what_they_need_and_little_else(
    ferries, prompts, fewest_told, fewest_first, most_needless
):
    told = {prompt: quotes(finder(ferries).for_prompt(prompt)) for prompt in prompts}
    not_told = missed(prompts, told, within=LINES_FOR_A_PROMPT)
    assert len(prompts) - len(not_told) >= fewest_told, not_told
    for prompt in not_told:
        shown = [part.text for hit in ferries.search(prompt) for part in hit.passages]
        assert prompts[prompt] in " ".join(shown), prompt
    not_first = missed(prompts, told, within=1)
    assert len(prompts) - len(not_first) >= fewest_first, not_first
    needless = [line for prompt in prompts for line in told[prompt] if prompts[prompt] not in line]
    assert len(needless) <= most_needless


def test_questions_without_an_answer_mostly_bring_nothing(ferries):
    prompts = [x for x in ferry.PROMPTS_WITHOUT_AN_ANSWER if quotes(finder(ferries).for_prompt(x))]
    errors = [x for x in ferry.ERRORS_WITHOUT_AN_ANSWER if quotes(finder(ferries).for_error(x))]
    assert len(prompts) <= 2, prompts
    assert errors == []


def test_searches_files_and_errors_bring_what_they_need_first(ferries):
    found = {query: searched(ferries, query) for query in ferry.SEARCHES}
    assert len(missed(ferry.SEARCHES, found, within=1)) <= 1
    assert missed(ferry.SEARCHES, found, within=2) == []
    found = {step: quotes(finder(ferries).for_file(*step)) for step in ferry.FILES}
    assert missed(ferry.FILES, found, within=1) == []
    found = {output: quotes(finder(ferries).for_error(output)) for output in ferry.ERRORS}
    assert missed(ferry.ERRORS, found, within=1) == []


# In each test below, two texts differ in one respect. Without the rule, the other would be first.


def padding(words):
    return " ".join(f"fill{number}ed" for number in range(words))


def first_for_task(vault, task):
    return quotes(finder(vault).for_task(task))[0]


def test_a_word_in_the_subject_counts_for_more_than_two_in_the_body(vault):
    write(vault, "Right winch", "sticks badly", days_ago=1)
    write(vault, "Wrong one", "winch winch")
    assert "Right" in searched(vault, "winch")[0]
    assert "Right" in first_for_task(vault, "winch")


def test_a_repeated_word_counts_for_more(vault):
    write(vault, "Right", "winch oil winch rope winch", days_ago=1)
    write(vault, "Wrong", "winch oil drum rope hook")
    assert "Right" in searched(vault, "winch")[0]


def test_a_long_text_counts_for_less(vault):
    write(vault, "Right", f"winch {padding(60)}", days_ago=1)
    write(vault, "Wrong", f"winch {padding(200)}")
    assert "Right" in searched(vault, "winch")[0]


def test_a_very_short_text_counts_for_less(vault):
    write(vault, "Right", f"winch {padding(20)}", days_ago=1)
    write(vault, "Wrong", "winch")
    write(vault, "Other", padding(600), days_ago=2)
    assert "Right" in searched(vault, "winch")[0]


def test_a_rare_word_counts_for_more_than_a_common_one_that_is_repeated(vault):
    write(vault, "Right", "winch oil", days_ago=9)
    for days_ago in range(5):
        write(vault, "Wrong", "ramp ramp", days_ago=days_ago)
    assert "Right" in searched(vault, "winch ramp")[0]
    assert "Right" in first_for_task(vault, "winch ramp")


def test_a_search_favours_a_subject_that_says_little_else(vault):
    write(vault, "Right winch", "drum rope hook", days_ago=1)
    write(vault, "Wrong winch drum rope", "hook")
    assert "Right" in searched(vault, "winch")[0]


def test_a_search_favours_a_finding_whose_neighbour_has_the_other_word(vault):
    write(vault, "Right", "winch", days_ago=1)
    write(vault, "Next", "ramp", days_ago=1)
    write(vault, "Wrong", "winch")
    write(vault, "Apart", "hook")
    write(vault, "Further apart", "hook")
    write(vault, "Distant", "ramp")
    found = [line for line in searched(vault, "winch ramp") if "winch" in line]
    assert "Right" in found[0]


def test_a_finding_gains_from_the_best_match_in_its_file(vault):
    write(vault, "Best", "winch winch winch", days_ago=1)
    write(vault, "Apart", "hook", days_ago=1)
    write(vault, "Further apart", "hook", days_ago=1)
    write(vault, "Right", "winch oil drum", days_ago=1)
    write(vault, "Wrong", "winch oil drum")
    assert "Right" in searched(vault, "winch")[1]


def test_a_search_favours_a_finding_that_is_years_newer(vault):
    write(vault, "Right", "winch oil drum rope hook", days_ago=0)
    write(vault, "Wrong", "winch oil drum rope", days_ago=1000)
    assert "Right" in searched(vault, "winch")[0]


def test_a_task_favours_this_weeks_finding_over_a_better_match_from_last_season(vault):
    write(vault, "Right", "winch oil drum")
    write(vault, "Wrong", "winch oil winch", days_ago=120)
    assert "Wrong" in searched(vault, "winch")[0]
    assert "Right" in first_for_task(vault, "winch")


def test_the_agents_own_finding_comes_before_anothers(vault):
    write(vault, "Right", "winch", days_ago=1, agent="lead")
    write(vault, "Wrong", "winch")
    assert "Right" in first_for_task(vault, "winch")


def test_the_projects_finding_comes_before_a_somewhat_better_match_of_the_users(vault):
    write(vault, "Right", "winch brake slips")
    write(vault, "Other", "frost")
    Vault(user=True).write("lead", "Wrong", "winch brake slips in frost")
    with_user = Finder(Snapshot(vault.location, with_user=True))
    assert "Right" in quotes(with_user.for_task("winch brake slips in frost"))[0]


def test_a_written_finding_comes_before_a_captured_answer(vault):
    write(vault, "Right", f"The winch sticks. {padding(8)}", days_ago=1)
    text = "Wrong: a winch jams on cold days, in rain, in fog."
    capture(vault, "scout", "run", text, subject="Wrong", time=TODAY)
    assert "Right" in first_for_task(vault, "winch")


def test_of_one_report_the_part_with_the_words_comes_first(vault):
    answer(vault, "## One\nWrong: the ramp was painted.\n## Two\nRight: the winch was oiled.")
    assert "Right" in first_for_task(vault, "the winch was oiled")


def test_of_two_parts_with_the_word_the_shorter_comes_first(vault):
    answer(vault, f"## One\nWrong winch {padding(30)}\n## Two\nRight winch oil")
    assert "Right" in first_for_task(vault, "winch")


def test_a_part_that_gives_a_reason_comes_before_an_account(vault):
    answer(vault, "## Bow\nWrong: winch oiled today.\n## Aft\nRight: winch must rest.")
    assert "Right" in first_for_task(vault, "winch")


def test_sentences_come_before_a_list_of_names(vault):
    answer(vault, "## Bow\nWrong: winch, hook, drum, rope.\n## Aft\nRight: the winch is on a drum.")
    assert "Right" in first_for_task(vault, "winch")


def test_a_word_that_texts_repeat_counts_for_more_than_one_that_they_say_once(vault):
    for number in range(20):
        write(vault, f"Chore {number}", f"winch winch winch winch kindly {padding(60)}", days_ago=9)
    write(vault, "Right", "winch drum", days_ago=1)
    write(vault, "Wrong", "kindly drum")
    told = [line for line in quotes(finder(vault).for_task("kindly winch drum")) if "drum" in line]
    assert "Right" in told[0]


def test_prose_comes_before_code(vault):
    answer(vault, "## One\n```\nwrong(winch, oil)\n```\n## Two\nRight winch oil.")
    assert "Right" in first_for_task(vault, "winch")


def test_a_short_answer_comes_before_a_report_of_many_parts(vault):
    as_one = "".join(f"topic{number} text{number}\n" for number in range(8))
    as_many = "".join(f"## topic{number}\ntext{number}\n" for number in range(8))
    answer(vault, f"## Result\nRight winch oil\n## Rest\n{as_one}", days_ago=1)
    answer(vault, f"## Result\nWrong winch oil\n{as_many}", days_ago=2)
    assert "Right" in first_for_task(vault, "winch")


def test_further_parts_of_a_written_finding_give_way_to_another_finding(vault):
    section = f"The winch sticks. {padding(35)}"
    write(vault, "Long", f"## One\n{section}\n## Two\n{section}")
    write(vault, "Right", f"The winch slips. {padding(35)}", days_ago=1)
    told = quotes(finder(vault).for_task("winch"))
    assert [line.partition(":")[0] for line in told] == ["Long", "Right", "Long"]


def test_further_parts_of_a_written_finding_still_come_before_a_poor_match(vault):
    section = f"The winch sticks. {padding(35)}"
    write(vault, "Long", f"## One\n{section}\n## Two\n{section}")
    write(vault, "Poor", f"The winch slips. {padding(35)}", days_ago=300)
    assert "Poor" in quotes(finder(vault).for_task("winch"))[2]


def test_a_line_that_only_introduces_what_follows_is_not_told(vault):
    answer(vault, "Here is what I did to the winch:\n## Changes\nThe winch has a new brake.")
    assert quotes(finder(vault).for_task("winch")) == ["Changes: The winch has a new brake."]


def test_without_a_task_a_written_finding_about_a_file_comes_before_an_answer(vault):
    write(vault, "Right", "See deck/winch.py.", days_ago=1)
    answer(vault, "Wrong: the brake is released in deck/winch.py at the start.")
    assert "Right" in quotes(finder(vault).for_file("deck/winch.py"))[0]


def test_a_crowded_context_is_told_only_what_holds_nearly_all_of_the_prompt(vault):
    write(vault, "Right", "The winch brake slips in frost and rain.")
    write(vault, "Wrong", "The winch brake slips.")
    prompt = "winch brake slips in frost and rain"
    assert len(quotes(finder(vault).for_prompt(prompt))) == 2
    assert len(quotes(finder(vault, only_strong=True).for_prompt(prompt))) == 1


def test_two_words_of_a_long_prompt_are_too_few(vault):
    write(vault, "Notes", "The winch brake slips.")
    assert quotes(finder(vault).for_prompt("winch brake in frost"))
    assert not quotes(finder(vault).for_prompt(f"winch brake {padding(14)}"))


def test_three_words_that_every_finding_has_are_too_little_of_a_prompt(vault):
    notes = "".join(old_entry(f"Chore {n}", "09:00", "The winch brake slips.") for n in range(60))
    put(vault.path / "scout/2026-04-13_findings.md", notes)
    assert not quotes(finder(vault).for_prompt("winch brake slips in frost and rain"))
    assert quotes(finder(vault).for_task("winch brake slips in frost and rain"))


def test_a_long_prompt_needs_a_smaller_share_of_its_words(vault):
    write(vault, "Notes", "The winch brake slips in frost.")
    assert quotes(finder(vault).for_prompt(f"winch brake slips in frost {padding(6)}"))


def test_a_large_vault_wants_a_strong_match_for_a_prompt_of_mostly_new_words(vault):
    write(vault, "Notes", "The winch brake slips.")
    prompt = "winch brake slips in frost, drizzle and fog"
    assert quotes(finder(vault).for_prompt(prompt))
    for number in range(100):
        write(vault, f"Chore {number}")
    assert not quotes(finder(vault).for_prompt(prompt))
