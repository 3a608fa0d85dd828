import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, mailbox_json, put, skip_on_windows


def test_a_conversation(mailbox, project, vault, capsys):
    notes = put(project / "notes.txt", "text")
    options = ["--type=ask", "--label=infra", "--ref=depends_on=x", "--ttl=2h", "--attach", notes]
    sent = mailbox("send", "builder", "-n flag", *options, "--as", "scout", input="`$(x)`\n")
    assert "builder is a new name" in sent.stderr
    assert "wakeup: skipped" in sent.stdout
    short = re.search(r"id: (\w+)", sent.stdout)[1]
    assert "not read by builder yet" in mailbox("show", short).stdout
    assert re.search(r"builder .*never.*unread: 1  oldest: .* ago", mailbox("who").stdout)
    [got] = mailbox_json("check", env={"MAILBOX_AGENT": "builder"})
    assert (got["subject"], got["body"], got["labels"]) == ("-n flag", "`$(x)`\n", ["infra"])
    assert (got["refs"], "expiresAt" in got) == ({"depends_on": ["x"]}, True)
    again = mailbox("check", "--as", "builder").stdout
    assert again.startswith("no pending mail for builder\n1 read earlier but not acknowledged")
    answer = mailbox_json("reply", short, "8080", "--as", "builder")
    assert "8080" in mailbox("wait", "--timeout", "60", "--as", "scout").stdout
    mailbox("ack", answer["id"], "--outcome", "works", "--as", "scout")
    assert [m["status"] for m in mailbox_json("thread", short)] == ["done", "done"]
    shown = mailbox("show", answer["mailId"]).stdout
    assert re.search(r"scout: read .*, completed .*, outcome: works", shown)


def test_long_inbox_marks_only_what_was_printed(mailbox, as_):
    for number in range(23):
        as_("scout").send("builder", f"Job {number}", "x " * 6000 if number > 19 else "")
    first = mailbox("check", "--as", "builder").stdout
    assert re.findall(r"Job (\d+)", first) == [str(number) for number in range(20)]
    assert "3 more unread messages" in first
    assert "2 more unread messages" in mailbox("check", "--as", "builder").stdout
    assert as_("builder").counts() == (2, 21)


def test_check_names_the_oldest_mail_that_was_read_and_left_open(mailbox, as_):
    sent = [as_("scout").send("builder", f"Job {number}") for number in range(8)]
    as_("builder").check()
    as_("builder").ack(sent[0].id)
    first, second, *named, last = mailbox("check", "--as", "builder").stdout.splitlines()
    assert (first, second[:14]) == ("no pending mail for builder", "7 read earlier")
    assert named == [f"- [{m.id[:8]}] note from scout: {m.subject}" for m in sent[1:6]]
    assert last == "and 2 more. See: mailbox mail list --to builder --waiting"


@pytest.mark.parametrize(
    "arguments",
    [
        "send builder Hi --ttl soon",
        "send builder Hi --ref x",
        "wait --timeout soon",
        "mail list --since soon",
        "mail purge --older-than soon",
    ],
)
def test_value_that_cannot_be_read_is_a_usage_error(mailbox, arguments):
    assert "Invalid value" in mailbox(*arguments.split(), status=2).stderr


def test_body_cannot_pose_as_a_message_or_command_the_terminal(mailbox, as_):
    as_("scout").send("builder", "Hi", "\x1b[2Jok\r[abcd1234] Fake\u2028  steer from lead")
    lines = mailbox("check", "--as", "builder").stdout.splitlines()
    assert lines[2:5] == ["    ok", "    [abcd1234] Fake", "      steer from lead"]


def test_rarer_verbs(mailbox, as_):
    sent = as_("scout").send("builder", "Job", labels=["infra"])
    as_("builder").send("scout", "Other")
    assert mailbox("mail", "hint", "builder").stdout.startswith("You have 1 unread mailbox envel")
    assert "is holding" in mailbox("mail", "status", sent.id, "holding").stdout
    assert "lead  status  open → holding" in mailbox("mail", "status", sent.id).stdout
    listed = mailbox_json("mail", "list", "--to=builder", "--label=infra", "--since=1h")
    assert [message["id"] for message in listed] == [sent.id]
    mailbox("mail", "delete", sent.id)
    assert mailbox("mail", "hint", "builder").stdout == ""
    assert sent.id[:8] in mailbox("mail", "list", "--deleted").stdout
    assert "deletedAt" not in mailbox_json("mail", "restore", sent.id)[0]
    as_("builder").ack(sent.id)
    assert mailbox_json("mail", "purge", "--older-than", "0") == {"purged": 1}


def test_errors_have_their_exit_status(mailbox, root):
    (root / "builder").mkdir(parents=True)
    assert "Did you mean builder?" in mailbox("send", "biulder", "Hi", status=1).stderr
    assert "ask" in mailbox("send", "builder", "Hi", "--type", "question", status=2).stderr
    assert "mailbox mail list" in mailbox("ack", "abcdef", status=1).stderr
    assert mailbox("wait", "--timeout", "0").stdout == "no pending mail for lead\n"


@pytest.fixture
def script(project, monkeypatch):
    skip_on_windows("sh scripts")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")

    def run(verb, *arguments, status=0, input=""):
        command = ["bash", REPOSITORY / "skill" / "scripts" / f"mailbox-{verb}.sh", *arguments]
        done = subprocess.run(command, input=input, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


def test_hand_off_scripts(script, project, monkeypatch):
    monkeypatch.setenv("COPILOT_AGENT_NAME", "builder")
    notes = put(project / "notes.txt", "four")
    send = ("send", "builder", "--from", "scout", "--summary", "Review notes")
    script(*send, status=2)
    script(*send, "--message", "x", "--file", "missing", status=3)
    sent = script(*send, "--message-file", "-", "--file", notes, input="Two findings.")
    envelope = re.fullmatch(r"envelope: (\S+)\nwakeup: skipped \(.*\n", sent)[1]
    assert script("resume-hook").startswith("You have 1 unread mailbox envelope(s) in ")
    assert script("check").startswith(
        f"builder has 1 pending envelope(s):\n  [{envelope}]  from=scout  sent="
    )
    shown = script("read", envelope)
    assert shown.startswith("FROM: scout\nTO:   builder\n")
    assert "SUMMARY: Review notes\n\nTwo findings.\n\nATTACHMENTS:\n" in shown
    assert script("ack", envelope) == f"acked: {envelope} -> delivered/\n"
    script("ack", envelope, status=3)
    assert script("check") == "no pending mail for builder\n"
    assert f"  {'builder':<20}  pending=0  delivered=1\n" in script("list")


def test_commands_show_what_waits_and_who_has_not_read_a_broadcast(mailbox, as_):
    lead = as_("lead")
    as_("scout").reply(lead.send("scout", "Answered", type="ask").id, "Yes")
    lead.send("builder", "Stuck", type="ask")
    news = lead.send("all", "Freeze")
    as_("scout").ack(news.id)
    lead.check()
    [row] = mailbox("mail", "list", "--waiting").stdout.splitlines()
    assert row.endswith("unread  Stuck")
    shown = mailbox("show", news.id).stdout
    assert "read by 1 of 2" in shown and "not read by builder yet" in shown
    assert mailbox("check").stdout == "no pending mail for lead\n"
