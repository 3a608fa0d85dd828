"""`mailbox init`: the vault, git and the hosts, set up in one step that can be repeated."""

from __future__ import annotations

import os
from collections.abc import Callable

from mailbox_vault import hosts
from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location, locate
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.install import git
from mailbox_vault.install.install import Outcome
from mailbox_vault.install.set_up import present_hosts, set_up_host
from mailbox_vault.learning import choice
from mailbox_vault.learning.learner import CALLS_A_DAY
from mailbox_vault.learning.model import Model
from mailbox_vault.memory.backup import tracking
from mailbox_vault.memory.backup.auto_restore import repair
from mailbox_vault.memory.backup.git_objects import GitObjects
from mailbox_vault.memory.formats import filenames
from mailbox_vault.memory.importers.importing import describe_importable
from mailbox_vault.memory.search import semantic as search_by_meaning
from mailbox_vault.memory.store.writer import Notify
from mailbox_vault.memory.sync.destination import remote_for, remote_name
from mailbox_vault.memory.sync.exchange import where_it_goes
from mailbox_vault.memory.sync.news import AUTO_SYNC, quoted_orders
from mailbox_vault.vault import Vault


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
    learn: bool | None = None,
    learn_with: str = "",
    auto_sync: bool | None = None,
) -> Outcome:
    """Set a project up. A choice that is None stays as an earlier `init` recorded it."""
    outcome = Outcome()
    earlier = location.choices()
    reader = Model(learn_with) if learn else None  # a wrong command is refused before any change
    is_in_project = _is_in_projects_repository(location)
    if is_in_project:
        _check_git(location)
    elif untracked:
        raise MailboxError(
            f"{location.root} is not a plain folder of a git repository: it is outside git, behind "
            "a link, or in a repository of its own. Run `mailbox init` without --untracked."
        )

    if not location.exists() and not earlier:
        outcome.changes.append(f"Created the vault {location.root}")
    location.prepare()
    repair(location, notify)
    if is_in_project:  # otherwise git is left alone
        _set_tracking(location, notify, outcome, untracked)
    _set_sharing(location, outcome, share_captured, before=bool(earlier.get("share_captured")))
    _set_up_hosts(location, outcome, host_names)
    if location.is_untracked():
        _fetch_team_memory(location, notify, outcome)
    if auto_sync is not None:
        _set_auto_sync(location, outcome, wanted=auto_sync)
    if learn is not None:
        _set_learning(location, outcome, reader)
    if semantic:
        _switch_meaning_on(location, outcome, model, progress)
    elif semantic is not None:
        _switch_meaning_off(location, outcome)
    else:
        _mention_trouble_with_meaning(location, outcome)

    if location.root != locate().root:
        outcome.notes.append(
            f"Hooks find this vault only with MAILBOX_VAULT={shell_word(location.root)}"
        )
    what_to_import = describe_importable(location)
    if what_to_import:
        outcome.notes.append(what_to_import)
    return outcome


def _is_in_projects_repository(location: Location) -> bool:
    """Whether the vault is a plain folder of the project's own repository, behind no link."""
    home = location.home
    holder = git.repo_holding(location)
    if not home or not holder or holder.common_dir != home.common_dir:
        return False
    top = os.path.realpath(home.project_folder())
    return os.path.realpath(location.root) == os.path.join(top, *location.inside().split("/"))


def _check_git(location: Location) -> None:
    """Refuse to go on if git does not work here, or a sparse checkout leaves out memory."""
    assert location.home
    refusal = location.home.refusal()
    if refusal:
        raise MailboxError(f"git does not work here: {one_line(refusal)}")
    warning = location.sparse_warning()
    if warning:
        raise MailboxError(warning)


def _set_tracking(
    location: Location, notify: Notify, outcome: Outcome, untracked: bool | None
) -> None:
    """Keep the vault off the branches, or let git see it.

    If that was never chosen, it is kept off unless memory has been committed.
    """
    objects = GitObjects(location)
    was_untracked = location.is_untracked()
    committed = [file for file in objects.tracked if not file.startswith("teams/")]
    folder = f"{location.inside()}/"
    if untracked is None:
        has_committed_memory = any(map(filenames.kind, committed))
        untracked = location.choices().get("untracked", not has_committed_memory)

    if untracked:
        tracking.untrack(location, notify)
        newly_excluded = git.exclude_vault(location, wanted=True)
        if newly_excluded or not was_untracked:
            outcome.changes.append(
                f"Kept {folder} out of git's way: it is the same on every branch"
            )
        if committed:
            outcome.notes.append(_how_to_stop_tracking(objects.top, folder, committed))
    else:
        tracking.track(location, notify)
        git.exclude_vault(location, wanted=False)
        if was_untracked:
            outcome.changes.append(f"Let git see {folder} again")
        outcome.notes.append(
            f"This vault is shared by committing {folder}. To keep it off your branches instead: "
            "mailbox init --untracked"
        )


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
    others = [file for file in committed if not filenames.kind(file) and not file.startswith(".")]
    if others:
        which = one_line(others[0])
        if len(others) > 1:
            which += f" and {len(others) - 1} more"
        lines.append(f"These are not memory, so other clones will no longer get them: {which}")
    return "\n".join(lines)


