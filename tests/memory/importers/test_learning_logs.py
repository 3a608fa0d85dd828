"""The logs in `.learnings/`: a finding for each entry, and none for a template."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.memory.formats.part_records import parts_of
from mailbox_vault.memory.importers import importing
from mailbox_vault.memory.importers.importer import SkipError
from mailbox_vault.memory.importers.learning_logs import LearningLogs
from mailbox_vault.memory.importers.notes import Notes
from mailbox_vault.memory.store.snapshot import Snapshot
from tests.support import made_up_token, put, snapshot

LOG = ".learnings/LEARNINGS.md"
ROUNDING = "Invoice totals are rounded once, after tax."
SEQUENCE = "Invoice numbers come from the database sequence."
GLYPH = "The renderer has no glyph for the rupee sign."
TEMPLATE = """# Learnings

What this project has taught us.

**Areas**: web | billing

## Legend

| Status | Means |
|---|---|
| pending | Still open |

## Adding one

Copy this:

```markdown
## [LRN-20240101-001] insight
### Summary
A sample.
```

## [LRN-YYYYMMDD-XXX] category

### Summary
What you learnt

---
"""


def entry(number, summary, files="src/invoice.py", details="It took an afternoon to find."):
    return f"""
## [LRN-20250115-00{number}] correction

**Logged**: 2025-01-15T10:30:00Z
**Priority**: high
**Status**: pending

### Summary
{summary}

### Details
Case {number}: {details}

### Metadata
- Source: user_feedback
- Related Files: {files}

---
"""


def subjects(vault):
    """The subjects of all that stands."""
    return sorted(hit.subject for hit in vault.search("case", limit=50))


def id_of(vault, words):
    return vault.search(words)[0].id


@pytest.fixture(params=["shared", "ignored"])
def log(request, project):
    if request.param == "ignored":
        put(project / ".gitignore", ".learnings/\n")
    return put(project / LOG, TEMPLATE + entry(1, ROUNDING) + entry(2, SEQUENCE))


@pytest.fixture
def whole(vault, log, monkeypatch):
    """The id of the log as earlier releases imported it: as one note."""
    with monkeypatch.context() as earlier:
        earlier.setattr(importing, "_IMPORTERS", [Notes()])
        vault.import_from(log)
    return id_of(vault, "rounded").partition(".")[0]


def read(tmp_path, text):
    entries = LearningLogs().read(put(tmp_path / LOG, text)).entries
    return [(name, note.subject, note.text, note.fields["names"]) for name, note, _ in entries]


def test_an_entry_has_its_lesson_and_remedy_first_and_no_bookkeeping(tmp_path):
    text = """## [ERR-20250301-A7K] pdf_export
**Logged**: 2025-03-01
### Summary
The export times out
### Context
- Status: 504
### Suggested Fix
Stream the pages.
### Metadata
- Related Files:
  - `src/pdf.py:12`
  - src/jobs.py (the caller)
- Tags: pdf, timeouts

## [FEAT-20250302-001] Sync while offline
**Status**: wont_fix
**Why**: Trains have no signal.

