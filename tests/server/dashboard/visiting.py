"""Opening the dashboard, and reading its pages without a browser."""

import html
import re
from contextlib import closing

from mailbox_vault import Vault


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
    [found] = [r for r in re.findall(r"(?s)<tr>.*?</tr>", web.get("/ui").text) if f">{agent}<" in r]
    return found


def walk(web, address):
    """The HTML of a page and of each one after it."""
    while address:
        markup = web.get(html.unescape(address)).raise_for_status().text
        yield markup
        address = next(iter(re.findall(r'rel="next" href="([^"]+)"', markup)), None)


def mail_of(name):
    return Vault(caller=name).mail
