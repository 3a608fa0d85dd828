import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault import MailboxError
from mailbox_vault.memory.search import candidates, index, words
from tests.support import finding_lines, old_entry, posix_only, put, without_write_access

TEXTS = {
    "Panes": "In team/state.ts, dead panes still pass isActive().",
    "Thai": "ระบบฐานข้อมูลล่มเมื่อคืน",
    "Chinese": "修复缓存失效问题，更新redis配置",
    "Japanese": "データベースの接続がタイムアウトする",
    "Hindi": "डेटाबेस धीमा है",
    "Snake": "MAX_RETRY_COUNT is read by HTTPServerPool in the café",
}


@pytest.fixture
def filled(vault, root):
    entries = (old_entry(s, f"2026-04-13T0{n}:00:00Z", b) for n, (s, b) in enumerate(TEXTS.items()))
    put(root / "scout/2026-04-13_findings.md", "".join(entries))
    return vault


def subjects(hits):
    return [hit.subject for hit in hits]


@pytest.mark.parametrize(
    ("subject", "queries"),
    [
        ("Panes", ["isActive()", "isactive", "is_active", "team/state.ts", "which pane is dead?"]),
        ("Thai", ["ฐานข้อมูล", "ล่ม"]),
        ("Chinese", ["缓存失效", "缓存", "redis", "ＲＥＤＩＳ", "题"]),
        ("Japanese", ["接続", "タイムアウト"]),
        ("Hindi", ["डेटाबेस"]),
        ("Snake", ["MAX_RETRY_COUNT", "maxRetryCount", "retries", "server pool", "cafe"]),
    ],
)
def test_search_finds_paths_identifiers_and_unspaced_scripts(filled, subject, queries):
    assert {query: subjects(filled.search(query)) for query in queries} == {
        q: [subject] for q in queries
    }


SYNTAX = st.sampled_from(
    ['"', "*", "(", ")", "NEAR", "AND", "NOT", "^", "subject:", "-", "\0", "\udc80", "ั", "题"]
)


@given(st.lists(SYNTAX | st.text(max_size=5), max_size=8), st.sampled_from(["", " "]))
def test_no_query_is_a_syntax_error(filled, pieces, joint):
    assert filled.search("", file=f"/{joint.join(pieces)}x") == []
    assert "Panes" in subjects(filled.search(joint.join(pieces) + " isActive"))


def test_agent_since_until_and_limit_narrow_the_search(filled):
    filled.write("builder", "Other", "redis again")
    at = datetime(2026, 4, 13, 2, tzinfo=UTC)
    assert subjects(filled.search("redis", agent="SCOUT")) == ["Chinese"]
    assert filled.search("redis", until=at) == []
    assert len(filled.search("redis", since=at)) == 2 and len(filled.search("redis", limit=1)) == 1


def test_the_snippet_shows_where_a_long_body_matches(vault):
    vault.write("scout", "Long", "filler " * 900 + "the needle is here " + "filler " * 900)
    (hit,) = vault.search("needles")
    assert "the needle is here" in hit.snippet and len(hit.snippet) <= 200


def test_a_subject_or_a_named_month_lifts_a_finding(vault, root):
    for date, subject, body in (
        ("2026-03-05", "Notes", "the deploy failed"),
        ("2026-04-05", "Remarks", "the deploy failed"),
        ("2026-02-05", "Signing key", "was rotated"),
        ("2026-05-05", "Misc", "signing needs a key"),
    ):
        put(root / f"scout/{date}_findings.md", old_entry(subject, f"{date}T12:00:00Z", body))
    assert subjects(vault.search("deploy")) == ["Remarks", "Notes"]
    assert subjects(vault.search("deploy in March")) == ["Notes", "Remarks"]
    assert subjects(vault.search("signing key")) == ["Signing key", "Misc"]


