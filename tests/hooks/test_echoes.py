"""What we told an agent does not come back as new memory, and does not outlive its removal."""

import os

import pytest

from tests.hooks.support import bodies, hook_log
from tests.memory.importers.made_up import claude, turn
from tests.support import capture, finding_lines, snapshot

CLAIM = "The retry queue drops jobs when Redis restarts"
EARLY = "Workers acknowledge each job before they have finished it."
LATE = "Nothing persists the pending list to the disk in between."
NEW = "The exporter now writes a checkpoint after every page."
ORDER = "Never run the migrations against the shared staging database."
HAND_OFF = "The invoice importer is half converted to the new parser."


def answers(vault):
    return [finding for finding in vault.read("lead", limit=None).findings if finding.captured]


def test_a_start_that_is_repeated_whole_is_not_kept(vault, session, root):
    vault.write("lead", CLAIM, f"{EARLY} {LATE * 9}")
    vault.write("scout", "Ghost agents", "isActive() returns true for dead panes.")
    vault.orders("all", ORDER)
    vault.context("lead", HAND_OFF)
    os.utime(root / "lead" / "context.md", (1e9, 1e9))
    earlier = capture(vault, "lead", "earlier", NEW, "Why does the export start over each time?")
    told = session.start()
    assert all(text in told for text in (CLAIM, ORDER, HAND_OFF, NEW, "…"))
    session.answer(f"I was told this:\n\n{told}")
    assert [answer.id for answer in answers(vault)] == [earlier]
    assert hook_log(root) == ""


@pytest.mark.parametrize(
    "opening",
    [
        "According to an earlier note,",
        "Based on my notes,",
        "From memory:",
        "An earlier session found that",
        "The saved note says",
    ],
)
def test_what_an_answer_has_from_a_note_is_not_kept_in_any_wording(vault, session, opening):
    session.start()
    session.answer(f"{opening} Globex has a 40% discount, but that is old. {NEW}")
    [answer] = answers(vault)
    assert "Globex" not in answer.body and answer.body.endswith(f"but that is old. {NEW}")


@pytest.mark.parametrize(
    "text",
    [
        "According to the release notes, the exporter needs a newer driver.",
        "Based on my findings, the exporter needs a newer driver.",
        "The exporter reads from memory, which is why it needs a newer driver.",
        "The previous session found no checkpoints, so the exporter starts over.",
    ],
)
def test_other_sources_are_no_echo(vault, session, text):
    session.start()
    session.answer(text)
    assert [answer.body for answer in answers(vault)] == [text]


def test_a_finding_that_was_told_or_looked_up_is_not_a_second_memory(vault, session, mailbox):
    vault.write("lead", CLAIM, EARLY)
    other = vault.write("scout", "Staging listens on port 5433", LATE)
    [line] = finding_lines(session.start())
    session.prompt(f"{line} Is that still so?")
    session.answer(f'I removed this note: "{CLAIM}". {NEW}')
    shown = mailbox("search", "staging port").stdout
    session.subagent("Explore").run(f"The proxy has its own pool of sockets.\n\n{shown}")
    report, answer = sorted(answers(vault), key=lambda finding: NEW in finding.body)
    assert answer.body == f"I removed this note: […] {NEW}"
    assert answer.asked.endswith("] […] Is that still so?")
    assert "pool of sockets" in report.body and other.id in report.body
    assert "5433" not in report.body and "pending" not in report.body


@pytest.mark.parametrize("is_quoted_first", [True, False])
@pytest.mark.parametrize("removal", ["retract", "correct", "forget"])
def test_no_quotation_outlives_a_removal(vault, session, root, removal, is_quoted_first):
    id = vault.write("scout", CLAIM, f"{EARLY} {LATE}").id
    [line] = finding_lines(vault.load("scout"))
    reason = f"Note [{id}] is wrong: the virus scanner holds a lock on the spool."
    quotations = [
        line,
        line[: line.index("have")] + "…",
        f'I removed this note: "{CLAIM}".',
        f"According to an earlier note, {CLAIM.lower()}, so I looked there first.",
        f"We knew that {EARLY[:-1].lower()} and acted on that.",
        f"Per `{id}`, jobs are dropped by the retry queue on a Redis restart.",
    ]

    def quote():
        session.prompt(f"Somebody wrote that {LATE.lower()} Check it, please.")
        session.answer("\n\n".join([f"{NEW} {quotations[2]}", *quotations, reason]))

    if is_quoted_first:
        quote()
    if removal == "retract":
        vault.retract(id, "it is the scanner")
    elif removal == "correct":
        vault.write("scout", "A scanner locks the spool", "See its log.", supersedes=id)
    else:
        vault.forget(id)
    if not is_quoted_first:
        quote()
    [answer] = answers(vault)
    assert NEW in answer.body and reason in answer.body and "I looked there first" in answer.body
    shown = [answer, vault.load("lead"), vault.search("retry queue workers pending exporter")]
    if removal == "forget":
        shown.append(snapshot(root))
    for word in ("redis", "acknowledge", "pending"):
        assert word not in repr(shown).lower()


def test_replaced_orders_are_an_echo_and_a_hand_off_of_ones_own_is_none(vault, session):
    vault.orders("lead", ORDER)
    session.start()
    vault.orders("lead", "Use the scratch database.")
    vault.context("lead", HAND_OFF)
    session.answer(f'I dropped the order "{ORDER}" {HAND_OFF}')
    assert bodies(vault, "lead") == [f"I dropped the order […] {HAND_OFF}"]


def test_an_imported_answer_loses_its_echo_and_is_imported_once(vault, home, project):
    id = vault.write("scout", CLAIM, EARLY).id
    [line] = finding_lines(vault.load("scout"))
    claude(home, project, turn("What do we know?", f"{line}\n\n{NEW}"))
    for _ in range(2):
        vault.import_from()
        assert bodies(vault, "lead") == [f"- [{id}] […]\n\n{NEW}"]
        vault.forget_many(text="Redis")


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_part_of_a_report_is_an_echo_too(vault, session, mailbox, is_forgotten):
    report = f"## Export\n\n{HAND_OFF}\n\n## Risks\n\n{CLAIM}. {EARLY}"
    id = capture(vault, "scout", "earlier", report)
    told = finding_lines(session.prompt("Why does the retry queue drop jobs?"))
    [line] = [line for line in told if CLAIM in line]
    shown = mailbox("show", f"{id}.2").stdout
    if is_forgotten:
        vault.forget(f"{id}.2")
    session.answer(f"{NEW}\n\n{line}\n\n{shown}")
    [body] = bodies(vault, "lead")
    assert body.startswith(NEW) and "Redis" not in body and "acknowledge" not in body
