"""What may leave this machine, entry by entry. `sync` and the count of what is unsent ask here."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from mailbox_vault.core.files import as_bytes
from mailbox_vault.core.git import run_git
from mailbox_vault.core.location import Location
from mailbox_vault.core.private import has_private_passage
from mailbox_vault.memory.backup.units import Content, Unit, joined
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.formats.entries import stated_ids, states_id
from mailbox_vault.memory.store.ledger import finding_of_line
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.sync.shared_files import is_exchanged

_MAIL_SECTION = r"(?ms)^## Mail left open\n.*?(?=^## |\Z)"
_QUOTED_MAIL = r"(?m)^- \[\w+\] .* from .* to .*: "


class Outgoing:
    """`remote_files` are those that the remote has, and `remote_text` gives the text of one.

    What the remote has may always be brought up to date, or a `forget` could not reach it. It may
    also follow its agent to a new name.
    """

    def __init__(
        self,
        location: Location,
        remote_files: Iterable[str] = (),
        remote_text: Callable[[str], str | None] = lambda _: None,
    ) -> None:
        self._remote_files: dict[str, list[str]] = {}
        """By their path inside their mailbox."""
        for file in remote_files:
            self._remote_files.setdefault(_inside(file), []).append(file)
        self._location = location
        self._remote_text = remote_text
        self._snapshot = Snapshot(location)
        self.shares_captured = bool(location.choices().get("share_captured"))
        self.with_private: set[str] = set()
        """The files of which something stays here because it has a private passage."""

    def may_send_from(self, file: str) -> bool:
        """Whether a file of this name can have anything new to send."""
        if filenames.is_captured(file) and not self.shares_captured:
            is_ledger = filenames.kind(file) == filenames.LINES
            if is_ledger or _inside(file) not in self._remote_files:
                return False
        return is_exchanged(file)

    def text_to_send(self, file: str, text: str | None) -> str | None:
        """What the remote may have of a file with this text, or None if nothing."""
        theirs = self._remote_text(file)
        if text is None or text == theirs:
            return text
        if filenames.kind(file) == filenames.WHOLE:
            return text if theirs is not None or self._may_send_whole(file, text) else None
        ours = Content(file, text)
        there = Content(file, theirs or "")
        slots = {unit.slot for unit in there.units.values()}
        units = [u for u in ours.units.values() if u.slot in slots or self._may_send(file, u)]
        if len(units) == len(ours.units):
            return text
        if not units:
            return None
        if {unit.key for unit in units} == there.units.keys():
            return theirs
        return joined(units, top=ours.top)

    def _may_send_whole(self, file: str, text: str) -> bool:
        if file.endswith(filenames.MARKER_END) and not _is_worth_sharing(text):
            return False
        return self._is_public(file, text)

    def _may_send(self, file: str, unit: Unit) -> bool:
        if not self._is_public(file, unit.words):
            return False
        if unit.entry:
            is_captured = filenames.is_captured(file) or unit.entry.fields.get("captured")
            return not is_captured or self._may_send_captured(file, unit.entry.fields.get("id"))
        # A ledger line goes where its finding goes.
        finding = finding_of_line(unit.text)
        if not finding or self.shares_captured:
            return True
        id, home = finding
        if not filenames.is_captured(home):
            record = self._snapshot.find(id, home)
            if not record or not record.is_captured():
                return True
        return self._may_send_captured(home, id)

    def _may_send_captured(self, file: str, id: object) -> bool:
        if self.shares_captured:
            return True
        namesakes = self._remote_files.get(_inside(file), [])
        texts = (self._remote_text(other) or "" for other in namesakes)
        if any(states_id(as_bytes(text), str(id)) for text in texts):
            return True
        if filenames.is_captured(file) or not isinstance(id, str):
            return False
        # Version 1.0 put captured reports in the day's file. A commit or a pin has shared one.
        return id in self._snapshot.ledger.pins or id in self._committed

    @cached_property
    def _committed(self) -> set[str]:
        """The ids of the entries that any commit of the project has had."""
        if not self._location.home:
            return set()
        branches = ("--branches", "--remotes", "--tags")  # and so neither a stash nor our own ref
        options = ("--format=", "-p", "--no-ext-diff", "--no-textconv", "--no-color")
        vault = f":(literal){self._location.inside()}"
        top = self._location.home.project_folder()
        patches = run_git(top, "log", *branches, *options, "--", vault) or ""
        return set(stated_ids(patches))

    def _is_public(self, file: str, text: str) -> bool:
        if has_private_passage(text):
            self.with_private.add(file)
            return False
        return True


def _inside(file: str) -> str:
    return file.partition("/")[2]


def _is_worth_sharing(marker: str) -> bool:
    """Whether a marker tells of more than a run's end, and quotes no mail, as older ones do."""
    return "\n## " in re.sub(_MAIL_SECTION, "", marker) and not re.search(_QUOTED_MAIL, marker)
