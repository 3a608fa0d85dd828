"""Threads, receipts, and the forms that send."""

import re
import time

from tests.server.clients import Bridge
from tests.server.dashboard.visiting import mail_of, signed_in, text, walk
from tests.server.serving import serving
from tests.support import made_up_token


def subjects(pages):
    return re.findall(r'class="subject"><span class="one-line">([^<]*)', "".join(pages))


def test_threads_are_listed_once_each_by_their_latest_message(web, vault):
    sent = [vault.mail.send("scout", f"Job {n}") for n in range(30)]
    mail_of("scout").reply(sent[1].id, "Done")
    mail_of("builder").send("tester", "Elsewhere")
    jobs = ["Job 1", *(f"Job {n}" for n in reversed(range(30)) if n != 1)]
    pages = list(walk(web, "/ui/mail"))
    assert len(pages) == 2 and subjects(pages) == ["Elsewhere", *jobs]
    assert subjects(walk(web, "/ui/mail?agent=scout")) == jobs
    waiting = [f"Job {n}" for n in range(30) if n != 1]
    assert subjects(walk(web, "/ui/mail?show=waiting")) == [*waiting, "Job 1", "Elsewhere"]
    assert subjects(walk(web, "/ui/mail?show=waiting&agent=scout")) == waiting


def test_only_mail_that_expects_something_is_waiting(web, vault):
    mail = vault.mail
    mail.send("all", "News")
    mail.send("all", "Anyone?", type="ask")
    time.sleep(0.002)  # mail keeps only milliseconds
    mail.set_status(mail.send("scout", "Held").id, "holding")
    mail.set_status(mail.send("scout", "Replaced").id, "superseded")
    mail_of("scout").ack(mail.send("scout", "Finished").id)
    [deleted] = mail.delete(mail.send("scout", "Deleted").id)
    assert subjects(walk(web, "/ui/mail?show=waiting")) == ["Anyone?", "Held"]
    assert "Deleted" not in text(web, "/ui/mail") + text(web, "/ui")
    assert "deleted" in text(web, f"/ui/mail/{deleted.id}")


def test_requests_to_the_viewer_and_urgent_mail_come_first_and_read_answers_not_at_all(web, vault):
    scout = mail_of("scout")
    for n in range(6):
        mail_of("builder").reply(scout.send("builder", f"Answered {n}", type="ask").id, "Yes")
    scout.check()
    scout.send("builder", "Stuck", type="assign")
    scout.send("builder", "Urgent", priority="high")
    scout.send("lead", "For you", type="ask")
    assert subjects(walk(web, "/ui/mail?show=waiting")) == ["For you", "Urgent", "Stuck"]
    assert "3 messages waiting" in text(web, "/ui")


def test_a_broadcast_says_who_has_not_read_it(web, vault):
    for name in ("scout", "builder", "tester"):
        vault.write(name, "Here")
    sent = vault.mail.send("all", "Freeze", refs={"pr": 12, "files": ["a.py", "b.py"]})
    mail_of("scout").ack(sent.id)
    assert "read by 1 of 3" in text(web, "/ui/mail")
    thread = text(web, f"/ui/mail/{sent.id}")
    assert "Not read by builder, tester" in thread and "pr12 filesa.py, b.py" in thread


def test_an_unknown_recipient_is_confirmed_before_it_becomes_an_agent(web, vault):
    vault.write("builder", "Here")
    for to in ("buidlr", "everyone", "builder, scout"):
        answer = web.post("/ui/mail/new", data={"to": to, "subject": "S", "new": "another"})
        assert answer.status_code == 400 and "--new" not in answer.text, to
    assert vault.mail.messages() == []
    web.post("/ui/mail/new", data={"to": "buidlr", "subject": "S", "new": "buidlr"})
    assert [message.to for message in vault.mail.messages()] == ["buidlr"]


def test_a_thread_shows_each_readers_receipt(web, vault):
    sent = vault.mail.send("all", "Freeze")
    assert "Nobody has read it" in text(web, f"/ui/mail/{sent.id[:8]}")
    mail_of("scout").check()
    mail_of("builder").ack(sent.id, outcome="merged first")
    thread = text(web, f"/ui/mail/{sent.id}")
    assert "scout read it just now builder" in thread
    assert "builder read it just now, completed just now: merged first" in thread