## 2025-03-03 Fonts must be embedded
Printers lack them.
"""
    assert read(tmp_path, TEMPLATE + text) == [
        (
            "ERR-20250301-A7K",
            "The export times out.",
            "The export times out.\nSuggested Fix:\nStream the pages.\n\n"
            "Context:\n- Status: 504\n\nTags: pdf_export, pdf, timeouts",
            ["src/pdf.py", "src/jobs.py"],
        ),
        (
            "FEAT-20250302-001",
            "Feature request (wont_fix): Sync while offline.",
            "Feature request (wont_fix): Sync while offline.\n\nWhy:\nTrains have no signal.",
            [],
        ),
        (
            "2025-03-03 Fonts must be embedded",
            "2025-03-03 Fonts must be embedded.",
            "2025-03-03 Fonts must be embedded.\n\nPrinters lack them.",
            [],
        ),
    ]


def test_a_code_block_that_was_left_open_does_not_swallow_the_next_entry(tmp_path):
    text = entry(1, ROUNDING, details="\n```\nround()") + entry(2, SEQUENCE)
    assert [subject for _, subject, _, _ in read(tmp_path, text)] == [ROUNDING, SEQUENCE]


def test_templates_make_no_findings_and_other_files_are_notes(vault, project):
    put(project / LOG, TEMPLATE)
    put(project / ".learnings/ERRORS.md", "# Errors\n\nWhat went wrong.\n\n---\n")
    put(project / ".learnings/ports.md", "# Ports\n\nIn that case use 4173.")
    assert [s.reason for s in vault.import_from().skipped] == ["the log has no entries yet"] * 2
    assert [f.subject for box in vault.read_all() for f in box.findings] == ["Ports"]


def test_opening_a_related_file_tells_the_lesson(mailbox, vault, log):
    story = "The ledger refused a batch from src/tax.py. " + "Then it refused another one. " * 30
    put(log, entry(1, ROUNDING, "src/a.py, src/b.py, src/tax.py", story))
    vault.import_from()
    for number in range(40):  # so that the lesson is too old for the block
        vault.write("lead", f"Job {number} is nightly", "It is slow.")
    told = mailbox("why", "--file", "src/tax.py").stdout
    [line] = [line for line in told.splitlines() if line.startswith("- [")]
    assert "2025-01-15" in line and line.count(ROUNDING) == 1 and "Related Files" not in line


def test_an_edited_entry_supersedes_only_itself_even_if_its_number_is_used_twice(vault, log):
    put(log, entry(1, ROUNDING) + entry(1, GLYPH) + entry(2, SEQUENCE))
    vault.import_from()
    before = snapshot(vault.path)
    put(log, log.read_text().replace("pending", "resolved"))
    assert vault.import_from().sources[0].already_there == 3 and snapshot(vault.path) == before
    edited = "Invoice totals are rounded half to even."
    put(log, entry(1, edited) + entry(1, GLYPH) + entry(2, SEQUENCE, "src/numbers.py"))
    vault.import_from()
    assert subjects(vault) == sorted([edited, GLYPH, SEQUENCE])
    assert [hit.subject for hit in vault.search("", file="src/numbers.py")] == [SEQUENCE]


@pytest.mark.parametrize("remove", ["retract", "forget"])
def test_a_removed_entry_stays_out_when_it_is_added_to(vault, log, remove):
    vault.import_from()
    getattr(vault, remove)(id_of(vault, "rounded"))
    put(log, entry(1, ROUNDING, details="A zebra saw it too.") + entry(2, SEQUENCE))
    vault.import_from()
    assert subjects(vault) == [SEQUENCE] and vault.search("zebra") == []


def test_a_retracted_summary_is_not_told_as_the_subject_of_the_other_parts(mailbox, vault, log):
    put(log, entry(1, ROUNDING, details="The ledger refused a quarterly batch. " * 15))
    vault.import_from()
    vault.retract(id_of(vault, "rounded").partition(".")[0] + ".1")
    told = vault.load("lead", task="ledger refused a quarterly batch")
    assert "The ledger refused" in told and "rounded" not in told


def test_entries_take_the_place_of_a_log_that_was_imported_whole(vault, whole):
    before = snapshot(vault.path)
    vault.import_from(dry_run=True)
    assert snapshot(vault.path) == before
    vault.import_from()
    assert subjects(vault) == sorted([ROUNDING, SEQUENCE])
    assert vault.load("lead", task="invoice totals rounded").count(ROUNDING) == 1
    before = snapshot(vault.path)
    assert vault.import_from().sources[0].already_there == 2 and snapshot(vault.path) == before
    assert vault.doctor() == []


@pytest.mark.parametrize("remove", ["retract", "forget"])
@pytest.mark.parametrize("only_part", [False, True])
def test_what_was_removed_of_a_whole_log_does_not_return(vault, log, whole, remove, only_part):
    parts = parts_of(Snapshot(vault.location).find(whole, vault.show(whole).file))
    [summary] = [part.id for part in parts if ROUNDING in part.entry.body]
    getattr(vault, remove)(summary if only_part else whole)
    put(log, log.read_text() + entry(3, GLYPH))
    vault.import_from()
    assert subjects(vault) == ([SEQUENCE, GLYPH] if only_part else [GLYPH])


def test_a_whole_log_that_was_pinned_stays_and_only_new_entries_come(vault, log, whole):
    vault.pin(whole)
    put(log, log.read_text() + entry(3, GLYPH))
    assert vault.import_from().sources[0].already_there == 2
    assert set(subjects(vault)) == {"Learnings", GLYPH} and "(pinned)" in vault.load("lead")


def test_private_text_and_secrets_are_in_no_field(vault, log, project):
    hidden = f"{made_up_token()} <private>zebra/a.py</private>"
    put(log, entry(1, f"{ROUNDING} {hidden}", f"a/{hidden}") + f"## Key {hidden}\nA case.")
    vault.import_from()
    stored = b"".join(file.read_bytes() for file in (project / "ψ").rglob("*.md"))
    assert len(subjects(vault)) == 2
    assert b"zebra" not in stored and made_up_token().encode() not in stored


PIECES = ["\n", "\n\n", "## [LRN-20259999-1]", "# ", "### Summary", "### Metadata", "```", "- "]
PIECES += ["**Logged**: ", "**Fix**:", "Related Files:", "  ", "<!--", "-->", "9999-01-01", "---"]


def test_any_text_gives_entries_with_subjects_or_is_skipped(tmp_path):
    @given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)))
    def check(pieces):
        try:
            entries = read(tmp_path, "## [LRN-20250101-1]\n" + "".join(pieces))
        except SkipError:
            return
        assert all(subject and text for _, subject, text, _ in entries)

    check()
