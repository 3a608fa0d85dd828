"""In Chromium: the memory pages show what they act on, and list what agents are told."""

import pytest
from playwright.sync_api import expect

from mailbox_vault import Vault
from tests.learning.support import FIXED, TRAP, WISH, learn, session
from tests.server.dashboard.visiting import captured
from tests.support import capture, commit_all, git, put

ADDRESS = "ann@globex.example"
FILLER = "So it is. " * 25
REPORT = (
    f"## Summary\n\nThe billing audit is over. {FILLER}\n\n"
    f"## Queue\n\nRedis loses jobs on a restart. {FILLER}\n\n"
    f"## Customer\n\nThe complaint came from {ADDRESS}. {FILLER}\n\n"
    f"## Cache\n\nRedis keeps sessions for an hour. {FILLER}"
)
LONG = "".join(f"Step {n} of the audit went well.\n" for n in range(30)) + f"Ask {ADDRESS}."


def card(page, id):
    return page.locator(f"[id='f-{id}']")


def titles(page):
    return page.locator("article h3")


def tab(page, name):
    return page.get_by_role("navigation", name="Which findings").get_by_role("link", name=name)


@pytest.fixture
def sent(mailbox, tmp_path):
    """Syncs, and gives all that the remote has ever had."""
    remote = tmp_path / "remote.git"
    git("init", "--bare", remote)
    git("remote", "add", "origin", remote)
    mailbox("init")

    def sync():
        mailbox("sync")
        return git("log", "--all", "-p", "--text", cwd=remote)

    return sync


@pytest.mark.parametrize("verb", ["Keep", "Pin"])
def test_a_hit_shares_only_the_part_that_it_shows(page, vault, sent, verb):
    # A hit shows at most ten parts that do not match.
    notes = "".join(f"## Note {n}\n\n{FILLER}\n\n" for n in range(10))
    report = REPORT.replace("## Customer", f"{notes}## Customer")
    captured(vault, "lead", report, asked="What did Initech say?")
    page.goto("/ui/search?q=restart")
    expect(page.locator("main")).not_to_contain_text(ADDRESS)
    page.locator(".passage", has_text="loses jobs").get_by_role("button", name=verb).click()
    expect(page.get_by_role("status")).to_be_visible()
    remote = sent()
    assert "Redis loses jobs" in remote
    assert not [words for words in (ADDRESS, "audit", "sessions", "Initech") if words in remote]
    expect(page.get_by_role("status")).to_contain_text("Redis loses jobs")
    expect(page.get_by_role("status")).to_contain_text("can leave this machine")
    expect(page.get_by_role("status")).not_to_contain_text("audit")


def test_each_part_of_a_hit_has_its_own_buttons_and_notices(page, vault):
    answer = captured(vault, "lead", REPORT)
    page.goto("/ui/search?q=redis")
    expect(page.get_by_role("button", name="Keep and share")).to_have_count(4)
    expect(page.locator(".passage").get_by_role("button", name="Keep")).to_have_count(4)
    cache = card(page, f"{answer.id}.4")
    cache.get_by_text("Retract", exact=True).click()
    page.get_by_role("button", name="Retract this part").click()
    expect(page.get_by_role("status")).to_contain_text("Retracted: Redis keeps sessions")
    left = vault.show(answer.id).body
    assert "keeps sessions" not in left and "loses jobs" in left
    page.get_by_role("link", name=f"{answer.id}.2").click()
    page.get_by_text("Forget", exact=True).click()
    page.get_by_role("button", name="Forget this part").click()
    expect(page.get_by_role("status")).to_contain_text("Forgotten: Redis loses jobs")
    assert ADDRESS in vault.show(answer.id).body


def test_what_was_said_later_is_kept_by_its_own_button(page, vault):
    capture(vault, "lead", "run", "Redis loses the queued jobs on a restart.", "Why do they go?")
    later = capture(vault, "lead", "run", "You are right: the worker drops them.", "No, wrong.")
    page.goto("/ui/search?q=redis")
    expect(card(page, later)).to_contain_text("said later")
    card(page, later).get_by_role("button", name="Keep").click()
    expect(page.get_by_role("status")).to_contain_text("the worker drops them")
    [kept] = [found for found in vault.read("lead").findings if not found.captured]
    assert "Redis" not in kept.subject + kept.body


