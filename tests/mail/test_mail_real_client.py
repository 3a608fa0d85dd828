"""The nudge against the real clients' prompts."""

import re

import pytest

from tests.real_client.clients import Codex, Copilot
from tests.real_client.harness import claude, claude_program, installed, running
from tests.real_client.model import bash

__all__ = ["claude", "claude_program"]
pytestmark = pytest.mark.real_client


def test_real_client_is_nudged_only_at_an_empty_prompt(claude, mailbox):
    def send():
        inside_tmux = {"TMUX": f"{claude.tmux_socket},0,0"}
        return mailbox("send", "builder", "Hi", "--as", "scout", env=inside_tmux).stdout

    def shows(text):
        claude.wait_for(lambda: text in claude.screen("builder"))

    claude.open(session="builder")
    shows("─\n❯")
    sent = send()
    assert "(verified)" in sent
    nudge = f"check mailbox; skip if empty [mb:{re.search(r'id: (.+)', sent)[1]}]"
    claude.wait_for(lambda: nudge in claude.model.heard())
    shows("Done.")

    claude.model.script["main"] = [bash("sleep 4")]
    claude.type("get busy", "builder")
    claude.wait_for(lambda: "get busy" in claude.model.heard())
    assert "(verified)" in send()
    claude.wait_for(lambda: claude.model.heard().count("check mailbox") == 2)
    claude.wait_for(lambda: claude.screen("builder").count("Done.") >= 2)

    claude.tmux("send-keys", "-t", "builder:", "-l", "half a thought")
    shows("half a thought")
    assert "its prompt holds a draft (NOT verified)" in send()

    claude.model.script["main"] = [bash("touch needs-permission")]
    claude.type(" goes on", "builder")
    shows("Do you want to proceed")
    assert "it is not at its prompt (NOT verified)" in send()
    assert "half a thought goes on" in claude.model.heard()
    assert claude.model.heard().count("check mailbox") == 2
    assert not (claude.project / "needs-permission").exists()


@pytest.mark.parametrize(("kind", "sign"), [(Codex, "›"), (Copilot, "❯")], ids=["codex", "copilot"])
def test_the_other_clients_are_nudged_too(kind, sign, home, project, mailbox):
    with running(kind, installed(kind), home, project) as client:

        def send():
            inside_tmux = {"TMUX": f"{client.tmux_socket},0,0"}
            return mailbox("send", "builder", "Hi", "--as", "scout", env=inside_tmux).stdout

        def shows(text):
            client.wait_for(lambda: text in client.screen("builder"))

        client.open(session="builder")
        shows(sign)
        client.type("hello", "builder")
        shows("Done.")
        assert "(verified)" in send()
        client.wait_for(lambda: "check mailbox; skip if empty" in client.model.heard())

        client.tmux("send-keys", "-t", "builder:", "-l", "half a thought")
        shows("half a thought")
        assert "(NOT verified)" in send()
