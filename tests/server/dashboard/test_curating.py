"""In Chromium: correcting, keeping, forgetting, editing and browsing."""

import json
import re

from playwright.sync_api import expect

from tests.learning.support import FIXED, RULE, TRAP, WISH, learn, session
from tests.server.dashboard.visiting import captured
from tests.support import commit_all, put

FACTS = ("The cache lasts 60 s.", "Workers read queue.toml.", "Deploys need a tag.")
REPORT = "\n\n".join(f"## Topic {n}\n\n{fact} {'So it is. ' * 25}" for n, fact in enumerate(FACTS))


def card(page, id):
    return page.locator(f"[id='f-{id}']")


def test_a_correction_takes_the_findings_place_and_its_pin(page, vault):
    wrong = vault.write("scout", "TTL is 60 s", "Set in the config.", pin=True)
    page.goto("/ui/agents/scout")
    page.get_by_role("link", name="Correct").click()
    expect(page.get_by_label("What is true")).to_have_value("Set in the config.")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_role("alert")).to_contain_text("same as before")
    page.get_by_label("Subject").fill("TTL is 900 s")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.locator("#block")).to_contain_text("(pinned) TTL is 900 s: Set in the config.")
    assert vault.show(wrong.id).status == "superseded"


def test_a_retraction_is_undone_from_the_withdrawn_findings(page, vault):
    found = vault.retract(vault.write("scout", "True after all").id, "doubted")
    vault.write("scout", "Never doubted")
    page.get_by_role("link", name="Memory").click()
    page.get_by_role("link", name="Withdrawn").click()
    expect(page.get_by_role("article")).to_contain_text("Retracted by lead: doubted")
    page.get_by_role("button", name="Undo the retraction").click()
    expect(page.get_by_role("heading", name="Nothing is withdrawn")).to_be_visible()
    assert f"[{found.id}]" in vault.load("scout")


def test_one_part_of_a_captured_answer_is_kept_and_another_retracted(page, vault):
    answer = captured(vault, "scout", REPORT, asked="How does it run?")
    page.goto("/ui/search?show=captured")
    card(page, answer.id).get_by_role("heading", level=3).get_by_role("link").click()
    expect(page.locator(".asked")).to_contain_text("How does it run?")
    card(page, f"{answer.id}.2").get_by_role("button", name="Keep").click()
    expect(page.get_by_role("status")).to_contain_text("Kept")
    card(page, f"{answer.id}.1").get_by_text("Retract", exact=True).click()
    page.get_by_role("button", name="Retract this part").click()
    expect(card(page, f"{answer.id}.1")).to_contain_text("Undo the retraction")
    [kept] = [found for found in vault.read("scout").findings if not found.captured]
    assert FACTS[1] in kept.body and FACTS[2] not in kept.body
    left = vault.show(answer.id).body
    assert FACTS[0] not in left and FACTS[2] in left


def test_orders_are_edited_beside_the_block_that_they_give(page, vault):
    vault.orders("scout", "Be brief.")
    page.goto("/ui/agents/scout")
    page.get_by_role("link", name="Edit the orders", exact=True).click()
    editor = page.get_by_role("textbox")
    editor.fill("\n".join(f"- Rule {n}: {'be careful ' * 20}" for n in range(60)))
    expect(page.locator("#preview")).to_contain_text("too long for the block")
    editor.fill("Never push.")
    expect(page.locator("#block")).to_contain_text("Never push.")
    assert vault.orders("scout") == "Be brief."
    shown = page.locator("#block").text_content()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#orders")).to_contain_text("Never push.")
    assert vault.load("scout") == shown


def test_an_edit_does_not_silently_replace_anothers_even_after_a_reload(page, vault):
    vault.context("scout", "Half way.")
    page.goto("/ui/edit/context/scout")
    page.get_by_role("textbox").fill("Nearly done.")
    vault.context("scout", "Blocked on CI.")
    page.reload()
    expect(page.get_by_role("textbox")).to_have_value("Nearly done.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".refusal")).to_contain_text("Blocked on CI.")
    assert vault.context("scout") == "Blocked on CI."
    page.get_by_label("Replace that version with mine").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#context")).to_contain_text("Nearly done.")
    assert vault.context_history("scout")[0].text == "Blocked on CI."


def test_memory_is_browsed_by_kind_and_a_stale_finding_confirmed(page, vault, project):
    put(project / "auth.py", "TTL = 60\n")
    commit_all()
    vault.write("scout", "Stale one", "See auth.py")
    vault.write("scout", "Pinned one", pin=True)
    vault.retract(vault.write("builder", "Wrong one", "See auth.py").id)
    answer = captured(vault, "scout", REPORT)
    put(project / "auth.py", "TTL = 900\n")
    page.goto("/ui/search")
    titles = page.locator("article h3")
    expect(titles).to_have_text([answer.subject, "Pinned one", "Stale one"])
    for tab, title in (
        ("Pinned", "Pinned one"),
        ("Captured", answer.subject),
        ("Stale", "Stale one"),
    ):
        page.get_by_role("link", name=tab, exact=True).click()
        expect(titles).to_have_text([title])
    page.get_by_role("button", name="Still true").click()
    expect(page.get_by_role("heading", name="Nothing is stale")).to_be_visible()
    assert "Stale one: See auth.py" in vault.load("scout")


def test_a_run_shows_what_it_was_told_and_when_and_what_it_left(page, vault, mailbox, project):
    def hook(event, **fields):
        fields |= {"hook_event_name": event, "session_id": "one", "cwd": str(project)}
        mailbox("hook", input=json.dumps(fields))

    own = vault.write("all", "Deploys need a tag")
    other = vault.write("scout", "Webhook retries stop early", "The webhook gives up after five.")
    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt="Why do webhook retries stop early?")
    hook("Stop", last_assistant_message=REPORT)
    hook("SessionEnd")
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="Was told 2 findings, and left 1").click()
    start, prompt = page.locator(".told-at").nth(0), page.locator(".told-at").nth(1)
    expect(start).to_contain_text(re.compile(f"At its start.*{own.id}", re.S))
    expect(prompt).to_contain_text("At a prompt “Why do webhook retries stop early?”")
    expect(page.locator("#left")).to_contain_text(FACTS[0])
    prompt.get_by_role("link", name=other.id).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(other.subject)


