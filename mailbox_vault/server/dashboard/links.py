"""The addresses of the dashboard's pages."""

from __future__ import annotations

from urllib.parse import quote, urlencode

from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.memory.store.snapshot import Record


def address(*segments: object, **query: object) -> str:
    """Build `/ui/SEGMENT/...?QUERY`, leaving out the values that are not set."""
    quoted = [quote(well_formed(str(segment)), safe="@") for segment in segments]
    path = "/".join(["/ui", *quoted])
    given = {name: value for name, value in query.items() if value}
    if not given:
        return path
    return f"{path}?{urlencode(given, safe='/', errors='replace')}"


def finding_link(finding: Finding | Record, action: str | None = None, **query: str) -> str:
    """The address of a finding's page, or of an action on it such as `pin`."""
    if not action:
        return address("findings", finding.id, file=finding.file, **query)
    fingerprint = text_fingerprint(finding) if isinstance(finding, Finding) else ""
    return address("findings", finding.id, action, file=finding.file, words=fingerprint, **query)


def message_link(message_id: str) -> str:
    """The address of a message within its thread."""
    return f"{address('mail', message_id)}#m-{message_id}"


def is_part(finding: Finding) -> bool:
    return "." in finding.id


def text_fingerprint(finding: Finding) -> str:
    """A hash of the text that a button stands beside, so that it never acts on another.

    A part takes the number of an earlier one that is forgotten. A finding gains text when it is
    edited, or when the retraction of a part is undone.
    """
    return short_hash(finding.subject, finding.body)
