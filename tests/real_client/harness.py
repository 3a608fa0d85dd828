"""The hosts' real clients, cut off from the network and talking to a scripted model.

A test file imports the fixtures `claude` and `claude_program`, and asks for the first:

    claude.model.script["main"] = [bash("echo hello")]
    claude.run("-p", "go")
    assert "hello" in claude.model.heard("main")

The client runs in the test's `project` with the test's `home`, so it sees whatever the test sets
up there. Its PATH is the system's, which lacks `mailbox`. The other hosts are in `clients.py`.
"""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from mailbox_vault.core.lock import Lock
from tests.real_client.model import Model, bash, call, say, spawn
from tests.support import put, unavailable

KEY = "-".join(["no", "key", "is", "needed", "by", "a", "scripted", "model"])

# Runs inside the namespace: hands out a socket that listens there, and lives as long as the test.
_KEEPER = """
import socket, subprocess, sys
assert [name for _, name in socket.if_nameindex()] == ["lo"]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
test, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(test, [b"."], [listener.fileno()])
test.recv(1)
"""


def installed(kind):
    """The client's path. It is installed once, beside the Python that runs the tests."""
    for tool in ("node", "npm", "unshare", "nsenter", "ip", "tmux"):
        if not shutil.which(tool):
            unavailable(f"the real client's tests need {tool}")
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        unavailable("the real client's tests need the right to make a network namespace")
    folder = Path(sys.prefix, "real-clients", kind.package.replace("/", "-"))
    folder.mkdir(parents=True, exist_ok=True)
    with Lock(f"{folder}.lock", 900):
        if not (folder / "ready").exists():
            places = ["--prefix", folder, "--cache", folder / "cache"]
            done = subprocess.run(
                ["npm", "install", "--no-audit", "--no-fund", *places, kind.package],
                capture_output=True,
                text=True,
            )
            if done.returncode:
                unavailable(f"npm could not install {kind.package}: {done.stderr[-500:]}")
            shutil.rmtree(folder / "cache")
            (folder / "ready").touch()
    return folder / "node_modules" / ".bin" / kind.name


@contextmanager
def running(kind, program, home, project):
    ours, theirs = socket.socketpair()
    # Sockets live in this folder, so its path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as temp, ours:
        with theirs:
            inside = ["unshare", "--net", sys.executable, "-c", _KEEPER]
            keeper = subprocess.Popen(inside, stdin=theirs)
        descriptors = socket.recv_fds(ours, 1, 1)[1]
        assert descriptors, "no namespace with only a loopback interface could be made"
        model = Model(socket.socket(fileno=descriptors[0]))
        client = kind(program, model, keeper.pid, home, project, Path(temp))
        yield client
        print(client.screen())  # pytest shows this if the test failed
        client.tmux("kill-server")
        model.close()
    keeper.wait()


@pytest.fixture(scope="session")
def claude_program():
    return installed(Claude)


@pytest.fixture
def claude(claude_program, home, project):
    with running(Claude, claude_program, home, project) as client:
        yield client


class Client:
    """A subclass names the host and its npm package, and knows its settings and its tools."""

    def __init__(self, program, model, namespace, home, project, temp):
        self.program, self.model, self.home, self.project = str(program), model, home, project
        self.cwd = project
        self.tmux_socket = str(temp / "tmux")
        self._enter = [shutil.which("nsenter"), f"--net=/proc/{namespace}/ns/net"]
        scratch = ("TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR")
        self.env = {
            **dict.fromkeys(scratch, str(temp)),
            "HOME": str(home),
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        self.set_up()

    def run(self, *arguments):
        """Run the client to its end, as with `-p PROMPT`, and give what it printed."""
        done = self._inside(self.program, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def cut_off(self, prompt):
        """Ask, and kill the client once it has played its script and waits for the answer."""
        is_waiting, is_killed = threading.Event(), threading.Event()

        def stall(_):
            is_waiting.set()
            is_killed.wait(60)
            return say("")

        self.model.script["main"].append(stall)
        command = [*self._enter, self.program, *map(str, self.asking(prompt))]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen(
            command, cwd=self.cwd, env=self.env, start_new_session=True, **quiet
        ) as process:
            has_got_there = is_waiting.wait(120)
            os.killpg(process.pid, signal.SIGKILL)
        is_killed.set()
        assert has_got_there

    @contextmanager
    def in_background(self, *arguments):
        """Keep the client running, as a server, until the block ends."""
        command = [*self._enter, self.program, *arguments]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen(command, cwd=self.cwd, env=self.env, **quiet) as process:
            try:
                yield
            finally:
                process.terminate()

    def ask(self, prompt):
        return self.run(*self.asking(prompt))

    def finish(self, report):
        """The reply with which a subagent ends."""
        return say(report)

    def open(self, *arguments, session="lead"):
        """Start an interactive client in a session of this test's own tmux server."""
        size = ["-x", "160", "-y", "50"]
        self.tmux("new-session", "-d", "-s", session, *size, shlex.join([self.program, *arguments]))

    def type(self, text, session="lead"):
        """Enter a line at the prompt."""
        self.tmux("send-keys", "-t", f"{session}:0.0", "-l", text)
        time.sleep(0.7)  # an Enter that comes at once is taken as part of a paste
        self.tmux("send-keys", "-t", f"{session}:0.0", "Enter")

    def screen(self, session="lead"):
        return self.tmux("capture-pane", "-p", "-t", f"{session}:0.0")

    def tmux(self, *arguments):
        return self._inside("tmux", "-S", self.tmux_socket, *arguments).stdout

    def wait_for(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "the client did not get that far"
            time.sleep(0.1)
        return result

    def _inside(self, *command):
        return subprocess.run(
            [*self._enter, *map(str, command)],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )


class Claude(Client):
    name, package = "claude", "@anthropic-ai/claude-code@2.1.358"

    def set_up(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        already_asked = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            # Or an offer of auto mode covers the prompt, a moment after that first appears.
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        put(self.home / ".claude.json", json.dumps(already_asked))
        allowed = ["Bash(sleep *)", "Bash(ls *)", "Edit(store.py)"]
        self.configure(permissions={"defaultMode": "default", "allow": allowed})

    def configure(self, **settings):
        """Set keys of the user's settings file."""
        file = self.home / ".claude" / "settings.json"
        put(file, json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))

    def define_agent(self, name, front_matter=""):
        put(self.project / ".claude" / "agents" / f"{name}.md", agent_file(name, front_matter))

    def asking(self, prompt):
        return ["-p", prompt]

    def create(self, file, text):
        return call("Write", file_path=str(self.project / file), content=text)

    def shell(self, command):
        return bash(command)

    def read(self, file):
        return call("Read", file_path=str(self.project / file))

    def delegate(self, part, agent, task):
        return [spawn(part, task, subagent_type=agent, run_in_background=False)]


def agent_file(name, front_matter=""):
    return f"---\nname: {name}\ndescription: For a test\n{front_matter}---\nDo as asked.\n"
