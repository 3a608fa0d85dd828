"""What only git can tell: a file's earlier text, where it went, whether a branch is merged."""

from __future__ import annotations

import os
from typing import NamedTuple

from mailbox_vault.core.git import Repo, batch_contents, call_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.labels.file_versions import current_content
from mailbox_vault.memory.labels.masking import has_mask, masked

_MOST_LATER_COMMITS = 20
_MOST_NEW_FILES = 200
_LEAST_SIMILARITY = 0.5
"""A new file is taken for a moved one only if more than this share of their lines is the same."""
_GIT_SECONDS = 3
_RAW_DIFF = ("--raw", "--no-abbrev", "--no-renames")


class EarlierText(NamedTuple):
    text: bytes
    is_exact: bool
    """Whether it has the hash that was asked for."""


def earlier_text(repo: Repo, file: str, file_hash: str, commit: str, time: str) -> EarlierText:
    """Find the version of a file that a finding saw, which was written at this commit and time.

    If no version has the hash, this gives the one in the commit, or else an empty text.
    """
    in_commit = b""
    if commit and (texts := _texts_in(repo, file, [commit])):
        in_commit = texts[0]
        if short_hash(in_commit) == file_hash:
            return EarlierText(in_commit, is_exact=True)
    # The finding was written amid changes that were committed later, or its commit was rebased.
    later = _git(repo, "rev-list", "--reverse", f"--since={time}", "HEAD", "--", file).split()
    earlier = _git(repo, "rev-list", "-n3", f"--until={time}", "HEAD", "--", file).split()
    for text in _texts_in(repo, file, later[:_MOST_LATER_COMMITS] + earlier):
        if short_hash(text) == file_hash:
            return EarlierText(text, is_exact=True)
    return EarlierText(in_commit, is_exact=False)


def new_path(repo: Repo, file: str, file_hash: str, text: bytes, commit: str) -> str | None:
    """Find where a missing file has moved to. It had this hash and text at about this commit."""
    candidates = []
    for old, new in _added_since(repo, commit):
        if old == file and os.path.isfile(os.path.join(repo.top, new)):
            return new
        candidates.append(new)
    # Git follows neither a plain `mv` nor a file that the commit did not have yet.
    candidates += _git(repo, "ls-files", "-zo", "--exclude-standard").split("\0")
    if not commit or not _git(repo, "cat-file", "-t", commit):
        candidates += _git(repo, "ls-files", "-z").split("\0")
    name = os.path.basename(file)
    extension = os.path.splitext(file)[1]
    candidates = [path for path in candidates if path and path.endswith(extension)]
    candidates.sort(key=lambda path: not path.endswith(name))  # those of the same name first
    return _most_similar(repo, candidates[:_MOST_NEW_FILES], file_hash, text)


def _added_since(repo: Repo, commit: str) -> list[tuple[str | None, str]]:
    """The old and new path of each file renamed since the commit. An added one has no old path."""
    if not commit:
        return []
    listed = _git(repo, "diff-index", "-zM", "--name-status", "--diff-filter=AR", commit, "--")
    fields = iter(listed.split("\0"))
    added: list[tuple[str | None, str]] = []
    for status in fields:
        if status.startswith("R"):
            added.append((next(fields, ""), next(fields, "")))
        elif status:
            added.append((None, next(fields, "")))
    return added


def _most_similar(repo: Repo, candidates: list[str], file_hash: str, text: bytes) -> str | None:
    """The first file that has this hash, or else the one that shares most lines with the text."""
    lines = set(text.split(b"\n"))
    best = None
    best_similarity = _LEAST_SIMILARITY
    for candidate in candidates:
        content = current_content(repo, candidate)
        if not content:
            continue
        if short_hash(content) == file_hash:
            return candidate
        if has_mask(text):  # or each secret would look like a change
            content = masked(content)
        its_lines = set(content.split(b"\n"))
        similarity = len(lines & its_lines) / len(lines | its_lines)
        if similarity > best_similarity:
            best, best_similarity = candidate, similarity
    return best


def is_merged(repo: Repo, branch: str, tip: str, target: str) -> bool:
    """Whether the commit `target` has the branch's work, by a merge, a rebase or a squash."""
    base = _git(repo, "merge-base", tip, target)
    if not base:
        return False
    if base == tip:
        # A branch without a commit of its own is not merged: its work is still in the work tree.
        return not _is_just_created(repo, branch)
    on_branch = _new_contents(_git(repo, "diff-tree", "-r", *_RAW_DIFF, base, tip))
    log = _git(repo, "log", "-n1000", "--format=", *_RAW_DIFF, f"{base}..{target}", "--")
    if on_branch and on_branch <= _new_contents(log):
        return True
    # `git cherry` puts a plus before each commit that the target has no equivalent of.
    compared = _git(repo, "cherry", target, tip)
    return bool(compared) and "+" not in compared


def _is_just_created(repo: Repo, branch: str) -> bool:
    """Whether the branch has not moved since it was made here, and not from a remote's own."""
    moves = _git(repo, "reflog", "--format=%gs", f"refs/heads/{branch}", "--").split("\n")
    if len(moves) > 1:
        return False
    return moves[0].startswith("branch: Created") and not moves[0].endswith(f"/{branch}")


def _new_contents(raw_diff: str) -> set[tuple[str, str]]:
    """Each changed file, with the id of its new content."""
    contents = set()
    for line in raw_diff.split("\n"):
        if line.startswith(":"):  # ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS\tFILE"
            details, _, file = line.partition("\t")
            contents.add((file, details.split()[-2]))
    return contents


def _texts_in(repo: Repo, file: str, commits: list[str]) -> list[bytes]:
    """The file in each of the commits that has it, with LF line ends."""
    if not commits or "\n" in file:
        return []
    wanted = os.fsencode("".join(f"{commit}:{file}\n" for commit in commits))
    contents = batch_contents(_git_bytes(repo, "cat-file", "--batch", feed=wanted))
    return [content.replace(b"\r\n", b"\n") for content in contents if content is not None]


def _git(repo: Repo, *arguments: str) -> str:
    return os.fsdecode(_git_bytes(repo, *arguments)).rstrip("\n")


def _git_bytes(repo: Repo, *arguments: str, feed: bytes = b"") -> bytes:
    """What git printed, or nothing if it failed."""
    status, printed, _ = call_git(
        repo.top, "--literal-pathspecs", *arguments, feed=feed, seconds=_GIT_SECONDS
    )
    return b"" if status else printed
