"""The public API. Each command of `mailbox` is a thin wrapper over a method here.

A method imports what it needs when it is called, so that a command loads only its own part.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from mailbox_vault.core import names
from mailbox_vault.core.errors import InvalidError, MailboxError, NewerFormatError
from mailbox_vault.core.limits import CHARS, LINES
from mailbox_vault.core.location import Location, locate
from mailbox_vault.core.os_errors import wrap_os_errors
from mailbox_vault.core.text import counted, listed
from mailbox_vault.memory.formats.filenames import CONTEXT, ORDERS
from mailbox_vault.memory.store.mailboxes import Mailbox, all_mailboxes

if TYPE_CHECKING:
    from datetime import datetime
    from pathlib import Path

    from mailbox_vault.forgetting import Forgetting
    from mailbox_vault.learning.outcome import Learned
    from mailbox_vault.mail.api import Mail
    from mailbox_vault.memory.block.budget import Block
    from mailbox_vault.memory.importers.importing import Imported
    from mailbox_vault.memory.review.concerns import Concern
    from mailbox_vault.memory.store.documents import Document
    from mailbox_vault.memory.store.reader import FileCache
    from mailbox_vault.memory.store.results import Contents, Finding, Problem, Summary, Version
    from mailbox_vault.memory.store.snapshot import Record, Snapshot
    from mailbox_vault.memory.store.writer import Writer
    from mailbox_vault.memory.sync.exchange import Exchange
    from mailbox_vault.memory.sync.report import Synced

LATEST = 20
_LARGEST_LIMIT = 1 << 40
_CHARS_OF_A_SHORT_LINE = 20


class Vault:
    """A team's memory and mail.

    `path` is the `mailbox` folder; by default it is found as the command finds it. With `user`, it
    is the user's own vault, which is loaded beside every project's. `caller` is who is acting.
    `on_notice` gets warnings, and `on_progress` the files indexed and their total. Whatever is
    refused or fails raises `MailboxError`.
    """

    _with_user = True
    _cache: FileCache | None = None

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        caller: str | None = None,
        on_notice: Callable[[str], None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        user: bool = False,
    ) -> None:
        if user and path is not None:
            raise InvalidError("two vaults are named. Give a path or ask for the user's, not both.")
        self.location = _users_location() if user else locate(path)
        self._caller = names.named_caller(caller)
        self._notify = on_notice or (lambda _: None)
        self._wants_notices = on_notice is not None
        self._progress = on_progress

    @property
    def path(self) -> Path:
        """The `mailbox` folder, which the first write creates."""
        return _path(self.location.root)

    @cached_property
    def mail(self) -> Mail:
        """This caller's mail."""
        from mailbox_vault.mail.api import Mail

        return Mail(self.location, self._caller, self._notify)

    @wrap_os_errors
    def write(
        self,
        agent: str,
        subject: str,
        body: str = "",
        *,
        pin: bool = False,
        supersedes: str | None = None,
        redact: bool = False,
    ) -> Finding:
        """Add a finding; for `all`, one for every agent. A repeat gives the one that is there."""
        from mailbox_vault.memory.store.findings import write_finding

        self._repair()
        wrong = None if supersedes is None else self._look_up(supersedes)
        if wrong and self._home_of(wrong).root != self.location.root:
            raise InvalidError(f"{wrong.id} is in your own vault. Correct it there, with --user.")
        record = write_finding(
            self.location,
            self._owner(agent),
            subject,
            body,
            by=self._caller or names.LEAD,
            redact=redact,
            pin=pin,
            supersedes=wrong,
            notify=self._notify,
        )
        if self._wants_notices:
            from mailbox_vault.memory.review.duplicates import mention_alike

            mention_alike(self._snapshot_as_it_is(), record, self._notify)
        found = self._describe(record)
        if pin:
            self._mention_crowded_pins(found.agent)
        return found

    @wrap_os_errors
    def load(
        self, agent: str, task: str | None = None, *, lines: int = LINES, chars: int = CHARS
    ) -> str:
        """The block for the agent's spawn prompt."""
        return self._block(self._owner(agent), task, lines=lines, chars=chars, with_work=True).text

    def search(
        self,
        query: str,
        agent: str | None = None,
        limit: int = 10,
        until: datetime | None = None,
        *,
        since: datetime | None = None,
        withdrawn: bool = False,
        file: str | os.PathLike[str] | None = None,
    ) -> builtins.list[Finding]:
        """The best matches first, with corrections in place of what they correct.

        With `file`, only findings that name that file, or one in that folder. Together, their
        `passages` take about 8,000 characters to print.
        """
        return self._search(query, agent, limit, until, since=since, withdrawn=withdrawn, file=file)

    @wrap_os_errors
    def show(self, id: str) -> Finding:
        """One finding or part, withdrawn or not."""
        return self._describe(self._look_up(id))

    @wrap_os_errors
    def keep(self, id: str) -> Finding:
        """Make a captured answer, or a part of one, a written finding, and give that."""
        from mailbox_vault.memory.store.findings import keep

        return self._change(self._look_up(id), keep)

    @wrap_os_errors
    def pin(self, id: str) -> Finding:
        """Keep a finding in its agent's block, however old it gets. Captured text is kept first."""
        from mailbox_vault.memory.store.findings import pin

        pinned = self._change(self._look_up(id), pin)
        self._mention_crowded_pins(pinned.agent)
        return pinned

    @wrap_os_errors
    def unpin(self, id: str) -> Finding:
        """Let a finding leave the block as it gets old."""
        from mailbox_vault.memory.store.ledger_edits import unpin

        return self._change(self._look_up(id), unpin)

    @wrap_os_errors
    def retract(
        self, id: str, why: str = "", *, undo: bool = False, redact: bool = False
    ) -> Finding:
        """Keep a wrong finding out of blocks and searches, or with `undo` let it stand again."""
        from mailbox_vault.core.intake import accept_line, leave_out_private
        from mailbox_vault.memory.store import ledger_edits

        if undo:
            return self._change(self._look_up(id), ledger_edits.undo)
        why = leave_out_private(why, "the reason", self._notify)
        why = accept_line(why, "the reason", redact=redact)
        record = self._look_up(id)
        twins = self._twins(record)
        return self._change(
            record,
            lambda writer, found, by: ledger_edits.retract(writer, found, by, why, twins=twins),
        )

    @wrap_os_errors
    def list(self) -> builtins.list[Summary]:
        """A summary of each mailbox."""
        from mailbox_vault.mail import notices
        from mailbox_vault.memory.store.results import summary

        snapshot = self._snapshot()
        mailboxes = all_mailboxes(self.location)
        agents = [mailbox.name for mailbox in mailboxes if not mailbox.is_for_all()]
        try:
            unread = {agent: notices.unread_count(self.location, agent) for agent in agents}
        except MailboxError as error:
            self._notify(f"unread mail is not counted: {error}")
            unread = {}
        rows = [summary(snapshot, mailbox, unread.get(mailbox.name, 0)) for mailbox in mailboxes]
        self._mention_problems(snapshot)
        if unsent := self._unsent():
            self._notify(f"{counted(unsent, 'file')} with memory not yet sent. Run: mailbox sync")
        return rows

    @wrap_os_errors
    def read(
        self, agent: str, *, since: datetime | None = None, limit: int | None = LATEST
    ) -> Contents:
        """Orders, context and the latest findings. `limit=None` alone gives all, withdrawn too."""
        self._repair()
        return self._read([Mailbox(self.location, self._owner(agent)).require()], since, limit)[0]

    @wrap_os_errors
    def read_all(
        self, *, since: datetime | None = None, limit: int | None = LATEST
    ) -> builtins.list[Contents]:
        """Read every mailbox, as `read` does one."""
        self._repair()
        return self._read(all_mailboxes(self.location), since, limit)

    @wrap_os_errors
    def orders(
        self, agent: str, text: str | None = None, *, add: bool = False, redact: bool = False
    ) -> str:
        """The standing orders, after replacing or adding to them if `text` is given."""
        document = self._document(agent, ORDERS)
        if text is not None:
            document.replace(text, add=add, redact=redact)
            self._mention_new_orders(document.agent)
        return document.text()

    @wrap_os_errors
    def orders_history(self, agent: str) -> builtins.list[Version]:
        """Earlier orders, newest first."""
        return self._document(agent, ORDERS).history()

    def clear_orders(self, agent: str) -> None:
        """Move the orders into their history, and leave none. `revert_orders` undoes it."""
        self._clear_orders(agent)

    @wrap_os_errors
    def revert_orders(self, agent: str) -> str:
        """Undo the last change of the orders, and give them."""
        document = self._document(agent, ORDERS)
        document.revert()
        self._mention_new_orders(document.agent)
        return document.text()

    @wrap_os_errors
    def context(self, agent: str, text: str | None = None, *, redact: bool = False) -> str:
        """The saved context, after replacing it if `text` is given.

        For `lead` that is your own, if you have saved one, and not a teammate's.
        """
        document = self._document(agent, CONTEXT)
        if text is None:
            document.mention_teammates()
        else:
            document.replace(text, redact=redact)
        return document.text()

    @wrap_os_errors
    def context_history(self, agent: str) -> builtins.list[Version]:
        """Earlier saved contexts, newest first."""
        return self._document(agent, CONTEXT).history()

    @wrap_os_errors
    def archive(self, agent: str, team: str | None = None) -> Path:
        """Mark the end of a session, and give the marker."""
        from mailbox_vault.mail.notices import open_mail
        from mailbox_vault.memory.store.archive import archive

        self._repair()
        left = open_mail(self.location, agent)
        return self.path / archive(self.location, agent, team, open_mail=left, notify=self._notify)

    @wrap_os_errors
    def clear(self, agent: str) -> Path:
        """Move a mailbox to a temporary folder, and give that. `restore` undoes it."""
        from mailbox_vault.memory.removal.clear import clear

        return _path(clear(self.location, agent))

    @wrap_os_errors
    def restore(self, agent: str) -> builtins.list[Path]:
        """Bring back what `clear` or git took away, and give the files that gained something."""
        from mailbox_vault.memory.backup.restore import restore

        return [self.path / file for file in restore(self.location, agent, self._notify)]

    @wrap_os_errors
    def review(self, agent: str | None = None) -> builtins.list[Concern]:
        """What needs a look, most pressing first: in one mailbox, or in all."""
        from mailbox_vault.memory.review.concerns import review

        snapshot = self._snapshot()
        found = review(snapshot, agent, self._notify)
        self._mention_problems(snapshot)
        return found

    def dismiss(self, *ids: str) -> builtins.list[Concern]:
        """Take entries that are right as they are off the review, and give them.

        A pair is named by both its ids. Each entry has them in its `ids`.
        """
        return self._dismiss(ids)

    @wrap_os_errors
    def import_from(self, *paths: str | os.PathLike[str], dry_run: bool = False) -> Imported:
        """Bring in notes and past sessions: by default, other tools' for this project."""
        from mailbox_vault.memory.importers.importing import import_memory

        return import_memory(
            self.location,
            [os.fspath(path) for path in paths],
            caller=self._caller,
            dry_run=dry_run,
            notify=self._notify,
            progress=self._progress,
        )

    @wrap_os_errors
    def learn(self, command: str | None = None) -> Learned:
        """Have a model make lessons from the finished sessions that it has not read.

        `command` is `claude`, `codex` or a program; by default, the one given to `init --learn`.
        """
        from mailbox_vault.learning.choice import model_for
        from mailbox_vault.learning.learner import learner

        model = model_for(self.location, command)
        self._repair()
        with learner(self.location, self._notify) as learning:
            return learning.with_model(model, self._progress)

    @wrap_os_errors
    def learning_job(self) -> str | None:
        """The text to give a model for the next such session, or None if none waits."""
        from mailbox_vault.learning.learner import learner

        self._repair()
        with learner(self.location, self._notify) as learning:
            return learning.hand_out()

    @wrap_os_errors
    def learn_from_reply(self, reply: str) -> Learned:
        """Take in the model's reply to the last `learning_job`."""
        from mailbox_vault.learning.learner import learner

        self._repair()
        with learner(self.location, self._notify) as learning:
            return learning.take_reply(reply)

    @wrap_os_errors
    def sync(self, url: str | None = None, *, dry_run: bool = False) -> Synced:
        """Exchange written memory with the team's git remote.

        The user's own vault needs the `url` of its remote once.
        """
        return self._sync(url, dry_run=dry_run)

    @wrap_os_errors
    def forget(self, id: str) -> Path:
        """Take a finding or a part out of the vault for good, with all that was made from it.

        Gives the temporary folder that now holds it.
        """
        result = self.forget_many([id])
        ids = builtins.list(dict.fromkeys(taken.id for taken in result.taken))
        if len(ids) > 1:
            self._notify(f"its words were taken out of {listed(ids)}.")
        for line in result.remains:
            self._notify(line)
        return _path(result.path or "")

    @wrap_os_errors
    def forget_many(
        self,
        ids: Sequence[str] = (),
        *,
        run: str | None = None,
        before: datetime | None = None,
        text: str | None = None,
        dry_run: bool = False,
    ) -> Forgetting:
        """Forget in one of four ways, and list all that went.

        That is the findings and parts with these `ids`, what a `run` left, the captured text from
        `before` a time, or every part that holds a `text`.
        """
        from mailbox_vault import forgetting

        if sum(way is not None for way in (ids or None, run, before, text)) != 1:
            raise InvalidError("say in one way what to forget: by ids, a run, a time or a text.")
        self._repair()
        job = forgetting.Job(self.location, self._notify, dry_run=dry_run)
        if run is not None:
            return job.of_run(run, self._look_up)
        if before is not None:
            return job.captured_before(before)
        if text is not None:
            return job.with_text(text)
        return job.by_ids([ids] if isinstance(ids, str) else ids, self._look_up)

    @wrap_os_errors
    def rename(self, old: str, new: str) -> str:
        """Rename an agent, or merge it into another, and give the new name."""
        from mailbox_vault.memory.removal.rename import rename

        self._repair()
        name = rename(self.location, old, new, self._notify)
        self.mail._rename(old, name)
        return name

    @wrap_os_errors
    def doctor(self, *, fix: bool = False) -> builtins.list[Problem]:
        """What is wrong with the vault. `fix` makes the repairs that lose nothing."""
        from mailbox_vault.learning.checkup import problems as learning_problems
        from mailbox_vault.memory.doctor import checkup
        from mailbox_vault.memory.store.results import Problem

        self._repair()
        if fix:
            found = checkup.repair(self.location, self._notify)
        else:
            found = checkup.examine(self.location)
        found += learning_problems(self.location)
        try:
            self.mail._verify()
        except NewerFormatError as error:
            found.append(
                Problem(kind="newer-format", message=str(error), remedy="Upgrade mailbox-vault.")
            )
        except MailboxError as error:
            remedy = "Save what you can with `mailbox mail export FOLDER` before you move it aside."
            found.append(Problem(kind="unreadable", message=str(error), remedy=remedy))
        return found

    # What follows is for our own commands and servers, and is not promised.

    @classmethod
    def _at(
        cls,
        location: Location,
        *,
        caller: str | None = None,
        on_notice: Callable[[str], None] | None = None,
        with_user: bool = True,
        cache: FileCache | None = None,
    ) -> Vault:
        """Open a vault that was found earlier. Without `with_user`, the user's own is not read."""
        vault = cls(location.root, caller=caller, on_notice=on_notice)
        vault.location = location
        vault._with_user = with_user
        vault._cache = cache
        return vault

    def _snapshot(self) -> Snapshot:
        self._repair()
        return self._snapshot_as_it_is()

    def _snapshot_as_it_is(self) -> Snapshot:
        """A snapshot for a call that has repaired the vault already."""
        from mailbox_vault.memory.store.snapshot import Snapshot

        return Snapshot(self.location, self._cache, with_user=self._with_user)

    def _spelling(self, agent: str) -> str:
        """The agent's name as its folder spells it."""
        return Mailbox(self.location, self._owner(agent)).name

    def _owner(self, agent: str) -> str:
        """Whose memory a name stands for: a session's address, such as `lead@main`, has none."""
        if "@" not in agent or Mailbox(self.location, agent).exists():
            return agent
        from mailbox_vault.mail.notices import agent_behind

        with suppress(MailboxError):  # memory does not depend on mail that can be read
            return agent_behind(self.location, agent)
        return agent

    @wrap_os_errors
    def _search(
        self,
        query: str,
        agent: str | None,
        limit: int,
        until: datetime | None = None,
        *,
        since: datetime | None,
        withdrawn: bool,
        file: str | os.PathLike[str] | None,
        page: slice = slice(None),
        only: Callable[[Record], bool] | None = None,
    ) -> builtins.list[Finding]:
        """Search, and give passages only to the results on this page."""
        from mailbox_vault.memory.search.candidates import Scope
        from mailbox_vault.memory.search.query import find
        from mailbox_vault.memory.search.reading import choose_passages
        from mailbox_vault.memory.store.results import finding

        _check_limit(limit)
        snapshot = self._snapshot()
        if agent is not None and (meant := snapshot.mailbox(agent).suggestion()):
            self._notify(f"no mailbox for {agent}; did you mean {meant}?")
        path = None if file is None else os.fspath(file)
        if path and os.path.exists(path):
            path = os.path.abspath(path)
        scope = Scope(agent, since, until, path)
        found = find(
            snapshot, query, scope, limit, withdrawn=withdrawn, only=only, progress=self._progress
        )
        choose_passages(snapshot, found[page])
        hits = [finding(snapshot, f.whole, f.snippet, f.part_id, f.passages) for f in found]
        self._mention_problems(snapshot)
        return hits

    @wrap_os_errors
    def _block(
        self,
        agent: str,
        task: str | None = None,
        *,
        lines: int = LINES,
        chars: int = CHARS,
        may_read: Callable[[str], bool] | None = None,
        mail: bool = True,
        with_work: bool = False,
        snapshot: Snapshot | None = None,
        shared_orders: str | None = None,
        orders: str | None = None,
        context: str | None = None,
    ) -> Block:
        """Make the block. The last three arguments are drafts, shown in place of what is stored.

        Ask for it `with_work` only for a reader on this machine.
        """
        from mailbox_vault.briefing import add_age, add_rules, add_traps, add_unfinished, material
        from mailbox_vault.memory.block.budget import compose

        snapshot = snapshot or self._snapshot()
        most_lines = min(lines, chars // _CHARS_OF_A_SHORT_LINE)
        gathered = material(snapshot, agent, task, most_lines, may_read=may_read, mail=mail)
        if with_work:
            add_rules(snapshot, gathered)
            add_unfinished(snapshot, gathered, self.location.work)
            add_traps(snapshot, gathered)
            add_age(snapshot, gathered)
        if shared_orders is not None:
            gathered.shared_orders = shared_orders
        if orders is not None:
            gathered.orders = orders
        if context is not None:
            gathered.context = context
        return compose(gathered, lines, chars)

    @wrap_os_errors
    def _replace(
        self, agent: str, which: str, text: str, *, expected: str, redact: bool = False
    ) -> None:
        """Replace the `orders` or the `context`, unless somebody has changed them meanwhile."""
        document = self._document(agent, ORDERS if which == "orders" else CONTEXT)
        document.replace(text, redact=redact, expected=expected)
        if which == "orders":
            self._mention_new_orders(document.agent)

    @wrap_os_errors
    def _clear_orders(self, agent: str, *, expected: str | None = None) -> None:
        """Clear the orders, unless somebody has changed them meanwhile."""
        self._document(agent, ORDERS).clear(expected=expected)
        if self.location.has_remote():
            self._notify("these orders end for everybody who shares this project's memory.")

    @wrap_os_errors
    def _dismiss(self, ids: Sequence[str], kind: str | None = None) -> builtins.list[Concern]:
        from mailbox_vault.memory.review.dismissing import dismiss

        return dismiss(self._snapshot(), ids, self._ledger_name(), self._notify, kind=kind)

    @wrap_os_errors
    def _make_order(self, id: str) -> None:
        """Add a learned rule to the orders for all, and withdraw the lesson in their favour."""
        rule = self.show(id)
        if not rule.lesson or rule.lesson.kind != "rule" or rule.status != "current":
            raise InvalidError(f"{rule.id} is not a learned rule that stands. Reload the page.")
        self.orders(names.EVERYONE, rule.subject, add=True)
        self.retract(rule.id, "It is a standing order now.")

    @wrap_os_errors
    def _sync(
        self, url: str | None, *, dry_run: bool, announce: Callable[[str], None] | None = None
    ) -> Synced:
        exchange = self._exchange(url)
        if dry_run:
            return exchange.rehearse()
        return exchange.run(announce=announce)

    def _exchange(self, url: str | None = None, *, in_background: bool = False) -> Exchange:
        from mailbox_vault.forgetting import Job
        from mailbox_vault.memory.sync.destination import remote_for
        from mailbox_vault.memory.sync.exchange import Exchange

        remote = remote_for(self.location, url, in_background=in_background)
        return Exchange(remote, self._notify, Job(self.location, self._notify).remove_traces)

    def _look_up(self, id: str) -> Record:
        from mailbox_vault.memory.search.lookup import look_up

        return look_up(self._snapshot(), id, self._progress)

    def _twins(self, record: Record) -> builtins.list[Record]:
        """The other written findings that are very like a written one.

        Whoever retracts one of two that say the same means the other to stand.
        """
        from mailbox_vault.memory.search.finder import Finder

        if record.span or record.is_captured():
            return []
        snapshot = self._snapshot_as_it_is().home_of(record)
        alike = Finder(snapshot).alike(record.subject, record.entry.body)
        return [match.record for match in alike if match.record.id != record.id]

    def _home_of(self, record: Record) -> Location:
        return _users_location() if record.is_users else self.location

    def _repair(self) -> None:
        """Bring back what git has taken from an untracked vault, before anything relies on it."""
        if self.location.is_untracked():
            from mailbox_vault.memory.backup.auto_restore import repair

            repair(self.location, self._notify)

    @wrap_os_errors
    def _unsent(self) -> int:
        """How many files `sync` has still to send."""
        from mailbox_vault.memory.sync.last_sync import unsent

        return unsent(self.location)

    def _describe(self, record: Record) -> Finding:
        from mailbox_vault.memory.store.results import finding

        return finding(self._snapshot_as_it_is(), record)

    def _for_people(self, findings: builtins.list[Finding]) -> builtins.list[Finding]:
        """The findings with `kept` or `confirmed` where the released word is `superseded`."""
        if not any(change.correction for found in findings for change in found.history):
            return findings
        from mailbox_vault.memory.store.copies import marked

        snapshot = self._snapshot_as_it_is()
        return [marked(snapshot, found) if found.history else found for found in findings]

    def _change(
        self, record: Record, change: Callable[[Writer, Record, str], Record | None]
    ) -> Finding:
        """Change a finding in the vault that holds it."""
        from mailbox_vault.memory.store.writer import Writer

        by = self._ledger_name()
        with Writer(self._home_of(record), self._notify) as writer:
            record = change(writer, record, by) or record
        return self._describe(record)

    def _ledger_name(self) -> str:
        """The caller's name, for the `by` of a ledger line."""
        from mailbox_vault.core.intake import accept_line

        return accept_line(self._caller or names.LEAD, "the caller's name")

    def _read(
        self, mailboxes: builtins.list[Mailbox], since: datetime | None, limit: int | None
    ) -> builtins.list[Contents]:
        from mailbox_vault.memory.store.results import contents

        _check_limit(limit)
        snapshot = self._snapshot_as_it_is()
        if since:
            since = since.astimezone()  # a time without a zone is a local one
        found = [contents(snapshot, mailbox, since, limit) for mailbox in mailboxes]
        self._mention_problems(snapshot)
        return found

    def _document(self, agent: str, name: str) -> Document:
        from mailbox_vault.memory.store.documents import Document

        self._repair()
        return Document(self.location, self._owner(agent), name, self._notify)

    def _mention_new_orders(self, agent: str) -> None:
        """Say whether others get them, and whether they are too long."""
        from mailbox_vault.memory.block.select import mention_cut_orders

        if self.location.has_remote():
            self._notify(
                "everybody who shares this project's memory gets these orders. "
                "To set orders for yourself alone, in all your projects, add --user."
            )
        mention_cut_orders(self.location, agent, self._notify)

    def _mention_crowded_pins(self, agent: str) -> None:
        if self._wants_notices:
            from mailbox_vault.memory.review.concerns import mention_crowded_pins

            mention_crowded_pins(self._snapshot_as_it_is(), agent, self._notify)

    def _mention_problems(self, snapshot: Snapshot) -> None:
        for file, why in snapshot.problems.items():
            self._notify(f"could not read all of {file} ({why}). See: mailbox doctor")


def _users_location() -> Location:
    from mailbox_vault.memory.store.snapshot import users_location

    return users_location()


def _path(path: str) -> Path:
    from pathlib import Path

    return Path(path)


def _check_limit(limit: int | None) -> None:
    if limit is not None and not 0 <= limit < _LARGEST_LIMIT:
        raise InvalidError(f"the limit cannot be {limit}. Give a count, such as 10.")
