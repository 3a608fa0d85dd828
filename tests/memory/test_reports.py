"""Files that are one report, and the order of findings."""

import os
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from mailbox_vault import Vault
from tests.support import (
    commit_all,
    every_finding,
    finding_lines,
    git,
    mailbox_json,
    old_entry,
    posix_only,
    put,
    snapshot,
)


def report(name, date, verdict):
    rows = "| probe | fine |\n" * 300
    return (
        f"# review: {name}\n\n**Role:** `qa` · **Date:** {date}\n\n---\n\n## Scope\n\nAll.\n\n"
        f"## VERDICT — {verdict}\n\nBecause of {name}.\n\n---\n\n## Evidence\n\n{rows}"
    )


def test_a_report_is_one_finding_shown_by_title_and_verdict_newest_first(vault, root):
    put(root / "scout/a_findings.md", report("exports", "2026-06-18", "BLOCKED"))
    put(root / "scout/z_findings.md", report("imports", "12 June 2026", "APPROVED"))
    assert [line[13:] for line in finding_lines(vault.load("scout"))] == [
        "2026-06-18 review: exports: VERDICT — BLOCKED. Because of exports.",
        "2026-06-12 review: imports: VERDICT — APPROVED. Because of imports.",
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# T\n\nIntro.\n\n## Summary\n\nIt works.\n\n## More\nNo.", "T: It works."),
        ("# T\n\n**Verdict:** FAIL, twice\n\n## More\nNo.", "T: Verdict: FAIL, twice"),
        ("# T\n\n**Date:** 2026-04-15\n\nJust prose.", "T: Just prose."),
        ("No title at all.", "2026-04-15 topic: No title at all."),
        ("---\ntitle: Front\n---\nBody.", "Front: Body."),
    ],
)
def test_a_report_without_a_verdict_heading_still_gets_a_useful_line(vault, root, text, line):
    put(root / "scout/2026-04-15_topic.md", text)
    assert finding_lines(vault.load("scout"))[0].endswith(f"] 2026-04-15 {line}")


def test_only_files_of_findings_count_and_the_others_are_left_alone(vault, root):
    put(root / "scout/team-alpha-archive/scout_alpha_findings.md", "# Wrap-up\n\nDate: 2026-04-10")
    for name in ("2026-04-14_session-end.md", "2026-04-14_104500_skill-snapshot.md", "m.json"):
        put(root / "scout" / name, "# Not a finding")
    put(root / "teams/alpha/2026-04-14_findings.md", "## Not a finding")
    before = snapshot(root)
    assert [found.subject for found in every_finding(vault)] == ["Wrap-up"]
    assert [row.agent for row in vault.list()] == ["scout"]
    assert vault.search("finding") == [] and vault.doctor(fix=True) == []
    assert snapshot(root) == before


def test_time_comes_from_the_time_line_then_the_name_then_a_field_then_the_prose(vault, root):
    rest = "Seen on 2026-01-04.\n\n"
    put(root / "scout/2026-01-02_a.md", f"# line\n**Time**: 2026-05-01T10:00:00Z\n{rest}")
    put(root / "scout/2026-04-01_b.md", f"# name\n**Date**: 2026-01-03\n{rest}")
    put(root / "scout/c_findings.md", f"# field\n{rest}**Date**: 2026-03-01\n")
    put(root / "scout/d_findings.md", "# prose\nSeen on 1 Feb 2026.")
    assert [found.subject for found in every_finding(vault)] == ["prose", "field", "name", "line"]


def test_load_after_clone_shows_newest_day(project, root, tmp_path):
    for day in range(1, 29):
        date = f"2026-02-{day:02}"
        entries = (old_entry(f"Day {day} {n}", f"{date}T0{n}:00:00Z", "x") for n in range(3))
        put(root / f"scout/{date}_findings.md", "".join(entries))
    for name, date in (("z", "2026-03-01"), ("a", "2026-03-02")):
        put(root / f"scout/{name}_findings.md", f"# Undated {name}")
        commit_all(env={**os.environ, "GIT_AUTHOR_DATE": f"{date}T12:00:00Z"})
    git("clone", project, tmp_path / "clone")
    clone = Vault(tmp_path / "clone/ψ/memory/mailbox")
    for age, path in enumerate(sorted((clone.path / "scout").iterdir())):
        os.utime(path, (2e9 - age * 1000,) * 2)
    lines = [line[24:] for line in finding_lines(clone.load("scout"))]
    assert lines[:4] == ["Undated a", "Undated z", "Day 28 2: x", "Day 28 1: x"]


def test_findings_from_zones_either_side_of_midnight_are_in_order_of_time(vault, root, mailbox):
    put(root / "scout/2026-04-13_findings.md", old_entry("West", "2026-04-14T05:00:00Z", "x"))
    put(root / "scout/2026-04-15_findings.md", old_entry("East", "2026-04-14T04:00:00Z", "x"))
    assert [found.subject for found in every_finding(vault)] == ["East", "West"]


@posix_only("TZ names a zone")
@pytest.mark.parametrize("zone", ["Etc/GMT+12", "Etc/GMT-14"])
def test_a_files_name_has_the_local_date_and_its_entry_utc(mailbox, root, zone):
    found = mailbox_json("write", "scout", "Now", env={"TZ": zone})
    day = f"{datetime.fromisoformat(found['time']).astimezone(ZoneInfo(zone)):%Y-%m-%d}"
    assert found["file"] == f"scout/{day}_findings.md"
    put(root / "scout/2026-04-15_notes.md", "# Dated only")
    block = mailbox("load", "scout", env={"TZ": zone}).stdout
    assert f"{day} Now" in block and "2026-04-15 Dated only" in block
