"""Real tmux on a private socket, with a small program that draws an agent's input box."""

import re
import shlex
import shutil
import subprocess
import tempfile
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.mail.wake.screen import typed_text
from tests.support import MAILBOX, git, put, skip_on_windows, unavailable

AGENT = r"""
log=$1 enters_to_ignore=$2 box= said=
stty -echo
while printf '\033[H\033[2J%s\n──────\n❯ %s\n──────\n  footer' "$said" "$box"
    IFS= read -rsn1 key
do
    if [ -n "$key" ]; then box+=$key
    elif ((enters_to_ignore-- <= 0)); then echo "$box" >> "$log"; said=$box box=
    fi
done
"""
RULE = "─" * 20


class Tmux:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8").stdout

    def start(self, session, program="claude", enters_to_ignore=0, width=80, folder="."):
        words = [put(self.folder / "agent.sh", AGENT), self.folder / session, enters_to_ignore]
        line = f"exec -a {program} bash {shlex.join(map(str, words))}"
        self("new-session", "-d", "-s", session, "-x", width, "-c", folder, "bash", "-c", line)
        self.wait_for(session.replace(".", "_"), "footer")

    def screen(self, session):
        return self("capture-pane", "-p", "-t", f"={session}:")

    def wait_for(self, session, text):
        deadline = time.monotonic() + 30
        while text not in self.screen(session):
            assert time.monotonic() < deadline, self.screen(session)
            time.sleep(0.02)

    def submitted(self, session):
        log = self.folder / session
        return log.read_text().splitlines() if log.exists() else []


@pytest.fixture
def tmux(project, tmp_path, monkeypatch):
    skip_on_windows("tmux")
    if not shutil.which("tmux"):
        unavailable("the wake-up tests need tmux")
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:  # a socket's path must be short
        monkeypatch.setenv("TMUX_TMPDIR", sockets)
        server = Tmux(tmp_path)
        yield server
        server("kill-server")


@pytest.fixture
def wake(as_):
    scout = as_("scout")
    return lambda to: scout.wake(scout.send(to, "Hi"))


def test_only_the_fixed_nudge_is_typed_and_once_for_a_message(tmux, mailbox, as_, desktop):
    tmux.start("builder", width=24)
    sent = mailbox("send", "builder", "; touch owned", "$(id)").stdout
    assert "wakeup: nudged builder (verified)" in sent
    short = re.search(r"id: (\w+)", sent)[1]
    assert "(verified)" in as_("lead").wake(as_("lead").get(short))
    assert tmux.submitted("builder") == [f"check mailbox; skip if empty [mb:{short}]"]
    assert not desktop.exists()


def test_enter_is_pressed_again_if_the_first_is_lost(tmux, wake):
    tmux.start("builder", enters_to_ignore=1)
    assert "(verified)" in wake("builder")
    assert len(tmux.submitted("builder")) == 1


def test_nudge_that_is_never_submitted_is_not_verified(tmux, wake, monkeypatch):
    monkeypatch.setattr("mailbox_vault.mail.wake.nudge._SUBMIT_SECONDS", 0.2)
    tmux.start("builder", enters_to_ignore=99)
    assert "not seen to be submitted (NOT verified)" in wake("builder")


@pytest.mark.parametrize("program", ["/opt/claude/versions/2.1.0", "/usr/bin/codex"])
def test_client_is_known_by_its_path(tmux, wake, program):
    tmux.start("builder", program=program)
    assert "(verified)" in wake("builder")


def test_nothing_is_typed_into_a_shell_a_draft_or_a_scrolled_pane(tmux, wake):
    tmux.start("shell", program="bash")
    tmux.start("drafting")
    tmux("send-keys", "-t", "drafting:", "-l", "half a thought")
    tmux.wait_for("drafting", "half a thought")
    tmux.start("scrolled")
    tmux("copy-mode", "-t", "scrolled:")
    for session, why in (("shell", "no agent"), ("drafting", "draft"), ("scrolled", "scrolled b")):
        before = tmux.screen(session)
        assert re.search(rf"nothing typed.*{why}.*\(NOT verified\)", wake(session))
        assert tmux.screen(session) == before


def test_nothing_is_typed_while_the_agent_is_in_the_background(tmux, wake):
    box = r"──────\n❯ \n──────\nready"
    script = f"set -m; (exec -a claude sleep 5) & printf '{box}'; read -r"
    tmux("new-session", "-d", "-s", "builder", "bash", "-c", script)
    tmux.wait_for("builder", "ready")
    assert "nothing typed, as no agent" in wake("builder")


def test_session_must_have_the_whole_name_or_the_desktop_is_told(tmux, as_, desktop):
    tmux.start("builder-2")
    scout = as_("scout")
    line = scout.wake(scout.send("builder", 'Say "hi" to $USER'))
    assert line == "wakeup: skipped (no tmux session for builder); desktop notification sent"
    assert desktop.read_text().endswith('Mail for builder\nFrom scout: Say "hi" to $USER\n')
    assert tmux.submitted("builder-2") == []


