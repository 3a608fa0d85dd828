"""Reading `<private>` tags."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.core.private import (
    has_private_passage,
    has_unclosed_tag,
    without_private,
    without_private_passages,
)

OPENING = ["<private>", "< PRIVATE >", '<private reason="a < b > c">', "<private\n  by = 'me' x>"]
CLOSING = ["</private>", "< / Private\n>"]
NO_TAGS = [" ", "\n", "word", "a < b", ">", "<private-key>", "<privateer x=1>", "<private key>"]
NO_TAGS += ["`<private>`", "`</private>`", '`<private reason="x">`', "</private-key>"]

plain = st.lists(st.sampled_from(NO_TAGS), max_size=4).map("".join)


def enclosed(inside):
    return st.tuples(st.sampled_from(OPENING), inside, st.sampled_from(CLOSING)).map(" ".join)


passage = enclosed(st.recursive(plain, lambda inner: enclosed(st.lists(inner).map("".join))))


@given(st.lists(st.tuples(plain, passage), max_size=3), plain, st.sampled_from(OPENING))
def test_passages_go_and_all_else_stays(pairs, end, lone):
    text = "".join(before + hidden for before, hidden in pairs) + end
    kept = "".join(before for before, _ in pairs) + end
    assert without_private(text) == without_private_passages(text) == kept
    assert has_private_passage(text) == bool(pairs)
    assert not has_unclosed_tag(text)

    unclosed = f"{text} {lone} {text}"
    assert without_private(unclosed) == f"{kept} "
    assert without_private_passages(unclosed) == f"{kept} {lone} {kept}"
    assert has_private_passage(unclosed) == bool(pairs)
    assert has_unclosed_tag(unclosed)


@pytest.mark.parametrize("text", ["a </private> b", "</private> a <private>"])
def test_a_closing_tag_ends_only_what_began_before_it(text):
    assert without_private_passages(text) == text
    assert not has_private_passage(text)
