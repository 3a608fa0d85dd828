"""One finding, and the verdicts on it."""

from __future__ import annotations

from starlette.responses import Response

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats.part_records import parts_of
from mailbox_vault.memory.store.results import Finding
from mailbox_vault.server.dashboard.rendering import address, finding_link, words_of
from mailbox_vault.server.dashboard.request import Visit
from mailbox_vault.vault import Vault

_MOST_PARTS = 150


def page(visit: Visit) -> Response:
    found = _find(visit)
    record = visit.snapshot.find(found.id, found.file)
    parts = parts_of(record) if record and not record.span and found.status == "current" else []
    shown = [(part.heading, visit.finding(part)) for part in parts[:_MOST_PARTS] if part.span]
    return visit.page("finding.html", finding=found, its_parts=shown, part_count=len(parts))


def correction_form(visit: Visit) -> Response:
    return visit.page("correct.html", finding=_find(visit), back=visit.back(""))


def correct(visit: Visit) -> Response:
    wrong = _unreplaced(visit)
    subject, body = visit.field("subject"), visit.field("body")
    if (subject.strip(), body.strip()) == (wrong.subject, wrong.body.strip()):
        raise InvalidError("the text is the same as before. Change what is wrong in it.")
    return _done(visit, "Corrected", _replace(visit, wrong, subject, body))


def confirm(visit: Visit) -> Response:
    """The same words, written against the code as it is now, so that they lose their labels."""
    if (old := _unreplaced(visit)).status == "retracted":
        raise InvalidError("this finding has been retracted meanwhile. Reload the page to see why.")
    return _done(visit, "Still true", _replace(visit, old, old.subject, old.body))


def pin(visit: Visit) -> Response:
    return _done(visit, "Pinned", visit.vault.pin(_find(visit).id))


def unpin(visit: Visit) -> Response:
    return _done(visit, "Unpinned", visit.vault.unpin(_find(visit).id))


def retract(visit: Visit) -> Response:
    found = visit.vault.retract(_unreplaced(visit).id, visit.field("why"), redact=visit.masks)
    return _done(visit, "Retracted", found)


def undo(visit: Visit) -> Response:
    return _done(visit, "Stands again", visit.vault.retract(_unreplaced(visit).id, undo=True))


def keep(visit: Visit) -> Response:
    return _done(visit, "Kept", visit.vault.keep(_find(visit).id))


def forget(visit: Visit) -> Response:
    found = _find(visit)
    folder = visit.vault.forget(found.id)
    said = f"Forgotten: {clip(found.subject, 120)}", f"A copy stays for a while in `{folder}`."
    return visit.redirect(visit.back(address("agents", found.agent)), *said)


def _find(visit: Visit) -> Finding:
    """By its file if the link names it, which needs no index."""
    record = visit.snapshot.find(visit.part("id"), visit.asked("file"))
    found = visit.finding(record) if record else visit.vault.show(visit.part("id"))
    if visit.asked("words") not in ("", words_of(found)):
        raise InvalidError("the text has changed since this page showed it. Reload the page.")
    return found


def _unreplaced(visit: Visit) -> Finding:
    """The page may be older than a correction, which the person has then not seen."""
    if (found := _find(visit)).status == "superseded":
        raise InvalidError("this finding has been replaced meanwhile. Reload the page to see how.")
    return found


def _replace(visit: Visit, old: Finding, subject: str, body: str) -> Finding:
    vault = visit.vault
    if old.user:
        vault = Vault(user=True, caller=visit.state.caller, on_notice=visit.notices.append)
    return vault.write(old.agent, subject, body, supersedes=old.id, redact=visit.masks)


def _done(visit: Visit, what: str, found: Finding) -> Response:
    return visit.redirect(visit.back(finding_link(found)), f"{what}: {clip(found.subject, 120)}")
