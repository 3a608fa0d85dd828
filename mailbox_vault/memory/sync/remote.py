"""The ref on the team's remote that holds the memory."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from mailbox_vault.core import times
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.core.text import clip, one_line, shell_word
from mailbox_vault.memory.backup import tombstones, versions
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.store.forgotten import REMOVALS
from mailbox_vault.memory.sync import shared_files
from mailbox_vault.memory.sync.remote_call import call_remote

REF = "refs/mailbox/v1"
REMOVALS_FILE = f".{REMOVALS}"
VERSIONS_FILE = f".{versions.VERSIONS}"
IN_PROGRESS = "MAILBOX_SYNC"
"""Set for the git hooks that a sync runs."""
_DEFAULT_TIMEOUT = 60
_REGULAR_FILE_MODES = ("100644", "100755")
_COMMIT_MESSAGE = "Sync memory"


@dataclass
class Tree:
    """What the ref holds. Without a commit, nobody has synced yet."""

    commit: str | None = None
    blobs: dict[str, str] = field(default_factory=dict)
    counts: tombstones.Counts = field(default_factory=dict)
    numbered: versions.Versions = field(default_factory=dict)


class Remote:
    def __init__(self, objects: GitObjects, name: str) -> None:
        self._objects = objects
        self.name = name
        location = objects.location
        self._own_ref = REF
        """Where this clone keeps what it last fetched or pushed."""
        if location.inside() != VAULT_PATH.replace(os.sep, "/"):  # a repository may hold several
            self._own_ref = f"{REF}-{os.path.basename(location.store())}"
        ref = objects.try_git("config", "mailbox.ref") or self._own_ref
        self.ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        timeout = objects.try_git("config", "--type=int", "mailbox.timeout")
        self._timeout = int(timeout or _DEFAULT_TIMEOUT)

    def tip(self) -> str | None:
        """Ask the remote for the ref's commit. It is None if nobody has synced yet."""
        for row in self._reach("read", "ls-remote", "--", self.name, self.ref).split("\n"):
            commit, _, ref = row.strip().partition("\t")
            if ref == self.ref:
                return commit
        return None

    def fetch(self, tip: str | None) -> Tree:
        """Read the remote's tree, after fetching it unless this clone has that commit already."""
        if tip is None:
            return Tree()
        if tip != self._objects.try_git("rev-parse", "-q", "--verify", self._own_ref):
            quietly = ["--no-tags", "--no-write-fetch-head", "--refmap=", "--no-prune"]
            only = ["--no-recurse-submodules", "--no-auto-gc", "--no-filter"]
            wanted = f"+{self.ref}:{self._own_ref}"
            self._reach("fetch from", "fetch", "-q", *quietly, *only, "--", self.name, wanted)
            tip = self._objects.try_git("rev-parse", "-q", "--verify", self._own_ref)
        return self._read(tip)

    def push(self, parent: str | None, changes: dict[str, bytes | None]) -> None:
        """Commit the changes on the remote's tip, and push that without force."""
        commit = self._commit(parent, changes)
        only = ["--no-follow-tags", "--recurse-submodules=no"]
        self._reach("push to", "push", "-q", *only, "--", self.name, f"{commit}:{self.ref}")
        self._objects.try_git("update-ref", self._own_ref, commit)

    def _reach(self, action: str, *arguments: str) -> str:
        """Run a git command that speaks to the remote. `action` words it for an error."""
        status, printed, complaint = call_remote(
            self._objects.top, *arguments, seconds=self._timeout, MAILBOX_SYNC="1"
        )
        if status:
            lines = [line for line in complaint.split("\n") if not line.startswith("hint:")]
            cause = clip(one_line(" ".join(lines)), 600).rstrip(".")
            if "did not finish" in cause:
                cause += " (the git setting mailbox.timeout)"
            raise MailboxError(
                f"could not {action} {self.name}: {cause}. "
                "The memory is safe in this clone, and the next `mailbox sync` catches up."
            )
        return os.fsdecode(printed)

    def _read(self, commit: str) -> Tree:
        """Read a commit's tree. Anybody who can push may have made it, so all of it is checked."""
        if self._objects.try_git("cat-file", "-t", commit) != "commit":
            raise self._malformed("is not a commit")
        tree = Tree(commit, self._read_blobs(commit))
        removals_blob = tree.blobs.get(REMOVALS_FILE)
        versions_blob = tree.blobs.get(VERSIONS_FILE)
        self._objects.load([removals_blob, versions_blob])
        tree.counts, is_whole = tombstones.parse(self._objects.text(removals_blob) or "")
        if not is_whole:
            raise self._malformed(f"has a line in {REMOVALS_FILE} that cannot be read")
        tree.numbered, is_whole = versions.parse(self._objects.text(versions_blob) or "")
        if not is_whole:
            raise self._malformed(f"has a line in {VERSIONS_FILE} that cannot be read")
        return tree

    def _read_blobs(self, commit: str) -> dict[str, str]:
        """The blob of each file in the commit. Only files that we would write are accepted."""
        blobs = {}
        folded_names = set()
        rows = self._objects.list_files("ls-tree", "-rz", "--full-tree", commit)
        for (mode, _, blob), file in rows:
            is_ours = file in (REMOVALS_FILE, VERSIONS_FILE) or shared_files.is_exchanged(file)
            is_twin = filenames.folded(file) in folded_names
            if not is_ours or is_twin or mode not in _REGULAR_FILE_MODES:
                raise self._malformed(f"holds {clip(ascii(file), 100)}, which is no file of memory")
            folded_names.add(filenames.folded(file))
            blobs[file] = blob
        return blobs

    def _malformed(self, fault: str) -> MailboxError:
        if self.ref.startswith("refs/heads/"):
            way_out = "Check the setting mailbox.ref."
        else:
            way_out = (
                f"Otherwise delete the ref with `git push {shell_word(self.name)} :{self.ref}`, "
                "and let each clone sync again: each has all that it has synced."
            )
        return MailboxError(
            f"{self.ref} on {self.name} {fault}, so nothing was changed. If a later release "
            f"wrote it, upgrade mailbox-vault. {way_out}"
        )

    def _commit(self, parent: str | None, changes: dict[str, bytes | None]) -> str:
        """Commit the changes, signed if the user signs commits, and give the commit's id."""
        objects = self._objects
        stream = self._import_stream(parent, changes)
        commit = objects.git("fast-import", "--quiet", "--done", feed=stream).decode().strip()
        if objects.try_git("config", "--type=bool", "commit.gpgsign") != "true":
            return commit
        parents = ["-p", parent] if parent else []
        tree = f"{commit}^{{tree}}"
        signed = objects.git("commit-tree", "-S", *parents, "-m", _COMMIT_MESSAGE, tree)
        return signed.decode().strip()

    def _import_stream(self, parent: str | None, changes: dict[str, bytes | None]) -> bytes:
        """Input for `git fast-import`, which stores every file in one process and needs no index.

        It commits on a draft ref, prints the commit's id, and deletes that ref again.
        """
        committer = self._objects.try_git("var", "GIT_COMMITTER_IDENT")
        if not committer:
            committer = f"mailbox-vault <> {int(times.now().timestamp())} +0000"
        draft = f"{self._own_ref}-draft"
        head = f"commit {draft}\nmark :1\ncommitter {committer}\n"
        head += f"data {len(_COMMIT_MESSAGE)}\n{_COMMIT_MESSAGE}\n"
        if parent:
            head += f"from {parent}\n"
        stream = [os.fsencode(head)]
        for file, data in changes.items():
            name = os.fsencode(file)
            if data is None:
                stream.append(b"D %s\n" % name)
            else:
                stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (name, len(data), data))
        no_commit = "0" * len(self._objects.blob_id(b""))
        stream.append(f"\nget-mark :1\nreset {draft}\nfrom {no_commit}\n\ndone\n".encode())
        return b"".join(stream)


def remote_name(objects: GitObjects) -> str | None:
    """The remote that the setting `mailbox.remote` names, or else the first."""
    remotes = objects.location.home.remotes() if objects.location.home else []
    return objects.try_git("config", "mailbox.remote") or next(iter(remotes), None)
