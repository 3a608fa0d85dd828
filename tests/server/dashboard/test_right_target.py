"""In Chromium: an action reaches what it was aimed at, and no words are lost on the way."""

import pytest
from playwright.sync_api import expect

from tests.server.dashboard.visiting import link, mail_of, update
from tests.server.serving import serving
from tests.support import made_up_token, put


def card(page, message):
    return page.locator(f"#m-{message.id}")


def test_each_message_in_a_thread_has_its_own_reply(page):
    first = mail_of("scout").send("lead", "Questions", "May I read the logs?", type="ask")
    other = mail_of("builder").send(
        "lead", "Questions", "May I deploy to prod?", type="ask", reply_to=first.id
    )
    page.goto("/ui")
    page.locator(f"#stuck a[href*='{first.id}']").click()
    page.get_by_role("textbox", name="May I read the logs?").fill("Yes, go ahead.")
    expect(card(page, other).get_by_role("textbox")).to_be_hidden()
    page.get_by_role("button", name="Send to scout").click()
    expect(page.get_by_role("status")).to_contain_text("Sent to scout")
    [answer] = mail_of("lead").messages(sender="lead")
    assert (answer.to, answer.reply_to, answer.body) == ("scout", first.id, "Yes, go ahead.")
    assert mail_of("lead").get(other.id).status == "open"
    expect(card(page, answer)).to_contain_text("Yes, go ahead.")


def test_a_link_scrolls_to_its_message(page):
    thread = [mail_of("scout").send("builder", "Long", "A line.\n" * 30)]
    for _ in range(4):
        thread.append(mail_of("scout").send("lead", "Long", "More.\n" * 30, reply_to=thread[0].id))
    page.goto("/ui")
    page.locator(f"#stuck a[href*='{thread[2].id}']").click()
    expect(card(page, thread[2]).get_by_role("heading")).to_be_in_viewport()
    page.goto(f"/ui/mail/{thread[3].id[:8]}")
    expect(card(page, thread[3]).get_by_role("heading")).to_be_in_viewport()


def test_the_focus_stays_with_its_finding_when_another_arrives(page, vault):
    aimed = vault.write("scout", "The wrong one")
    page.goto("/ui/agents/scout")
    page.locator(f"#retract-{aimed.id} > summary").focus()
    new = vault.write("scout", "A new one")
    update(page)
    expect(page.locator("#findings")).to_contain_text("A new one")
    page.keyboard.press("Enter")
    expect(page.locator("[open] > form")).to_contain_text(f"“The wrong one” {aimed.id}")
    expect(page.locator("[open] [name=why]")).to_be_focused()
    page.keyboard.type("not so\n")
    expect(page.get_by_role("status")).to_contain_text("Retracted: The wrong one")
    assert [vault.show(f.id).status for f in (aimed, new)] == ["retracted", "current"]


def test_rows_hold_still_under_the_mouse(page, vault):
    aimed = vault.write("scout", "Aimed at")
    page.goto("/ui/agents/scout")
    page.locator(f"#pin-{aimed.id}").hover()
    new = vault.write("scout", "A new one")
    page.clock.fast_forward(60_000)  # the mouse has long been at rest
    expect(page.locator("#live")).to_have_text("Paused")
    expect(page.locator("main")).not_to_contain_text("A new one")
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_role("status")).to_contain_text("Pinned: Aimed at")
    expect(page.locator("#findings")).to_contain_text("A new one")
    assert not vault.show(new.id).pinned


def test_an_open_form_outlives_its_row(page, vault):
    aimed = vault.write("scout", "Aimed at")
    page.goto("/ui/agents/scout")
    page.locator(f"#retract-{aimed.id} > summary").press("Enter")
    page.get_by_label("Why is it wrong?").fill("half a reas")
    for n in range(20):
        vault.write("scout", f"Newer {n}")
    update(page)
    expect(page.locator("#findings")).to_contain_text("Newer 19")
    expect(page.locator("[open] [name=why]")).to_be_focused()
    page.keyboard.type("on\n")
    expect(page.get_by_role("status")).to_contain_text("Retracted: Aimed at")
    assert vault.show(aimed.id).history[-1].why == "half a reason"


def test_retracting_what_has_just_been_corrected_leaves_the_correction_pinned(page, vault):
    wrong = vault.write("scout", "TTL is 60 s", pin=True)
    page.goto(f"/ui/findings/{wrong.id}")
    page.locator(f"#retract-{wrong.id} > summary").click()
    right = vault.write("scout", "TTL is 900 s", supersedes=wrong.id)
    page.get_by_role("button", name="Retract this finding").click()
    expect(page.get_by_role("alert")).to_contain_text("meanwhile")
    assert vault.show(right.id).pinned and vault.show(wrong.id).status == "superseded"


