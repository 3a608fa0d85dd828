"""What the pages about memory say."""

import os
import re
import sys
import time
from datetime import date, timedelta

from mailbox_vault import Vault
from mailbox_vault.core import times
from mailbox_vault.core.ids import short_hash
from mailbox_vault.mail import notices
from mailbox_vault.mail.store.store import Store
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer
from tests.server.dashboard.visiting import mail_of, row, text, walk, words
from tests.support import git, made_up_token, put


def day_file(root, days_ago, *subjects):
    day = date.today() - timedelta(days=days_ago)
    entries = "".join(f"\n## {subject}\n\nA body.\n\n---\n" for subject in subjects)
    return put(root / "scout" / f"{day}_findings.md", entries), day


def test_an_empty_vault_says_what_to_do_and_gains_nothing(web, root):
    assert "mailbox init" in text(web, "/ui")
    assert "mailbox send" in text(web, "/ui/mail")
    assert "Nothing is waiting" in text(web, "/ui/mail?show=waiting")
    assert "No findings match" in text(web, "/ui/search?q=anything")
    assert not root.exists()


def test_a_row_shows_presence_task_briefing_mail_and_last_finding(web, vault):
    vault.orders("scout", "Be brief.")
    vault.write("scout", "Pinned one", pin=True)
    vault.write("scout", "The last that stands")
    vault.retract(vault.write("scout", "A wrong one").id)
    builder = mail_of("builder")
    builder.send("all", "News")
    builder.send("scout", "Read but open", type="ask")
    mail_of("scout").check()
    builder.send("scout", "Not yet read")
    notices.touch_presence(vault.location, "scout", "Audit the tokens")
    notices.mark_gone(vault.location, "builder")
    assert words(row(web, "scout")).startswith(
        "scout 1 unread Audit the tokens orders, 1 pin, 1 finding, a note about mail "
        "Read but open just now · 1 more The last that stands just now"
    )
    assert 'aria-label="at work"' in row(web, "scout")
    assert 'aria-label="not at work"' in row(web, "builder")
    assert "2 agents · 1 at work · 2 messages waiting" in text(web, "/ui")


def test_an_agents_sessions_share_its_row(web, vault):
    vault.write("builder", "Here")
    notices.touch_presence(vault.location, "builder@s1", "Build it")
    vault.mail.send("all", "News")
    vault.mail.send("builder@s1", "For that session")
    assert "builder 2 unread Build it" in words(row(web, "builder"))
    assert "For that session" in row(web, "builder")
    assert web.get("/ui/agents/builder@s1").url.path == "/ui/agents/builder"


def test_the_chart_counts_each_of_the_last_fourteen_days(web, root):
    days = {ago: day_file(root, ago, *"abc"[:n])[1] for ago, n in ((0, 1), (13, 3), (14, 2))}
    bars = dict(re.findall(r"<title>(\S+): (\d+)</title>", row(web, "scout")))
    assert len(bars) == 14
    assert {d: n for d, n in bars.items() if n != "0"} == {str(days[0]): "1", str(days[13]): "3"}


def test_the_feed_has_verdicts_and_completions_newest_first(web, vault):
    vault.pin(vault.write("scout", "Ghosts").id)
    time.sleep(0.002)  # mail keeps only milliseconds
    mail_of("scout").ack(vault.mail.send("scout", "Job", type="assign").id)
    feed = text(web, "/ui").partition("Activity")[2].partition("Close")[0].replace("just now", "")
    assert feed.strip() == (
        "scout completed Job lead assigned to scout Job lead pinned Ghosts scout found Ghosts"
    )


def test_cut_orders_and_unreadable_files_need_attention(web, vault, root):
    vault.write("scout", "Fine")
    assert "Needs attention" not in text(web, "/ui")
    vault.orders("scout", "\n".join(f"- Rule {n}: {'be careful ' * 20}" for n in range(60)))
    put(root / "ledger.jsonl", "not a line\n")
    team = text(web, "/ui")
    assert "The orders for scout are too long" in team and "orders (cut)" in team
    assert "Could not read all of ledger.jsonl" in team
    assert "too long for the block" in text(web, "/ui/agents/scout")


def test_pins_that_do_not_fit_need_attention(web, vault):
    for n in range(30):
        vault.write("scout", f"Pin {n}", pin=True)
    left_out = 30 - vault.load("scout").count("(pinned)")
    assert f"scout has no room for {left_out} pins" in text(web, "/ui")
    assert text(web, "/ui/agents/scout").count("does not fit") == left_out > 0


def test_memory_needs_attention_until_it_is_sent(web, vault, mailbox, tmp_path):
    git("init", "--bare", tmp_path / "remote.git")
    git("remote", "add", "origin", tmp_path / "remote.git")
    mailbox("init")
    vault.write("scout", "Only here so far")
    assert "1 file to sync" in text(web, "/ui")
    mailbox("sync")
    assert "Waiting Nothing" in text(web, "/ui")


