"""What only git can tell: a file's earlier text, where it went, whether a branch is merged."""

from __future__ import annotations

import os

from mailbox_vault.core.git import call_git
from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.labels.file_versions import content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mailbox_vault.core.git import Repo

_MOST_COMMITS = 20
_MOST_NEW_FILES = 200


def earlier_text(repo: Repo, file: str, hash: str, commit: str, time: str) -> tuple[bytes, bool]:
    """The version that a finding saw, and True; failing that, the one in its commit, and False."""
    in_commit = _texts(repo, file, [commit] if commit else [])
    if in_commit and short_hash(in_commit[0]) == hash:
        return in_commit[0], True
    # It was written amid changes that were committed later, or its commit has been rebased.
    later = _git(repo, "rev-list", "--reverse", f"--since={time}", "HEAD", "--", file).split()
    earlier = _git(repo, "rev-list", "-n3", f"--until={time}", "HEAD", "--", file).split()
    for text in _texts(repo, file, later[:_MOST_COMMITS] + earlier):
        if short_hash(text) == hash:
            return text, True
    return b"".join(in_commit), False


def new_place(repo: Repo, file: str, hash: str, text: bytes, commit: str) -> str:
    """Where a file that is no longer there has moved to, if anywhere."""
    changes = ("diff-index", "-zM", "--name-status", "--diff-filter=AR", commit, "--")
    fields = iter(_git(repo, *changes).split("\0") if commit else [])
    new = []
    for status in fields:
        old = next(fields, "")
        new.append(next(fields, "") if status.startswith("R") else old)
        if old == file and new[-1] != file and os.path.isfile(os.path.join(repo.top, new[-1])):
            return new[-1]
    # Git follows neither a plain `mv` nor a file that the commit did not have yet.
    name, ending = os.path.basename(file), os.path.splitext(file)[1]
    new += _git(repo, "ls-files", "-zo", "--exclude-standard").split("\0")
    if not commit or not _git(repo, "cat-file", "-t", commit):
        new += _git(repo, "ls-files", "-z").split("\0")
    new = sorted((f for f in new if f and f.endswith(ending)), key=lambda f: not f.endswith(name))
    lines = set(text.split(b"\n"))
    best, most = "", 0.5
    for candidate in new[:_MOST_NEW_FILES]:
        if other := content(repo, candidate):
            theirs = set(other.split(b"\n"))
            alike = 2 if short_hash(other) == hash else len(lines & theirs) / len(lines | theirs)
            if alike > most:
                best, most = candidate, alike
    return best


def is_merged(repo: Repo, branch: str, tip: str, target: str) -> bool:
    """Whether the commit `target` has the branch's work, by a merge, a rebase or a squash."""
    if not (base := _git(repo, "merge-base", tip, target)):
        return False
    if base == tip:
        # A branch without a commit of its own is not merged: its work is still in the work tree.
        moves = _git(repo, "reflog", "--format=%gs", f"refs/heads/{branch}", "--").split("\n")
        is_new = moves[-1].startswith("branch: Created") and not moves[-1].endswith(f"/{branch}")
        return len(moves) > 1 or not is_new
    raw = ("--raw", "--no-abbrev", "--no-renames")
    wanted = _results(_git(repo, "diff-tree", "-r", *raw, base, tip))
    made = _results(_git(repo, "log", "-n1000", "--format=", *raw, f"{base}..{target}", "--"))
    if wanted and wanted <= made:
        return True
    picks = _git(repo, "cherry", target, tip)
    return bool(picks) and "+" not in picks


def _results(raw_diff: str) -> set[tuple[str, str]]:
    """Each changed file, with the id of its new content."""
    changes = (line.partition("\t") for line in raw_diff.split("\n") if line.startswith(":"))
    return {(file, modes_and_ids.split()[-2]) for modes_and_ids, _, file in changes}


def _texts(repo: Repo, file: str, commits: list[str]) -> list[bytes]:
    """The file in each of the commits that has it, with LF line ends."""
    if not commits or "\n" in file:
        return []
    asked = os.fsencode("".join(f"{commit}:{file}\n" for commit in commits))
    printed, at, texts = _call(repo, "cat-file", "--batch", feed=asked), 0, []
    while (end := printed.find(b"\n", at)) >= 0:
        size, at = printed[at:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            texts.append(printed[at : at + int(size)].replace(b"\r\n", b"\n"))
            at += int(size) + 1
    return texts


def _git(repo: Repo, *arguments: str) -> str:
    return os.fsdecode(_call(repo, *arguments)).rstrip("\n")


def _call(repo: Repo, *arguments: str, feed: bytes = b"") -> bytes:
    # With no protocol allowed, a partial clone cannot go to its remote for what it lacks.
    status, printed, _ = call_git(
        repo.top, "--literal-pathspecs", *arguments, feed=feed, seconds=3, GIT_ALLOW_PROTOCOL="none"
    )
    return b"" if status else printed
