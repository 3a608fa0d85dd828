"""The actions of `mailbox_admin`. What they remove is only hidden, and `restore` brings it back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from mailbox_vault.mail.store.store import CAPABILITIES, KINDS, Credential
from mailbox_vault.server.discovery import project_id
from mailbox_vault.server.fields import (
    Json,
    Nonblank,
    Number,
    Positive,
    RequestModel,
    Text,
    Time,
    one_of,
    refuse_nulls,
    refuse_unknown,
    without_nulls,
)
from mailbox_vault.server.mcp.identity import ServerIdentity

_Age = Annotated[Number, Field(ge=0), WithJsonSchema({"type": "number", "minimum": 0})] | None
_Capability = Annotated[Nonblank, WithJsonSchema({"type": "string", "enum": list(CAPABILITIES)})]
_Capabilities = Annotated[list[_Capability], Field(min_length=1, max_length=100)]


# The fields for ages and options are named as the store's parameters are, and are passed on as
# keyword arguments. The store has their defaults.
class _PurgeStale(RequestModel):
    completed_ms: _Age = Field(None, alias="completedMaxAgeMs")
    incomplete_ms: _Age = Field(None, alias="incompleteMaxAgeMs")


class _Compact(RequestModel):
    read_ms: _Age = Field(None, alias="readMaxAgeMs")
    default_ttl_ms: _Age = None


class _PurgeAgents(RequestModel):
    max_age_ms: _Age = None


class _RotateOptions(RequestModel):
    project: Text = Field(None, alias="projectId", description="Default: this project.")
    capabilities: _Capabilities | None = None
    ttl_ms: Positive | None = None
    not_before: Time = None
    issued_by: Text = None


class _IssueOptions(_RotateOptions):
    principal: Nonblank = Field(alias="principalId")
    kind: Annotated[str, one_of(KINDS)]
    capabilities: _Capabilities
    ttl_ms: Positive
    supersedes: Text = None


_OPTION_SCHEMAS = _IssueOptions.input_schema()["properties"]
_OPTIONS_SCHEMA = {"type": "object", "properties": _OPTION_SCHEMAS, "additionalProperties": False}


class _Issue(RequestModel):
    credential_options: Annotated[Json, WithJsonSchema(_OPTIONS_SCHEMA)] = Field({})


class _CredentialId(RequestModel):
    credential_id: Nonblank


class _Rotate(_Issue, _CredentialId):
    pass


class _Verify(_CredentialId):
    secret: Nonblank


class _Revoke(_CredentialId):
    reason: Text = None


def _clear_all(identity: ServerIdentity, _: RequestModel) -> Json:
    identity.store.retention.clear(identity.actor)
    return {"cleared": True}


def _purge_stale(identity: ServerIdentity, request: _PurgeStale) -> Json:
    ages = without_nulls(dict(request))
    return {"result": identity.store.retention.purge_stale(identity.actor, **ages)}


def _auto_compact(identity: ServerIdentity, request: _Compact) -> Json:
    ages = without_nulls(dict(request))
    return {"result": identity.store.retention.compact(identity.actor, **ages)}


def _purge_agents(identity: ServerIdentity, request: _PurgeAgents) -> Json:
    ages = without_nulls(dict(request))
    return {"purged": identity.store.presence.purge_agents(**ages)}


def _purge_clients(identity: ServerIdentity, _: RequestModel) -> Json:
    return {"purged": identity.store.presence.purge_clients()}


def _issue(identity: ServerIdentity, request: _Issue) -> Json:
    options = _read_options(identity, _IssueOptions, request.credential_options)
    return _describe_issued(identity.store.credentials.issue(**options))


def _rotate(identity: ServerIdentity, request: _Rotate) -> Json:
    options = _read_options(identity, _RotateOptions, request.credential_options)
    return _describe_issued(identity.store.credentials.rotate(request.credential_id, **options))


def _read_options(identity: ServerIdentity, model: type[_RotateOptions], given: Json) -> Json:
    """Validate `credentialOptions`, and give them as keyword arguments for the store."""
    refuse_unknown(given, _OPTION_SCHEMAS)
    refuse_nulls(given)
    options = model.read(given)
    return dict(options) | {
        "project": options.project or project_id(identity.store.location),
        "issued_by": options.issued_by or None,
    }


def _describe_issued(issued: tuple[Credential, str] | None) -> Json:
    if not issued:
        return {"result": None}
    credential, secret = issued
    return {"result": {"credential": credential, "secret": secret}}


def _verify(identity: ServerIdentity, request: _Verify) -> Json:
    return {"result": identity.store.credentials.verify(request.credential_id, request.secret)}


def _revoke(identity: ServerIdentity, request: _Revoke) -> Json:
    credentials = identity.store.credentials
    reason = request.reason or "revoked"
    return {"revoked": credentials.revoke(request.credential_id, identity.actor, reason)}


def _get(identity: ServerIdentity, request: _CredentialId) -> Json:
    return {"credential": identity.store.credentials.get(request.credential_id)}


def _list(identity: ServerIdentity, _: RequestModel) -> Json:
    return {"credentials": identity.store.credentials.all()}


def _status_counts(identity: ServerIdentity, _: RequestModel) -> Json:
    credentials = identity.store.credentials.all()
    return {"counts": Counter(credential["status"] for credential in credentials)}


ACTIONS: dict[str, Callable[[ServerIdentity, Any], Json]] = {
    "clear_all": _clear_all,
    "purge_stale": _purge_stale,
    "auto_compact": _auto_compact,
    "purge_agents": _purge_agents,
    "purge_clients": _purge_clients,
    "credential_issue": _issue,
    "credential_verify": _verify,
    "credential_revoke": _revoke,
    "credential_rotate": _rotate,
    "credential_get": _get,
    "credential_list": _list,
    "credential_status_counts": _status_counts,
}
