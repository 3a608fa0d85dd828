"""Other tools' notes: written findings if git would take them, and otherwise captured text."""

import json
import os
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import MailboxError, Vault
from mailbox_vault.memory.importers import claude_memory, notes
from mailbox_vault.memory.importers.importer import SkipError
from mailbox_vault.memory.importers.importing import describe_importable
from tests.memory.importers.made_up import claude_folder
from tests.support import IS_WINDOWS, git, made_up_token, posix_only, put, snapshot, symlink

TOPIC = """---
name: no-mocks
description: Tests use the real database: mocks hid bug #12
metadata:
  type: feedback
---

A mocked migration passed, and then failed in production.
"""
LESSON = """---
title: "Retry: only idempotent calls"
tags:
  - http
  - backoff
created: 2025-11-02
---
A retried POST charged twice.
"""


def findings(vault):
    return {f.subject: f for box in vault.read_all(limit=None) for f in box.findings}


def test_claudes_memory_goes_to_its_agents_and_only_the_shared_scope_is_written(
    vault, home, project
):
    folder = project / ".claude" / "agent-memory" / "scout"
    put(folder / "no_mocks.md", TOPIC)
    put(folder / "ports list.md", "4173 is taken.")
    index = (
        "# Memory\n\n- [Mocks](no_mocks.md) — none\n- [Ports](ports%20list.md) — which are free\n"
    )
    put(folder / "MEMORY.md", index)
    put(project / ".claude/agent-memory-local/scout/MEMORY.md", "# Laptop\nDocker is slow here.")
    agent = "kit-qa" if IS_WINDOWS else "kit:qa"
    put(home / ".claude/agent-memory" / agent / "MEMORY.md", "- [Lost](gone.md) — Run QA twice.")
    put(claude_folder(home, project) / "memory" / "MEMORY.md", "# Build\nUse pnpm.")
    put(claude_folder(home, project / "x") / "memory" / "MEMORY.md", "# Foreign\nNot ours.")
    assert vault.import_from().skipped == []
    found = findings(vault)
    assert {subject: (f.agent, f.captured) for subject, f in found.items()} == {
        "no-mocks: Tests use the real database: mocks hid bug #12": ("scout", False),
        "Ports: which are free": ("scout", False),
        "Laptop": ("scout", True),
        "Notes from Claude Code's memory": ("kit-qa", True),
        "Build": ("lead", True),
    }
    assert "Run QA twice" in found["Notes from Claude Code's memory"].body
    assert found["Build"].body == "Use pnpm."
    assert "A mocked migration" in vault.load("scout")


def test_auto_memory_is_found_where_the_users_settings_put_it(vault, home):
    put(home / ".claude" / "settings.json", json.dumps({"autoMemoryDirectory": "~/brain"}))
    put(home / "brain" / "no_mocks.md", TOPIC)
    assert [tally.captured for tally in vault.import_from().sources] == [1]


def test_each_tools_folder_is_found_with_its_titles_and_dates(vault, project, monkeypatch):
    assert describe_importable(vault.location) is None
    put(project / "ψ/memory/learnings/2024-01-01_retry.md", LESSON)
    put(project / "ψ/memory/learnings/2025-06-07_slow-ci.md", "The runner has two cores.")
    put(project / "memory-bank/activeContext.md", "Moving to the new queue.")
    git("add", "memory-bank")
    git("commit", "-m", "notes", "--date", "2023-05-06T12:00:00Z")
    os.utime(put(project / ".serena/memories/suggested_commands.md", "make test"), (0, 1.6e9))
    assert "learnings in ψ (2 notes), Serena's memories (1 note)" in describe_importable(
        vault.location
    )
    vault.import_from()
    assert {s: str(f.time.astimezone().date()) for s, f in findings(vault).items()} == {
        "Retry: only idempotent calls": "2025-11-02",
        "slow ci": "2025-06-07",
        "active context": str(datetime(2023, 5, 6, 12, tzinfo=UTC).astimezone().date()),
        "suggested commands": str(datetime.fromtimestamp(1.6e9).date()),
    }
    [tagged] = vault.search("backoff")
    assert tagged.body.endswith("\ntags: http, backoff") and not tagged.captured
    assert vault.doctor() == []


