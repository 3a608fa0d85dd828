"""The ref on the team's remote that holds the memory."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from mailbox_vault.core import times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.git import call_git
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.core.text import clip, one_line, shell_word
from mailbox_vault.memory.backup import tombstones, versions
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.sync import shared_files

REF = "refs/mailbox/v1"
REMOVALS_FILE, VERSIONS_FILE = f".{tombstones.REMOVALS}", f".{versions.VERSIONS}"
IN_PROGRESS = "MAILBOX_SYNC"
"""Set for the git hooks that a sync runs."""
_SECONDS = 60
_NOBODY = "mailbox-vault <> %d +0000"


@dataclass
class Tree:
    """What the ref holds. Without a commit, nobody has synced yet."""

    commit: str | None = None
    blobs: dict[str, str] = field(default_factory=dict)
    counts: tombstones.Counts = field(default_factory=dict)
    numbered: dict[str, versions.Version] = field(default_factory=dict)


class Remote:
    def __init__(self, objects: GitObjects, name: str) -> None:
        self._objects = objects
        self.name = name
        location = objects.location
        is_usual = location.inside() == VAULT_PATH.replace(os.sep, "/")
        self._own_ref = REF if is_usual else f"{REF}-{os.path.basename(location.store())}"
        ref = objects.word("config", "mailbox.ref") or self._own_ref
        self.ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        self._seconds = int(objects.word("config", "--type=int", "mailbox.timeout") or _SECONDS)

    def tip(self) -> str | None:
        rows = self._reach("read", "ls-remote", "--", self.name, self.ref).split("\n")
        return next((row.split()[0] for row in rows if row.split()[1:] == [self.ref]), None)

    def fetch(self, tip: str | None) -> Tree:
        if tip is None:
            return Tree()
        if tip != self._objects.word("rev-parse", "-q", "--verify", self._own_ref):
            quietly = ["--no-tags", "--no-write-fetch-head", "--refmap=", "--no-prune"]
            only = ["--no-recurse-submodules", "--no-auto-gc", "--no-filter"]
            wanted = f"+{self.ref}:{self._own_ref}"
            self._reach("fetch from", "fetch", "-q", *quietly, *only, "--", self.name, wanted)
            tip = self._objects.word("rev-parse", "-q", "--verify", self._own_ref)
        return self._read(tip)

    def push(self, parent: str | None, changes: dict[str, bytes | None]) -> None:
        """Commit the changes on the remote's tip, and push that without force."""
        commit = self._commit(parent, changes)
        only = ["--no-follow-tags", "--recurse-submodules=no"]
        self._reach("push to", "push", "-q", *only, "--", self.name, f"{commit}:{self.ref}")
        self._objects.word("update-ref", self._own_ref, commit)

    def _reach(self, action: str, *arguments: str) -> str:
        top, seconds = self._objects.top, self._seconds
        status, printed, complaint = call_git(top, *arguments, seconds=seconds, MAILBOX_SYNC="1")
        if status:
            lines = [line for line in complaint.split("\n") if not line.startswith("hint:")]
            cause = clip(one_line(" ".join(lines)), 600).rstrip(".")
            cause += " (the git setting mailbox.timeout)" * ("did not finish" in cause)
            raise MailboxError(
                f"could not {action} {self.name}: {cause}. "
                "The memory is safe in this clone, and the next `mailbox sync` catches up."
            )
        return os.fsdecode(printed)

    def _read(self, commit: str) -> Tree:
        """Anybody who can push may have made this tree, so only what we would write is accepted."""
        if self._objects.word("cat-file", "-t", commit) != "commit":
            raise self._malformed("is not a commit")
        tree, spelled = Tree(commit), set()
        for (mode, _, blob), file in self._objects.listing("ls-tree", "-rz", "--full-tree", commit):
            is_ours = file in (REMOVALS_FILE, VERSIONS_FILE) or shared_files.is_exchanged(file)
            if not is_ours or mode not in ("100644", "100755") or filenames.folded(file) in spelled:
                raise self._malformed(f"holds {clip(ascii(file), 100)}, which is no file of memory")
            spelled.add(filenames.folded(file))
            tree.blobs[file] = blob
        lists = [tree.blobs.get(name) for name in (REMOVALS_FILE, VERSIONS_FILE)]
        self._objects.load(filter(None, lists))
        tree.counts, are_counts = tombstones.parse(self._objects.text(lists[0]) or "")
        tree.numbered, are_versions = versions.parse(self._objects.text(lists[1]) or "")
        if not (are_counts and are_versions):
            name = VERSIONS_FILE if are_counts else REMOVALS_FILE
            raise self._malformed(f"has a line in {name} that cannot be read")
        return tree

    def _malformed(self, fault: str) -> MailboxError:
        way_out = (
            "Check the setting mailbox.ref."
            if self.ref.startswith("refs/heads/")
            else f"Otherwise delete the ref with `git push {shell_word(self.name)} :{self.ref}`, "
            "and let each clone sync again: each has all that it has synced."
        )
        return MailboxError(
            f"{self.ref} on {self.name} {fault}, so nothing was changed. If a later release "
            f"wrote it, upgrade mailbox-vault. {way_out}"
        )

    def _commit(self, parent: str | None, changes: dict[str, bytes | None]) -> str:
        """One process stores every file, and needs no index."""
        git, message = self._objects, "Sync memory"
        who = git.word("var", "GIT_COMMITTER_IDENT") or _NOBODY % times.now().timestamp()
        draft = f"{self._own_ref}-draft"
        head = f"commit {draft}\nmark :1\ncommitter {who}\ndata {len(message)}\n{message}\n"
        stream = [os.fsencode(head + (f"from {parent}\n" if parent else ""))]
        for file, data in changes.items():
            name = os.fsencode(file)
            if data is None:
                stream.append(b"D %s\n" % name)
            else:
                stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (name, len(data), data))
        nothing = "0" * len(git.blob_id(b""))
        stream.append(f"\nget-mark :1\nreset {draft}\nfrom {nothing}\n\ndone\n".encode())
        commit = git.git("fast-import", "--quiet", "--done", feed=b"".join(stream)).decode().strip()
        if git.word("config", "--type=bool", "commit.gpgsign") == "true":
            parents = ["-p", parent] if parent else []
            signed = git.git("commit-tree", "-S", *parents, "-m", message, f"{commit}^{{tree}}")
            return signed.decode().strip()
        return commit


def remote_name(objects: GitObjects) -> str | None:
    remotes = objects.location.home.remotes() if objects.location.home else []
    return objects.word("config", "mailbox.remote") or next(iter(remotes), None)
