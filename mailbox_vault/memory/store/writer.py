"""The only code that changes memory on disk, in the vault or in its safety copies."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from mailbox_vault.core import files, names, system
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.secrets import guard
from mailbox_vault.memory.formats.entries import FILE_TOP
from mailbox_vault.memory.formats.filenames import (
    HISTORIES,
    LEDGER,
    ORDERS,
    holds_entries,
    is_captured,
    is_learned,
)
from mailbox_vault.memory.store import safety_copies
from mailbox_vault.memory.store.branch_overlay import left_to_git
from mailbox_vault.memory.store.formatter_guard import keep_formatters_off
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.safety_copies import CURRENT, FileTree
from mailbox_vault.memory.store.snapshot import Snapshot

Notify = Callable[[str], None]

HIDE_EVERYTHING = "*\n"
"""The `.gitignore` of a folder of captured text or of lessons."""


class Writer:
    """Holds the vault's lock for as long as its `with` block lasts.

    `append` and `replace` change a file together with its safety copy, and are all that new memory
    needs. The other methods change one of the two alone, for repair, sync and removal. Every change
    but `put_back` is on disk when its method returns.
    """

    def __init__(
        self, location: Location, notify: Notify | None = None, timeout: float = 60
    ) -> None:
        self.location = location
        self.notify = notify or (lambda _: None)
        self.vault = safety_copies.vault_tree(location)
        self._timeout = timeout
        self._snapshot: Snapshot | None = None
        self._prepared_folders: set[str] = set()

    def __enter__(self) -> Writer:
        self._lock = self.location.lock(timeout=self._timeout)
        self._lock.__enter__()
        self._forget_state()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.__exit__()

    @property
    def snapshot(self) -> Snapshot:
        """The memory with all the changes so far."""
        if self._snapshot is None:
            self._snapshot = Snapshot(self.location)
        return self._snapshot

    def mailbox(self, agent: str) -> Mailbox:
        """Find the mailbox to write to. Doing that under the lock lets one spelling win."""
        mailbox = Mailbox(self.location, agent)
        if not mailbox.is_for_all() and (meant := mailbox.suggestion()):
            self.notify(f"{mailbox.name} is a new mailbox; did you mean {meant}?")
        return mailbox

    # A file together with its safety copy

    def append(self, file: str, text: str, *, copy: bool = True) -> None:
        """Add text to a file. `copy=False` is for text that came from the copy, or is no memory."""

        def write(tree: FileTree) -> None:
            path = tree.path(file)
            needs_top = holds_entries(file) and not os.path.exists(path)
            if needs_top and not text.startswith(FILE_TOP):
                files.append(path, FILE_TOP + text)
            else:
                files.append(path, text)

        if copy and self._spare_branch(file, write):
            return
        self._prepare(self.vault, file)
        write(self.vault)
        if copy:
            self._copy_or_warn(file, write)

    def replace(self, file: str, content: str | bytes, *, copy: bool = True) -> None:
        def write(tree: FileTree) -> None:
            self.put(tree, file, content)

        if copy and self._spare_branch(file, write):
            return
        write(self.vault)
        if copy:
            self._copy_or_warn(file, write)

    def _spare_branch(self, file: str, write: Callable[[FileTree], None]) -> bool:
        """Change only the copy of a ledger or of orders that an old branch tracks. True if so.

        Readers lay such copies over the branch's files.
        """
        is_overlaid = file == LEDGER or file.rpartition("/")[2] in (ORDERS, HISTORIES[ORDERS])
        if not is_overlaid or file not in left_to_git(self.location, file):
            return False
        self.in_first_place(CURRENT, write)
        os.utime(self.vault.path(file))  # so that running agents, and the next repair, look again
        self._forget_state()
        return True

    # The safety copy alone

    def in_first_place(self, generation: str, write: Callable[[FileTree], None]) -> FileTree:
        """Write a copy in the first place that takes it, and give that tree.

        A sandbox may close git's folder to us, and the copy then goes into the vault's state.
        """
        *preferred, last = safety_copies.generation_trees(self.location, generation)
        for tree in preferred:
            with suppress(MailboxError):
                write(tree)
                return tree
        write(last)
        return last

    def put_copy(self, generation: str, file: str, data: bytes) -> None:
        self.in_first_place(generation, lambda tree: self.put(tree, file, data))

    def append_to_copy(self, file: str, text: str) -> None:
        self.in_first_place(CURRENT, lambda tree: files.append(tree.path(file), text))

    def retire_copies(self, folder: str, generation: str) -> None:
        """Move a mailbox's current copies to another generation, so that no repair uses them."""
        for place in self.location.stores():
            current = os.path.join(place, CURRENT, folder)
            if os.path.isdir(current):
                files.make_folder(os.path.join(place, generation))
                system.rename(current, os.path.join(place, generation, folder))

    # One tree, which is the vault or a generation of copies

    def put(
        self, tree: FileTree, file: str, content: str | bytes, *, modified: float | None = None
    ) -> None:
        """Replace a file. `modified` is the time that it shall show, in seconds."""
        self._prepare(tree, file)
        files.write_atomically(tree.path(file), content)
        if modified:
            os.utime(tree.path(file), (modified, modified))

    def put_like(self, tree: FileTree, file: str, data: bytes, original: str) -> None:
        """Replace a file, and give it the times and permissions of the one at `original`."""
        import shutil

        self.put(tree, file, data)
        shutil.copystat(original, tree.path(file))

    def put_back(self, tree: FileTree, file: str) -> None:
        """Copy a file from a generation into the vault.

        Thousands may be missing at once. Each is still on disk as a copy, so none is synced.
        """
        import shutil

        self._prepare(self.vault, file)
        path = self.vault.path(file)
        files.make_folder(os.path.dirname(path))
        draft = self.location.state("repair.tmp")
        shutil.copy2(tree.path(file), draft)
        system.replace(draft, path)

    def delete(self, tree: FileTree, file: str) -> None:
        self._forget_state()
        system.unlink(tree.path(file))
        system.flush_folder(os.path.dirname(tree.path(file)))

    def delete_empty_folders(self, file: str) -> None:
        """Delete the vault's folders above a deleted file, as far as they are empty."""
        self._forget_state()
        folder = os.path.dirname(file)
        with suppress(OSError):
            while folder:
                path = self.location.path(folder)
                if os.listdir(path) == [".gitignore"]:
                    system.unlink(os.path.join(path, ".gitignore"))
                os.rmdir(path)
                folder = os.path.dirname(folder)

    def delete_folder(self, tree: FileTree, folder: str) -> None:
        import shutil

        self._forget_state()
        shutil.rmtree(os.path.join(tree.top, folder))
        system.flush_folder(tree.top)

    def rename_folder(self, tree: FileTree, old: str, new: str) -> None:
        self._forget_state()
        system.rename(os.path.join(tree.top, old), os.path.join(tree.top, new))
        system.flush_folder(tree.top)

    def move_out(self, folder: str, target: str) -> None:
        """Move what is in one of the vault's folders to `target`. A link's target is copied."""
        import shutil

        self._forget_state()
        path = self.location.path(folder)
        os.makedirs(target, exist_ok=True)
        if os.path.islink(path):
            shutil.copytree(path, target, symlinks=True, dirs_exist_ok=True)
            os.chmod(target, 0o700)
            system.unlink(path)
        else:
            for name in os.listdir(path):
                shutil.move(os.path.join(path, name), os.path.join(target, name))
            os.rmdir(path)
        system.flush_folder(self.location.root)

    def _copy_or_warn(self, file: str, write: Callable[[FileTree], None]) -> None:
        try:
            self.in_first_place(CURRENT, write)
        except MailboxError as error:
            self.notify(f"{file} is saved, but has no safety copy: {error}")

    def _prepare(self, tree: FileTree, file: str) -> None:
        """Keep formatters off the vault, and git off captured text, before a file is written."""
        if not tree.is_vault:
            return
        self._snapshot = None
        folder = os.path.dirname(file)
        if folder in self._prepared_folders:
            return
        keep_formatters_off(self.location)
        if is_captured(file):
            rule = self.location.path(folder, ".gitignore")
            is_shared = self.location.choices().get("share_captured") and not is_learned(file)
            if not os.path.lexists(rule) and not is_shared:
                files.write_atomically(rule, HIDE_EVERYTHING)
        self._prepared_folders.add(folder)

    def _forget_state(self) -> None:
        """Drop what is known about the vault's files, which may no longer be true."""
        self._snapshot = None
        self._prepared_folders.clear()


def check_agent(location: Location, agent: str) -> None:
    """Refuse a name that no new agent may have, before anything is created."""
    mailbox = Mailbox(location, agent)
    if mailbox.is_for_all() or not mailbox.exists():
        guard(names.check_new(agent), "the agent's name")