def test_what_git_ignores_or_lies_outside_stays_on_this_machine(vault, project, tmp_path):
    put(project / ".gitignore", "/.serena/\n")
    put(project / ".serena/memories/mine.md", "Ignored zebra.")
    put(tmp_path / "notes" / "away.md", "Outside zebra.")
    put(project / "memory-bank" / "brief.md", "Shared.")
    symlink(project / "memory-bank" / "linked.md", put(tmp_path / "x.md", "Linked zebra."))
    vault.import_from()
    Vault(caller="scout").import_from(tmp_path / "notes")
    assert [s for s, f in findings(vault).items() if not f.captured] == ["brief"]
    assert findings(vault)["away"].agent == "scout"
    git("add", "-A")
    assert "zebra" not in git("diff", "--cached")


@pytest.mark.parametrize("folder", ["docs", "../outside"])
def test_a_repeat_adds_nothing_and_a_changed_note_replaces_the_old(vault, project, folder):
    note = put(project / folder / "ttl.md", "The token lasts 60 s.")
    vault.import_from(folder)
    before = snapshot(vault.path)
    assert vault.import_from(folder).sources[0].already_there == 1
    assert snapshot(vault.path) == before
    put(note, "The token lasts 900 s.")
    vault.import_from(folder)
    assert [hit.body for hit in vault.search("token lasts")] == ["The token lasts 900 s."]


def test_a_note_saved_on_windows_is_the_same_note_and_other_files_say_why_not(vault, project):
    put(project / "notes" / "a.md", LESSON)
    put(project / "notes" / "b.MD", b"\xef\xbb\xbf" + LESSON.replace("\n", "\r\n").encode())
    put(project / "notes" / "c.md", LESSON.replace(": ", ":\N{NO-BREAK SPACE}"))
    unusable = {
        "wide.md": (LESSON.encode("utf-16"), "not in UTF-8"),
        "latin.md": (b"caf\xe9", "not in UTF-8"),
        "big.md": (b"x" * 1_100_000, "over 1 MiB"),
        "bare.md": (b"# Title\n\n<private>zebra</private>", "empty"),
        "array.jsonl": (b'[{"type": "user"}]', "no session of Claude Code or Codex"),
        "empty.jsonl": (b"", "no session of Claude Code or Codex"),
        "plan.pdf": (b"%PDF", "not Markdown"),
    }
    for name, (content, _) in unusable.items():
        put(project / "notes" / name, content)
    result = vault.import_from("notes")
    assert (result.sources[0].written, result.sources[0].already_there) == (1, 2)
    why = {skipped.path.removeprefix("notes/"): skipped.reason for skipped in result.skipped}
    assert why.keys() == unusable.keys()
    assert all(fragment in why[name] for name, (_, fragment) in unusable.items())
    assert "in the vault already" in vault.import_from("ψ").skipped[0].reason
    for missing in ("", "nowhere", "x" * 300):
        with pytest.raises(MailboxError, match="nothing at"):
            vault.import_from(missing)


@posix_only("FIFOs")
def test_a_pipe_and_a_dead_link_are_skipped(vault, project):
    put(project / "notes" / "a.md", LESSON)
    os.mkfifo(project / "notes" / "pipe.md")
    symlink(project / "notes" / "dead.md", "nowhere")
    result = vault.import_from("notes")
    assert result.sources[0].written == 1
    assert {skipped.path for skipped in result.skipped} == {"notes/pipe.md", "notes/dead.md"}
    assert all("no regular file" in skipped.reason for skipped in result.skipped)


