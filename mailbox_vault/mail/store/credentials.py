"""Identity credentials for the HTTP bridge. Records have the protocol's field names.

A secret is shown once. Only a verifier is stored, and no record includes it.
"""

from __future__ import annotations

import json
import os
from _thread import allocate_lock
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.intake import accept_line
from mailbox_vault.core.text import one_line
from mailbox_vault.mail.drafts import accept_address, check_choice
from mailbox_vault.mail.message import from_ms, to_ms, wire_time, without_unset
from mailbox_vault.mail.store.database import Database, now
from mailbox_vault.mail.store.rows import new_uuid

if TYPE_CHECKING:
    from sqlite3 import Connection

Credential = dict[str, Any]

# Each capability, and those that come with it.
_INCLUDES: dict[str, tuple[str, ...]] = {
    "mail.send.informational": (),
    "mail.send.actionable": ("mail.send.informational",),
    "mail.send.directive": ("mail.send.actionable", "mail.send.informational"),
    "mail.read.self": (),
    "mail.read.all": ("mail.read.self",),
    "mail.ack.self": (),
    "mail.events.self": (),
    "mail.events.all": ("mail.events.self",),
    "mail.presence.register.self": (),
    "mail.presence.heartbeat.self": (),
    "mail.presence.deregister.self": (),
    "mail.presence.read": (),
    "mail.retention.purge": (),
    "mail.retention.clear": (),
    "mail.admin.receipts": (),
    "memory.read.self": (),
    "memory.read.all": ("memory.read.self",),
    "memory.write.self": (),
    "memory.write.all": ("memory.write.self",),
}
CAPABILITIES = tuple(_INCLUDES)
_HOUR_MS = 3_600_000
_DAY_MS = 24 * _HOUR_MS
_MAX_TTL_MS = {"agent": 7 * _DAY_MS, "operator": _DAY_MS, "service": 30 * _DAY_MS}
KINDS = tuple(_MAX_TTL_MS)
_ROTATION_GRACE_MS = _HOUR_MS
_MAX_FAILURES = 10
_FAILURE_WINDOW_MS = 60_000
_MAX_ID_LENGTH = 200


def grants(capabilities: Iterable[str], wanted: str) -> bool:
    """Whether one of the capabilities is the wanted one or includes it."""
    return any(wanted == held or wanted in _INCLUDES.get(held, ()) for held in capabilities)


class Credentials:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._failures: dict[str, list[int]] = {}
        """The times of recent failed attempts, by the id that was tried."""
        self._failures_lock = allocate_lock()

    def issue(
        self,
        *,
        principal: str,
        project: str | None,
        kind: str,
        capabilities: Sequence[str],
        ttl_ms: int,
        not_before: datetime | None = None,
        issued_by: str | None = None,
        supersedes: str | None = None,
    ) -> tuple[Credential, str]:
        """Store a new credential, and give it with its secret."""
        record = _new_record(principal, project, kind, capabilities, ttl_ms, not_before, issued_by)
        with self._database.write() as db:
            return _insert(db, record, supersedes)

    def rotate(
        self,
        credential_id: str,
        *,
        project: str | None = None,
        capabilities: Sequence[str] | None = None,
        ttl_ms: int | None = None,
        not_before: datetime | None = None,
        issued_by: str | None = None,
    ) -> tuple[Credential, str] | None:
        """Issue a successor, and give it with its secret. The old one works for another hour.

        Gives None if the old one is unknown or revoked.
        """
        with self._database.write() as db:
            old = _get(db, credential_id)
            if not old or old["status"] == "revoked":
                return None
            if capabilities is None:
                capabilities = old["capabilities"]
            if ttl_ms is None:
                ttl_ms = _parse_time(old["expiresAt"]) - _parse_time(old["issuedAt"])
            record = _new_record(
                old["principalId"],
                old.get("projectId", project),
                old["kind"],
                capabilities,
                ttl_ms,
                not_before,
                issued_by,
            )
            return _insert(db, record, credential_id)

    def revoke(self, credential_id: str, actor: str, reason: str = "revoked") -> bool:
        """Revoke a credential. Gives False if it is unknown or was revoked before."""
        change = {
            "statusReason": accept_line(reason, "the reason"),
            "lastModifiedBy": accept_address(actor, "the caller"),
        }
        with self._database.write() as db:
            record = _get(db, credential_id)
            if not record or record["status"] == "revoked":
                return False
            _change_status(db, record | change, "revoked")
            return True

    def verify(self, credential_id: str, secret: str) -> Credential:
        """Give `{"valid": True, "credential": …}` or `{"valid": False, "reason": …}`.

        Ten failures in a minute block the id for a minute, in this process.
        """
        credential_id = one_line(credential_id[:_MAX_ID_LENGTH])
        with self._database.read() as db:
            query = "SELECT verifier, record FROM credentials WHERE id = ?"
            row = db.execute(query, (credential_id,)).fetchone()
        with self._failures_lock:
            cutoff = now() - _FAILURE_WINDOW_MS
            self._failures = {
                tried: times for tried, times in self._failures.items() if times[-1] > cutoff
            }
            failures = self._failures.get(credential_id, [])
            if len(failures) >= _MAX_FAILURES:
                return {"valid": False, "reason": "too many failed attempts; wait a minute"}
            record = json.loads(row["record"]) if row else None
            problem = _why_unusable(record)
            if not problem and _is_secret(row["verifier"], credential_id, secret):
                self._failures.pop(credential_id, None)
                return {"valid": True, "credential": record}
            recent = [time for time in failures if time > cutoff]
            self._failures[credential_id] = [*recent, now()]
            return {"valid": False, "reason": problem or "invalid secret"}

    def get(self, credential_id: str) -> Credential | None:
        with self._database.read() as db:
            return _get(db, credential_id)

    def all(self) -> list[Credential]:
        """Every credential: the active ones and then the rest, each newest first."""
        with self._database.read() as db:
            rows = db.execute("SELECT record FROM credentials ORDER BY rowid DESC").fetchall()
        records = [json.loads(row["record"]) for row in rows]
        return sorted(records, key=lambda record: record["status"] != "active")