def test_orders_for_all_are_previewed_in_the_agents_own_block(page, vault):
    vault.orders("scout", "Be brief.")
    page.goto("/ui/agents/scout")
    page.get_by_role("link", name="Edit the orders for every agent").click()
    page.get_by_role("textbox").fill("Never push.")
    expect(page.locator("#block")).to_contain_text("Never push. Be brief.")
    page.get_by_role("textbox").press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert (vault.orders("all"), vault.orders("scout")) == ("Never push.", "Be brief.")


def test_a_captured_answer_is_forgotten(page, vault, root):
    answer = captured(vault, "scout", REPORT)
    page.goto(f"/ui/findings/{answer.id}")
    page.locator(f"#forget-{answer.id} > summary").click()
    page.get_by_role("button", name="Forget this answer").click()
    expect(page.get_by_role("status")).to_contain_text("Forgotten")
    assert not [file for file in root.rglob("*.md") if FACTS[1] in file.read_text()]


def test_memory_is_browsed_by_file(page, vault, project):
    put(project / "src" / "auth.py", "TTL = 60\n")
    commit_all()
    vault.write("scout", "About the file", "See src/auth.py")
    vault.write("scout", "About auth in general")
    page.goto("/ui/search")
    page.get_by_label("File or folder").fill("src/auth.py")
    page.keyboard.press("Enter")
    expect(page.locator("article h3")).to_have_text(["About the file"])


def test_review_is_worked_through_until_nothing_is_left(page, vault):
    wrong = vault.write("scout", "insert_all is atomic", "It runs in one transaction.")
    vault.write("scout", "insert_all is not atomic", "It does not run in one transaction.")
    page.goto("/ui/review")
    expect(page.locator(".concern article")).to_have_count(2)
    card(page, wrong.id).get_by_text("Retract", exact=True).click()
    page.get_by_role("button", name="Retract this finding").click()
    expect(page.get_by_role("heading", name="Nothing needs a look")).to_be_visible()
    assert vault.show(wrong.id).status == "retracted"


def test_a_button_does_not_act_on_the_part_that_has_taken_its_number(page, vault):
    answer = captured(vault, "scout", REPORT)
    page.goto(f"/ui/findings/{answer.id}")
    vault.forget(f"{answer.id}.1")
    card(page, f"{answer.id}.1").get_by_role("button", name="Keep").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    assert [found.captured for found in vault.read("scout").findings] == [True]


def test_the_users_words_are_kept_without_their_answer_and_raise_no_doubt(page, vault):
    rule = "we never pin upper bounds on deps here"
    answer = captured(vault, "lead", "Understood. I'll leave setup.py alone.", rule)
    page.goto(f"/ui/findings/{answer.id}.0")
    expect(page.get_by_role("main")).to_contain_text("the user's words")
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_text(f"Kept: {rule}")).to_be_visible()
    [kept] = [found for found in vault.read("lead").findings if not found.captured]
    page.goto(f"/ui/findings/{kept.id}")
    expect(page.get_by_role("button", name="Pin")).to_be_visible()
    expect(page.get_by_role("button", name="Still true")).to_have_count(0)
    assert kept.body == rule


def test_a_lesson_is_shared_and_a_rule_is_made_an_order(page, vault):
    answer = session(vault, "run1", FIXED, WISH)
    rule, trap = learn(vault, RULE, TRAP).added
    page.get_by_role("link", name="Memory").click()
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_role("article")).to_have_count(2)
    expect(card(page, trap.id)).to_contain_text("It passes with TZ=UTC")
    expect(card(page, trap.id).get_by_role("button", name="Make it an order")).to_have_count(0)
    card(page, trap.id).get_by_role("button", name="Share with the team").click()
    expect(page.get_by_role("status")).to_contain_text("can leave this machine")
    assert [one.subject for one in vault.read("lead").findings if not one.captured] == [
        trap.subject
    ]

    card(page, rule.id).get_by_role("button", name="Make it an order").click()
    expect(page.get_by_role("heading", name="No lessons yet")).to_be_visible()
    assert vault.orders("all") == rule.subject and vault.load("lead").count(rule.subject) == 1
    page.goto(f"/ui/findings/{rule.id}")
    page.get_by_role("link", name="the session").click()
    expect(page.get_by_role("article").first).to_contain_text(vault.show(answer).body)