def test_a_list_has_buttons_only_for_text_that_it_shows_whole(page, vault):
    long_answer = captured(vault, "lead", LONG)
    long_finding = vault.write("lead", "The audit", LONG.replace("well", "badly"))
    short = captured(vault, "lead", f"The audit is over.\n\n## Customer\n\nIt was {ADDRESS}.")
    for address in ("/ui/search", "/ui/agents/lead"):
        page.goto(address)
        expect(card(page, short.id)).to_contain_text(ADDRESS)
        expect(card(page, short.id).get_by_role("button", name="Pin and share")).to_be_visible()
        for clipped in (long_answer, long_finding):
            expect(card(page, clipped.id)).not_to_contain_text(ADDRESS)
            expect(card(page, clipped.id).locator("form")).to_have_count(0)
    card(page, long_answer.id).get_by_role("link", name="Read all of it").click()
    expect(page.locator(".whole")).to_contain_text(ADDRESS)
    expect(page.locator(".whole").get_by_role("button", name="Keep and share")).to_be_visible()


def test_formatting_hides_nothing_that_a_button_would_share(page, vault):
    text = (
        'See [the board](https://globex.example/a "of Ann") for the audit.\n\n'
        f"```sh title=initech\necho {'far ' * 40}away\n```\n\n"
        f"| Who | Where |\n|---|---|\n| Ann | {'x' * 80} |"
    )
    answer = captured(vault, "lead", text)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"/ui/findings/{answer.id}")
    prose = page.locator(".whole > .prose")
    for words in ("https://globex.example/a", "of Ann", "title=initech"):
        expect(prose).to_contain_text(words)
    for box in prose.locator("pre, table").all():
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_keep_is_refused_if_the_answer_has_gained_text_since_it_was_shown(page, vault):
    answer = captured(vault, "lead", REPORT)
    vault.retract(f"{answer.id}.3")
    page.goto(f"/ui/findings/{answer.id}")
    expect(page.locator(".whole")).not_to_contain_text(ADDRESS)
    vault.retract(f"{answer.id}.3", undo=True)
    page.locator(".whole").get_by_role("button", name="Keep").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    assert [found.captured for found in vault.read("lead").findings] == [True]


def test_pinning_a_lesson_says_that_it_shares_it_and_leaves_its_quote_here(page, vault, sent):
    session(vault, "run1", FIXED, WISH)
    learn(vault, TRAP)
    page.goto("/ui/search?show=lessons")
    page.get_by_role("button", name="Pin and share").click()
    expect(page.get_by_role("status")).to_contain_text("can leave this machine")
    remote = sent()
    assert "The login test needs TZ=UTC." in remote and "It passes with" not in remote


