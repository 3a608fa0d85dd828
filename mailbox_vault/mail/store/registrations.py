"""Which agents and clients are at work. Records have the bridge's field names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.intake import accept_text
from mailbox_vault.mail import addresses
from mailbox_vault.mail.drafts import accept_address
from mailbox_vault.mail.message import from_ms, wire_time, without_unset
from mailbox_vault.mail.store.database import Database, ago, now
from mailbox_vault.mail.store.presence import OFFLINE, ONLINE_MS, learn_name

if TYPE_CHECKING:
    from sqlite3 import Row

_MIN_HEARTBEAT_GAP_MS = 5000
_MAX_INTEGER = (1 << 63) - 1


class Presence:
    def __init__(self, database: Database) -> None:
        self._database = database

    def register(
        self,
        agent: str,
        *,
        name: str,
        session: str,
        pid: int,
        source: str,
        role: str | None = None,
    ) -> None:
        """Replace the agent's record: idle, with its counters at zero."""
        agent = accept_address(agent, "the agent's id")
        fields = _accept_fields(name=name, session=session, pid=pid, source=source, role=role)
        fields |= {"key": addresses.key(agent), "id": agent, "status": "idle", "seen_at": now()}
        with self._database.write() as db:
            learn_name(db, agent)
            db.execute(_replace_statement("agents", fields), fields)

    def heartbeat(
        self,
        agent: str,
        *,
        source: str,
        status: str | None = None,
        tool: str | None = None,
        task: str | None = None,
        iterations: int | None = None,
        tool_calls: int | None = None,
        name: str | None = None,
        session: str | None = None,
        role: str | None = None,
        pid: int | None = None,
    ) -> None:
        """Change the fields given, unless the last heartbeat was under 5 s ago.

        An unknown agent gets a record only if it gives its name and session.
        """
        agent = accept_address(agent, "the agent's id")
        given = _accept_fields(
            status=status,
            tool=tool,
            task=task,
            name=name,
            session=session,
            role=role,
            iterations=iterations,
            tool_calls=tool_calls,
            pid=pid,
        )
        key = addresses.key(agent)
        with self._database.write() as db:
            row = db.execute("SELECT * FROM agents WHERE key = ?", (key,)).fetchone()
            if row:
                if 0 <= now() - (row["beat_at"] or 0) < _MIN_HEARTBEAT_GAP_MS:
                    return
                fields = dict(row)
            elif name and session:
                fields = {"key": key, "id": agent, "source": source}
            else:
                return
            if fields.get("status", OFFLINE) == OFFLINE:
                fields["status"] = "idle"
            fields |= given | {"seen_at": now(), "beat_at": now()}
            learn_name(db, agent)
            db.execute(_replace_statement("agents", fields), fields)

    def deregister(self, agent: str) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM agents WHERE key = ?", (addresses.key(agent),))

    def agents(self, *, online_only: bool = False) -> list[dict[str, Any]]:
        """List the agents, the most recently seen first. Silent ones have `online` false."""
        agents = [_agent_record(row) for row in self._rows("agents")]
        return [agent for agent in agents if agent["online"] or not online_only]

    def purge_agents(self, max_age_ms: float = ONLINE_MS) -> int:
        return self._purge("agents", max_age_ms)

    def register_client(
        self, client: str, *, name: str, session: str, pid: int, source: str
    ) -> None:
        fields = _accept_fields(name=name, session=session, pid=pid, source=source)
        fields |= {"id": accept_address(client, "the client's id"), "seen_at": now()}
        with self._database.write() as db:
            db.execute(_replace_statement("clients", fields), fields)

    def client_heartbeat(self, client: str, session: str | None = None) -> None:
        client = accept_address(client, "the client's id")
        with self._database.write() as db:
            db.execute(
                "UPDATE clients SET seen_at = ?, session = coalesce(?, session) WHERE id = ?",
                (now(), _accept_fields(session=session).get("session"), client),
            )

    def clients(self) -> list[dict[str, Any]]:
        return [
            {"clientId": row["id"], **_shared_fields(row), "online": _is_recent(row)}
            for row in self._rows("clients")
        ]

    def purge_clients(self) -> int:
        return self._purge("clients", ONLINE_MS)

    def _rows(self, table: str) -> list[Row]:
        with self._database.read() as db:
            return db.execute(f"SELECT * FROM {table} ORDER BY seen_at DESC").fetchall()

    def _purge(self, table: str, max_age_ms: float) -> int:
        cutoff = ago(max_age_ms)
        with self._database.write() as db:
            return db.execute(f"DELETE FROM {table} WHERE seen_at <= ?", (cutoff,)).rowcount


def _accept_fields(**fields: str | int | None) -> dict[str, Any]:
    """The fields that were given, as they will be stored.

    Secrets are masked and not refused, since nobody reads a heartbeat's answer.
    """
    accepted = without_unset(fields)
    for name, value in accepted.items():
        if isinstance(value, str):
            accepted[name] = accept_text(value, f"the {name}", redact=True)
        elif not 0 <= value <= _MAX_INTEGER:
            raise InvalidError(f"the {name} is out of range. Give a number from 0 to 2^63 - 1.")
    return accepted


def _replace_statement(table: str, fields: dict[str, Any]) -> str:
    return f"REPLACE INTO {table} ({', '.join(fields)}) VALUES (:{', :'.join(fields)})"


def _agent_record(row: Row) -> dict[str, Any]:
    return without_unset(
        {
            "agentId": row["id"],
            **_shared_fields(row),
            "role": row["role"],
            "status": row["status"],
            "currentTool": row["tool"],
            "currentTask": row["task"],
            "iterations": row["iterations"],
            "toolCalls": row["tool_calls"],
            "lastActivityAt": wire_time(from_ms(row["seen_at"])),
            "online": _is_recent(row) and row["status"] != OFFLINE,
        }
    )


def _shared_fields(row: Row) -> dict[str, Any]:
    """The fields that agents and clients both have."""
    return {
        "name": row["name"],
        "sessionId": row["session"] or "external",
        "lastSeenAt": wire_time(from_ms(row["seen_at"])),
        "pid": row["pid"] or 0,
        "source": row["source"],
    }


def _is_recent(row: Row) -> bool:
    return bool(now() - row["seen_at"] < ONLINE_MS)