def test_a_damaged_mail_store_leaves_memory_on_show_and_a_draft_in_hand(web, vault):
    vault.write("scout", "Ghost agents")
    vault.mail.send("scout", "Hello")
    with Store(vault.location).database.read() as db:
        path = db.execute("PRAGMA database_list").fetchone()["file"]
    with open(path, "wb") as file:
        file.write(b"damaged " * 1000)
    for address in ("/ui", "/ui/agents/scout"):
        assert "Ghost agents" in text(web, address) and "Cannot use" in text(web, address)
    assert "## Previous Context for scout" in text(web, "/ui/agents/scout")
    answer = web.post("/ui/mail/new", data={"to": "scout", "subject": "S", "body": "My words"})
    assert answer.status_code == 500 and "My words" in answer.text


def test_an_agents_page_has_orders_with_history_and_context(web, vault):
    vault.orders("all", "Shared rule.")
    for orders in ("First rule.", "Second rule.", "Third **rule**."):
        vault.orders("scout", orders)
    vault.context("scout", "Half way.")
    assert re.search(
        r"Standing ordersEdit Third rule\. Raw text .*?For every agentEdit Shared rule\. "
        r"2 earlier versions "
        r"Until .*? Second rule\. Until .*? First rule\..* Saved contextEdit Half way\.",
        text(web, "/ui/agents/SCOUT"),
    )


def test_the_leads_page_has_each_persons_hand_off(web, vault):
    git("remote", "add", "origin", "../team.git")
    for person, context in (("Bob", "Logins fail."), ("Ann <b>", "Refunds are done.")):
        git("config", "user.name", person)
        vault.context("lead", context)
    git("config", "user.name", "Bob")
    shown = text(web, "/ui/agents/lead")
    assert re.search(r"Saved contextEdit Logins fail\. .*Hand-off of Ann <b>.* Refunds are", shown)


def test_paging_shows_every_finding_and_every_hit_once(web, root):
    for ago in range(9):
        day_file(root, ago, *(f"Item {ago * 5 + n}" for n in reversed(range(5))))
    pages = list(walk(web, "/ui/agents/scout"))
    assert len(pages) == 3
    assert re.findall(r">Item (\d+)</a></h3>", "".join(pages)) == [str(n) for n in range(45)]
    hits = re.findall(r"</mark> (\d+)</a></h3>", "".join(walk(web, "/ui/search?q=item")))
    assert sorted(map(int, hits)) == list(range(45))


def test_a_hit_shows_its_parts_as_tables_and_code_with_the_words_marked(web, vault):
    rows = "".join(f"| gate {n} | {'open all day ' * 6}|\n" for n in range(6))
    body = f"| Gate | Hours |\n|---|---|\n{rows}\n## Use\n\n```\namp = a < b && '<i>'\n```"
    found = vault.write("scout", "Gates", body)
    page = web.get("/ui/search?q=amp+hours").text
    assert page.count("<th><mark>Hours</mark></th>") == 2
    assert "<code><mark>amp</mark> = a &lt; b &amp;&amp; &#39;&lt;i&gt;&#39;" in page
    assert "a < b" in text(web, re.search(f'href="(.*?)">{found.id}.3<', page)[1])


def test_a_later_page_of_hits_has_room_of_its_own(web, vault, root):
    entries = (f"\n## Item {n}\n\n{'Some words. ' * 45}End.\n\n---\n" for n in range(22))
    put(root / "scout/2026-04-13_findings.md", "".join(entries))
    assert [page.count("End.") for page in walk(web, "/ui/search?q=item")] == [10, 10, 2]


def test_a_hand_edit_of_a_file_that_was_already_shown_appears(web, root, monkeypatch):
    monkeypatch.setattr("mailbox_vault.core.file_stamp.SETTLING_NS", 50_000_000)
    file, _ = day_file(root, 1, "Before")
    time.sleep(0.1)  # only files this old are kept between requests
    assert "Before" in row(web, "scout")
    file.write_text(file.read_text().replace("Before", "Edited"))
    assert "Edited" in row(web, "scout")


def test_a_finding_opens_by_its_file_with_no_index_and_links_to_its_correction(web, vault, root):
    wrong = vault.write("scout", "TTL is 60 s")
    assert "TTL is 60 s" in text(web, f"/ui/findings/{wrong.id}?file={wrong.file}")
    assert not list(root.glob(".vault/index*"))
    right = vault.write("scout", "TTL is 900 s", supersedes=wrong.id)
    page = web.get(f"/ui/findings/{wrong.id}?file=scout/moved.md").text
    assert "superseded" in page and f'href="/ui/findings/{right.id}"' in page
    refused = web.post(f"/ui/findings/{wrong.id}/pin")
    assert refused.status_code == 400 and f"was corrected by {right.id}" in refused.text


