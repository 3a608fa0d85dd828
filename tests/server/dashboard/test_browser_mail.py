"""In Chromium: answering, reminding, withdrawing, marking as done and searching."""

import pytest
from playwright.sync_api import expect

from tests.server.dashboard.visiting import link, mail_of, update


def card(page, message):
    return page.locator(f"#m-{message.id}")


def waiting():
    return [message.id for message in mail_of("lead")._board.waiting()[0]]


@pytest.fixture
def plain_page(browser, served):
    """A tab without JavaScript."""
    context = browser.new_context(base_url=served.url, java_script_enabled=False)
    tab = context.new_page()
    tab.goto(link(served))
    yield tab
    context.close()


def test_an_answer_under_a_follow_up_answers_its_question(page):
    scout = mail_of("scout")
    asked = scout.send("lead", "Deploy", "May I deploy?", type="ask")
    follow_up = scout.reply(asked.id, "To staging, I mean.")
    page.goto(f"/ui/mail/{follow_up.id}")
    card(page, follow_up).get_by_role("textbox").fill("Yes.")
    page.get_by_role("button", name="Send to scout").click()
    expect(page.get_by_role("status")).to_contain_text("Sent to scout")
    [answer] = scout.check()
    assert (waiting(), answer.type) == ([], "result")


def test_an_answer_covers_the_follow_ups_that_are_shown_and_ticked(page):
    scout = mail_of("scout")
    asked = scout.send("lead", "Deploy", "May I deploy?", type="ask")
    page.goto(f"/ui/mail/{asked.id}")
    card(page, asked).get_by_role("textbox").fill("Yes.")
    scout.reply(asked.id, "To staging, I mean.")
    apart = scout.reply(asked.id, "The key has expired.")
    update(page)
    card(page, asked).get_by_role("checkbox", name="The key has expired.").uncheck()
    expect(card(page, asked).get_by_role("checkbox", name="To staging")).to_be_checked()
    page.route(
        "**/ui/mail/*", lambda route: route.abort() if is_update(route) else route.fallback()
    )
    unseen = scout.reply(asked.id, "Wait, it is production.")
    page.get_by_role("button", name="Send to scout").click()
    expect(page.get_by_role("status")).to_contain_text("Sent to scout")
    scout.check()
    assert waiting() == [apart.id, unseen.id]


def is_update(route):
    return "x-refresh" in route.request.headers


def test_a_reminder_reaches_only_those_who_owe_an_answer_and_only_until_they_give_it(page, vault):
    for name in ("scout", "builder", "tester"):
        vault.write(name, "Here")
    asked = vault.mail.send("all", "Ready to freeze?", type="ask")
    for name in ("builder", "tester"):
        mail_of(name).check()
    mail_of("scout").reply(asked.id, "Ready.")
    page.goto(f"/ui/mail/{asked.id}")
    card(page, asked).get_by_role("button", name="Remind").click()
    expect(page.get_by_role("status")).to_contain_text("Sent to")
    assert mail_of("scout").check() == []
    mail_of("builder").reply(asked.id, "Ready.")
    assert mail_of("builder").check() == []
    assert [message.labels for message in mail_of("tester").check()] == [("reminder",)]
    page.mouse.move(0, 0)
    update(page)
    expect(page.get_by_role("button", name="Remind")).to_have_text("Remind tester")
    expect(page.locator("main")).not_to_contain_text("still waiting")


def test_a_mistaken_assignment_is_withdrawn_and_its_reader_is_told(page, vault):
    builder = mail_of("builder")
    theirs = mail_of("scout").send("builder", "Theirs", type="assign")
    mine = vault.mail.send("builder", "Drop the orders table", type="assign")
    builder.check()
    page.goto(f"/ui/mail/{theirs.id}")
    expect(page.get_by_text("Withdraw", exact=True)).to_have_count(0)
    page.goto(f"/ui/mail/{mine.id}")
    page.get_by_text("Withdraw", exact=True).click()
    page.get_by_role("button", name="Withdraw this message").click()
    expect(page.get_by_role("status")).to_contain_text("Withdrawn: Drop the orders table")
    expect(card(page, mine).locator("footer")).to_contain_text("withdrawn")
    [told] = builder.check()
    assert "withdrawn" in told.body and waiting() == [theirs.id]


def test_twenty_notes_are_marked_as_done_at_once(page):
    scout = mail_of("scout")
    for number in range(20):
        scout.send("lead", f"Note {number}")
    asked, theirs = scout.send("lead", "Ship it?", type="ask"), scout.send("builder", "Theirs")
    page.goto("/ui/mail?show=waiting")
    page.get_by_label("Select all").check()
    page.get_by_role("checkbox", name="Ship it?").uncheck()
    late = scout.send("lead", "A late one")
    page.mouse.move(0, 0)
    update(page)
    expect(page.locator(".threads")).to_contain_text("A late one")
    page.get_by_role("button", name="Mark as done").click()
    expect(page.get_by_role("status")).to_contain_text("Done: 20 messages")
    expect(page.locator(".threads li")).to_have_count(3)
    assert waiting() == [asked.id, theirs.id, late.id]


def test_mail_is_dealt_with_and_not_sent_by_enter_without_scripts(plain_page, vault):
    page = plain_page
    for subject in ("First", "Second"):
        mail_of("scout").send("lead", subject)
    page.goto("/ui/mail")
    for subject in ("First", "Second"):
        page.get_by_role("checkbox", name=subject).check()
    page.get_by_role("button", name="Mark as done").click()
    expect(page.get_by_role("status")).to_contain_text("Done: 2 messages")

    page.goto("/ui/mail/new?to=scout")
    page.get_by_label("Subject").fill("Audit")
    page.get_by_label("Subject").press("Enter")
    page.get_by_label("Message").fill("The token path.")
    page.get_by_role("button", name="Send").click()
    page.get_by_text("Withdraw", exact=True).click()
    page.get_by_role("button", name="Withdraw this message").click()
    expect(page.get_by_role("status")).to_contain_text("Withdrawn")
    [sent] = vault.mail.messages(sender="lead")
    assert (sent.body, sent.status) == ("The token path.", "superseded")


def test_search_finds_ids_and_senders_once_for_a_conversation_and_within_the_tab(page):
    scout, builder = mail_of("scout"), mail_of("builder")
    answered = scout.send("builder", "Webhook retries", type="ask")
    builder.reply(answered.id, "Five times.")
    scout.check()
    stuck = mail_of("tester@s1").send("builder", "Webhook timeout", type="ask")
    subjects = page.locator(".threads .subject > :first-child")

    def search(words):
        page.get_by_label("Search mail").fill(words)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.goto("/ui/mail")
    for words, found in [
        ("webhook", [stuck, answered]),
        (answered.id[:8], [answered]),
        ("tester webhook", [stuck]),
        ("?", []),
    ]:
        search(words)
        expect(subjects).to_have_text([message.subject for message in found])
    page.goto("/ui/mail?show=waiting")
    search("webhook")
    expect(subjects).to_have_text([stuck.subject])
    expect(page.locator(".tabs [aria-current]")).to_have_text("Waiting")
    page.get_by_role("link", name="All threads").click()
    expect(subjects).to_have_count(2)
    expect(page.get_by_label("Search mail")).to_have_value("webhook")