def test_only_ones_own_mail_can_be_marked_as_done(web, vault):
    mine, theirs = (mail_of("scout").send(to, "Look") for to in ("lead", "builder"))
    assert "Mark as done" in text(web, f"/ui/mail/{mine.id}")
    assert "Mark as done" not in text(web, f"/ui/mail/{theirs.id}")
    assert web.post(f"/ui/mail/{theirs.id}/ack").status_code == 400
    assert "Mark as done" not in web.post(f"/ui/mail/{mine.id}/ack").text
    assert [vault.mail.get(m.id).status for m in (mine, theirs)] == ["done", "open"]


def test_ticked_mail_is_marked_as_done_all_or_none(web, vault):
    mine, theirs = (mail_of("scout").send(to, "Look") for to in ("lead", "builder"))
    assert "No mail is ticked" in web.post("/ui/mail/ack").text
    refused = web.post("/ui/mail/ack", data={"ids": [mine.id, theirs.id]})
    assert refused.status_code == 400 and refused.text.count('name="ids"') == 2
    assert vault.mail.get(mine.id).status == "open"


def test_a_search_lists_each_thread_on_one_page_only(web, vault):
    sent = [vault.mail.send("scout", f"Job {n}") for n in range(27)]
    vault.mail.reply(sent[0].id, "Hurry")
    jobs = ["Job 0", *(f"Job {n}" for n in range(26, 0, -1))]
    for query in ("q=job", "q=scout&show=waiting"):
        assert subjects(walk(web, f"/ui/mail?{query}")) == jobs


def test_a_reminder_of_an_earlier_release_does_not_say_that_finished_work_waits(web, vault):
    job = vault.mail.send("scout", "Job", type="assign")
    body = f"This is still waiting: mailbox show {job.id[:8]}"
    vault.mail.send("scout", "Job", body, labels="reminder", reply_to=job.id)
    mail_of("scout").ack(job.id)
    thread = text(web, f"/ui/mail/{job.id}")
    assert "no longer needed" in thread and "still waiting" not in thread + text(web, "/ui/mail")


def test_a_notice_is_shown_once_and_not_spent_on_a_live_update(web):
    letter = {"to": "all", "subject": "Hello"}
    thread = web.post("/ui/mail/new", data=letter, follow_redirects=False).headers["location"]
    assert "Sent to all" not in web.get("/ui", headers={"X-Refresh": "1"}).text
    assert "Sent to all. Wake-up: skipped" in text(web, thread)
    assert "Sent to all" not in text(web, thread)


def test_uploads_keep_their_bytes_and_a_plain_name(web, vault, tmp_path):
    files = [("files", (name, b"\0\xff\r\n")) for name in ("a.bin", "dir/a.bin", "..", "é" * 300)]
    web.post("/ui/mail/new", data={"to": "all", "subject": "Files"}, files=files).raise_for_status()
    [sent] = vault.mail.messages()
    assert [file.name for file in sent.attachments][:3] == ["a.bin", "a-2.bin", "file"]
    assert [file.path.read_bytes() for file in sent.attachments] == [b"\0\xff\r\n"] * 4
    assert not list((tmp_path / "temp").glob("tmp*"))


def test_what_the_vault_refuses_is_explained_and_not_sent(web, vault, tmp_path):
    asked = mail_of("scout").send("lead", "Well?")
    letter = {"to": "scout", "subject": "S", "body": "My words"}
    secret = {"files": ("keys.txt", made_up_token())}
    for address, change, files, cause in [
        ("new", {"subject": " "}, None, "The subject is empty"),
        ("new", {"to": "all", "type": "assign"}, None, "requires a specific recipient"),
        ("new", {"body": "My words" * 140_000}, None, "over the limit of 1 MiB"),
        ("new", {}, secret, "attachment keys.txt"),
        (asked.id, {}, secret, "Choose the attachments again"),
    ]:
        answer = web.post(f"/ui/mail/{address}", data=letter | change, files=files)
        assert answer.status_code == 400 and cause in answer.text, cause
        assert "My words</textarea>" in answer.text and str(tmp_path) not in answer.text
    assert "The reply is empty" in web.post(f"/ui/mail/{asked.id}", data={"body": " "}).text
    assert [message.status for message in vault.mail.messages()] == ["open"]


def test_mail_that_never_expires_opens_east_of_greenwich(project):
    with serving(env={"TZ": "EAST-7"}) as served, signed_in(served) as web:
        id = Bridge(served.http).send(ttlMs=2**53)["id"]
        assert "expires 9999-12-31 23:59 UTC" in text(web, f"/ui/mail/{id}")
        assert web.get(f"/ui/mail/{id}/attachments/{'9' * 5000}").status_code == 404
