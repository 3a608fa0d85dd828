"""Sends that are committed together end as they would have one by one."""

import threading
from concurrent.futures import ThreadPoolExecutor

from mailbox_vault.core.errors import NotFoundError, SecretError
from mailbox_vault.core.location import locate
from mailbox_vault.mail.store.store import Draft, Query, Store
from mailbox_vault.server.bridge.batching import BatchSender
from tests.support import made_up_token


def test_a_refused_draft_fails_alone_and_the_rest_are_stored_once_in_order(project, root):
    (project / "log.txt").write_text("Attached.")
    drafts = [
        Draft("scout", "builder", "first", attachments=["log.txt"]),
        Draft("scout", "builder", "secret", made_up_token()),
        Draft("scout", "builder", "held", status="holding"),
        Draft("scout", "builder", "missing", attachments=["gone.txt"]),
        Draft("scout", "builder", "last"),
    ]
    store, queued = Store(locate()), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(queued.wait)
        batch_sender = BatchSender(store, thread)
        first, secret, held, missing, last = map(batch_sender.send, drafts)
        queued.set()
    assert isinstance(secret.exception(), SecretError)
    assert isinstance(missing.exception(), NotFoundError)
    assert store.query(Query()) == [last.result(), held.result(), first.result()]
    assert held.result().status == "holding"
    assert list(root.rglob("log.txt")) == [first.result().attachments[0].path]
