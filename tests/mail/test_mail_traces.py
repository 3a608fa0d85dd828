"""What `forget` takes out of mail's files, and what it finds in messages."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.mail import notices
from mailbox_vault.mail.store import folder
from mailbox_vault.mail.traces import forget_tasks, messages_holding


def about_zebras(text):
    return "zebra" in text


def files_with(word, top):
    return {path.name for path in top.rglob("*") if path.is_file() and word in path.read_bytes()}


@pytest.fixture
def spare(as_, location):
    """The folder of the safety copy, with three agents at work."""
    location.prepare()
    notices.touch_presence(location, "scout", "Count the zebras")
    notices.touch_presence(location, "tester", "Feed the okapi and all of its many young")
    notices.touch_presence(location, "builder", "Mend the fence")
    as_("lead").send("builder", "Hello")
    return Path(folder.in_git_folder(location))


def test_no_file_keeps_a_forgotten_task_or_one_that_was_cleared(as_, location, project, spare):
    database = folder.vault_database(location)
    shutil.copy(database, spare / "replaced-0a1b2c3d.db")
    shutil.copytree(spare, spare.with_name(".mail-earlier"))
    os.link(database, spare / "mail.db")  # as release 1.0 does
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = OFF")  # as in most builds of SQLite
        db.execute("UPDATE agents SET task = task || printf('%9000s', task) WHERE key = 'tester'")
        db.execute("UPDATE agents SET task = NULL WHERE key = 'tester'")
    assert files_with(b"okapi", project) == {"mail.db", "copy.db", "replaced-0a1b2c3d.db"}

    forget_tasks(location, about_zebras)
    assert files_with(b"zebra", project) == files_with(b"okapi", project) == set()
    assert [agent.task for agent in as_("lead").who() if agent.task] == ["Mend the fence"]
    shutil.rmtree(folder.in_vault(location))
    assert [message.subject for message in as_("builder").check()] == ["Hello"]


def test_a_task_goes_when_only_the_safety_copy_is_left(as_, location, project, spare):
    shutil.rmtree(folder.in_vault(location))
    forget_tasks(location, about_zebras)
    assert files_with(b"zebra", project) == set()
    assert [message.subject for message in as_("builder").check()] == ["Hello"]


def test_a_file_that_cannot_be_changed_is_named(location, project, spare):
    (spare / "replaced-0a1b2c3d.db").write_bytes(b"not a database" * 99)
    with pytest.raises(MailboxError, match=r"replaced-0a1b2c3d\.db"):
        forget_tasks(location, about_zebras)
    assert files_with(b"zebra", project) == set()
    Path(folder.vault_database(location)).write_bytes(b"not a database" * 99)
    with pytest.raises(MailboxError, match=r"mail\.db"):
        forget_tasks(location, about_zebras)


def test_without_mail_nothing_is_created(location, project):
    before = set(project.rglob("*"))
    forget_tasks(location, about_zebras)
    assert messages_holding(location, about_zebras) == []
    assert set(project.rglob("*")) == before


def test_messages_are_found_by_subject_and_body_even_if_hidden(as_, location):
    texts = [("The zebra", "is out"), ("The okapi", "is out"), ("Look", "The zebra\nis out")]
    first, _, hidden = (as_("lead").send("builder", *text) for text in texts)
    as_("builder").delete(hidden.id)
    database = Path(folder.vault_database(location))
    before = database.read_bytes()
    found = messages_holding(location, lambda text: "zebra\nis out" in text)
    assert found == [first.id[:8], hidden.id[:8]]
    assert database.read_bytes() == before
