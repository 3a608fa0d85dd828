"""In Chromium: a message goes when it is meant to, to whom it is meant for, and whole."""

from playwright.sync_api import expect

from tests.server.dashboard.visiting import mail_of
from tests.support import put


def hold_the_next_send(page):
    """Keep a form on its way, until the function that this gives is called."""
    held = []

    def hold(route):
        if "x-in-place" in route.request.headers and not held:
            held.append(route)
        else:
            route.fallback()

    def release():
        while not held:
            page.evaluate("0")  # lets Playwright call `hold`
        held[0].fallback()

    page.route("**/ui/**", hold)
    return release


def test_enter_moves_on_to_the_text_and_sends_nothing(page, vault):
    found = vault.write("builder", "Here", "Old text")
    page.goto("/ui/mail/new")
    page.get_by_label("Type").select_option("assign")
    page.get_by_label("To", exact=True).focus()
    page.keyboard.type("builder\nAudit\n")
    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.type("The token path.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Sent to builder")
    assert [(m.subject, m.body) for m in vault.mail.messages()] == [("Audit", "The token path.")]

    page.goto(f"/ui/findings/{found.id}/correct")
    page.get_by_label("Subject").fill("There")
    page.keyboard.press("Enter")
    expect(page.locator("textarea")).to_be_focused()
    assert vault.show(found.id).status == "current"


def test_an_address_that_never_existed_is_confirmed_first(page, vault):
    vault.write("builder", "Here")
    page.goto("/ui/mail/new?to=builder@s9")
    page.get_by_label("Subject").fill("Audit")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean builder?")
    assert vault.mail.messages() == []
    page.get_by_label("This is a new address: builder@s9").check()
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("status")).to_contain_text("Sent to builder@s9")


def test_what_is_typed_during_a_slow_reply_stays_as_a_draft(page):
    asked = mail_of("scout").send("lead", "Ship it?", type="ask")
    page.goto(f"/ui/mail/{asked.id}")
    box = page.locator(f"#m-{asked.id}").get_by_role("textbox")
    release = hold_the_next_send(page)
    box.fill("Yes.")
    box.press("Control+Enter")
    page.keyboard.type(" Tag it first.")
    release()
    expect(page.get_by_role("status")).to_contain_text("Sent to scout")
    expect(box).to_have_value("Tag it first.")
    expect(box).to_be_focused()
    expect(page.locator(".restored")).to_contain_text("was not sent")
    page.reload()
    expect(box).to_have_value("Tag it first.")
    assert [message.body for message in mail_of("scout").check()] == ["Yes."]


def test_what_is_typed_during_a_slow_send_or_save_keeps_its_page_open(page, vault):
    vault.orders("scout", "Be brief.")
    for address, left in [
        ("/ui/mail/new?to=scout", "More."),
        ("/ui/edit/orders/scout", "First. More."),
    ]:
        page.goto(address)
        for subject in page.get_by_label("Subject").all():
            subject.fill("Audit")
        release = hold_the_next_send(page)
        page.locator("textarea").fill("First.")
        page.keyboard.press("Control+Enter")
        page.keyboard.type(" More.")
        release()
        expect(page.locator(".restored")).to_contain_text("was not")
        expect(page.locator("textarea")).to_have_value(left)
    assert (vault.mail.messages()[0].body, vault.orders("scout").strip()) == ("First.", "First.")


def test_attachments_add_up_and_can_be_taken_off(page, vault, tmp_path):
    page.goto("/ui/mail/new?to=all")
    page.get_by_label("Subject").fill("Logs")
    for name in ("a.log", "<b>.log", "c.log"):
        page.locator("[type=file]").set_input_files(put(tmp_path / name, name))
    assert page.locator("[type=file]").evaluate("input => input.files.length") == 3
    page.get_by_role("button", name="Remove <b>.log").click()
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("status")).to_contain_text("Sent to all")
    [sent] = vault.mail.messages()
    assert [file.path.read_text() for file in sent.attachments] == ["a.log", "c.log"]
