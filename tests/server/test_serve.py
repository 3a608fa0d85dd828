"""Starting, finding, joining and stopping `mailbox serve`."""

import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mailbox_vault.core.location import locate
from mailbox_vault.server.discovery import DiscoveryFolder, project_id, slug
from tests.server.clients import Bridge
from tests.server.serving import Served, serving
from tests.support import git, posix_only, put

pytestmark = pytest.mark.slow


def lock_of(served):
    return json.loads(Path(served.started["projectDir"], ".mailbox-bridge.lock").read_text())


def test_slug_matches_wrongstack_and_is_the_same_in_a_worktree(project, tmp_path):
    assert slug("/srv/My App") == "my-app-4b739b"
    assert re.fullmatch("project-[0-9a-f]{6}", slug("/srv/ψ"))
    git("worktree", "add", tmp_path / "other")
    assert project_id(locate(start=str(tmp_path / "other"))) == slug(str(project))


@posix_only("signals and file modes")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_start_announces_private_files_and_a_signal_removes_them(project, root, home, how):
    with serving() as served:
        files = [root / ".vault" / name for name in (".mailbox.token", ".mailbox-bridge.lock")]
        assert served.started == {
            "event": "mailbox_serve_started",
            "host": "127.0.0.1",
            "port": served.port,
            "projectDir": str(root / ".vault"),
            "projectId": slug(str(project)),
            "tokenFile": str(files[0]),
            "url": f"http://127.0.0.1:{served.port}",
        }
        assert re.fullmatch("[0-9a-f]{64}", served.token)
        assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600]
        lock = lock_of(served)
        assert (lock["pid"], lock["url"], lock["token"], lock["generation"]) == (
            served.process.pid,
            served.url,
            served.token,
            1,
        )
        assert git("status", "--porcelain") == ""
        last = json.loads(served.stop(how))
    assert last == {
        "event": "mailbox_serve_stopping",
        "signal": how.name,
        "host": "127.0.0.1",
        "port": served.port,
    }
    assert served.process.returncode == 0
    assert not any(path.exists() for path in [*files, home / ".wrongstack"])


def test_of_simultaneous_starts_one_serves_and_the_others_join(mailbox):
    with ThreadPoolExecutor() as pool:
        starts = list(pool.map(lambda _: Served(), range(3)))
    try:
        joined = [s for s in starts if s.started["event"] == "mailbox_serve_joined"]
        assert [s.process.wait(30) for s in joined] == [0, 0]
        assert len({(s.url, s.token) for s in starts}) == 1
        other_port = mailbox("serve", "--port", starts[0].port - 1, status=1)
        assert starts[0].url in other_port.stderr
    finally:
        for started in starts:
            started.stop()


def test_after_kill_the_next_start_takes_over_and_has_every_acknowledged_message(project):
    with serving() as first:
        with ThreadPoolExecutor(8) as pool:
            sent = set(pool.map(lambda n: Bridge(first.http).send(f"n{n}")["subject"], range(40)))
        first.kill()
    with serving() as second:
        assert lock_of(second)["generation"] == 2
        assert Bridge(second.client(f"Bearer {first.token}")).post("query", {}, 401)
        assert sent == set(Bridge(second.http).subjects()) == {f"n{n}" for n in range(40)}


def test_a_server_whose_lock_was_taken_over_leaves_the_new_files_alone(project, root):
    with serving() as first:
        put(root / ".vault" / ".mailbox-bridge.lock", "{cut sho")
        with serving() as second:
            first.stop()
            assert lock_of(second)["pid"] == second.process.pid
            assert lock_of(second)["generation"] == 1


@pytest.mark.parametrize("text", ["", "[]", '{"pid": true}', "[" * 100_000, "\0\0\0"], ids=len)
def test_an_unusable_lock_counts_as_none(tmp_path, text):
    put(tmp_path / ".mailbox-bridge.lock", text)
    assert DiscoveryFolder(str(tmp_path)).read() is None


def test_a_busy_port_gives_way_unless_it_is_strict(mailbox):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert "in use" in mailbox("serve", "--port", port, "--strict-port", status=1).stderr
        with serving("--port", port, "--host", " ") as served:
            assert (served.started["host"], served.port != port) == ("127.0.0.1", True)
            assert f"port {port} is in use" in served.stderr()
            assert "TLS" not in served.stderr()


