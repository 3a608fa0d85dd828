"""`mailbox init`: the vault, git and the hosts, set up in one step that can be repeated."""

from __future__ import annotations

import os
from collections.abc import Callable

from mailbox_vault import hosts
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location, locate
from mailbox_vault.core.text import counted, one_line, shell_word
from mailbox_vault.install import git
from mailbox_vault.install.install import Outcome, install_unseen, present_hosts
from mailbox_vault.memory.backup import tracking
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.importers.importing import mention
from mailbox_vault.memory.store.writer import Notify
from mailbox_vault.memory.sync.exchange import sync
from mailbox_vault.memory.sync.remote import remote_name


def init(
    location: Location,
    notify: Notify,
    *,
    host_names: list[str],
    untracked: bool | None,
    share_captured: bool | None,
    semantic: bool | None,
    model: str | None,
    progress: Callable[[int, int], None],
) -> Outcome:
    """What is not chosen stays as an earlier `init` recorded it."""
    outcome, earlier = Outcome(), location.choices()
    holds_vault = _holds_vault(location, wanted=untracked)
    if not (location.exists() or earlier):
        outcome.changes.append(f"Created the vault {location.root}")
    location.prepare()
    repair(location, notify)
    if holds_vault:
        _place(location, notify, outcome, untracked)
    shares = bool(earlier.get("share_captured")) if share_captured is None else share_captured
    tracking.share_captured(location, wanted=shares)
    if shares != bool(earlier.get("share_captured")):
        outcome.changes.append(
            "Captured answers are now shared like the rest of the memory"
            if shares
            else "Captured answers now stay on this machine, except those already shared"
        )
    _install(location, outcome, host_names)
    if location.is_untracked():
        _fetch(location, notify, outcome)
    if semantic is not None:
        outcome.changes += _search_by_meaning(location, model, progress, wanted=semantic)
    if location.root != locate().root:
        outcome.notes.append(
            f"Hooks find this vault only with MAILBOX_VAULT={shell_word(location.root)}"
        )
    outcome.notes += filter(None, [mention(location)])
    return outcome


def _holds_vault(location: Location, *, wanted: bool | None) -> bool:
    """Whether the vault's files are in the project's own repository. If not, git is left alone."""
    home, holder = location.home, git.holder(location)
    top = os.path.realpath(home.project_folder()) if home else ""
    is_inside = os.path.realpath(location.root) == os.path.join(top, *location.inside().split("/"))
    if home and holder and holder.common_dir == home.common_dir and is_inside:
        if refusal := home.refusal():
            raise MailboxError(f"git does not work here: {one_line(refusal)}")
        if warning := location.hidden():
            raise MailboxError(warning)
        return True
    if wanted:
        raise MailboxError(
            f"{location.root} is not a plain folder of a git repository: it is outside git, behind "
            "a link, or in a repository of its own. Run `mailbox init` without --untracked."
        )
    return False


def _place(location: Location, notify: Notify, outcome: Outcome, untracked: bool | None) -> None:
    objects, was_untracked = GitObjects(location), location.is_untracked()
    committed = [file for file in objects.tracked if not file.startswith("teams/")]
    folder = f"{location.inside()}/"
    if untracked is None:
        untracked = location.choices().get("untracked", not any(map(filenames.kind, committed)))
    if not untracked:
        tracking.track(location, notify)
        git.exclude_vault(location, wanted=False)
        outcome.changes += [f"Let git see {folder} again"] * was_untracked
        outcome.notes.append(
            f"This vault is shared by committing {folder}. To keep it off your branches instead: "
            "mailbox init --untracked"
        )
        return
    tracking.untrack(location, notify)
    if git.exclude_vault(location, wanted=True) or not was_untracked:
        outcome.changes.append(f"Kept {folder} out of git's way: it is the same on every branch")
    if committed:
        outcome.notes.append(_how_to_stop_tracking(objects.top, folder, committed))


def _how_to_stop_tracking(top: str, folder: str, committed: list[str]) -> str:
    command = "git" if os.path.samefile(top, ".") else f"git -C {shell_word(top)}"
    files = f"{shell_word(folder)} {shell_word(f':!{folder}teams')}"
    lines = [
        f"Git still tracks {counted(len(committed), 'file')} of the vault. The memory in them is "
        "safe now. To stop tracking them:",
        f"  {command} rm -rq --cached -- {files}",
        f"  {command} commit -m 'Keep the memory off the branches'",
        "  mailbox sync",
        "If a teammate has already committed that, take their commit instead:",
        f"  {command} restore --staged --worktree -- {files}",
        f"  {command} pull",
        "  mailbox sync",
    ]
    if others := [file for file in committed if not filenames.kind(file) and file[0] != "."]:
        lines.append(
            f"These are not memory, so other clones will no longer get them: {one_line(others[0])}"
            + f" and {len(others) - 1} more" * (len(others) > 1)
        )
    return "\n".join(lines)


def _install(location: Location, outcome: Outcome, names: list[str]) -> None:
    """For the hosts named now or before, else for those that are here."""
    chosen = [
        name for name in hosts.NAMES if name in (*names, *location.choices().get("hosts", ()))
    ]
    location.record_choices(hosts=chosen)
    for host in [hosts.named(name) for name in chosen] or present_hosts(location):
        try:
            done = install_unseen(location, host)
        except MailboxError as error:
            raise MailboxError(
                f"the vault is ready, but {host.title} is not set up: {error}"
            ) from error
        outcome.changes += done.changes
        outcome.notes += [note for note in done.notes if note not in outcome.notes]


def _search_by_meaning(
    location: Location, model: str | None, progress: Callable[[int, int], None], *, wanted: bool
) -> list[str]:
    from mailbox_vault.memory.search import semantic

    if not wanted:
        was_on = bool(location.choices().get("semantic"))
        semantic.switch_off(location)
        return ["Search by meaning is off"] * was_on
    try:
        return [f"Search by meaning is on, with {semantic.switch_on(location, model, progress)}"]
    except MailboxError as error:
        raise MailboxError(f"all is set up except search by meaning: {error}") from error


def _fetch(location: Location, notify: Notify, outcome: Outcome) -> None:
    if not (name := remote_name(GitObjects(location))):
        return
    try:
        report = sync(location, notify, send=False)
    except MailboxError as error:
        outcome.notes.append(f"The team's memory was not fetched: {error}")
        return
    if report.received.files:
        outcome.changes.append(f"Fetched from {name}: {report.received.summary()}")
    outcome.notes += [*report.received.quoted_orders(), *report.notes]
    outcome.notes.append(f"`mailbox sync` exchanges written memory with your team, through {name}.")
