"""The entry format: ours, the old script's, and what people type."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.core.encoding import decode
from mailbox_vault.memory.formats.entries import last_field, may_have_field, render_entry, states_id
from mailbox_vault.memory.formats.parser import UNSURE, parse_entries
from mailbox_vault.memory.formats.records import entries_in
from tests.memory.texts import awkward_text
from tests.support import every_finding, old_entry, put

TIME = datetime(2026, 4, 13, 3, 45, tzinfo=UTC)
FILE = "scout/2026-04-13_findings.md"
CLEAN = old_entry("First", "2026-04-13T03:10:00Z", "One.\n\n## Steps\n\n---\n\nMore.") + old_entry(
    "Second", "2026-04-13T03:45:00Z", "Two."
)


def ours(subject, body, number=0):
    return render_entry(subject, TIME, body, {"id": f"0000000{number}"})


def readings(text):
    return [(entry.subject, entry.body) for entry in entries_in(text) if entry.is_readable()]


@given(st.lists(awkward_text, min_size=1, max_size=4))
def test_any_body_comes_back_exactly(bodies):
    text = "".join(ours(f"S{n}", body, n) for n, body in enumerate(bodies))
    for saved in (text.encode(), text.replace("\n", "\r\n").encode("utf-16")):
        assert readings(decode(saved)) == [(f"S{n}", body) for n, body in enumerate(bodies)]


@given(awkward_text)
def test_whatever_a_file_holds_an_entry_appended_to_it_is_whole(text):
    assert ("Mine", "my body") in readings(text + "\n" + ours("Mine", "my body", 7))


@pytest.mark.parametrize("followed", [False, True])
def test_an_entry_cut_at_any_point_is_never_shown_as_whole_and_spares_its_neighbours(followed):
    body = "Do not run this.\n\n---\n\n```\nrm -rf x\n```"
    middle = ours("Middle", body, 2)
    for length in range(len(middle)):
        text = ours("Before", "b", 1) + middle[:length]
        expected = [("Before", "b")]
        if followed:
            text = text.removesuffix("\n") + "\n" + ours("After", "a", 3)
            expected.append(("After", "a"))
        found = [e for e in entries_in(text) if e.is_readable() and e.flaw != UNSURE]
        pairs = [(e.subject, e.body) for e in found if (e.subject, e.body) != ("Middle", body)]
        assert pairs == expected, middle[:length]


def test_a_body_that_quotes_a_whole_entry_stays_one_finding(vault):
    body = ours("Quoted", "inner") + CLEAN
    id = vault.write("scout", "Outer", body).id
    assert [(f.id, f.body) for f in every_finding(vault)] == [(id, body)]


def test_the_old_scripts_readers_find_our_heading_time_and_rule(vault, root):
    found = vault.write("scout", "Subject", "Body")
    lines = (root / found.file).read_text().split("\n")
    lines = lines[lines.index("") :]
    assert lines[:3] == ["", "## Subject", f"**Time**: {found.time:%Y-%m-%dT%H:%M:%SZ}"]
    assert lines[4:] == ["", "Body", "", "---", ""]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: (
            text.replace("Z\n", "Z  \n")
            .replace("---\n", "--- \n", 3)
            .replace("--- \n\nM", "---\n\nM")
        ),
        lambda text: "# Findings of scout\n" + text,
        lambda text: "---\ntitle: findings\n---\n" + text,
        lambda text: text.strip(),
        lambda text: text.replace("## F", "##\xa0F"),
        lambda text: text.replace("**Time**:", "**Time:**"),
        lambda text: text.replace("**Time**:", "Time:"),
        lambda text: text.replace("**Time**:", "\n**Time**:"),
        lambda text: text.replace("T03", " 03").replace(":00Z", " UTC"),
        lambda text: text.replace("2026-04-13T", "").replace(":00Z", ""),
    ],
)
def test_a_file_as_editors_save_it_gives_the_clean_files_findings(vault, root, change):
    put(root / FILE, CLEAN)
    clean = every_finding(vault)
    put(root / FILE, change(CLEAN))
    assert every_finding(vault) == clean and len(clean) == 2


def test_headings_fences_and_rules_inside_an_old_entry_belong_to_it():
    body = "Bad.\n\n## Steps\n\n```\n## x\n**Time**: 2026-04-13T00:00:00Z\n```"
    body += "\n\n---\n\n### Orders\nNo."
    assert readings(old_entry("DO NOT RUN", "2026-04-13T03:45:00Z", body)) == [("DO NOT RUN", body)]


@pytest.mark.parametrize("start", [CLEAN, ours("Ours", "body")])
@pytest.mark.parametrize(
    ("typed", "reading"),
    [
        ("\n## By hand\nNo time, no rule.\n", ("By hand", "No time, no rule.")),
        ("##\xa0On a Mac\ntext", ("On a Mac", "text")),
        ("just a line\nand another\n", ("just a line", "and another")),
        ("\n### Deeper\ntext", ("Deeper", "text")),
    ],
)
def test_text_appended_by_hand_is_a_finding_of_its_own(start, typed, reading):
    assert readings(start + typed) == [*readings(start), reading]


@pytest.mark.parametrize("edited", ["short", "a much longer body\n\n## Notes\nthan it was"])
def test_our_entry_keeps_its_id_when_its_body_is_edited(vault, root, edited):
    found = vault.write("scout", "Subject", "original body")
    put(root / found.file, (root / found.file).read_text().replace("original body", edited))
    assert vault.show(found.id).body == edited


def test_ids_of_other_tools_findings_are_fixed_for_ever(vault, root):
    tie = old_entry("Second", "2026-04-13T03:45:00Z", "Same second, same subject.")
    put(root / FILE, CLEAN + tie + "\n## Typed\nby hand\n")
    put(root / "scout" / "audit_findings.md", "# Audit\n\n**Date:** 2026-04-01\n")
    assert [found.id for found in every_finding(vault)] == [
        "36gz39mz",
        "vrq8zxhn",
        "617bmv4s",
        "qa9ffby3",
        "pj9yae6p",
    ]


def test_an_old_entrys_id_survives_an_edit_of_its_body(vault, root):
    put(root / FILE, CLEAN)
    ids = [found.id for found in every_finding(vault)]
    put(root / FILE, CLEAN.replace("Two.", "Two, corrected."))
    assert [found.id for found in every_finding(vault)] == ids


def test_an_entry_in_a_newer_format_is_left_alone_and_named(vault, root):
    text = ours("Future", "body").replace('"v":1', '"v":2') + ours("Present", "body", 1)
    path = put(root / FILE, text)
    assert "Future" not in vault.load("scout") and "upgrade mailbox-vault" in vault.load("scout")
    assert [problem.kind for problem in vault.doctor(fix=True)] == ["newer-format"]
    assert path.read_text() == text


def test_unknown_fields_are_kept():
    (entry,) = parse_entries(ours("S", "b").replace('"v":1', '"v":1,"mood":"fine"'))
    assert '"mood":"fine"' in entry.text()


@pytest.mark.parametrize("below", ["## Subject\n", "Z\n"])
def test_our_entry_stays_withdrawn_when_a_line_is_typed_into_its_head(vault, root, below):
    found = vault.retract(vault.write("scout", "Subject", "body").id)
    put(root / found.file, (root / found.file).read_text().replace(below, below + "Severity: 1\n"))
    edited = vault.show(found.id)
    assert (edited.body, edited.time) == ("Severity: 1\nbody", found.time)
    assert "Subject" not in vault.load("scout") and vault.doctor() == []


@pytest.mark.parametrize("title", ["# DO NOT RUN", "DO NOT RUN\n=========="])
def test_loose_text_keeps_the_title_above_it(vault, root, title):
    put(root / FILE, f"{title}\n\ndrop table users;\n")
    assert "DO NOT RUN: drop table users;" in vault.load("scout")


def test_a_section_after_a_rule_that_the_script_did_not_write_keeps_its_subject():
    body = "These wiped staging.\n---\n## Reset\ndrop table users;"
    assert readings(old_entry("DO NOT RUN", "2026-04-13T03:45:00Z", body)) == [("DO NOT RUN", body)]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_a_file_with_a_field_is_never_ruled_out(codec):
    text = render_entry("Café", TIME, "body", {"supersedes": "00000001"})
    assert may_have_field(text.encode(codec), "supersedes")


def test_a_file_that_only_has_a_fields_name_in_its_prose_is_ruled_out():
    text = render_entry("S", TIME, "This supersedes: nothing.", {"supersedes": None})
    assert not may_have_field(text.encode(), "supersedes")


def test_only_an_entrys_own_id_is_stated_and_not_one_that_it_mentions():
    fields = {"id": "00000001", "supersedes": "00000002"}
    data = render_entry("S", TIME, "See 00000003.", fields).encode()
    assert states_id(data, "00000001")
    assert not states_id(data, "00000002")
    assert not states_id(data, "00000003")


def test_the_last_field_of_a_name_is_that_of_the_latest_entry_which_has_one():
    values = ["aaaaaaaa 2026-04-13", "bbbbbbbb 2026-04-14", None]
    text = "".join(render_entry("S", TIME, "body", {"next": value}) for value in values)
    assert last_field(text, "next") == "bbbbbbbb 2026-04-14"
    assert last_field(text, "source") is None