def test_the_command_counts_and_a_dry_run_creates_nothing(mailbox, project, root):
    assert "Found nothing" in mailbox("import").stdout
    put(project / "memory-bank" / "keys.md", f"# Key {made_up_token()}\nIt is {made_up_token()}")
    put(project / "memory-bank" / ("a.png" if IS_WINDOWS else "a\x1b[31m.png"), "")
    dry = json.loads(mailbox("import", "--dry-run", "--json").stdout)
    assert dry["sources"][0]["written"] == 1 and not root.exists()
    assert mailbox("import").stdout.splitlines()[:2] == [
        "From the memory bank (2 files): 1 written",
        "Skipped 1: the file is not Markdown (memory-bank/a.png)",
    ]
    [file] = root.glob("lead/*.md")
    assert made_up_token() not in file.read_text()


PIECES = ["---\n", "title:", "name: ", "description: ", "created: 9999-01-01", "1971-01-01", "\n"]
PIECES += ['"', "'", "|\n", "- [a](MEMORY.md)", "- [a](%00.md)", "# ", "<private>", '"\\U99999999"']


def test_any_text_is_a_note_with_a_subject_or_is_skipped(tmp_path):
    @given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)), st.booleans())
    def check(pieces, is_index):
        file = put(tmp_path / ("MEMORY.md" if is_index else "note.md"), "---\n" + "".join(pieces))
        try:
            texts = claude_memory.ClaudeMemory().read(file).texts
        except SkipError:
            return
        assert all(note.subject and note.time <= datetime.now(UTC) for note in texts)

    check()


def test_an_unclosed_private_tag_is_listed_among_what_is_left_out(mailbox, vault, project):
    put(project / "notes/a.md", 'The port is 4173. <private reason="x">zebra\n\nzebra')
    put(project / "notes/b.md", "<private>zebra")
    put(project / "notes/c.md", "The cache is stale. <private>zebra</private>")
    folder = project / ".claude/agent-memory/scout"
    put(folder / "MEMORY.md", "- [Locks](locks.md) — held long <private>zebra")
    put(folder / "locks.md", "The lock is per tenant.")
    shown = mailbox("import", "notes", folder).stdout
    assert "Skipped 3: a <private> tag is not closed" in shown and "notes/a.md" in shown
    stored = [found.subject + found.body for found in findings(vault).values()]
    assert len(stored) == 3 and "zebra" not in "".join(stored)


def test_what_a_host_loads_by_itself_is_skipped_also_when_named(mailbox, vault, project):
    loaded = [
        "AGENTS.md",
        "CLAUDE.local.md",
        "GEMINI.md",
        "api/AGENTS.override.md",
        "api/CLAUDE.md",
        ".claude/rules/api/style.md",
        ".github/copilot-instructions.md",
        ".github/instructions/api.instructions.md",
        "memory-bank/included.md",
        "memory-bank/nested.md",
    ]
    for name in loaded:
        put(project / name, "Run the linter. See @nested.md and @included.md.")
    put(project / "CLAUDE.md", "@memory-bank/included.md\n\n```\n@docs/agents.md\n```\n")
    put(project / "docs/agents.md", "Agents poll the queue each minute.")
    assert describe_importable(vault.location) is None
    assert {skipped.path for skipped in vault.import_from().skipped} == set(loaded[-2:])
    assert mailbox("import", "CLAUDE.md", *loaded, "docs").stdout.splitlines()[:2] == [
        "From Markdown notes (1 file): 1 written",
        "Skipped 11: a host loads this file by itself, so agents would be told it twice "
        "(CLAUDE.md and 10 more)",
    ]
    assert list(findings(vault)) == ["agents"]


