"""All that programs can depend on, a line each. `python -m tests.surface` prints it."""

import dataclasses
import inspect
import tempfile

import typer

import mailbox_vault
from mailbox_vault.cli.app import app
from mailbox_vault.mail.api import Mail
from mailbox_vault.memory.store import results


def commands(*, hidden=False):
    """Each command's flags."""
    return {
        name: [flag for p in command.params if p.param_type_name == "option" for flag in p.opts]
        for name, command in _walk(typer.main.get_command(app), "")
        if hidden or not command.hidden
    }


def _walk(group, prefix):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _walk(command, f"{name} ")
        else:
            yield prefix + name, command


def lines():
    for name, flags in commands(hidden=True).items():
        yield from (f"command {name} {flag}".strip() for flag in ["", *flags])
    yield from (f"export {name}" for name in mailbox_vault.__all__)
    for owner in (mailbox_vault.Vault, Mail):
        yield from _members(owner)
    kinds = (results.Summary, results.Contents, results.Version, results.Change, results.Problem)
    for result in (mailbox_vault.Finding, mailbox_vault.Message, *kinds):
        yield from (f"field {result.__name__}.{field.name}" for field in dataclasses.fields(result))
    yield from _routes_and_tools()


def _members(owner):
    for name, member in vars(owner).items():
        if name.startswith("_") and (name, owner) != ("__init__", mailbox_vault.Vault):
            continue
        yield f"python {owner.__name__}.{name}"
        parameters = inspect.signature(member).parameters if inspect.isfunction(member) else {}
        for place, parameter in enumerate(list(parameters.values())[1:]):
            how = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {place}"
            default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
            yield f"python {owner.__name__}.{name} {parameter.name}{default} ({how})"


def _routes_and_tools():
    from mailbox_vault.core.location import locate
    from mailbox_vault.mail.store.store import Store
    from mailbox_vault.server.bridge.routes import ROUTES
    from mailbox_vault.server.dashboard import app as dashboard
    from mailbox_vault.server.mcp import mail_tools, mailbox_tools, memory_tools
    from mailbox_vault.server.mcp.tool import ADMIN, Seat

    yield from (f"route {route}" for route in ROUTES)
    yield from (f"route GET {path}" for path in dashboard._PAGES)
    with tempfile.TemporaryDirectory() as folder:
        names = dict.fromkeys(("actor", "author", "session", "name"), "x")
        seat = Seat(store=Store(locate(folder)), role=None, tier=ADMIN, **names)
        for family in (memory_tools, mailbox_tools, mail_tools):
            for tool in family.tools(seat):
                yield f"tool {tool.name}"
                for name, schema in tool.schema["properties"].items():
                    is_required = name in tool.schema["required"]
                    yield f"tool {tool.name} {name}{' (required)' * is_required}"
                    actions = schema.get("enum", []) if name == "action" else []
                    yield from (f"tool {tool.name} action={action}" for action in actions)


if __name__ == "__main__":
    print("\n".join(sorted(lines())))
