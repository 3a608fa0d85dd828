"""Finding removed words by their fingerprint, and cutting them out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.memory.formats.cutting import cut
from mailbox_vault.memory.formats.fingerprints import Fingerprints, fingerprint
from mailbox_vault.memory.formats.phrases import Phrase

LONG = "The zebra account is billed twice because the retry has no key."


def without(text, *removed, **options):
    found = Fingerprints(fingerprint("id", "", one) for one in removed).find(text, **options)
    return cut(text, [(place.start, place.end) for place in found])


@pytest.mark.parametrize(
    ("text", "removed", "left"),
    [
        (f"One.\n\n{LONG}\n\nTwo.", LONG, "One.\n\nTwo."),
        (f"1. One\n2. **{LONG}**\n3. Two", f"- {LONG}", "1. One\n3. Two"),
        (f"As I said: “{LONG}” So there.", LONG, "As I said: […] So there."),
        ("One.\n\n> " + LONG.replace(" twice", "\n> twice"), LONG, "One.\n\n"),
        (f"One.\n\n```sh\n{LONG}\n```\n\nTwo.", f"```sh\n{LONG}\n```", "One.\n\nTwo."),
        ("Mind this.\nUse the staging database.", "Use the staging database", "Mind this.\n"),
        ("Never use the staging database.", "Use the staging database", ...),
        ("Ask `Globex Corporation` first.", "Globex Corporation", ...),
        ("Globex Corporation", "Globex Corporation", ""),
        (
            "一。\n\n重试没有幂等键所以账单被扣了两次。",
            "重试没有幂等键所以账单被扣了两次。",
            "一。\n\n",
        ),
    ],
)
def test_what_is_cut(text, removed, left):
    assert without(text, removed) == (text if left is ... else left)


def test_a_fingerprint_that_is_stored_keeps_its_meaning():
    stored = "words p7w2c4ha 42 1431d1/8/9e69e559fe1e81f9 31d144/6/527de49260955967"
    body = "isActive() returns true for dead panes."
    assert fingerprint("p7w2c4ha", "Ghost agents", body) == stored
    assert [found.id for found in Fingerprints([stored]).find(f"So: {body}")] == ["p7w2c4ha"]


def test_a_written_text_keeps_a_paragraph_that_is_only_a_little_of_what_was_removed():
    removed = f"{LONG}\n\n{'Walruses block the slipway at low tide. ' * 4}"
    text = f"Our own words.\n\n{LONG}"
    assert without(text, removed, is_written=True) == text
    assert without(text, removed) == "Our own words.\n\n"


@given(st.text(max_size=60), st.text(max_size=60))
def test_a_damaged_fingerprint_finds_nothing(rest, text):
    assert Fingerprints([f"words {rest}", rest, f"words id 3 {rest}"]).find(text) == []


WORDS = st.lists(st.sampled_from(["queue", "drops", "größe", "`x.py`", "(a)", "42"]), min_size=9)


@given(
    st.lists(st.tuples(st.sampled_from(["", "- ", "> ", "1. "]), WORDS), min_size=1, max_size=5),
    st.randoms(use_true_random=False),
)
def test_paragraphs_go_and_the_rest_stays_in_whichever_order_they_are_cut(shapes, chance):
    paragraphs = [
        f"{start}paragraph number {number} is distinctive enough {' '.join(words[:30])}."
        for number, (start, words) in enumerate(shapes)
    ]
    removed = chance.sample(paragraphs, chance.randint(1, len(paragraphs)))
    text = one_by_one = "\n\n".join(paragraphs)
    for paragraph in removed:
        one_by_one = without(one_by_one, paragraph)
    expected = "\n\n".join(paragraph for paragraph in paragraphs if paragraph not in removed)
    assert one_by_one.rstrip() == without(text, *removed).rstrip() == expected


@pytest.mark.parametrize(
    ("phrase", "text", "is_there"),
    [
        ("Acme Corp", "ACME-corp's bill", True),
        ("Acme Corp", "the acmeCorpClient", True),
        ("Acme Corp", "an Acme\ncorp", True),
        ("Acme Corp", "the Acme corpus", False),
        ("Al", "all of them", False),
        ("Zoë", "ask Zoe\u0308 first", True),
        ("山田", "これは山田さんです", True),
        ("a.*b", "a b", True),
        ("a.*b", "a or b", False),
    ],
)
def test_a_phrase_is_found_however_it_is_spaced_or_cased(phrase, text, is_there):
    assert bool(Phrase(phrase).find(text)) == is_there


def test_a_stock_opening_is_not_taken_from_other_answers():
    opening, fact = "Now I have all the information I need.", "The key is in the old red box."
    words = Fingerprints([fingerprint("id", "", f"{opening} {fact} {'It rusts in rain. ' * 9}")])
    assert not words.find(f"{opening} The fonts were redrawn for the invoices.")
    assert words.find(f"{fact} The fonts were redrawn for the invoices.")
