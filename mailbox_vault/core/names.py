"""Agents' names. The same name, however it is cased or composed, is the same mailbox."""

from __future__ import annotations

import os
from collections.abc import Iterable

from mailbox_vault.core.errors import InvalidError, MailboxError, reason
from mailbox_vault.core.text import clip, normalized, one_line, well_formed

EVERYONE = "all"
LEAD = "lead"
FORBIDDEN = '/\\<>:"|?*'
"""What Windows allows in no file's name."""
_OTHER_TOOLS_FOLDER = "teams"
_ROOT_FILES = ("standing-orders.md", "orders-history.md", "ledger.jsonl", "set-aside.txt")
_MAX_BYTES = 200
_WINDOWS_DEVICES = {
    *("con", "prn", "aux", "nul"),
    *(f"{port}{number}" for port in ("com", "lpt") for number in range(1, 10)),
}


def clean(name: str) -> str:
    """The name without surrounding white space, in Unicode's composed form (NFC)."""
    if name.isascii():
        return name.strip()
    return normalized(well_formed(name).strip())


def fold(name: str) -> str:
    """The form in which names are compared."""
    return clean(clean(name).casefold())


def check_new(name: str) -> str:
    """The name as a new mailbox's folder would spell it, or an error that says what is wrong."""
    name = clean(name)
    problem = _problem(name)
    if problem:
        shown = clip(one_line(name), 60)
        raise InvalidError(f"'{shown}' cannot name an agent: {problem}. Use a name like 'scout'.")
    return name


def _problem(name: str) -> str | None:
    """Why the name cannot be an agent's, if it cannot."""
    if not name:
        return "it is empty"
    if len(name.encode()) > _MAX_BYTES:
        return f"it is longer than {_MAX_BYTES} bytes"
    if one_line(name) != " ".join(filter(None, name.split(" "))):
        return "it holds a control character or unusual white space"
    for character in name:
        if character in FORBIDDEN:
            return f"it holds '{character}'"
    if name.startswith(".") or name.endswith("."):
        return "it starts or ends with a dot"
    folded = fold(name)
    is_device = folded.partition(".")[0] in _WINDOWS_DEVICES
    if is_device or folded in (EVERYONE, _OTHER_TOOLS_FOLDER, *_ROOT_FILES):
        return "that name is reserved"
    return None


def agent_folders(root: str) -> list[str]:
    """The mailboxes of the vault at `root`, as their folders spell them."""
    try:
        with os.scandir(root) as entries:
            folders = [entry.name for entry in entries if _is_folder(entry)]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise MailboxError(
            f"cannot read {root}: {reason(error)}. Check its permissions."
        ) from error
    return sorted(filter(is_agent_folder, folders), key=lambda folder: (fold(folder), folder))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # `is_dir` raises for a link that loops or leads somewhere closed to us.
    if entry.is_symlink():
        return os.path.isdir(entry)
    return entry.is_dir()


def is_agent_folder(name: str) -> bool:
    return not name.startswith(".") and fold(name) != _OTHER_TOOLS_FOLDER


def close_match(name: str, known: Iterable[str]) -> str | None:
    """The first known name of which this one could be a typing mistake."""
    wanted = fold(name)
    for candidate in known:
        other = fold(candidate)
        # `worker-1` and `worker-2` are colleagues, not typing mistakes.
        numbered = wanted.rstrip("0123456789-_") == other.rstrip("0123456789-_")
        if not numbered and min(len(wanted), len(other)) >= 3 and _one_edit_apart(wanted, other):
            return candidate
    return None


def _one_edit_apart(first: str, second: str) -> bool:
    """Whether at most one letter was added, dropped or changed, or two neighbours swapped."""
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    is_added_or_dropped = first[1:] == second or first == second[1:]
    is_changed = first[1:] == second[1:]
    is_swapped = first[:2][::-1] == second[:2] and first[2:] == second[2:]
    return is_added_or_dropped or is_changed or is_swapped


def named_caller(explicit: str | None = None) -> str | None:
    """Who is calling, if they said: by `--as`, else by `MAILBOX_AGENT`."""
    return clean(explicit or "") or clean(os.environ.get("MAILBOX_AGENT", "")) or None
