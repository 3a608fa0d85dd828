import threading
from contextlib import ExitStack

import pytest

from tests.mail.conftest import desktop  # noqa: F401 (no test shows a notification)
from tests.server.serving import serving


@pytest.fixture(autouse=True)
def _no_wrongstack_settings(monkeypatch):
    monkeypatch.delenv("WRONGSTACK_HOME", raising=False)
    monkeypatch.delenv("WRONGSTACK_MCP_TOKEN", raising=False)


@pytest.fixture(autouse=True)
def _no_nudge_outlives_its_test(home, monkeypatch):
    """Or it would look for the real tmux."""
    from mailbox_vault.mail.wake import background

    monkeypatch.setattr(background, "_PAUSE_SECONDS", 0.05)
    yield
    for thread in threading.enumerate():
        if thread.name == "wake":
            thread.join()


@pytest.fixture
def bridge_server(project):
    with serving("--rate-limit", 0) as served:
        yield served
        served.kill()  # an orderly stop waits a second for nudges, and has own tests


@pytest.fixture
def bridge(bridge_server):
    from tests.server.clients import Bridge

    return Bridge(bridge_server.http)


@pytest.fixture
def mcp_client(project):
    """`mcp_client(actor, tier, role)` gives a client of an MCP server for that actor."""
    from tests.server.clients import in_process

    with ExitStack() as stack:
        yield lambda *arguments, **more: stack.enter_context(in_process(*arguments, **more))
