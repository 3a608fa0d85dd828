"""`init --auto-sync`, between clones that speak to git's HTTP backend on loopback."""

import json
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from mailbox_vault.core import system
from tests.memory.sync.team import sync_all
from tests.support import IS_WINDOWS, put, run_mailbox, wait_until, warning_in


class Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.wants_login:
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            return self.end_headers()
        self.server.is_open.wait(30)
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "anybody",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
        )
        return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(team, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        server.folder, server.requests, server.wants_login = team.folder, [], False
        server.is_open = threading.Event()
        server.is_open.set()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def switch_on(clone, server):
    url = f"http://127.0.0.1:{server.server_port}/remote.git"
    clone.git("remote", "set-url", "origin", url)
    said = run_mailbox("init", "--for", "claude", "--auto-sync", cwd=clone.folder).stdout
    assert f"goes to {url}" in said and "pre-push hook" in said


def event(clone, name, session="one", env=None, **fields):
    """What the agent and what the user are told."""
    payload = {"hook_event_name": name, "session_id": session, "cwd": str(clone.folder), **fields}
    answer = json.loads(run_mailbox("hook", input=json.dumps(payload), env=env).stdout or "{}")
    context = answer.get("hookSpecificOutput", {}).get("additionalContext", "")
    return context, warning_in(answer)


def syncing(clone):
    """The processes that sync this clone in the background."""
    if IS_WINDOWS:
        import psutil

        wanted = ["mailbox_vault.auto_sync", str(clone.path)]
        return [pid for pid in psutil.pids() if system.process_arguments(pid)[-2:] == wanted]
    wanted = f"mailbox_vault.auto_sync\0{clone.path}\0".encode()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if wanted in (process / "cmdline").read_bytes():
                found.append(process)
        except OSError:
            continue
    return found


def last_synced(clone, seconds_ago):
    then = time.time() - seconds_ago
    os.utime(put(clone.path / ".vault/auto-sync.started", ""), (then, then))


def later(clone, name, **fields):
    """An event that comes long after the last sync. This waits for the sync that it starts."""
    last_synced(clone, 3600)
    told = event(clone, name, **fields)
    wait_until(lambda: not syncing(clone))
    return told


def test_two_clones_stay_current_with_no_command_typed(ann, bob, server):
    pin = ann.write("lead", "The port is 8080", pin=True)
    sync_all(ann, bob)
    switch_on(ann, server), switch_on(bob, server)
    put(ann.folder / ".git/hooks/pre-push", "#!/bin/sh\ntouch ran; exit 1\n").chmod(0o755)
    ann.write("lead", "The port is 9090", supersedes=pin.id)
    ann.orders("all", "Never run seed.sh.")
    later(ann, "SessionEnd")
    assert not (ann.folder / "ran").exists()

    assert "8080" in later(bob, "SessionStart", source="startup")[0]
    assert "was corrected by" in event(bob, "PostToolUse")[0]
    told, shown = later(bob, "SessionStart", session="two", source="startup")
    assert "9090" in told and "8080" not in told
    assert shown.endswith("The orders for all are now:\n  | Never run seed.sh.")
    assert later(bob, "SessionStart", session="three", source="startup")[1] == ""


def test_no_hook_waits_for_the_remote_and_many_events_make_one_more_sync(team, ann, server):
    switch_on(ann, server)
    server.requests.clear()
    server.is_open.clear()
    event(ann, "SessionStart", source="startup")
    wait_until(lambda: server.requests)
    last_synced(ann, 13)
    due = time.time() + 2
    ann.write("lead", "Last of the day")
    for session in "abc":
        event(ann, "SessionEnd", session)
    wait_until(lambda: len(syncing(ann)) == 2)
    assert len(server.requests) == 1
    server.is_open.set()
    wait_until(lambda: not syncing(ann))
    assert time.time() > due - 0.1 and team.holds("Last of the day")
    assert sum("service=git-upload-pack" in path for path in server.requests) == 2


def test_a_failure_is_shown_at_the_next_start_and_nothing_asks_for_a_password(ann, server, home):
    switch_on(ann, server)
    server.wants_login = True
    askpass = put(home / "askpass", '#!/bin/sh\ntouch "$HOME/asked"\n')
    askpass.chmod(0o755)
    ann.git("config", "core.askPass", askpass)
    later(ann, "SessionEnd", env={"GIT_ASKPASS": str(askpass), "SSH_ASKPASS": str(askpass)})
    _, shown = later(ann, "SessionStart", source="startup")
    assert "in the background failed" in shown and "credential helper" in shown
    assert not (home / "asked").exists()

    server.wants_login = False
    ann.sync()
    server.requests.clear()
    assert later(ann, "SessionStart", source="startup", env={"MAILBOX_HOOKS": "read"})[1] == ""
    assert server.requests == []
    run_mailbox("init", "--no-auto-sync", cwd=ann.folder)
    server.requests.clear()
    later(ann, "SessionEnd")
    assert server.requests == []


def test_without_it_a_start_says_when_the_code_was_fetched_long_after_the_memory(ann, bob):
    def fetch_a_day_after_syncing(clone):
        clone.sync()
        then = time.time() - 24 * 3600
        os.utime(clone.location.store("last-sync.json"), (then, then))
        clone.git("fetch")

    fetch_a_day_after_syncing(bob)
    assert "sync" not in bob.load("lead")  # nobody shares any memory
    ann.write("lead", "The port is 8080", pin=True)
    fetch_a_day_after_syncing(ann)
    told, shown = event(ann, "SessionStart", source="startup")
    assert "older than the code" in told and "mailbox init --auto-sync" in shown
    ann.sync()
    assert "sync" not in ann.load("lead")


def test_a_vault_that_cannot_be_synced_is_refused_with_the_way_out(mailbox):
    done = mailbox("init", "--for", "claude", "--auto-sync", status=1)
    assert "all is set up except" in done.stderr and "git remote add" in done.stderr
