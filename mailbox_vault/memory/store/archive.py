"""Writing the marker that ends an agent's session, and the copy of its skill beside it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from mailbox_vault import hosts
from mailbox_vault.core import times
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import reason
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.intake import accept_line
from mailbox_vault.core.location import Location
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.memory.formats.filenames import CONTEXT, MARKER_END, SNAPSHOT_END
from mailbox_vault.memory.formats.reports import field_time
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent

UNKNOWN_TEAM = "unknown"
_MOST_LISTED = 200
_MARKERS_READ = 20
_WRITTEN_HEADING = "## Written since the last archive"
_MAIL_HEADING = "## Mail left open"
_LISTED_FINDING = r"(?m)^- \[([0-9a-z]{8})\]"
"""In a marker of an earlier release, the subject follows."""


def archive(
    location: Location,
    agent: str,
    team: str | None = None,
    *,
    open_mail: Sequence[str] = (),
    marker: str | None = None,
    captured: int = 0,
    if_changed_since: float | None = None,
    notify: Notify | None = None,
) -> str:
    """Write a marker and give its file. Naming an earlier `marker` brings that one up to date.

    With `if_changed_since`, nothing is written unless a finding or context has been saved since.
    """
    if if_changed_since and not _has_changed(Snapshot(location), agent, if_changed_since):
        return marker or ""
    team = accept_line(team or "", "the team's name") or UNKNOWN_TEAM
    check_agent(location, agent)
    with Writer(location, notify) as writer:
        mailbox = writer.mailbox(agent)
        now = times.now()
        markers = [file for file in mailbox.files() if file.endswith(MARKER_END)]
        if marker is None or marker not in markers:
            marker = _new_marker(mailbox, now)
        written = _written_since(mailbox, writer.snapshot, markers)
        written += [f"- [{id}]" for id in _listed_ids(writer.snapshot.text(marker))]
        text = _head(mailbox.name, team, now, captured)
        text += _section(_WRITTEN_HEADING, written)
        text += _section(_MAIL_HEADING, [f"- {one_line(line)}" for line in open_mail])
        writer.replace(marker, guard(text + "\n---\n", "the marker", redact=True))
        _copy_skill(writer, mailbox, marker.removesuffix(MARKER_END) + SNAPSHOT_END)
    return marker


def _has_changed(snapshot: Snapshot, agent: str, since: float) -> bool:
    mailbox = snapshot.mailbox(agent)
    newest = next(snapshot.written(mailbox), None)
    if newest and newest.time.timestamp() >= int(since):
        return True
    context = snapshot.location.path(mailbox.file(CONTEXT))
    return os.path.exists(context) and os.path.getmtime(context) >= since


def _new_marker(mailbox: Mailbox, time: datetime) -> str:
    """Name a marker after this second, or the next one that has none."""
    while True:
        file = mailbox.file(f"{time.astimezone():%Y-%m-%d_%H%M%S}{MARKER_END}")
        if not os.path.lexists(mailbox.location.path(file)):
            return file
        time += timedelta(seconds=1)


def _head(agent: str, team: str, time: datetime, captured: int) -> str:
    text = f"# Session End — {one_line(agent)}\n\n"
    text += f"**Team**: {team}\n**Archived**: {times.stamp(time)}\n"
    if captured:
        text += f"**Captured**: {counted(captured, 'answer')}, kept on the machine where it ran\n"
    return text


def _section(heading: str, lines: list[str]) -> str:
    if not lines:
        return ""
    return "\n".join(["", heading, "", *lines, ""])


def _written_since(mailbox: Mailbox, snapshot: Snapshot, markers: list[str]) -> list[str]:
    """A line for each finding that was written since the last marker.

    It has only the id, so that a finding's words go when the finding does. Captured text is not
    listed: a marker may be committed, and that text must not be.
    """
    recent = {file: snapshot.text(file) for file in markers[-_MARKERS_READ:]}
    since = _last_archived(recent)
    already_listed = {id for text in recent.values() for id in _listed_ids(text)}
    lines: list[str] = []
    for record in snapshot.written(mailbox):
        if since and record.time < since:
            break
        if record.id in already_listed:
            continue
        if len(lines) == _MOST_LISTED:
            return [*lines, "- and earlier ones"]
        lines.append(f"- [{record.id}]")
    return lines


def _last_archived(markers: dict[str, str]) -> datetime | None:
    """The time of the latest of these markers. One from a clock that ran ahead is passed over."""
    now = times.now()
    past = []
    for file, text in markers.items():
        day_in_name = file.rpartition("/")[2][:10]
        time = field_time(text, "archived") or times.parse_time(day_in_name)
        if time and time <= now:
            past.append(time)
    return max(past, default=None)


def _listed_ids(marker: str) -> list[str]:
    section = marker.partition(_WRITTEN_HEADING)[2].partition("\n## ")[0]
    return re.findall(_LISTED_FINDING, section)


def _copy_skill(writer: Writer, mailbox: Mailbox, file: str) -> None:
    """Copy the user's Claude Code skill that has the agent's name, if there is one."""
    source = hosts.named("claude").user_file(f".claude/skills/{mailbox.name}/SKILL.md")
    try:
        data = read_bytes(source)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        writer.notify(f"{source} was not copied: {reason(error)}.")
        return
    text = decode(data)
    masked = guard(text, "the skill", redact=True)
    writer.replace(file, data if masked == text else masked)