def test_a_secret_in_a_reason_can_be_masked(page, vault):
    found = vault.write("scout", "Key")
    page.goto(f"/ui/findings/{found.id}")
    page.locator(f"#retract-{found.id} > summary").click()
    page.get_by_label("Why is it wrong?").fill(f"it is {made_up_token()}")
    page.get_by_role("button", name="Retract this finding").click()
    page.get_by_label("Mask the secrets").check()
    page.get_by_role("button", name="Retract this finding").click()
    expect(page.get_by_role("status")).to_contain_text("Retracted")
    assert vault.show(found.id).history[-1].why == "it is [REDACTED]"


def test_commands_and_sums_show_as_written_and_the_raw_text_is_on_offer(page, vault):
    line = r"rm -rf build/*/tmp/* and 2*3*4 in C:\temp\.cache\*"
    body = f"# Steps\n\n**Never** {line}"
    found, sent = vault.write("scout", "Clean", body), vault.mail.send("scout", "Clean", body)
    for address in (f"/ui/findings/{found.id}", f"/ui/mail/{sent.id}"):
        page.goto(address)
        expect(page.locator(".prose p")).to_have_text(f"Never {line}")
        page.get_by_text("Raw text").click()
        assert page.locator(".raw pre").inner_text() == body


@pytest.mark.parametrize("query", ["", "?task=ghost+agents"])
def test_copy_gives_the_block_as_it_is_now(page, vault, query):
    wrong = vault.write("scout", "Ghost agents are harmless")
    vault.write("scout", "Ghost agents hold locks")
    page.goto(f"/ui/agents/scout{query}")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    vault.retract(wrong.id)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == vault.load("scout", "ghost agents" if query else None)
    assert "harmless" not in copied + page.locator("#block").text_content()


def test_a_draft_survives_mark_as_done_a_reload_and_back_until_it_is_sent(page):
    asked = mail_of("scout").send("lead", "Ship it?", type="ask")
    page.goto(f"/ui/mail/{asked.id}")
    draft = card(page, asked).get_by_role("textbox")
    draft.fill("Yes.\nTag it first.")
    page.get_by_role("button", name="Mark as done").click()
    expect(page.get_by_role("status")).to_contain_text("Done")
    expect(draft).to_have_value("Yes.\nTag it first.")
    page.reload()
    expect(draft).to_have_value("Yes.\nTag it first.")
    page.get_by_role("link", name="Overview").click()
    page.go_back()
    expect(draft).to_have_value("Yes.\nTag it first.")
    draft.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Sent to scout")
    assert page.evaluate("localStorage.length") == 0


def test_a_draft_is_for_one_recipient_and_can_be_discarded(page):
    page.goto("/ui/mail/new?to=scout")
    page.get_by_label("Subject").fill("For scout")
    page.goto("/ui/mail/new?to=builder")
    expect(page.get_by_label("Subject")).to_have_value("")
    page.goto("/ui/mail/new?to=scout")
    expect(page.get_by_label("Subject")).to_have_value("For scout")
    with page.expect_navigation():
        page.get_by_role("button", name="Discard it").click()
    expect(page.get_by_label("Subject")).to_have_value("")


def test_a_draft_survives_a_restart_of_the_server(page):
    asked = mail_of("scout").send("lead", "Ship it?", type="ask")
    with serving() as first:
        page.goto(link(first).replace("/ui", f"/ui/mail/{asked.id}"))
        page.get_by_role("textbox", name="Ship it?").fill("Not before Monday.")
    page.get_by_role("button", name="Send to scout").click()
    expect(page.locator(".refusal")).to_contain_text("The server did not answer")
    update(page)
    expect(page.locator("#connection")).to_contain_text("Not updating")
    with serving() as second:
        tab = page.context.new_page()
        page.close()
        tab.goto(link(second).replace("/ui", f"/ui/mail/{asked.id}"))
        expect(tab.get_by_role("textbox", name="Ship it?")).to_have_value("Not before Monday.")


def test_a_refusal_keeps_the_attachments_and_outlasts_an_update(page, tmp_path):
    asked = mail_of("scout").send("lead", "The key?", type="ask")
    page.goto(f"/ui/mail/{asked.id}")
    page.get_by_role("textbox", name="The key?").fill(f"Use {made_up_token()}")
    page.locator("[type=file]").set_input_files(put(tmp_path / "plan.txt", "the plan"))
    page.get_by_role("textbox", name="The key?").press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("holds a secret")
    mail_of("builder").reply(asked.id, "One more thing")
    update(page)
    expect(page.locator("#messages")).to_contain_text("One more thing")
    expect(page.get_by_role("alert")).to_contain_text("holds a secret")
    page.get_by_label("Mask the secrets").check()
    page.get_by_role("button", name="Send to scout").click()
    expect(page.get_by_role("status")).to_contain_text("Sent to scout")
    [reply] = mail_of("scout").messages(sender="lead")
    assert reply.body == "Use [REDACTED]"
    assert [file.path.read_text() for file in reply.attachments] == ["the plan"]
