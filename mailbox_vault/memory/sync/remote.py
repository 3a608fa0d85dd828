"""The ref on the team's remote that holds the memory."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from mailbox_vault.core import settings, times
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.backup import tombstones, versions
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.store.forgotten import REMOVALS
from mailbox_vault.memory.sync import shared_files
from mailbox_vault.memory.sync.refusals import explain, without_login
from mailbox_vault.memory.sync.remote_call import call_remote

REMOVALS_FILE = f".{REMOVALS}"
VERSIONS_FILE = f".{versions.VERSIONS}"
IN_PROGRESS = "MAILBOX_SYNC"
"""Set for the git hooks that a sync runs."""
_NO_DIALOGUES = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
"""With these, neither git, ssh nor Git Credential Manager opens a window to ask for a password."""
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
    """`address` is a remote's name or a URL. `own_ref` keeps what was last fetched or pushed."""

    def __init__(
        self, objects: GitObjects, address: str, ref: str, own_ref: str, *, in_background: bool
    ) -> None:
        self.objects = objects
        self.address = address
        self.name = without_login(address)
        self.ref = ref
        self._own_ref = own_ref
        self._in_background = in_background
        self._source = address
        """Where the last `tip` was found."""
        timeout = objects.try_git("config", "--type=int", settings.TIMEOUT)
        self._timeout = int(timeout or _DEFAULT_TIMEOUT)

    @cached_property
    def _push_urls(self) -> list[str]:
        listed = self.objects.try_git("remote", "get-url", "--push", "--all", "--", self.address)
        return listed.splitlines()

    @property
    def urls(self) -> str:
        """Where a push goes, for people to read."""
        return one_line(without_login(" and ".join(self._push_urls or [self.address])))

    def tip(self) -> str | None:
        """Ask the remote for the ref's commit. It is None if nobody has synced yet.

        A remote's `pushurl` is asked first, because a push must build on what is there.
        """
        url = self.objects.try_git("remote", "get-url", "--", self.address)
        if self._push_urls and url not in self._push_urls:
            with suppress(MailboxError):  # people also set it to nonsense, to forbid pushes
                tip = self._tip_at(self._push_urls[0])
                if tip:
                    return tip
        return self._tip_at(self.address)

    def _tip_at(self, source: str) -> str | None:
        self._source = source
        for row in self._reach("read", "ls-remote", "--", source, self.ref).split("\n"):
            commit, _, ref = row.strip().partition("\t")
            if ref == self.ref:
                return commit
        return None

    def fetch(self, tip: str | None, *, moves_ref: bool = True) -> Tree:
        """Read the remote's tree, after fetching it unless this clone has that commit already."""
        if tip is None:
            return Tree()
        if tip != self.objects.try_git("rev-parse", "-q", "--verify", self._own_ref):
            quietly = ["--no-tags", "--no-write-fetch-head", "--refmap=", "--no-prune"]
            only = ["--no-recurse-submodules", "--no-auto-gc", "--no-filter"]
            wanted = f"+{self.ref}:{self._own_ref}" if moves_ref else self.ref
            self._reach("fetch from", "fetch", "-q", *quietly, *only, "--", self._source, wanted)
            if moves_ref:
                tip = self.objects.try_git("rev-parse", "-q", "--verify", self._own_ref)
        return self._read(tip)

    def push(self, parent: str | None, changes: dict[str, bytes | None]) -> None:
        """Commit the changes on the remote's tip, and push that without force."""
        commit = self._commit(parent, changes)
        only = ["--no-follow-tags", "--recurse-submodules=no"]
        # A pre-push hook may set the user's edits aside, and is about a project's code.
        if self._in_background or not self.objects.location.home:
            only.append("--no-verify")
        self._reach("push to", "push", "-q", *only, "--", self.address, f"{commit}:{self.ref}")
        self.objects.try_git("update-ref", self._own_ref, commit)

    def _reach(self, action: str, *arguments: str) -> str:
        """Run a git command that speaks to the remote. `action` words it for an error."""
        variables = {IN_PROGRESS: "1"}
        if self._in_background:
            variables |= _NO_DIALOGUES
        status, printed, complaint = call_remote(
            self.objects.top, *arguments, seconds=self._timeout, **variables
        )
        if status:
            raise MailboxError(explain(action, self.name, status, complaint))
        return os.fsdecode(printed)

    def _read(self, commit: str) -> Tree:
        """Read a commit's tree. Anybody who can push may have made it, so all of it is checked."""
        if self.objects.try_git("cat-file", "-t", commit) != "commit":
            raise self._malformed("is not a commit")
        tree = Tree(commit, self._read_blobs(commit))
        removals_blob = tree.blobs.get(REMOVALS_FILE)
        versions_blob = tree.blobs.get(VERSIONS_FILE)
        self.objects.load([removals_blob, versions_blob])
        tree.counts, is_whole = tombstones.parse(self.objects.text(removals_blob) or "")
        if not is_whole:
            raise self._malformed(f"has a line in {REMOVALS_FILE} that cannot be read")
        tree.numbered, is_whole = versions.parse(self.objects.text(versions_blob) or "")
        if not is_whole:
            raise self._malformed(f"has a line in {VERSIONS_FILE} that cannot be read")
        return tree

    def _read_blobs(self, commit: str) -> dict[str, str]:
        """The blob of each file in the commit. Only files that we would write are accepted."""
        blobs = {}
        folded_names = set()
        rows = self.objects.list_files("ls-tree", "-rz", "--full-tree", commit)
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
        objects = self.objects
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
        committer = self.objects.try_git("var", "GIT_COMMITTER_IDENT")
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
        no_commit = "0" * len(self.objects.blob_id(b""))
        stream.append(f"\nget-mark :1\nreset {draft}\nfrom {no_commit}\n\ndone\n".encode())
        return b"".join(stream)
