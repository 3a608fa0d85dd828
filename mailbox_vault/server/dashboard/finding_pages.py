"""The page of one finding, and the actions on it: pinning, correcting, retracting and the rest."""

from __future__ import annotations

from starlette.responses import Response

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import clip
from mailbox_vault.hooks import history
from mailbox_vault.memory.formats.part_records import parts_of
from mailbox_vault.memory.search.lookup import look_up
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.memory.store.snapshot import Record
from mailbox_vault.server.dashboard.links import address, finding_link, is_part, text_fingerprint
from mailbox_vault.server.dashboard.markup import gist
from mailbox_vault.server.dashboard.visit import NOTICE_SUBJECT_CHARS, Visit
from mailbox_vault.vault import Vault

_MAX_PARTS = 150
_MAX_RUNS = 10
_NOW_SHAREABLE = "It can leave this machine now, with the rest of the written memory."


def page(visit: Visit) -> Response:
    finding = _find(visit)
    record = _in_file(visit, finding.id, finding.file)
    parts = []
    if record and not record.span and finding.status == "current":
        parts = parts_of(record)
    shown = []
    for part in parts[:_MAX_PARTS]:
        if part.span:
            standing = visit.snapshot.standing(part)
            heading = standing.heading if standing and standing.id == part.id else part.heading
            shown.append((heading, visit.finding(part)))
    made_in: list[history.PastRun] = []
    told_to: list[history.PastRun] = []
    told_count = 0
    if record:
        made_in = history.recent(visit.snapshot, 1, keys=[record.whole.field("run") or ""])
        told_to, told_count = history.told_of(visit.snapshot, record, _MAX_RUNS)
    return visit.render(
        "finding.html",
        finding=finding,
        its_parts=shown,
        part_count=len(parts),
        made_in=made_in,
        told_to=told_to,
        told_count=told_count,
    )


def correction_form(visit: Visit) -> Response:
    return visit.render("correct.html", finding=_find(visit), back=visit.return_address(""))


def correct(visit: Visit) -> Response:
    old = _find_unreplaced(visit)
    subject = visit.form_field("subject")
    body = visit.form_field("body")
    if subject.strip() == old.subject and body.strip() == old.body.strip():
        raise InvalidError("the text is the same as before. Change what is wrong in it.")
    correction = _supersede(visit, old, subject, body)
    return _report(visit, "Corrected", correction, is_now_shareable=old.captured)


def confirm(visit: Visit) -> Response:
    """Write the same words again, against today's code, so that they lose their labels."""
    old = _find_unreplaced(visit)
    if old.status == "retracted":
        raise InvalidError("this finding has been retracted meanwhile. Reload the page to see why.")
    return _report(visit, "Still true", _supersede(visit, old, old.subject, old.body))


def pin(visit: Visit) -> Response:
    finding = _find(visit)
    pinned = visit.vault.pin(finding.id)
    return _report(visit, "Pinned", finding, then=pinned, is_now_shareable=finding.captured)


def unpin(visit: Visit) -> Response:
    return _report(visit, "Unpinned", visit.vault.unpin(_find(visit).id))


def retract(visit: Visit) -> Response:
    finding = _find_unreplaced(visit)
    visit.vault.retract(finding.id, visit.form_field("why"), redact=visit.redact)
    return _report(visit, "Retracted", finding)


def undo(visit: Visit) -> Response:
    finding = _find_unreplaced(visit)
    return _report(visit, "Stands again", visit.vault.retract(finding.id, undo=True))


def keep(visit: Visit) -> Response:
    finding = _find(visit)
    kept = visit.vault.keep(finding.id)
    return _report(visit, "Kept", finding, then=kept, is_now_shareable=finding.captured)


def make_order(visit: Visit) -> Response:
    rule = _find_unreplaced(visit)
    visit.vault._make_order(rule.id)
    return _report(visit, "Now an order for all agents", rule, is_now_shareable=True)


def forget(visit: Visit) -> Response:
    finding = _find(visit)
    folder = visit.vault.forget(finding.id)
    return visit.redirect(
        visit.return_address(
            address("search") if finding.user else address("agents", finding.agent)
        ),
        f"Forgotten: {_name(finding)}",
        f"A copy stays for a while in `{folder}`.",
    )


def _find(visit: Visit) -> Finding:
    """The finding that the address names. If it names the file too, no index is needed."""
    finding_id = visit.path_param("id")
    record = _in_file(visit, finding_id, visit.query_param("file"))
    finding = visit.finding(record or look_up(visit.snapshot, finding_id))
    expected = visit.query_param("words")
    if expected and expected != text_fingerprint(finding):
        raise InvalidError("the text has changed since this page showed it. Reload the page.")
    return finding


def _in_file(visit: Visit, finding_id: str, file: str) -> Record | None:
    for vault in visit.snapshots:
        record = vault.find(finding_id, file)
        if record:
            return record
    return None


def _find_unreplaced(visit: Visit) -> Finding:
    """Refuse a corrected finding: the page is older than the correction, and did not show it."""
    finding = _find(visit)
    if finding.status not in ("current", "retracted"):
        raise InvalidError("this finding has been replaced meanwhile. Reload the page to see how.")
    return finding


def _supersede(visit: Visit, old: Finding, subject: str, body: str) -> Finding:
    """Write a correction in the vault that holds the finding: the project's or the user's."""
    vault = visit.vault
    if old.user:
        vault = Vault(user=True, caller=visit.state.caller, on_notice=visit.notices.append)
    return vault.write(old.agent, subject, body, supersedes=old.id, redact=visit.redact)


def _report(
    visit: Visit,
    outcome: str,
    finding: Finding,
    *,
    then: Finding | None = None,
    is_now_shareable: bool = False,
) -> Response:
    """Say what was done to the finding, on the form's page.

    If the form names no page, go to that of `then`, or else to the finding's.
    """
    notices = [f"{outcome}: {_name(finding)}"]
    if is_now_shareable:
        notices.append(_NOW_SHAREABLE)
    return visit.redirect(visit.return_address(finding_link(then or finding)), *notices)


def _name(finding: Finding) -> str:
    """What a notice calls it. A part's subject is that of its whole report."""
    words = gist(finding.body) if is_part(finding) else finding.subject
    return clip(words, NOTICE_SUBJECT_CHARS)