def test_broadcast_wakes_the_team_but_not_its_sender_or_strangers(tmux, wake, root):
    for session in ("builder", "scout", "stranger"):
        tmux.start(session)
    (root / "builder").mkdir(parents=True)
    assert wake("all") == "wakeup: nudged builder (verified)"
    assert tmux.submitted("scout") == tmux.submitted("stranger") == []


@pytest.mark.parametrize(("session", "name"), [("builder", "builder"), ("7", "lead")])
def test_caller_is_the_named_tmux_session(tmux, session, name):
    tmux("new-session", "-d", "-s", session, "sh", "-c", '"$0" check; echo end; cat', MAILBOX)
    tmux.wait_for(session, "end\n")
    assert f"no pending mail for {name}\n" in tmux.screen(session)


@pytest.fixture
def inside(tmux, monkeypatch):
    """`inside(session)` makes this process one that runs in the session's active pane."""

    def enter(session):
        ask = ("display-message", "-p", "-t", f"={session}:")
        monkeypatch.setenv("TMUX", tmux(*ask, "#{socket_path},#{pid},0").strip())
        monkeypatch.setenv("TMUX_PANE", tmux(*ask, "#{pane_id}").strip())

    return enter


def test_second_view_of_a_session_is_the_same_agent(tmux, wake, as_, inside):
    tmux.start("builder")
    tmux("new-session", "-d", "-t", "builder")
    tmux("new-session", "-d", "-t", "builder", "-s", "viewer")
    assert "skipped" in wake("viewer")
    inside("viewer")
    assert as_(None).name == "builder"
    tmux("kill-session", "-t", "=viewer", ";", "kill-session", "-t", "=builder")
    assert as_(None).name == "builder"
    assert wake("builder") == "wakeup: nudged builder (verified)"
    assert len(tmux.submitted("builder")) == 1


def test_grouped_sessions_on_their_own_windows_are_two_agents(tmux, as_, inside):
    tmux.start("builder")
    tmux("new-session", "-d", "-t", "builder", "-s", "tester")
    tmux("new-window", "-t", "=tester:", "cat")
    for name in ("builder", "tester"):
        inside(name)
        assert as_(None).name == name


@pytest.mark.parametrize("spellings", [("gpt4.1", "gpt4_1"), ("gpt4_1", "gpt4.1")])
def test_name_with_a_dot_reaches_the_session_that_tmux_renamed(tmux, wake, as_, inside, spellings):
    tmux.start("gpt4.1")
    assert "(verified)" in wake(spellings[0])
    as_("scout").send(spellings[1], "Again")
    inside("gpt4_1")
    assert [message.subject for message in as_(None).check()] == ["Hi", "Again"]


def test_session_in_another_project_finds_its_mail_there(tmux, as_, inside, tmp_path, monkeypatch):
    other = tmp_path / "other"
    git("init", other)
    tmux.start("gpt4.1", folder=other)
    tmux.start("tester")
    scout = as_("scout")
    ask = scout.send("gpt4.1", "Port?", type="ask")
    scout.send("tester", "Stays")
    inside("gpt4_1")
    monkeypatch.chdir(other)
    assert as_("tester").check() == []
    assert [message.id for message in as_(None).check()] == [ask.id]
    as_(None).wake(as_(None).reply(ask.id[:8], "8080"))
    assert scout.get(ask.id).status == "done"
    assert [(message.sender, message.body) for message in scout.check()] == [("gpt4.1", "8080")]
    assert [path.name for path in other.iterdir()] == [".git"]


@pytest.mark.parametrize(
    ("screen", "typed"),
    [
        (f"❯ earlier\n{RULE}\n❯\xa0\n{RULE}\n ? for shortcuts\n\n", ""),
        (f'{RULE}\n❯ \x1b[7mT\x1b[0;2mry "fix it"\x1b[0m\n{RULE}', ""),
        (f"{RULE}\n❯ \x1b[7mx\x1b[0m\n{RULE}", "x"),
        (f"{RULE}\n❯ \x1b[38;5;2mgreen\x1b[39m\n{RULE}", "green"),
        (f"{RULE}\n❯ \n  second line\n{RULE}", "secondline"),
        (f"╭{RULE}╮\n│ >    │\n╰{RULE}╯", ""),
        ("› earlier\n\n› \x1b[2mAsk anything\x1b[0m\n\n  100% context left", ""),
        (f"{RULE}\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n{RULE}", None),
        (f"{RULE}\n! \n{RULE}", None),
        (f"{RULE}\n❯ \n{RULE}\n~/project\n❯ ", None),
        ("~/project\n❯ ", None),
        ("", None),
    ],
)
def test_reading_the_input_box(screen, typed):
    assert typed_text(screen) == typed


@given(st.text(st.sampled_from("ab ❯›>─│\n"), max_size=20).filter(lambda t: t.strip(" │\n")))
def test_no_draft_reads_as_an_empty_box(draft):
    indented = draft.replace("\n", "\n  ")
    assert typed_text(f"{RULE}\n❯ {indented}\n{RULE}\n  footer") != ""