@pytest.mark.parametrize("settled", [False, True])
def test_the_index_follows_edits_renames_and_deletions(filled, root, monkeypatch, settled):
    if settled:
        monkeypatch.setattr("mailbox_vault.core.file_stamp.SETTLING_NS", 0)
    assert filled.search("redis")
    path = root / "scout/2026-04-13_findings.md"
    times = path.stat()
    put(path, path.read_text().replace("redis", "mongo"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert filled.search("mongo") and not filled.search("redis")
    (root / "scout").rename(root / "ranger")
    assert [hit.agent for hit in filled.search("mongo")] == ["ranger"]
    shutil.rmtree(root / "ranger")
    assert not filled.search("mongo")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"junk" * 999,
        lambda data: data[:5000],
        lambda d: d[:4096] + b"\xff" * (len(d) - 4096),
    ],
)
def test_a_damaged_index_is_rebuilt(filled, root, damage):
    filled.search("redis")
    path = root / ".vault/search.sqlite"
    path.write_bytes(damage(path.read_bytes()))
    assert subjects(filled.search("redis")) == ["Chinese"]
    assert path.read_bytes().startswith(b"SQLite")


def test_an_sqlite_without_fts5_is_explained(filled, monkeypatch):
    for module in (index, words):
        monkeypatch.setattr(module, "_SCHEMA", module._SCHEMA.replace("fts5 ", "fts5_missing "))
    with pytest.raises(MailboxError, match="whose SQLite has FTS5"):
        filled.search("redis")
    assert filled.load("scout", task="redis configuration")


@pytest.mark.parametrize("query", ["redis", "redis panes"])
def test_words_too_common_to_choose_candidates_still_find_their_findings(
    filled, monkeypatch, query
):
    expected = subjects(filled.search(query))
    monkeypatch.setattr(candidates, "_MOST_SCORED", 0)
    assert subjects(filled.search(query)) == expected != []


def test_a_task_brings_old_findings_and_other_agents_good_matches(filled, root):
    for n in range(40):
        filled.write("scout", f"Newer {n}", "about invoices")
    filled.write("builder", "Liveness of dead panes", "Ask tmux.")
    filled.write("builder", "Typo", "A fix in the README.")
    assert "isActive" not in filled.load("scout")
    lines = finding_lines(filled.load("scout", task="fix the liveness check for dead panes"))
    assert (
        "(from builder) Liveness" in lines[0] and "isActive" in lines[1] and "Newer 39" in lines[2]
    )
    assert not any("Typo" in line for line in lines)


def test_an_id_finds_its_finding_or_part(vault):
    written = vault.write("scout", "Long", "First things. " * 30 + "\n\n" + "Second things. " * 30)
    assert subjects(vault.search(f"[{written.id}]")) == ["Long"]
    assert vault.search(f"{written.id}.2")[0].snippet.startswith("Second things.")


@pytest.mark.parametrize(
    ("written", "asked"),
    [("миграции", "миграция"), ("базы", "база"), ("Datenbank", "Datenbanken"), ("βάσεις", "βάση")],
)
def test_inflected_words_of_other_languages_are_found(filled, written, asked):
    filled.write("scout", "Inflected", f"x {written} y")
    assert subjects(filled.search(asked)) == ["Inflected"]


def test_a_file_or_a_folder_narrows_the_search_and_needs_no_words(filled):
    filled.write("scout", "Other panes", "See docs/panes.md")
    for file in ("team/state.ts", "state.ts", "team", "team/"):
        assert subjects(filled.search("", file=file)) == ["Panes"]
        assert subjects(filled.search("panes", file=file)) == ["Panes"]
    assert filled.search("redis", file="team") == filled.search("", file="tea") == []


@posix_only("file modes")
def test_a_read_only_vault_is_searched_though_its_index_is_behind(filled, root):
    filled.search("redis")
    put(root / "scout/2026-04-14_findings.md", old_entry("Later redis", "09:00", ""))
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    command = without_write_access(sys.executable, "-m", "mailbox_vault", "search", "redis")
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    subprocess.run(["chmod", "-R", "u+w", root], check=True)
    assert "Later redis" in printed and "Chinese" in printed
