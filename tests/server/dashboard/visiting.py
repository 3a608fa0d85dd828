"""Opening the dashboard, and reading its pages without a browser."""

import asyncio
import html
import re
import secrets
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import httpx
import uvicorn

from mailbox_vault import Vault
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer
from mailbox_vault.server.dashboard.app import create_app
from mailbox_vault.server.listening import listen


class _QuickToStop(uvicorn.Server):
    """uvicorn's own server sleeps for up to 0.2 s when it stops, longer than many tests take."""

    async def main_loop(self):
        while not self.should_exit:
            await asyncio.sleep(0.01)

    async def shutdown(self, sockets=None):
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.gather(*self.server_state.tasks)


@contextmanager
def in_a_thread():
    """The dashboard alone, which starts far sooner than a process of `mailbox serve`."""
    listener, token = listen("127.0.0.1", 0), secrets.token_hex(16)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    app = create_app(Vault().location, token, None)
    server = _QuickToStop(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield SimpleNamespace(
            url=url,
            token=token,
            stderr=lambda: f"{url}/ui?token={token}",
            client=lambda: httpx.Client(base_url=url, timeout=30, trust_env=False, verify=False),
        )
    finally:
        server.should_exit = True
        thread.join()


def update(page):
    """Skip the wait for the page's next update."""
    page.clock.fast_forward(2000)


def link(served):
    """The link that the server printed."""
    return re.search(r"http\S+/ui\?token=\S+", served.stderr())[0]


def signed_in(served):
    client = served.client()
    client.follow_redirects = True
    client.headers["Origin"] = served.url
    client.get(link(served)).raise_for_status()
    return closing(client)


def words(markup):
    """The text of some HTML, on one line."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def text(web, address):
    return words(web.get(address).raise_for_status().text)


def row(web, agent):
    """The HTML of an agent's row on the team page."""
    [found] = [r for r in re.findall(r"(?s)<tr .*?</tr>", web.get("/ui").text) if f">{agent}<" in r]
    return found


def walk(web, address):
    """The HTML of a page and of each one after it."""
    while address:
        markup = web.get(html.unescape(address)).raise_for_status().text
        yield markup
        address = next(iter(re.findall(r'rel="next" href="([^"]+)"', markup)), None)


def captured(vault, agent, text, asked=""):
    with Writer(vault.location) as writer:
        [place] = capture(writer, agent, "run1", [Answer(text, asked=asked)])
    return vault._snapshot().find(*place)


def mail_of(name):
    return Vault(caller=name).mail
