"""Two sessions of Claude Code at once, and one in a folder of repositories."""

import copy
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mailbox_vault import Vault
from tests.hooks.support import bodies, hook_log
from tests.real_client.model import bash, call, say, spawn
from tests.support import commit_all, git, put, run_mailbox

pytestmark = pytest.mark.real_client

ANSWER = "The cart total is rounded twice, once for each line and once at the end."


def test_two_worktrees_hear_of_each_others_edit_and_exchange_a_message(
    claude, vault, project, root, tmp_path
):
    put(project / "store.py", "RATE = 3\n")
    commit_all()
    run_mailbox("init", "--for", "claude")
    git("worktree", "add", "-b", "fix", tmp_path / "fix")
    other = copy.copy(claude)
    other.cwd = other.project = tmp_path / "fix"
    heard = claude.model.heard
    has_edited, has_asked, has_answered = (threading.Event() for _ in range(3))
    online = {}

    def edit(client):
        file = str(client.project / "store.py")
        return [
            client.read("store.py"),
            call("Edit", file_path=file, old_string="3", new_string="4"),
        ]

    def finish_after(done, awaited):
        def step(_):
            done.set()
            assert awaited.wait(90)
            online.update({one.agent: one.task for one in vault.mail.who() if one.online})
            return say("That is all.")

        return step

    def ask(_):
        command = re.search(r"who changes what: (.*)", heard("two"))[1]
        return bash(command.replace("SUBJECT", "Which rate?") + " --type ask")

    def check(part):
        return lambda _: bash(re.search(r"Run: (\S+ check --as \S+)", heard(part))[1])

    def reply(_):
        id = re.search(r"\[(\w{8})\] ask from lead@fix", heard("one"))[1]
        return bash(f"mailbox reply {id} 'Four it is.'")

    def wait_for_the_answer(_):
        has_asked.set()
        assert has_answered.wait(90)
        return bash("sleep 0")

    claude.model.script = {
        "one": [
            *edit(claude),
            finish_after(has_edited, has_asked),
            check("one"),
            reply,
            finish_after(has_answered, has_answered),
        ],
        "two": [*edit(other), ask, wait_for_the_answer, check("two")],
    }
    with ThreadPoolExecutor() as pool:
        first = pool.submit(claude.ask, "Raise the rate for the shop (part:one)")
        assert has_edited.wait(90)
        other.ask("Correct the rate of the tax (part:two)")
        first.result()
    assert "lead@main has also edited store.py, in another work tree" in heard("two")
    assert "lead@fix has also edited store.py, in another work tree" in heard("one")
    assert "Which rate?" in heard("one") and "Four it is." in heard("two")
    assert "rate of the tax" in online["lead@fix"] and "for the shop" in online["lead@main"]
    assert hook_log(root) == ""


def test_a_subagent_is_kept_going_for_mail_that_comes_after_its_last_step(claude, vault):
    def steered(_):
        vault.mail.send("scout", "Look at the tax too", type="steer")
        return say("The rate is three.")

    claude.define_agent("scout")
    run_mailbox("init", "--for", "claude")
    claude.model.script = {
        "main": [spawn("one", subagent_type="scout", run_in_background=False)],
        "one": [steered, say(ANSWER)],
    }
    claude.ask("go")
    assert "Look at the tax too" in claude.model.heard("one") and ANSWER in claude.model.heard()


def test_a_session_in_the_folder_above_gets_and_keeps_a_repositorys_memory(claude, tmp_path):
    claude.cwd = claude.project = tmp_path / "code"
    git("init", claude.project / "shop")
    put(claude.project / "shop/cart.py", "TOTAL = 0\n")
    shop = Vault(claude.project / "shop/ψ/memory/mailbox")
    shop.write("scout", "Totals drift by cents", "cart.py rounds each line first.")
    run_mailbox("init", "--for", "claude", cwd=claude.project)
    write = bash("mailbox write lead 'Rounding is in two places' Twice.")
    claude.model.script = {
        "main": [claude.read("shop/cart.py"), bash("cd shop"), write, say(ANSWER)]
    }
    claude.ask("go")
    assert "Totals drift by cents" in claude.model.heard("main", 1)
    assert sorted(bodies(shop, "lead")) == [ANSWER, "Twice."]
