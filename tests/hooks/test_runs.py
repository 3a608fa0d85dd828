"""The record of a run: all of it is saved, and one that release 1.1 stored means the same."""

import json

from mailbox_vault import hosts
from mailbox_vault.hooks import dispatch, runs, step
from tests.support import run_mailbox

STORED_BY_1_1 = {
    "key": "abcd1234",
    "session": "s",
    "host": "claude",
    "started": 1.5,
    "process": ["12", "34"],
    "cwd": "/project",
    "kind": "subagent",
    "agent": "Explore",
    "team": "alpha",
    "anonymous": True,
    "home": "builder",
    "keeps": False,
    "welcomed": True,
    "compacted": True,
    "settled": True,
    "task": "Audit the refunds",
    "asked": "Go on",
    "tries": 3,
    "documents": {"orders": "aaaaaaaa"},
    "context_stamp": [10, 20],
    "mail_sign": "bbbbbbbb",
    "mail_time": 2.5,
    "ids": ["shown123"],
    "known": ["known123"],
    "withdrawn": ["wrong123 then"],
    "files": ["/project/a.py"],
    "searched": "cccccccc",
    "spent": 700,
    "watched": {"/project/ledger.jsonl": [30, 40]},
    "noted": [{"time": 2.0, "moment": "start", "about": "", "rows": []}],
    "left": [["left1234", "builder/captured/a.md"]],
    "handed_back": "The report.",
    "sent": "The message.",
    "reports": ["An older report."],
    "marker": "builder/marker.md",
    "active": True,
    "due": True,
    "ended": True,
}


def test_record_of_release_1_1_is_read_and_saved_with_the_same_keys(vault, root):
    record = root / ".vault/runs/abcd1234.json"
    record.parent.mkdir(parents=True)
    record.write_text(json.dumps(STORED_BY_1_1))
    run = runs.find(vault.location, "abcd1234")
    assert (run.captures, run.needs_archive, run.mailbox) == (False, True, "builder")
    assert (run.shown_ids, run.known_ids) == (["shown123"], ["known123"])
    assert (run.search_retries, run.chars_told) == (3, 700)
    assert (run.prompt_hash, run.mail_token) == ("cccccccc", "bbbbbbbb")
    run.save(vault.location)
    assert json.loads(record.read_text()) == STORED_BY_1_1 | {
        "chars_said": {},
        "has_topic": False,
        "awaits_answer": False,
        "checkout": [],
        "edited": [],
        "watched_commands": 0,
        "knows_unfinished": False,
        "mistakes_told": [],
        "address": "",
        "changed": {},
        "entered": "",
        "must_stop": False,
        "overlaps_seen": [],
        "vaults": [],
        "agent_type": "",
        "chars_recalled": 0,
        "loaded": "",
    }


def shorten_stamps(root):
    """Make each run's stamps as release 1.1 stored them: a size and one time."""
    for record in root.glob(".vault/runs/*.json"):
        run = json.loads(record.read_text())
        run["context_stamp"] = run["context_stamp"][:2]
        run["watched"] = {path: stamp[:2] for path, stamp in run["watched"].items()}
        record.write_text(json.dumps(run))


def test_stamps_of_release_1_1_neither_repeat_nor_lose_a_withdrawal(session, vault, root):
    first, second = vault.write("lead", "The port is 8443"), vault.write("lead", "TTL is 900 s")
    session.start()
    vault.retract(first.id)
    assert first.id in session.step()
    shorten_stamps(root)
    assert session.step() == ""
    shorten_stamps(root)
    vault.retract(second.id)
    news = session.step()
    assert second.id in news and first.id not in news


def test_stamp_of_release_1_1_does_not_make_anothers_context_ones_own(session, root):
    session.start()
    run_mailbox("context", "lead", "Half of the refunds.")
    session.step(command="mailbox context lead 'Half of the refunds.'")
    run_mailbox("context", "lead", "All of the fonts.")
    session.step()
    shorten_stamps(root)
    session.step(command="mailbox context lead")
    assert "Half of the refunds." in session.start("compact")


def test_list_that_a_step_changes_in_place_is_saved(session, vault, monkeypatch):
    session.start(), session.step()
    monkeypatch.setattr(step, "corrections", lambda location, run, room: run.files.append("a.py"))
    host = hosts.named("claude")
    [event] = host.events({**session.fields, "hook_event_name": "PostToolBatch"}, "")
    dispatch.handle(vault.location, host, event)
    assert runs.find(vault.location, event.key).files == ["a.py"]


def test_quiet_step_shows_that_the_run_is_alive_and_leaves_its_record_alone(session, root):
    session.start(), session.step()
    [record] = root.glob(".vault/runs/*.json")
    before = record.stat()
    assert session.step() == ""
    after = record.stat()
    assert after.st_ino == before.st_ino and after.st_mtime_ns > before.st_mtime_ns
