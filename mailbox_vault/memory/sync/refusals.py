"""Why git could not speak to the remote, and whether trying again will help."""

from __future__ import annotations

import re

from mailbox_vault.core.text import clip, one_line

_OLDEST_GIT = "2.29"
"""The first that can fetch without writing FETCH_HEAD, which belongs to the user's own fetches."""
_USAGE_ERROR = 129
_CAUSE_CHARS = 600
_NO_LOGIN = (
    r"(?i)authentication failed|could not read (username|password)|permission denied \("
    r"|host key verification|error: 401"
)
_NO_RIGHT = r"(?i)\bdenied\b|not allowed|read.only|forbidden|error: 403"


def explain(action: str, remote: str, status: int, complaint: str) -> str:
    """The message for a failed call. `action` is such as `read` or `push to`."""
    lines = [line for line in complaint.split("\n") if not line.startswith("hint:")]
    if status == _USAGE_ERROR:
        lines = lines[:1]  # the rest is git's manual
    cause = clip(one_line(without_login(" ".join(lines))), _CAUSE_CHARS).rstrip(".")
    if "did not finish" in cause:
        cause += " (the git setting mailbox.timeout)"
    way_out = _way_out(status, complaint, is_push=action == "push to")
    return f"could not {action} {remote}: {cause}. The memory is safe in this clone{way_out}"


def _way_out(status: int, complaint: str, *, is_push: bool) -> str:
    if status == _USAGE_ERROR:
        return f". Syncing needs git {_OLDEST_GIT} or later."
    if re.search(_NO_LOGIN, complaint):
        return (
            ". Git could not log in, and syncing again will not help until it can without asking: "
            "use a credential helper, or add your key to ssh-agent."
        )
    if is_push and "[remote rejected]" in complaint and "lock" not in complaint.split():
        return (
            ". The server refused the push, so syncing again will not help. If it takes only "
            "branches, have the whole team run: git config mailbox.ref mailbox-memory"
        )
    if is_push and re.search(_NO_RIGHT, complaint):
        return (
            ". You may not push there, so syncing again will not help. Name a remote that you may "
            "push to in the git setting mailbox.remote, or a branch in mailbox.ref."
        )
    if is_push and status == 1 and "[rejected]" not in complaint and "[remote" not in complaint:
        return ". If your pre-push hook refused, let it pass when MAILBOX_SYNC is set."
    return ", and the next `mailbox sync` catches up."


def without_login(text: str) -> str:
    """The text without the user name, password or token that a web address in it may have."""
    return re.sub(r"(?i)(https?://)[^/\s]*@", r"\1", text)