def _set_sharing(
    location: Location, outcome: Outcome, wanted: bool | None, *, before: bool
) -> None:
    """Share captured answers, or keep them on this machine."""
    if wanted is None:
        wanted = before
    tracking.share_captured(location, wanted=wanted)
    if wanted and not before:
        outcome.changes.append("Captured answers are now shared like the rest of the memory")
    elif before and not wanted:
        outcome.changes.append(
            "Captured answers now stay on this machine, except those already shared"
        )


def _set_up_hosts(location: Location, outcome: Outcome, names: list[str]) -> None:
    """Set up the hosts named now or before. If none was ever named, those that are present."""
    named = [*names, *location.choices().get("hosts", ())]
    chosen = [name for name in hosts.NAMES if name in named]
    location.record_choices(hosts=chosen)
    for host in [hosts.named(name) for name in chosen] or present_hosts(location):
        try:
            done = set_up_host(location, host)
        except MailboxError as error:
            raise MailboxError(
                f"the vault is ready, but {host.title} is not set up: {error} "
                f"Or, to leave your own settings alone, run: mailbox install --for {host.name}"
            ) from error
        outcome.changes += done.changes
        outcome.notes += [note for note in done.notes if note not in outcome.notes]


def _fetch_team_memory(location: Location, notify: Notify, outcome: Outcome) -> None:
    """Receive from the remote, if there is one. Nothing is sent, and a failure is only noted."""
    if not remote_name(GitObjects(location)):
        return
    try:
        report = Vault._at(location, on_notice=notify)._exchange().run(send=False)
    except MailboxError as error:
        outcome.notes.append(f"The team's memory was not fetched: {error}")
        return
    if report.received.files:
        outcome.changes.append(f"Fetched from {report.remote}: {report.received.summary()}")
    outcome.notes += [
        *quoted_orders(report.received.orders),
        *report.notes,
        f"`mailbox sync` exchanges written memory with your team, through {report.remote}.",
    ]


def _set_auto_sync(location: Location, outcome: Outcome, *, wanted: bool) -> None:
    """Record whether sessions sync in the background, and say what that means."""
    before = location.choices().get(AUTO_SYNC)
    if not wanted:
        location.record_choices(**{AUTO_SYNC: False})
        if before:
            outcome.changes.append("Memory is synced only by `mailbox sync` again")
        return
    try:
        remote = remote_for(location, None, in_background=True)
    except MailboxError as error:
        raise MailboxError(f"all is set up except syncing in the background: {error}") from error
    location.record_choices(**{AUTO_SYNC: True})
    if not before:
        outcome.changes.append("Memory is synced in the background when a session starts or ends")
    outcome.notes += [
        where_it_goes(remote),
        "A sync in the background asks for no password. It skips your pre-push hook, since such "
        "a hook may stash your edits while you work. Failures and incoming orders are shown when "
        "your next session starts. To stop: mailbox init --no-auto-sync",
    ]


def _set_learning(location: Location, outcome: Outcome, reader: Model | None) -> None:
    """Record which model reads finished sessions, if any, and say what that means."""
    before = choice.chosen_command(location)
    command = reader.command_from_anywhere() if reader else None
    choice.choose(location, command)
    if not reader:
        if before:
            outcome.changes.append("No more lessons are made after sessions; those made stay")
        return
    if command != before:
        outcome.changes.append(f"After each session, {reader.name} makes lessons from it")
    whom = f"to {reader.name} and whatever service it calls, and draws on your plan there"
    if reader.host:
        whom = (
            f"through your {reader.host.title} to {reader.host.vendor} or the provider that it is "
            "set to, and draws on your plan"
        )
    outcome.notes.append(
        "For each finished session of this project, earlier and imported ones too, a call sends "
        "your prompts, the agents' answers, the names of edited files, failed commands and related "
        f"lessons, orders and pins. It goes {whom}: at most {CALLS_A_DAY} calls a day. Private "
        "passages and the secrets that we recognise are left out. To stop: mailbox init --no-learn"
    )


def _switch_meaning_on(
    location: Location, outcome: Outcome, model: str | None, progress: Callable[[int, int], None]
) -> None:
    try:
        model_name = search_by_meaning.switch_on(location, model, progress)
    except MailboxError as error:
        raise MailboxError(f"all is set up except search by meaning: {error}") from error
    outcome.changes.append(f"Search by meaning is on, with {model_name}")


def _mention_trouble_with_meaning(location: Location, outcome: Outcome) -> None:
    trouble = search_by_meaning.trouble(location)
    if trouble:
        message, remedy = trouble
        outcome.notes.append(f"Warning: {message}. {remedy}")


def _switch_meaning_off(location: Location, outcome: Outcome) -> None:
    if location.choices().get("semantic"):
        outcome.changes.append("Search by meaning is off")
    search_by_meaning.switch_off(location)