def test_a_report_in_a_legacy_encoding_shows_its_title_once_and_opens_whole(web, root):
    report = "# Café audit\r\n\r\n" + "".join(f"Point {n}.\r\n" for n in range(40))
    folder = os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "café"
    put(root / folder / "a_findings.md", report.encode("cp1252"))
    [agent] = re.findall(r'href="(/ui/agents/[^"]+)"', web.get("/ui").text)
    listed = web.get(agent).text.partition("<article")[2]
    assert listed.count("Café audit</") == 1 and "Point 39" not in listed
    assert "Point 39" in text(web, re.search(r'href="([^"]+)">Read all of it', listed)[1])


def test_an_old_pages_buttons_do_not_bring_back_what_has_been_withdrawn_since(web, vault):
    wrong = vault.retract(vault.write("scout", "TTL is 60 s").id)
    assert web.post(f"/ui/findings/{wrong.id}/confirm").status_code == 400
    right = vault.write("scout", "TTL is 900 s", supersedes=wrong.id)
    for verb in ("undo", "confirm", "correct"):
        assert "meanwhile" in web.post(f"/ui/findings/{wrong.id}/{verb}").text
    assert [found.id for found in vault.read("scout").findings] == [right.id]


def test_a_reason_with_a_secret_is_refused_and_comes_back(web, vault):
    found, why = vault.write("scout", "Key"), f"it is {made_up_token()}"
    answer = web.post(f"/ui/findings/{found.id}/retract", data={"why": why})
    assert answer.status_code == 400 and f'value="{why}"' in answer.text
    assert vault.show(found.id).status == "current"


def test_browsing_goes_on_past_findings_that_do_not_belong(web, vault, root):
    day_file(root, 1, *(f"Item {n}" for n in range(1001)))
    with Writer(vault.location) as writer:
        long_ago = times.now() - timedelta(days=5)
        capture(writer, "scout", "run", [Answer("Text", subject="An old answer", time=long_ago)])
    first, second = walk(web, "/ui/search?show=captured")
    assert "None among these 1,000" in first and "An old answer" in second


def test_findings_for_all_and_the_users_own_open_and_can_be_corrected(web, vault):
    for found in (vault.write("all", "Shared"), Vault(user=True).write("all", "Mine")):
        vault.write("scout", "Here")
        [link] = re.findall(
            f'href="(/ui/findings/{found.id}[^"]*)"', web.get("/ui/agents/scout").text
        )
        assert found.subject in text(web, link)
        web.post(f"/ui/findings/{found.id}/correct", data={"subject": "New"}).raise_for_status()
        right = vault.show(found.id).history[-1].correction
        assert vault.show(right).user == found.user
        assert found.subject not in vault.load("scout")
    assert ">all<" not in web.get("/ui").text.partition("Activity")[0]
    assert web.get("/ui/agents/all").url.path == "/ui/search"


def test_search_filters_by_agent_time_and_withdrawal(web, vault, root):
    day_file(root, 9, "Cache old")
    vault.write("builder", "Cache new")
    vault.retract(vault.write("builder", "Cache wrong").id)

    def hits(filters):
        return set(re.findall(r"Cache (\w+)", text(web, f"/ui/search?q=cache&{filters}")))

    assert hits("") == {"old", "new"}
    assert hits("agent=scout") == {"old"}
    assert hits("since=2+days") == {"new"}
    assert hits("withdrawn=1") == {"old", "new", "wrong"}
    answer = web.get("/ui/search?q=cache&since=whenever")
    assert answer.status_code == 400 and "Try 2026-04-13" in answer.text


def test_odd_addresses_get_a_page_that_explains(web, vault):
    vault.write("scout", "Ghost agents")
    assert "Did you mean scout?" in web.get("/ui/agents/scuot").text
    for missing in (
        "agents/",
        "agents/a/b",
        "agents/%00",
        "findings/x?file=%00/a",
        "mail/x",
        "x",
        "runs/x",
        "edit/x/scout",
    ):
        answer = web.get(f"/ui/{missing}")
        assert answer.status_code == 404 and "Back to the overview" in answer.text, missing
    odd = ["", "-1", "x", "²", "9" * 19, "9" * 5000, "%00", "%ff", "%22(*"]
    for value in odd:
        for address in (
            f"/ui/agents/scout?page={value}&task={value}",
            f"/ui/search?q=ghost{value}&page={value}&agent={value}",
            f"/ui/search?show=stale&start={value}&agent={value}",
            f"/ui/search?file={value}",
            f"/ui/review?start={value}&agent={value}&show={value}",
            f"/ui/runs?agent={value}",
            f"/ui/mail?start={value}&agent={value}",
            f"/ui/mail?show=waiting&start={value}&agent={value}",
        ):
            assert web.get(address).status_code == 200, address
    assert web.get("/ui/").url.path == "/ui"


def test_saving_orders_leaves_a_private_passage_out_and_says_so(web, vault):
    form = {"text": "Never push.<private>zebra</private>", "seen": short_hash("")}
    preview = web.post("/ui/preview/orders/scout", data=form).raise_for_status().text
    assert "Never push." in preview and "zebra" not in preview
    shown = web.post("/ui/edit/orders/scout", data=form).raise_for_status().text
    assert "marked private in the text is left out" in shown
    assert vault.orders("scout") == "Never push."
