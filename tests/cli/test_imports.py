"""Agents wait for the everyday verbs, and most of a command's time goes into imports."""

import re

from tests.support import commit_all, put

SLOW = {
    *("typer", "click", "rich", "pydantic", "pendulum", "dateutil", "yaml", "tomlkit", "numpy"),
    *("dataclasses", "inspect", "subprocess", "tempfile", "shutil", "uuid", "asyncio"),
}


def test_the_everyday_verbs_import_nothing_slow(mailbox, vault, project):
    put(project / "auth.py", "def refresh():\n    pass\n")
    commit_all()
    id = vault.write("scout", "Tokens expire", "See `refresh` in auth.py.").id
    first, second = (vault.mail.send("scout", subject).id for subject in ("One", "Two"))
    slow = {}
    for line in (
        ["write", "scout", "Refresh has no pause", "See `refresh` in auth.py."],
        ["search", "tokens"],
        ["load", "scout"],
        ["load", "scout", "--task", "Why do tokens expire?"],
        ["show", id, "--json"],
        ["context", "scout", "Half done."],
        ["archive", "scout"],
        ["send", "lead", "Done", "--as", "scout"],
        ["check", "--as", "scout"],
        ["reply", first, "Yes.", "--as", "scout"],
        ["ack", second, "--as", "scout"],
    ):
        timed = mailbox(*line, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        imported = set(re.findall(r"(?m)\| +(\S+)$", timed.partition("| site\n")[2]))
        assert "mailbox_vault.vault" in imported
        if line[0] in ("write", "send", "reply"):  # they ask git for files, or tmux for panes
            imported.discard("subprocess")
        if imported & SLOW:
            slow[" ".join(line)] = imported & SLOW
    assert slow == {}
