"""In Chromium: updates, notices, touch targets and the focus, which all pages share."""

from playwright.sync_api import expect

from tests.server.dashboard.visiting import mail_of, update
from tests.support import made_up_token

PHONE = {"width": 375, "height": 667}

# Links in running text are as high as their line.
SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, summary, select, input")]
    .filter((target) => !target.matches("p:not(.crumbs, .facts) a, pre a, .prose a, .history a"))
    .map((target) => target.matches("[type=checkbox]") ? target.closest("label") : target)
    .filter((target) => target.checkVisibility() && target.getBoundingClientRect().height < 43.9)
    .map((target) => target.outerHTML)"""


def test_a_thread_updates_under_a_resting_mouse_and_its_button_stays_put(page):
    asked = mail_of("scout").send("builder", "Port?", "A line.\n\n" * 30, type="ask")
    later = mail_of("scout").send("builder", "And the host?", type="ask", reply_to=asked.id)
    page.set_viewport_size(PHONE)
    page.goto(f"/ui/mail/{asked.id}")
    button = page.locator(f"#chase-{later.id}")
    button.hover()
    before = button.bounding_box()
    mail_of("builder").ack(asked.id, outcome="It is 8080. " * 20)
    mail_of("builder").reply(asked.id, "See the outcome.")
    page.clock.fast_forward(60_000)
    expect(page.locator("#messages")).to_contain_text("See the outcome.")
    assert abs(button.bounding_box()["y"] - before["y"]) <= 1


def test_a_page_that_holds_news_back_says_so_in_a_narrow_window(page, vault):
    aimed = vault.write("scout", "Aimed at")
    page.set_viewport_size(PHONE)
    page.goto("/ui/agents/scout")
    page.locator(f"#pin-{aimed.id}").hover()
    vault.write("scout", "A new one")
    page.clock.fast_forward(60_000)
    sign = page.get_by_text("Paused").locator("visible=true")
    expect(sign).to_be_in_viewport()
    page.mouse.move(0, 0)
    page.locator("main").dispatch_event("pointerleave")
    update(page)
    expect(page.locator("#findings")).to_contain_text("A new one")
    expect(sign).to_have_count(0)


def test_a_notice_leaves_every_button_in_reach_and_goes_at_the_next_refusal(page):
    asked = mail_of("scout").send("lead", "The key?", "A line.\n\n" * 30, type="ask")
    page.set_viewport_size(PHONE)
    page.goto(f"/ui/mail/{asked.id}")
    page.get_by_role("textbox").fill("Soon.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Sent to scout")
    page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    last, notice = page.locator(".message").last, page.get_by_role("status")
    box = last.bounding_box()
    assert box["y"] + box["height"] <= notice.bounding_box()["y"]

    page.locator(f"#reply-{asked.id}").evaluate("reply => reply.open = true")
    page.get_by_role("textbox").fill(f"Use {made_up_token()}")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("holds a secret")
    expect(notice).to_have_count(0)


def test_on_a_phone_the_logo_has_a_name_and_every_target_is_44_pixels_high(page, vault):
    vault.orders("scout", "Be **brief**.")
    found = vault.write("scout", "Ghost agents", "Dead panes look alive.", pin=True)
    asked = mail_of("scout").send("lead", "Ship it?", "**Tests** pass.", type="ask")
    mine = vault.mail.send("scout", "Audit", type="assign")
    page.set_viewport_size({"width": 320, "height": 667})
    expect(page.locator(".brand")).to_have_accessible_name(page.title().split(" · ")[-1])
    mail = ["/ui/mail", "/ui/mail/new", f"/ui/mail/{asked.id}", f"/ui/mail/{mine.id}"]
    memory = ["/ui/agents/scout", "/ui/search", f"/ui/findings/{found.id}", "/ui/runs"]
    for address in ["/ui", *mail, *memory]:
        page.goto(address)
        assert page.evaluate(SMALL_TARGETS) == [], address
        assert page.evaluate("document.documentElement.scrollWidth") == 320, address


def test_the_focus_stays_near_a_finding_that_is_retracted(page, vault):
    kept, wrong, other = (vault.write("scout", f"Ghost {name}") for name in ("a", "b", "c"))

    def retract(finding):
        page.locator(f"#retract-{finding.id} > summary").press("Enter")
        expect(page.locator("[open] [name=why]")).to_be_focused()
        page.keyboard.type("not so\n")
        expect(page.get_by_role("status")).to_contain_text(f"Retracted: {finding.subject}")

    page.goto(f"/ui/findings/{other.id}")
    retract(other)
    expect(page.locator("main:focus-within")).to_have_count(1)
    page.goto("/ui/search?q=ghost")
    retract(wrong)
    expect(page.locator(f"#f-{kept.id}")).to_be_focused()
    page.goto("/ui/search?q=ghost&withdrawn=1")
    retract(kept)
    expect(page.locator(f"#f-{kept.id}")).to_be_focused()


def test_the_focus_stays_with_a_message_that_is_marked_as_done(page):
    note = mail_of("scout").send("lead", "Look")
    page.goto(f"/ui/mail/{note.id}")
    page.get_by_role("button", name="Mark as done").press("Enter")
    expect(page.locator(f"#m-{note.id}")).to_be_focused()
    mail_of("scout").reply(note.id, "One more thing")
    update(page)
    expect(page.locator("#messages")).to_contain_text("One more thing")
    page.get_by_role("button", name="Close").press("Enter")
    expect(page.locator(f"#m-{note.id}")).to_be_focused()