def test_an_address_beyond_loopback_gets_a_warning_about_tls(project):
    with serving("--host", "0.0.0.0") as served:
        assert "no TLS" in served.stderr()
        assert served.url == f"http://127.0.0.1:{served.port}"


def test_wrongstack_clients_find_us_but_their_own_bridge_is_not_displaced(
    mailbox, project, home, tmp_path
):
    theirs = home / ".wrongstack" / "projects" / slug(str(project))
    with serving() as served:
        joined = json.loads(mailbox("serve", "--wrongstack").stdout)
        assert joined["tokenFile"] == str(theirs / ".mailbox.token")
        assert (theirs / ".mailbox.token").read_text() == served.token
        refused = mailbox("serve", "--wrongstack", "--vault", tmp_path / "second", status=1)
        assert "another bridge" in refused.stderr
    assert not list(theirs.iterdir())


def test_with_wrongstack_people_are_told_the_project_id_its_folder_and_the_routes(
    mailbox, project, home
):
    name = slug(str(project))
    with serving("--wrongstack") as served:
        banner = served.stderr()
        assert f"Project id:   {name} " in banner and "when issuing credentials" in banner
        assert f"Project dir:  {home / '.wrongstack' / 'projects' / name}\n" in banner
        assert "Press Ctrl+C to stop" in banner
        routes = re.findall(r"(GET|POST) (/\S+)", banner.partition("Routes:")[2])
        assert {("POST", "/mailbox/send"), ("GET", "/mailbox/events")} < set(routes)
        for method, path in routes:
            with served.http.stream(method, path) as response:
                assert response.status_code in (200, 400), path
        joined = mailbox("serve", "--wrongstack").stderr
        assert f"Project id:   {name} " in joined and "Ctrl+C" not in joined
        assert json.loads(served.stop())["event"] == "mailbox_serve_stopping"


def test_the_dashboard_is_outside_the_bridges_limit_and_its_token_is_logged_nowhere(project):
    with serving("--rate-limit", 1) as served:
        [link] = re.findall(r"http://\S+/ui\?token=\w+", served.stderr())
        browser = served.client()
        for _ in range(2):
            page = browser.get(link, follow_redirects=True)
            assert (page.status_code, page.headers["content-type"][:9]) == (200, "text/html")
        assert browser.get("/").status_code == browser.get("/uix").status_code == 401
        assert served.http.get("/mailbox/agents").status_code == 200
        assert served.token not in served.stop()
    assert served.stderr().count(served.token) == 1


def test_stopping_ends_streams_and_does_not_wait_for_a_stuck_client(bridge_server, bridge):
    head = f"POST /mailbox/send HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {bridge_server.token}"
    with socket.create_connection(("127.0.0.1", bridge_server.port)) as stuck:
        stuck.sendall(f"{head}\r\nContent-Length: 99\r\n\r\n{{".encode())
        with bridge.events() as events:
            bridge_server.process.terminate()
            assert list(events) == []
        assert bridge_server.process.wait(30) == 0
    assert "ERROR" not in bridge_server.stderr()


def test_a_launcher_that_stops_reading_does_not_spoil_the_shutdown(bridge_server):
    bridge_server.process.stdout.close()
    bridge_server.process.terminate()
    assert bridge_server.process.wait(30) == 0
    assert not Path(bridge_server.started["tokenFile"]).exists()


@pytest.mark.parametrize("verb", ["serve", "mcp"])
def test_without_the_extra_the_verbs_say_what_to_install(project, root, verb):
    without = (
        "import sys; sys.modules.update(starlette=None, uvicorn=None, mcp=None);"
        "from mailbox_vault.__main__ import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", without, verb], capture_output=True, text=True)
    assert done.returncode == 1
    assert "pip install '.[server]'" in done.stderr
    assert not root.exists()


def test_a_restart_takes_the_same_port_unless_it_is_busy(project):
    with serving() as first:
        first.http.get("/healthz")
    with serving() as second:
        assert second.port == first.port
    with socket.create_server(("127.0.0.1", first.port)), serving() as third:
        assert third.port != first.port and "in use" not in third.stderr()
