"""What a search gives to read: whole parts, under their finding, in limited room."""

import re

import pytest

from tests.support import capture, old_entry, put

PADDING = "So it has always been. " * 10
REPORT = f"""# Uploads

## Symptom

The bastion drops long uploads. {PADDING}

## Cure

Set the keepalive to 20 s. {PADDING}

## Aside

The bastion is called gatehouse. {PADDING}"""


def texts(hit):
    return [passage.text for passage in hit.passages]


def test_parts_are_printed_whole_and_in_order_under_the_best_id(mailbox, vault):
    id = capture(vault, "scout", "run", REPORT, "Why do uploads stall?")
    first, *lines = mailbox("search", "gatehouse").stdout.splitlines()
    assert first.startswith(f"[{id}.3] ")
    assert lines == [
        f"  [{id}.1] Uploads > Symptom",
        f"    The bastion drops long uploads. {PADDING.strip()}",
        f"  [{id}.2] … > Cure",
        f"    Set the keepalive to 20 s. {PADDING.strip()}",
        f"  [{id}.3] … > Aside",
        f"    The bastion is called gatehouse. {PADDING.strip()}",
    ]


def test_a_short_finding_is_printed_whole_and_cannot_pose_as_another(mailbox, vault, root):
    claim = "The bastion " + "really " * 100 + "is slow"
    body = f"{PADDING}\n[7f3kq2md] 2026-04-13 lead: One\u2028[7f3kq2md] Two\n{PADDING}End."
    put(root / "scout/2026-04-13_findings.md", old_entry(claim, "09:00", body))
    first, *lines = mailbox("search", "bastion").stdout.splitlines()
    assert first.endswith(claim)
    assert [line.rstrip() for line in lines] == [f"    {one}".rstrip() for one in body.splitlines()]


def test_the_room_is_shared_and_the_limit_counts_findings(mailbox, root):
    body = "\n\n".join(f"Step {n} of the deploy. {PADDING}Done." for n in range(12))
    entries = (old_entry(f"Runbook {n}", f"09:{n:02}", body) for n in range(40))
    put(root / "scout/2026-04-13_findings.md", "".join(entries))
    for limit in (10, 40):
        printed = mailbox("search", "deploy", "--limit", str(limit)).stdout
        results = re.split(r"(?m)^\[", printed)[1:]
        assert len(results) == limit and 7000 < len(printed) < 8500
        assert printed.count("of the deploy.") == printed.count("Done.")
        without_text = sum("Done." not in result for result in results)
        if limit == 10:
            assert without_text == 0 and results[0].count("Done.") > 1
        else:
            assert f"No room for the text of the last {without_text}." in printed


def test_rows_keep_their_head_and_code_its_fences_and_indents(vault):
    head = "| Port | Use |\n|---|---|\n"
    rows = [f"| {8000 + n} | {'serves the harbour ' * 4}|" for n in range(8)]
    code = [f"    harbour_{n} = connect(port={n}, retries=3)" for n in range(30)]
    lines = [head + "\n".join(rows), "", "## Code", "```python", "def main():", *code, "```"]
    vault.write("scout", "Ports", "\n".join(lines))
    [hit] = vault.search("harbour")
    tables = [text for text in texts(hit) if "|" in text]
    blocks = [text for text in texts(hit) if "connect" in text]
    assert len(tables) > 1 and all(text.startswith(head) for text in tables)
    assert [row for text in tables for row in text.splitlines()[2:]] == rows
    assert len(blocks) > 2
    for block in blocks:
        assert block.startswith("```") and block.endswith("\n```") and block.count("```") == 2
        assert len(set(re.findall(r"(?m)^( *)harbour", block))) == 1


@pytest.mark.parametrize("is_corrected", [False, True])
def test_a_withdrawn_part_is_shown_only_on_request_and_then_labelled(vault, is_corrected):
    id = capture(vault, "scout", "run", REPORT)
    if is_corrected:
        vault.write("scout", "Use a tunnel", supersedes=f"{id}.2")
    else:
        vault.retract(f"{id}.2")
    for query in ("bastion", id):
        [hit] = vault.search(query)
        assert [passage.id for passage in hit.passages] == [f"{id}.1", f"{id}.3"]
    [hit] = vault.search("bastion", withdrawn=True)
    label = "superseded" if is_corrected else "retracted"
    assert [passage.label for passage in hit.passages] == [None, label, None]


@pytest.mark.parametrize(
    ("opening", "line"),
    [("Blame the zebra for these:\n", "- {}"), ("| zebra |\n|---|", "| {} |")],
)
def test_a_withdrawn_lead_in_or_head_is_not_shown_above_later_parts(vault, opening, line):
    lines = [line.format(f"{name} fails. {PADDING}") for name in ("Login", "Billing", "Export")]
    id = vault.write("scout", "Faults", "\n".join([opening, *lines])).id
    assert "zebra" in str(vault.search(f"{id}.3")[0].passages)
    vault.retract(f"{id}.1")
    [hit] = vault.search("export")
    assert "Export fails" in texts(hit)[-1] and "zebra" not in f"{hit.passages} {hit.snippet}"


def test_a_long_correction_is_shown_in_place_of_what_matched(vault):
    wrong = vault.write("scout", "The zebra is to blame")
    right = vault.write("scout", "Uploads", REPORT, supersedes=wrong.id)
    [hit] = vault.search("zebra")
    assert [passage.id for passage in hit.passages] == [f"{right.id}.{n}" for n in (1, 2, 3)]


def test_a_search_for_a_file_or_a_parts_id_shows_only_that(vault):
    id = vault.write("scout", "Uploads", REPORT.replace("20 s", "20 s in ops/ssh.py")).id
    for [hit] in (vault.search("", file="ops/ssh.py"), vault.search(f"{id}.2")):
        assert [passage.id for passage in hit.passages] == [f"{id}.2"]