def _new_record(
    principal: str,
    project: str | None,
    kind: str,
    capabilities: Sequence[str],
    ttl_ms: int,
    not_before: datetime | None,
    issued_by: str | None,
) -> Credential:
    check_choice(kind, KINDS, "kind of credential")
    for capability in capabilities:
        check_choice(capability, CAPABILITIES, "capability")
    if not capabilities or ttl_ms < 1:
        raise InvalidError("a credential needs at least one capability and a ttlMs of 1 or more.")
    issued = now()
    return without_unset(
        {
            "credentialId": new_uuid(),
            "principalId": accept_address(principal, "the principal"),
            "projectId": project and accept_line(project, "the project"),
            "kind": kind,
            "capabilities": list(dict.fromkeys(capabilities)),
            "issuedAt": _format_time(issued),
            "expiresAt": _format_time(issued + min(ttl_ms, _MAX_TTL_MS[kind])),
            "notBefore": not_before and _format_time(to_ms(not_before)),
            "status": "active",
            "statusChangedAt": _format_time(issued),
            "lastModifiedBy": issued_by and accept_line(issued_by, "the issuer"),
        }
    )


def _insert(db: Connection, record: Credential, supersedes: str | None) -> tuple[Credential, str]:
    """Store the record under a new secret, and give both."""
    if supersedes:
        record["supersedes"] = accept_line(supersedes, "the superseded id")
        old = _get(db, supersedes)
        if old and old["status"] == "active":
            until = min(now() + _ROTATION_GRACE_MS, _parse_time(old["expiresAt"]))
            _change_status(db, old | {"rotationValidUntil": _format_time(until)}, "rotated_out")
    secret = os.urandom(32).hex()
    new_id = record["credentialId"]
    row = (new_id, _verifier(new_id, secret), json.dumps(record))
    db.execute("INSERT INTO credentials VALUES (?, ?, ?)", row)
    return record, secret


def _get(db: Connection, credential_id: str) -> Credential | None:
    query = "SELECT record FROM credentials WHERE id = ?"
    row = db.execute(query, (one_line(credential_id),)).fetchone()
    return json.loads(row["record"]) if row else None


def _change_status(db: Connection, record: Credential, status: str) -> None:
    text = json.dumps(record | {"status": status, "statusChangedAt": _format_time(now())})
    db.execute("UPDATE credentials SET record = ? WHERE id = ?", (text, record["credentialId"]))


def _why_unusable(record: Credential | None) -> str | None:
    if not record:
        return "credential not found"
    status = record["status"]
    in_grace = status == "rotated_out" and now() < _parse_time(record["rotationValidUntil"])
    if status != "active" and not in_grace:
        return f"credential is {status}"
    if _parse_time(record["expiresAt"]) <= now():
        return "credential expired"
    if "notBefore" in record and _parse_time(record["notBefore"]) > now():
        return "credential not yet valid"
    return None


def _is_secret(verifier: str, credential_id: str, secret: str) -> bool:
    import hmac

    return hmac.compare_digest(verifier, _verifier(credential_id, secret))


def _verifier(credential_id: str, secret: str) -> str:
    import hashlib
    import hmac

    key = hashlib.sha256(secret.encode("utf-8", "surrogatepass")).digest()
    return hmac.new(key, credential_id.encode(), hashlib.sha256).hexdigest()


def _format_time(milliseconds: int) -> str | None:
    return wire_time(from_ms(milliseconds))


def _parse_time(stamp: str) -> int:
    return to_ms(datetime.fromisoformat(stamp))
