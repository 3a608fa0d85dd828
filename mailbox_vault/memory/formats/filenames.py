"""What the names of the vault's files mean. Files are named from its root, with `/`."""

from __future__ import annotations

import os

from mailbox_vault.core import names
from mailbox_vault.core.ids import short_hash

# What `kind` says that a file is made of.
ENTRIES = "entries"
LINES = "lines"
WHOLE = "whole"

ORDERS = "standing-orders.md"
CONTEXT = "context.md"
HISTORIES = {ORDERS: "orders-history.md", CONTEXT: "context-history.md"}
LEDGER = "ledger.jsonl"
CAPTURED = "captured"
LEARNED = "learned"
LOCAL_FOLDERS = (CAPTURED, LEARNED)
"""The folders of a mailbox whose text nobody chose to share. Each has its own ledger."""
RULES = "rules.md"
LESSONS_END = "_lessons.md"
SET_ASIDE = "set-aside.txt"
RESTORED_END = ".restored"
DAILY_END = "_findings.md"
MARKER_END = "_session-end.md"
SNAPSHOT_END = "_skill-snapshot.md"

_ROOT_KINDS = {ORDERS: WHOLE, HISTORIES[ORDERS]: ENTRIES, LEDGER: LINES}


def agent_of(file: str) -> str:
    return file.partition("/")[0]


def starts_with_date(name: str) -> bool:
    return name[4:5] == name[7:8] == "-" and name[:10].replace("-", "").isdigit()


def is_daily(name: str) -> bool:
    """Whether a file of this name holds entries, rather than one report."""
    return name[10:].lower() == DAILY_END and starts_with_date(name)


def holds_findings(name: str) -> bool:
    """Whether a file of this name holds findings, as entries or as one report."""
    name = name.lower()
    if name.endswith(DAILY_END):
        return not name.startswith(".")
    is_note = starts_with_date(name) and name.endswith(".md")
    return is_note and not name.endswith((MARKER_END, SNAPSHOT_END))


def is_captured(file: str) -> bool:
    """Whether the file holds captured text, or lessons made from it. Both stay on this machine."""
    return file.split("/")[1:-1] in ([CAPTURED], [LEARNED])


def is_learned(file: str) -> bool:
    """Whether the file is in a folder of lessons, which not even `--share-captured` shares."""
    return file.split("/")[1:-1] == [LEARNED]


def is_leftover(file: str) -> bool:
    """Whether it holds text that a repair or a restore could not put in its place."""
    return file.rpartition("/")[2] == SET_ASIDE or file.endswith(RESTORED_END)


def ledger_for(file: str) -> str:
    """The ledger that takes lines about this file's findings."""
    if is_captured(file):
        return f"{file.rpartition('/')[0]}/{LEDGER}"
    return LEDGER


def holds_entries(file: str) -> bool:
    name = file.rpartition("/")[2]
    if is_captured(file):
        return name.endswith(".md") and not name.startswith(".")
    return is_daily(name) or name in HISTORIES.values()


def is_memory(file: str) -> bool:
    """Whether an agent's briefing, or a history, depends on the file."""
    folder, _, name = file.rpartition("/")
    if not folder:
        return name in _ROOT_KINDS
    is_ours = (
        name in HISTORIES or holds_entries(file) or holds_findings(name) or file == ledger_for(file)
    )
    return is_ours and names.is_agent_folder(agent_of(file))


def kind(file: str) -> str | None:
    """What the file is made of: ENTRIES, LINES or one WHOLE text. None if it is not ours."""
    folder, _, name = file.rpartition("/")
    if not folder:
        return _ROOT_KINDS.get(file)
    if name.startswith(".") or not is_our_folder(folder):
        return None
    if holds_entries(file):
        return ENTRIES
    if is_captured(file):
        return LINES if name == LEDGER else None
    if name in HISTORIES or name.endswith((MARKER_END, SNAPSHOT_END)) or holds_findings(name):
        return WHOLE
    return None


def is_our_folder(folder: str) -> bool:
    """Whether it is a mailbox, or a mailbox's folder of captured text, lessons or an archive."""
    agent, slash, below = folder.partition("/")
    is_archive = below.startswith("team-") and below.endswith("-archive") and "/" not in below
    return names.is_agent_folder(agent) and (not slash or below in LOCAL_FOLDERS or is_archive)


def is_document(file: str) -> bool:
    """Whether the file holds standing orders or saved context."""
    return file.rpartition("/")[2] in HISTORIES


def rival_name(file: str, data: bytes) -> str:
    """A name under which another version of the file, with this content, can stand beside it."""
    stem, extension = os.path.splitext(file)
    for ending in (DAILY_END, MARKER_END, SNAPSHOT_END):
        if file.lower().endswith(ending):
            stem = file[: -len(ending)]
            extension = file[-len(ending) :]
    return f"{stem}-{short_hash(data)}{extension}"


def folded(file: str) -> str:
    """The file's name in a form that is the same in every clone, however each spells the agent."""
    agent, slash, rest = file.partition("/")
    return names.fold(agent) + slash + names.clean(rest)


def history_of(file: str) -> str:
    """The file that holds a document's earlier versions."""
    folder, slash, name = file.rpartition("/")
    return folder + slash + HISTORIES[name]


def run_file_ending(run: str, *, is_shared: bool) -> str:
    """How the names of a run's files of captured text end."""
    if is_shared:
        return f"_{short_hash(run, 'shared')}.md"
    return f"_{short_hash(run)}.md"
