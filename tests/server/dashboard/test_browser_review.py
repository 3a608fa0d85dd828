"""The Review page and the clearing of orders, in Chromium."""

import os
import time

from playwright.sync_api import expect

from mailbox_vault.core import file_stamp
from tests.server.dashboard.visiting import update
from tests.support import put


def wait_for_concerns(page, count):
    """Let the page update itself until it lists so many. A review takes real time."""
    page.mouse.move(0, 0)
    deadline = time.monotonic() + 60
    while page.locator(".concern").count() != count and time.monotonic() < deadline:
        update(page)
        page.wait_for_timeout(100)
    expect(page.locator(".concern")).to_have_count(count)


def test_each_entry_is_dismissed_by_its_own_button(page, vault, root):
    for seconds in (600, 900):
        vault.write("scout", f"TTL is {seconds} s")
    os.utime(put(root / "scout/context.md", "Half way."), (time.time() - 20 * 86400,) * 2)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/ui/review?agent=scout")
    wait_for_concerns(page, 2)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.locator(".concern", has_text="hand-off").get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("status")).to_contain_text("Dismissed")
    expect(page.locator(".concern")).to_have_count(1)
    assert [concern.kind for concern in vault.review()] == ["contradiction"]
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("heading", name="Nothing needs a look")).to_be_visible()
    assert vault.review() == [] and page.url.endswith("/ui/review?agent=scout")


def test_the_page_looks_again_when_memory_or_code_changes(page, vault, project, monkeypatch):
    monkeypatch.setattr(file_stamp, "SETTLING_NS", 0)  # or every new file would count as changing
    put(project / "refresh.py", "def refresh_now():\n    return 1\n")
    stale = vault.write("scout", "Retries for ever", "See `refresh_now` in refresh.py.")
    page.goto("/ui/review")
    page.evaluate("window.isSamePage = true")
    put(project / "refresh.py", "def refresh_now():\n    return 22\n")
    wait_for_concerns(page, 1)
    for seconds in (600, 900):
        vault.write("builder", f"TTL is {seconds} s")
    wait_for_concerns(page, 2)
    vault.dismiss(stale.id)
    wait_for_concerns(page, 1)
    put(project / "refresh.py", "def refresh_now():\n    return 333\n")
    wait_for_concerns(page, 2)
    assert page.evaluate("window.isSamePage")


def test_orders_are_cleared_but_not_if_they_have_changed_meanwhile(page, vault):
    vault.orders("scout", "Use npm.")
    page.goto("/ui/edit/orders/scout")
    vault.orders("scout", "Use yarn.")
    page.get_by_role("button", name="Clear the orders").click()
    expect(page.get_by_role("alert")).to_contain_text("have changed")
    assert vault.orders("scout") == "Use yarn."

    page.reload()
    page.get_by_role("button", name="Clear the orders").click()
    expect(page.get_by_role("status")).to_contain_text("Cleared the orders for scout")
    expect(page.locator("#block")).not_to_contain_text("yarn")
    assert vault.orders_history("scout")[0].text == "Use yarn."
    page.goto("/ui/edit/orders/scout")
    expect(page.get_by_text("Clear the orders")).to_have_count(0)
