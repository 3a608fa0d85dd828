"""Telling an idle agent that it has mail, by typing a fixed nudge into its tmux session.

When in doubt, nothing is typed. Nothing from the message but its id is ever typed.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.mail import addresses, other_projects, roster, tmux
from mailbox_vault.mail.addresses import Recipient
from mailbox_vault.mail.message import Message, short_id
from mailbox_vault.mail.store import inbox, rows
from mailbox_vault.mail.store.store import Store
from mailbox_vault.mail.wake import screen

NUDGE = "check mailbox; skip if empty"
_WOKEN = "woken"
"""The purpose of the cursor at the last message that a nudge has covered."""
_POLL_SECONDS = 0.1
_PROMPT_POLL_SECONDS = 0.5
# A client that is starting shows its prompt for a moment before its questions.
_SETTLE_SECONDS = 0.3
_PASTE_SECONDS = 3
# An Enter that follows the text at once is taken as part of the paste.
_BEFORE_ENTER_SECONDS = 0.3
_SUBMIT_SECONDS = 1.5
_MAX_ENTERS = 4
_OTHER_NUDGE_SECONDS = 30


class _NotWokenError(Exception):
    """Says why a nudge was not typed, or not seen to be submitted."""


def wake(store: Store, message: Message, timeout: float = 0) -> str:
    """Nudge the recipients, and say in one line what was seen to happen.

    `timeout` is how many seconds to wait for an empty prompt.
    """
    sessions = _sessions_for(store, message)
    problems = []
    for name, session in sessions.items():
        try:
            _nudge_once(store, name, session, message, timeout)
        except (_NotWokenError, MailboxError) as problem:
            problems.append(f"{name}: {problem}")
    if sessions and not problems:
        return f"wakeup: nudged {', '.join(sessions)} (verified)"
    if addresses.key(message.to) == addresses.key(message.sender):
        return "wakeup: skipped (the message is to yourself)"
    notified = ""
    if _notify_desktop(message):
        notified = "; desktop notification sent"
    if problems:
        return f"wakeup: {'; '.join(problems)} (NOT verified); the mail is waiting{notified}"
    if not tmux.is_installed("tmux"):
        return f"wakeup: skipped (tmux is not installed); the mail is waiting{notified}"
    return f"wakeup: skipped (no tmux session for {addresses.spoken(message.to)}){notified}"


def publish_to_other_projects(store: Store, messages: Sequence[Message]) -> None:
    """Publish the messages whose recipient has a tmux session that works in another project."""
    if all(addresses.is_group(message.to) for message in messages):
        return
    panes = roster.active_panes(store)
    for message in messages:
        wanted = addresses.key(message.to)
        folders = [pane.folder for name, pane in panes.items() if addresses.key(name) == wanted]
        if any(other_projects.has_other_vault(folder, store.location) for folder in folders):
            other_projects.publish(store.location, message)


def _sessions_for(store: Store, message: Message) -> dict[str, str]:
    """The session of each agent to nudge, by the agent's name."""
    found = {
        name: pane.session
        for name, pane in roster.active_panes(store).items()
        if Recipient(name).receives(message.to, message.audience)
        and addresses.key(message.sender) not in Recipient(name).own
    }
    if addresses.is_group(message.to):
        team = roster.known(store)  # other sessions may belong to other projects
        return {name: session for name, session in found.items() if addresses.key(name) in team}
    if message.to in found:
        return {message.to: found[message.to]}
    return found


def _nudge_once(store: Store, name: str, session: str, message: Message, timeout: float) -> None:
    """Nudge an agent, unless another process has done so since the message arrived."""
    reader = Recipient(name)
    lock_name = f"wake-{short_hash(reader.key)}"
    with store.location.lock(lock_name, timeout=_OTHER_NUDGE_SECONDS + timeout):
        with store.database.read() as db:
            if inbox.cursor(db, reader, _WOKEN) >= rows.resolve(db, message.id):
                return
            newest = inbox.last_seq(db)
        _nudge(session, f"[mb:{short_id(message.id)}]", timeout)
        with store.database.write() as db:
            inbox.move_cursor(db, reader, _WOKEN, newest)


def _nudge(session: str, marker: str, timeout: float) -> None:
    """Type the nudge at an empty prompt, and press Enter until it is seen to be submitted."""
    pane, agent_pid = _await_empty_prompt(session, timeout)
    text = f"{NUDGE} {marker}"

    def holds_nudge() -> bool:
        return screen.typed_text(tmux.capture(pane)) == screen.without_spaces(text)

    def is_submitted() -> bool:
        shown = tmux.capture(pane)
        return screen.typed_text(shown) == "" and screen.shows(shown, marker)

    tmux.paste(pane, text)
    _wait_until(holds_nudge, _PASTE_SECONDS)
    time.sleep(_BEFORE_ENTER_SECONDS)
    for _ in range(_MAX_ENTERS):
        if not _still_has_keyboard(session, pane, agent_pid) or not holds_nudge():
            break
        tmux.run("send-keys", "-t", pane.id, "Enter")
        if _wait_until(is_submitted, _SUBMIT_SECONDS):
            return
    if not _wait_until(is_submitted, _SUBMIT_SECONDS):
        raise _NotWokenError("the nudge was typed but not seen to be submitted")


def _still_has_keyboard(session: str, pane: tmux.Pane, agent_pid: int) -> bool:
    active = tmux.active_panes().get(session)
    if not active or active.id != pane.id:
        return False
    return active.takes_keys and tmux.agent_in(active) == agent_pid


def _await_empty_prompt(session: str, timeout: float) -> tuple[tmux.Pane, int]:
    """Wait until the session's agent is at an empty prompt, and give its pane and its pid."""
    deadline = time.monotonic() + timeout
    while True:
        pane = tmux.active_panes().get(session)
        agent_pid = tmux.agent_in(pane) if pane else None
        problem: str | None = "no agent is running in its pane"
        if pane and agent_pid:
            problem = _why_not_ready(pane)
            if not problem:
                return pane, agent_pid
        if time.monotonic() >= deadline:
            raise _NotWokenError(f"nothing typed, as {problem}")
        time.sleep(_PROMPT_POLL_SECONDS)


def _why_not_ready(pane: tmux.Pane) -> str | None:
    """What speaks against typing into the pane, or None if its prompt is empty and stays so."""
    if not pane.takes_keys:
        return "its pane is scrolled back or shares its keys"
    typed = screen.typed_text(tmux.capture(pane))
    if typed is None:
        return "it is not at its prompt"
    if typed:
        return "its prompt holds a draft"
    if _wait_until(lambda: screen.typed_text(tmux.capture(pane)) != "", _SETTLE_SECONDS):
        return "it left its prompt"
    return None


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Wait for the condition, and say whether it came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _notify_desktop(message: Message) -> bool:
    """Show a notification, and say whether that worked. The text is never part of a script."""
    title = f"Mail for {addresses.spoken(message.to)}"
    text = clip(one_line(f"From {message.sender}: {message.subject}"), 200)
    show = "display notification (item 2 of argv) with title (item 1 of argv)"
    # notify-send reads backslash escapes in the text, and the desktop reads markup.
    escaped = text.translate(str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "\\\\"}))
    commands = (
        ("osascript", "-e", "on run argv", "-e", show, "-e", "end run", title, text),
        ("notify-send", "--", title, escaped),
    )
    return any(tmux.output_of(*command, timeout=3) is not None for command in commands)