def test_a_pinned_part_is_named_by_its_own_words(page, vault):
    found = vault.write("lead", "The audit", REPORT)
    page.goto("/ui/search?q=restart")
    card(page, f"{found.id}.2").get_by_role("button", name="Pin", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Pinned: Redis loses jobs")
    expect(page.get_by_role("status")).not_to_contain_text("leave this machine")
    assert not vault.show(found.id).pinned
    page.goto("/ui/agents/lead")
    expect(page.locator("#pins")).to_contain_text("Redis loses jobs")
    page.goto("/ui")
    expect(page.locator("#feed li", has_text="pinned")).to_contain_text("Redis loses jobs")


def test_what_was_kept_or_confirmed_is_not_withdrawn(page, vault):
    report = captured(vault, "lead", REPORT)
    answer = captured(vault, "lead", "The nightly export runs at two, in UTC.")
    part_copy, copy = vault.keep(f"{report.id}.2"), vault.keep(answer.id)
    old = vault.write("lead", "Still so")
    vault.write("lead", "Still so", supersedes=old.id)
    wrong = vault.write("lead", "TTL is 60 s")
    vault.write("lead", "TTL is 900 s", supersedes=wrong.id)
    page.goto("/ui/search?show=withdrawn")
    expect(titles(page)).to_have_text(["TTL is 60 s"])

    page.goto(f"/ui/findings/{answer.id}")
    expect(page.locator(".whole .facts")).to_contain_text(f"kept as {copy.id}")
    expect(page.locator("#history")).to_contain_text(f"kept it as {copy.id}")
    expect(page.locator("h1")).to_have_css("text-decoration-line", "none")
    page.goto(f"/ui/findings/{report.id}")
    expect(card(page, f"{report.id}.2")).to_contain_text(f"kept as {part_copy.id}")
    for address in ("/ui/search?q=export+restart+still&withdrawn=1", f"/ui/findings/{old.id}"):
        page.goto(address)
        expect(page.locator("main")).not_to_contain_text("superseded")
    page.goto("/ui/agents/lead")
    expect(titles(page).filter(has_text="nightly export")).to_have_count(1)


def test_copy_gives_the_block_for_the_task_in_the_field(page, vault):
    vault.write("scout", "Here")
    vault.write("builder", "Webhook retries stop early", "After five attempts.")
    vault.write("builder", "Ghost agents hold locks", "Dead panes look alive.")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/ui/agents/scout?task=webhook+retries")
    for task in ("ghost agents", ""):
        page.get_by_label("Task", exact=True).fill(task)
        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == vault.load("scout", task) == page.locator("#block").text_content()
        expect(page.get_by_role("link", name="Clear the task")).to_have_count(1 if task else 0)
        page.clock.fast_forward(2000)


def test_a_search_stays_in_its_tab_and_a_tab_keeps_the_search(page, vault, project):
    put(project / "auth.py", "TTL = 60\n")
    commit_all()
    vault.write("lead", "Login stale", "See auth.py")
    vault.write("lead", "Login pinned", pin=True)
    vault.write("lead", "Deploys pinned", pin=True)
    vault.retract(vault.write("lead", "Login wrong").id)
    for n in range(12):
        vault.write("lead", f"Login login {n}")
    session(vault, "run1", "The login is slow on Mondays. It passes with TZ=UTC.", "Why?")
    [lesson] = learn(vault, TRAP).added
    put(project / "auth.py", "TTL = 900\n")
    page.goto("/ui/search?show=pinned")
    page.get_by_label("Search memory").fill("login")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Login pinned"])
    expect(tab(page, "Pinned")).to_have_attribute("aria-current", "true")
    for name, title in (
        ("Lessons", lesson.subject),
        ("Captured", "slow on Mondays"),
        ("Stale", "Login stale"),
        ("Withdrawn", "Login wrong"),
    ):
        tab(page, name).click()
        expect(titles(page)).to_contain_text([title])
        expect(titles(page)).to_have_count(1)
        expect(page.get_by_label("Search memory")).to_have_value("login")
    tab(page, "Pinned").click()
    page.get_by_role("link", name="Clear").click()
    expect(titles(page)).to_have_text(["Deploys pinned", "Login pinned"])


def test_a_search_among_the_withdrawn_shows_only_the_withdrawn_part(page, vault):
    answer = captured(vault, "lead", REPORT)
    vault.retract(f"{answer.id}.4")
    page.goto("/ui/search?show=withdrawn&q=redis")
    expect(page.locator(".passage")).to_contain_text(["keeps sessions"])
    page.get_by_role("button", name="Undo the retraction").click()
    expect(page.get_by_role("heading", name="No findings match")).to_be_visible()


def test_all_that_an_agent_is_told_from_the_users_vault_is_listed(page, vault):
    own = Vault(user=True)
    own.orders("all", "Answer in English.")
    mine = own.write("all", "I use fish", pin=True)
    own.write("lead", "Ask before a push", pin=True)
    own.write("scout", "Only for scouts", pin=True)
    vault.write("all", "Staging is shared", pin=True)
    vault.write("lead", "Here")
    page.goto("/ui/agents/lead")
    expect(page.locator("#pins li")).to_have_count(vault.load("lead").count("(pinned"))
    expect(page.locator("#pins li")).to_contain_text(["Staging", "Ask before", "I use fish"])
    expect(page.locator("#orders")).to_contain_text("Answer in English.")

    page.goto("/ui/search?show=pinned")
    expect(titles(page)).to_have_count(4)
    expect(card(page, mine.id)).to_contain_text("all projects")
    card(page, mine.id).get_by_role("button", name="Unpin").click()
    expect(titles(page)).to_have_count(3)
    assert not own.show(mine.id).pinned
    tab(page, "Latest").click()
    expect(card(page, mine.id)).to_be_visible()
    own.retract(mine.id)
    tab(page, "Withdrawn").click()
    expect(titles(page)).to_have_text(["I use fish"])
    page.goto("/ui/search?q=scouts")
    page.get_by_role("link", name="scout", exact=True).click()
    expect(titles(page)).to_have_text(["Only for scouts"])


def test_only_a_reason_for_doubt_has_the_warning_colour(page, vault, project):
    put(project / "auth.py", "TTL = 60\n")
    commit_all()
    git("remote", "add", "origin", "../team.git")
    git("config", "user.name", "Ann Lee")
    found = vault.write("lead", "Tokens expire", "See auth.py")
    git("config", "user.name", "Bob")
    put(project / "auth.py", "TTL = 900\n")
    answer = captured(vault, "lead", "Understood. I'll leave it alone.", "we never pin deps here")
    for address in ("/ui/search", "/ui/search?q=tokens", f"/ui/findings/{found.id}"):
        page.goto(address)
        expect(page.locator(".tag", has_text="by Ann Lee")).to_be_visible()
        expect(page.locator(".tag.warn")).to_have_text(["auth.py changed since"])
    page.goto(f"/ui/findings/{answer.id}.0")
    expect(page.locator(".tag", has_text="the user's words")).to_be_visible()
    expect(page.locator(".tag.warn")).to_have_count(0)
