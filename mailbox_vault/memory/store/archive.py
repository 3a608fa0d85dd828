"""The marker that ends an agent's session."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice, takewhile

from mailbox_vault.core import times
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.errors import reason
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.intake import accept_line
from mailbox_vault.core.location import Location
from mailbox_vault.core.secrets import guard
from mailbox_vault.core.text import clip, counted, one_line
from mailbox_vault.memory.formats.filenames import CONTEXT, MARKER_END, SNAPSHOT_END
from mailbox_vault.memory.formats.reports import field_time
from mailbox_vault.memory.store.mailboxes import Mailbox
from mailbox_vault.memory.store.snapshot import Snapshot
from mailbox_vault.memory.store.writer import Notify, Writer, check_agent

UNKNOWN_TEAM = "unknown"
_MOST_LISTED = 200
_WRITTEN = "## Written since the last archive"
_LISTED = re.compile(r"^- \[([0-9a-z]{8})\] .*", re.MULTILINE)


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

    With `if_changed_since`, there is none unless a finding or a hand-off has been saved since.
    """
    if if_changed_since and not _has_changed(Snapshot(location), agent, if_changed_since):
        return marker or ""
    team = accept_line(team or "", "the team's name") or UNKNOWN_TEAM
    check_agent(location, agent)
    with Writer(location, notify) as writer:
        mailbox, snapshot, now = writer.mailbox(agent), writer.snapshot, times.now()
        markers = [file for file in mailbox.files() if file.endswith(MARKER_END)]
        if marker not in markers or marker is None:
            marker = _new_marker(mailbox, now)
        written = _written_since(mailbox, snapshot, markers)
        written += [listed[0] for listed in _listed(snapshot.text(marker))]
        text = f"# Session End — {one_line(mailbox.name)}\n\n**Team**: {team}\n"
        text += f"**Archived**: {times.stamp(now)}\n"
        if captured:
            text += (
                f"**Captured**: {counted(captured, 'answer')}, kept on the machine where it ran\n"
            )
        for heading, lines in ((_WRITTEN, written), ("## Mail left open", _bullets(open_mail))):
            text += "\n".join(["", heading, "", *lines, ""]) if lines else ""
        writer.replace(marker, guard(text + "\n---\n", "the marker", redact=True))
        _copy_skill(writer, mailbox, marker.removesuffix(MARKER_END) + SNAPSHOT_END)
    return marker


def _has_changed(snapshot: Snapshot, agent: str, since: float) -> bool:
    mailbox = snapshot.mailbox(agent)
    if (newest := next(snapshot.written(mailbox), None)) and newest.time.timestamp() >= int(since):
        return True
    context = snapshot.location.path(mailbox.file(CONTEXT))
    return os.path.exists(context) and os.path.getmtime(context) >= since


def _new_marker(mailbox: Mailbox, time: datetime) -> str:
    while True:
        file = mailbox.file(f"{time.astimezone():%Y-%m-%d_%H%M%S}{MARKER_END}")
        if not os.path.lexists(mailbox.location.path(file)):
            return file
        time += timedelta(seconds=1)


def _written_since(mailbox: Mailbox, snapshot: Snapshot, markers: list[str]) -> list[str]:
    """Captured text is not listed: a marker may be committed, and that text must not be."""
    recent = {file: snapshot.text(file) for file in markers[-20:]}
    ends = (field_time(text, "archived") or _named_day(file) for file, text in recent.items())
    now = times.now()  # a marker from a clock that ran ahead ends nothing
    since = max((end for end in ends if end and end <= now), default=None)
    listed = {match[1] for text in recent.values() for match in _listed(text)}
    records = takewhile(lambda r: not since or r.time >= since, snapshot.written(mailbox))
    new = list(islice((record for record in records if record.id not in listed), _MOST_LISTED + 1))
    lines = [f"- [{record.id}] {clip(one_line(record.subject), 200)}" for record in new]
    return lines[:_MOST_LISTED] + ["- and earlier ones"] * (len(new) > _MOST_LISTED)


def _named_day(file: str) -> datetime | None:
    return times.parse_time(file.rpartition("/")[2][:10])


def _listed(marker: str) -> list[re.Match[str]]:
    return list(_LISTED.finditer(marker.partition(_WRITTEN)[2].partition("\n## ")[0]))


def _bullets(lines: Sequence[str]) -> list[str]:
    return [f"- {one_line(line)}" for line in lines]


def _copy_skill(writer: Writer, mailbox: Mailbox, file: str) -> None:
    source = os.path.join(os.path.expanduser("~"), ".claude", "skills", mailbox.name, "SKILL.md")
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
