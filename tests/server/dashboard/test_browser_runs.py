"""The first page and the runs, in Chromium."""

import json
import time

import pytest
from playwright.sync_api import expect

from mailbox_vault.hooks import runs
from tests.server.dashboard.visiting import update
from tests.support import run_mailbox

ASKED = "Why do webhook retries stop early?"
ANSWER = "Webhook retries stop early because the sender counts redirects as attempts."


@pytest.fixture
def play(project):
    def play_session(prompt=ASKED, answer=ANSWER, session="one"):
        for event, fields in {
            "SessionStart": {"source": "startup"},
            "UserPromptSubmit": {"prompt": prompt},
            "Stop": {"last_assistant_message": answer},
            "SessionEnd": {},
        }.items():
            fields |= {"hook_event_name": event, "session_id": session, "cwd": str(project)}
            run_mailbox("hook", input=json.dumps(fields))

    return play_session


def test_the_first_page_says_what_status_says_and_nothing_of_a_team(page, vault, play):
    run_mailbox("init", "--for", "claude")
    page.reload()
    expect(page.locator("#status")).to_contain_text("not yet heard from")
    play()
    vault.write("code-reviewer", "A subagent of the user's own has a mailbox too")
    update(page)
    expect(page.locator("#status")).to_contain_text("last heard from")
    for line in run_mailbox("status").stdout.splitlines()[1:]:
        expect(page.locator("#status")).to_contain_text(line[10:])
    expect(page.locator("#agents")).to_contain_text("Your sessions and their unnamed subagents")
    for words in ("team", "unanswered", "message", "stuck", "spawn"):
        assert words not in page.locator("main").inner_text().lower()
    vault.mail.send("builder", "Now there are two")
    update(page)
    expect(page.locator("#stuck")).to_contain_text("Now there are two")


def test_every_run_on_record_can_be_reached_by_its_title(page, vault):
    vault.write("lead", "Gives the vault its state")
    for number in range(120):
        run = runs.Run(f"run{number}")
        run.agent, run.started = "lead", time.time() - 1000 + number
        run.told = [{"time": 1, "moment": "prompt", "about": f"Task <b>{number}.", "rows": []}]
        runs.retire(vault.location, run)
    page.goto("/ui/runs")
    for _ in range(2):
        page.get_by_role("link", name="Older").click()
    expect(page.locator(".threads li")).to_have_count(20)
    page.get_by_role("link", name="Task <b>0.").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Task <b>0.")


def test_a_title_is_the_first_prompt_until_that_is_forgotten(page, vault, play):
    vault.write("lead", "Gives the vault its state")
    play("Move the Bluebird importer to the new webhook sender")
    page.goto("/ui/runs")
    expect(page.locator(".threads")).to_contain_text("Move the Bluebird importer")
    run_mailbox("forget", "--text", "Bluebird")
    update(page)
    expect(page.locator(".threads")).to_contain_text("No prompt is on record")


def test_findings_answers_and_runs_link_to_each_other(page, vault, play):
    told = vault.write("scout", "Webhook retries stop early", "The webhook gives up after five.")
    play()
    page.goto(f"/ui/findings/{told.id}")
    page.locator("#told-to").get_by_role("link", name=ASKED).click()
    page.locator("#left h3 a, #left h2 a").last.click()
    expect(page.locator(".finding.whole")).to_contain_text("counts redirects")
    page.locator(".about").get_by_role("link", name=ASKED).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(ASKED)


def test_lines_that_were_withdrawn_since_are_marked(page, vault, play):
    vault.write("lead", "Gives the vault its state")
    play()
    wrong = vault.write("lead", "Deploys need a tag")
    play("Ship it", "Shipped with the tag v2, as the finding about deploys says.", "two")
    page.goto("/ui/runs")
    page.locator(".threads a").first.click()
    [answer] = vault.search("redirects")
    expect(page.locator("#told")).to_contain_text(answer.id)
    vault.keep(answer.id)  # which is no withdrawal
    vault.retract(wrong.id)
    update(page)
    expect(page.locator("#told del")).to_contain_text(["Deploys need a tag"])
    expect(page.get_by_text("withdrawn since")).to_have_count(1)


def test_a_runs_page_says_why(page, vault, play):
    vault.write("scout", "Webhook retries stop early", "It gives up after five, in hooks.py.")
    vault.write("scout", "Webhook secrets rotate monthly")
    play()
    page.goto("/ui/runs")
    page.get_by_role("link", name=ASKED).click()
    page.get_by_role("link", name="Why?").click()
    why = page.locator("#why")
    expect(why.locator(".reasoned")).to_contain_text(["It shares these words", "only one word"])
    expect(why).not_to_contain_text("redirects")  # the run's own answer
    why.get_by_label("Prompt").fill("")
    why.get_by_label("File").fill("hooks.py")
    why.get_by_role("button", name="Explain").click()
    expect(why.locator(".reasoned")).to_contain_text(["It names the file."])