@pytest.mark.parametrize(
    ("front_matter", "subject"),
    [
        ("description: Money: rounding\nglobs: *.ts,*.tsx\n", "api money: Money: rounding"),
        ("description:\nglobs: *.ts\nalwaysApply: true\n", "api money"),
        ('\nglobs:[\n"*.ts"\n]\nalwaysApply:false\n', "api money"),
        ("description: \nglobs: \n---\n---\ndescription: Prices\n", "api money: Prices"),
        ("", "api money"),
    ],
)
def test_a_cursor_rule_is_found_and_keeps_only_its_description(
    vault, project, front_matter, subject
):
    rule = "Keep cents in [money.ts](mdc:src/money.ts).\n\n---\n\nSee [the rates](mdc:rates.csv)."
    put(project / ".cursor/rules/api/010-api-money.mdc", f"---\n{front_matter}---\n{rule}")
    put(project / ".cursor/rules/new.mdc", "---\ndescription:\nglobs:\nalwaysApply: false\n---")
    assert [skipped.path for skipped in vault.import_from().skipped] == [".cursor/rules/new.mdc"]
    assert {s: f.body for s, f in findings(vault).items()} == {
        subject: "Keep cents in src/money.ts.\n\n---\n\nSee the rates (rates.csv)."
    }
    copy = put(project / "010-api-money.mdc", f"---\n{front_matter}---\n{rule}")
    assert vault.import_from(copy).sources[0].already_there == 1


def test_a_projects_own_memory_folder_is_found_without_its_templates(vault, project):
    about = "# Decisions\n\nWhy things are as they are.\n\n"
    templates = {
        "comments": "## Data\n\n<!-- Such as:\n- All reads use src/db.py\n-->\n\n## Web\n",
        "brackets": "## [Title]\n- **Date:** [YYYY-MM-DD]\n- **Why:** [the reason]\n\n[More]\n",
        "none": "---\n\n_(No decisions logged yet)_\n",
        "table": "## Log\n\n| Date | Choice |\n|---|---|\n",
        "sample": "```\n## YYYY-MM-DD: title\nThe reason\n```\n",
    }
    for name, form in templates.items():
        put(project / f".claude/memory/{name}.md", about + form)
    put(project / ".claude/memory/ports.md", "# Ports\n\nThe preview has 4173.\n\n## Others\n")
    put(project / ".claude/memory/tabs.md", "---\ndescription: Indent with tabs\n---\n")
    put(project / ".claude/memory/tone.md", "# Tone\n\nKeep errors polite.\n")
    put(project / ".claude/memory/used.md", about + "## Data\n<!-- Advice -->\nKeep `<!-- x -->`.")
    skipped = {skipped.path for skipped in vault.import_from().skipped}
    assert skipped == {f".claude/memory/{name}.md" for name in templates}
    assert {subject: f.body for subject, f in findings(vault).items()} == {
        "Ports": "The preview has 4173.\n\n## Others",
        "tabs: Indent with tabs": "Indent with tabs",
        "Tone": "Keep errors polite.",
        "Decisions": "Why things are as they are.\n\n## Data\n\nKeep `<!-- x -->`.",
    }


def test_a_note_that_was_imported_with_its_comments_does_not_come_again(
    vault, project, monkeypatch
):
    put(project / "memory-bank/ports.md", "<!-- Advice -->\nThe preview has 4173.")
    with monkeypatch.context() as earlier:
        earlier.setattr(notes, "without_comments", str)
        vault.import_from()
    assert vault.import_from().sources[0].already_there == 1


def test_a_notes_long_subject_is_told_with_only_the_first_of_its_parts(mailbox, project, tmp_path):
    about = "All that we know of shipping the billing service, from its order to its checks"
    title = "How the billing service gets to its users"
    steps = {"Order": "migrates first", "Locks": "locks one region", "Checks": "probes thrice"}
    sections = "".join(
        f"## {name}\n\nThe staging deploy {step}. {f'{name} matter. ' * 15}\n\n"
        for name, step in steps.items()
    )
    front_matter = f"---\nname: Shipping\ndescription: {about}\n---\n"
    mailbox("import", put(tmp_path / "a.md", f"{front_matter}# {title}\n\n{sections}"))
    told = mailbox("load", "lead", "--task", "staging deploy").stdout
    lines = [line.partition("(imported) ")[2] for line in told.splitlines() if "staging" in line]
    first, *others = filter(None, lines)
    assert first.startswith(f"Shipping: {about}: {title} > ")
    assert len(others) == 2
    assert all(re.match(r"Shipping: (Order|Locks|Checks): The staging", line) for line in others)
