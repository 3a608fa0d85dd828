"""Two clones' orders, merged against the text that both began with."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.memory.formats.conflicts import is_nested, sides
from mailbox_vault.memory.formats.line_merge import merge_lines


def merged(*texts):
    """Each letter stands for a rule. A conflict is given as `(theirs|ours)`."""
    result = merge_lines(*("".join(f"Rule {letter}\n" for letter in text) for text in texts))
    marks = {"<": "(", "=": "|", ">": ")"}
    short = "".join(marks.get(line[0], line[-1]) for line in result.text.split("\n") if line)
    assert result.has_conflict == ("(" in short)
    return short


@pytest.mark.parametrize(
    ("base", "theirs", "ours", "result"),
    [
        ("", "a", "b", "ab"),
        ("a", "A", "ab", "Ab"),
        ("a", "ab", "A", "Ab"),
        ("ab", "Ab", "aB", "AB"),
        ("ab", "AB", "aB", "AB"),
        ("ab", "b", "abc", "bc"),
        ("a", "ab", "abc", "abc"),
        ("a", "ba", "ab", "ba"),
        ("a", "Ab", "A", "Ab"),
        ("abc", "bca", "bc", "bc"),
        ("abc", "aXc", "aYc", "a(X|Y)c"),
        ("abc", "ac", "aYcd", "a(|Y)cd"),
        ("ab", "Xb", "YB", "(X|Y)B"),
    ],
)
def test_only_two_changes_of_one_line_conflict(base, theirs, ours, result):
    assert merged(base, theirs, ours) == result


def test_two_added_code_blocks_both_keep_their_fences():
    theirs, ours = (f"Test.\n\n```sh\n{command}\n```\n" for command in ("make", "tox"))
    assert merge_lines("Test.\n", theirs, ours).text == theirs + ours.removeprefix("Test.\n")


def test_a_conflict_that_is_changed_again_does_not_nest():
    base = merge_lines("Use npm.\n", "Use yarn.\n", "Use pnpm.\n").text
    assert merge_lines(base, "Use yarn.\n", base + "Test.\n").text == "Use yarn.\nTest.\n"
    again = merge_lines(base, "Use yarn.\n", base.replace("pnpm", "bun")).text
    assert not is_nested(again) and [("bun" in side) for side in sides(again)] == [False, True]


texts = st.lists(st.sampled_from("abcdefgh"), unique=True).map("".join)


@given(texts, texts, texts)
def test_no_added_rule_is_lost_and_no_removed_one_comes_back(base, theirs, ours):
    removed = set(base) - (set(theirs) & set(ours))
    assert set(merged(base, theirs, ours)) - set("(|)") == set(theirs + ours) - removed
    assert merged(base, base, ours) == merged(base, ours, base) == merged(base, ours, ours) == ours
