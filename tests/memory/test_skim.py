"""Leaving entries out of a large file changes nothing about the rest."""

from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.core.encoding import decode
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.formats.records import entries_by_id
from mailbox_vault.memory.formats.skim import skim
from tests.memory.texts import awkward_text
from tests.support import old_entry


def ours(number, body, captured=True):
    time = datetime(2026, 4, 13, tzinfo=UTC) + timedelta(minutes=number)
    return render_entry(f"S{number}", time, body, {"id": f"{number:08}", "captured": captured})


def readings(data):
    entries = entries_by_id("scout", "2026-04-13", decode(data))
    return [(id, e.subject, e.body, e.flaw) for id, e in entries.items()]


entries = st.builds(ours, st.integers(0, 9), awkward_text, st.booleans())
torn = st.builds(lambda text, cut: text[:-cut] + "\n", entries, st.integers(1, 60))
scripted = st.builds(old_entry, st.just("Old"), st.just("2026-04-13T03:45:00Z"), awkward_text)
typed = st.sampled_from(["a note\n", "\n## Typed\n```\n\n---\n\n## More\ntext\n", "note\n\n---\n"])


@given(st.lists(entries | entries | torn | scripted | typed, max_size=6), st.booleans())
def test_what_is_left_reads_as_in_the_whole_file(pieces, crlf):
    data = "".join(pieces).replace("\n", "\r\n" if crlf else "\n").encode()
    declined = set()

    def wanted(entry_id, is_captured):
        if is_captured:
            declined.add(entry_id)
        return not is_captured

    left, whole = readings(skim(data, wanted)), readings(data)
    assert left == [found for found in whole if found in left or found[0] not in declined]


def test_entries_are_offered_from_the_end_and_declined_ones_go():
    data = (ours(1, "é" * 50) + ours(2, "two", captured=False) + ours(3, "a\n---\n## b")).encode()
    asked = []

    def wanted(entry_id, is_captured):
        asked.append((entry_id[-1], is_captured))
        return entry_id[-1] == "2"

    left = skim(data, wanted)
    assert asked == [("3", True), ("2", False), ("1", True)]
    assert left.decode() == ours(2, "two", captured=False)


def test_an_entry_stays_if_a_typed_one_takes_its_time_from_it():
    kept = ours(2, "two") + "\n## Typed\nby hand\n"
    assert skim((ours(1, "one") + kept).encode(), lambda *_: False).decode() == kept
