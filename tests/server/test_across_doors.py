"""A message sent through each door is read, answered and completed through each of the others."""

import time
from itertools import permutations

import pytest

from tests.mail.test_mail_wake import tmux  # noqa: F401
from tests.server.clients import connected, process
from tests.support import mailbox_json

pytestmark = pytest.mark.slow


class Command:
    name = "terminal"

    def send(self, to, subject):
        self._run("send", to, subject, "Which port?", "--type", "ask", "--no-wake", "--new")

    def read(self):
        return [(m["id"], m["from"], m["subject"], m["body"]) for m in self._run("check")]

    def answer(self, id, sender, subject):
        self._run("reply", id, "4173", "--no-wake")

    def _run(self, *arguments):
        return mailbox_json(*arguments, "--as", self.name)


class Http:
    name = "remote"

    def __init__(self, bridge):
        self.bridge = bridge

    def send(self, to, subject):
        self.bridge.send(subject, self.name, to=to, type="ask", body="Which port?")

    def read(self):
        found = self.bridge.post("check", agentId=self.name)["data"]
        return [(m["id"], m["from"], m["subject"], m["body"]) for m in found]

    def answer(self, id, sender, subject):
        self.bridge.send(subject, self.name, to=sender, body="4173", replyTo=id)
        self.bridge.post("ack", messageId=id, readerId=self.name, completed=True)


class MailboxTools:
    name = "coordinator"

    def __init__(self, tools):
        self.tools = tools

    def send(self, to, subject):
        self.tools.send(to, subject, type="ask", body="Which port?")

    def read(self):
        found = self.tools.read("inbox")["messages"]
        return [(m["id"], m["from"], m["subject"], m["body"]) for m in found]

    def answer(self, id, sender, subject):
        self.tools.send(sender, subject, body="4173", replyTo=id)
        self.tools.manage("ack", messageId=id, completed=True)


class MailTools:
    name = "workspace"

    def __init__(self, tools):
        self.tools = tools

    def send(self, to, subject):
        self.tools.call("mail_send", to=to, topic=subject, body="Which port?")

    def read(self):
        inbox = {"agent": self.name, "folder": "inbox"}
        listed = self.tools.call("mail_list", inbox, status="open")["mails"]
        found = [self.tools.call("mail_get", inbox, id=mail["id"]) for mail in listed]
        return [(m["id"], m["from"], m["topic"], m["body"]) for m in found]

    def answer(self, id, sender, subject):
        self.tools.call("mail_reply", in_reply_to=id, body="4173")


def test_every_door_reads_answers_and_completes_mail_from_every_other(bridge, vault):
    with (
        connected(process("--writable", "--actor", MailboxTools.name)) as coordination,
        connected(process("--writable", "--tools", "mail")) as mail,
    ):
        doors = [Command(), Http(bridge), MailboxTools(coordination), MailTools(mail)]
        for sender, recipient in permutations(doors, 2):
            sender.send(recipient.name, f"{sender.name}-to-{recipient.name}")
        for door, inbox in [(door, door.read()) for door in doors]:
            others = sorted(other.name for other in doors if other is not door)
            expected = [(name, f"{name}-to-{door.name}", "Which port?") for name in others]
            assert sorted(message[1:] for message in inbox) == expected
            for id, sender, subject, _ in inbox:
                door.answer(id, sender, subject)
        for door in doors:
            answers = door.read()
            assert len(answers) == 3
            for id, sender, subject, body in answers:
                assert (subject, body) == (f"{door.name}-to-{sender}", "4173")
                question, _ = vault.mail.thread(id)
                assert (question.status, question.completed_by) == ("done", sender)
    assert len(bridge.subjects(incompleteOnly=True)) == 12


def test_mail_through_either_server_wakes_its_recipient(tmux, bridge, mcp_client):  # noqa: F811
    scout = mcp_client("scout")
    doors = {
        "builder": lambda to: bridge.send(to=to),
        "tester": scout.send,
        "auditor": lambda to: scout.call("mail_send", to=to, topic="port", body="?", new=True),
    }
    for agent, send in doors.items():
        tmux.start(agent)
        send(agent)
    for agent in doors:
        deadline = time.monotonic() + 30
        while not tmux.submitted(agent) and time.monotonic() < deadline:
            time.sleep(0.05)
        [nudge] = tmux.submitted(agent)
        assert nudge.startswith("check mailbox")
