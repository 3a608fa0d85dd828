"""All that programs can depend on, a line each. `python -m tests.surface` prints it."""

import dataclasses
import inspect
import tempfile

import typer

import mailbox_vault
from mailbox_vault.cli.app import app
from mailbox_vault.core.location import locate
from mailbox_vault.mail.api import Mail
from mailbox_vault.mail.store.store import Store
from mailbox_vault.memory.store import results
from mailbox_vault.server.bridge.routes import ROUTES
from mailbox_vault.server.dashboard.app import PAGES
from mailbox_vault.server.mcp import mail_tools, mailbox_tools, memory_tools
from mailbox_vault.server.mcp.identity import ServerIdentity, Tier


def commands(*, hidden=False):
    """Each command's flags."""
    return {
        name: _flags(command)
        for name, command in _walk(typer.main.get_command(app), "")
        if hidden or not command.hidden
    }


def _flags(command):
    options = [parameter for parameter in command.params if parameter.param_type_name == "option"]
    return [flag for option in options for flag in option.opts]


def _walk(group, prefix):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _walk(command, f"{name} ")
        else:
            yield prefix + name, command


def lines():
    for name, flags in commands(hidden=True).items():
        yield f"command {name}"
        yield from (f"command {name} {flag}" for flag in flags)
    yield from (f"export {name}" for name in mailbox_vault.__all__)
    for owner in (mailbox_vault.Vault, Mail):
        yield from _member_lines(owner)
    kinds = (results.Summary, results.Contents, results.Version, results.Change, results.Problem)
    for result in (mailbox_vault.Finding, mailbox_vault.Message, *kinds):
        yield from (f"field {result.__name__}.{field.name}" for field in dataclasses.fields(result))
    yield from (f"route {route}" for route in ROUTES)
    yield from (f"route GET {path}" for path in PAGES)
    for tool in _all_tools():
        yield from _tool_lines(tool)


def _member_lines(owner):
    for name, member in vars(owner).items():
        is_vault_constructor = owner is mailbox_vault.Vault and name == "__init__"
        if name.startswith("_") and not is_vault_constructor:
            continue
        line = f"python {owner.__name__}.{name}"
        yield line
        if inspect.isfunction(member):
            after_self = list(inspect.signature(member).parameters.values())[1:]
            for position, parameter in enumerate(after_self):
                yield f"{line} {_describe_parameter(parameter, position)}"


def _describe_parameter(parameter, position):
    text = parameter.name
    if parameter.default is not parameter.empty:
        text += f"={parameter.default!r}"
    if parameter.kind is parameter.KEYWORD_ONLY:
        return f"{text} (keyword)"
    return f"{text} (position {position})"


def _all_tools():
    with tempfile.TemporaryDirectory() as folder:
        identity = ServerIdentity(
            store=Store(locate(folder)),
            actor="x",
            author="x",
            session="x",
            name="x",
            role=None,
            tier=Tier.ADMIN,
        )
        for family in (memory_tools, mailbox_tools, mail_tools):
            yield from family.tools(identity)


def _tool_lines(tool):
    yield f"tool {tool.name}"
    for name, schema in tool.schema["properties"].items():
        if name in tool.schema["required"]:
            yield f"tool {tool.name} {name} (required)"
        else:
            yield f"tool {tool.name} {name}"
        if name == "action":
            yield from (f"tool {tool.name} action={action}" for action in schema.get("enum", []))


if __name__ == "__main__":
    print("\n".join(sorted(lines())))
