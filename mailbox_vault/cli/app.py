"""The typer app, built from the verbs' declarations: help, completion and usage errors."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from mailbox_vault import __version__
from mailbox_vault.cli import catalog
from mailbox_vault.cli.output import say
from mailbox_vault.cli.verb import Parameter, UsageError, Verb

app = typer.Typer(
    help="Memory and mail for teams of coding agents. With no verb, lists the mailboxes.",
    context_settings={"help_option_names": ["--help", "-h"]},
    rich_markup_mode="rich" if sys.stdout.isatty() and sys.stderr.isatty() else None,
    pretty_exceptions_enable=False,
)
_mail = typer.Typer(
    help="List, delete, restore, import and export mail, or set its status.", no_args_is_help=True
)
app.add_typer(_mail, name="mail", rich_help_panel="Mail")


def run(arguments: list[str], perform: Callable[[Verb, dict[str, Any]], None]) -> None:
    """Read a command line, give `perform` the verb and its values, and exit."""
    try:
        app(args=arguments, prog_name="mailbox", obj=perform)
    except SystemExit as done:
        if isinstance(done.__context__, BrokenPipeError):  # typer would call it a failure
            raise done.__context__ from None
        raise


def _add_every_verb() -> None:
    for panel, modules in catalog.PANELS.items():
        for module in modules:
            for verb in catalog.verbs_in(module):
                _add_verb(verb, panel)


def _add_verb(verb: Verb, panel: str) -> None:
    """Add a command for each of the verb's names. The help lists only the first."""
    command_class = _command_class(verb)
    callback = _callback(verb)
    for name in verb.names:
        hidden = verb.hidden or name != verb.names[0]
        if name.startswith("mail "):
            add = _mail.command(
                name.removeprefix("mail "), cls=command_class, hidden=hidden, rich_help_panel=None
            )
        else:
            add = app.command(name, cls=command_class, hidden=hidden, rich_help_panel=panel)
        add(callback)


def _command_class(verb: Verb) -> type[TyperCommand]:
    """A command that tells options from text as the verb does, and shows its arguments first."""

    class Command(TyperCommand):
        def collect_usage_pieces(self, ctx: Any) -> list[str]:
            positional = [parameter for parameter in verb.parameters if parameter.is_positional]
            return [*(str(parameter.declaration.metavar) for parameter in positional), "[OPTIONS]"]

        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            try:
                return super().parse_args(ctx, verb.normalize(args))
            except UsageError as error:
                return ctx.fail(str(error))  # type: ignore[no-any-return]

    return Command


def _callback(verb: Verb) -> Callable[..., None]:
    """A function for typer to call, with the signature and the help that it reads off one."""

    def callback(ctx: typer.Context, **values: Any) -> None:
        perform = ctx.obj
        try:
            perform(verb, values)
        except UsageError as error:
            ctx.fail(str(error))

    context = inspect.Parameter("ctx", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    signature = inspect.Signature([context, *map(_typer_parameter, verb.parameters)])
    callback.__signature__ = signature  # type: ignore[attr-defined]
    callback.__annotations__ = {}
    callback.__doc__ = verb.function.__doc__
    return callback


def _typer_parameter(parameter: Parameter) -> inspect.Parameter:
    declaration = parameter.declaration
    kind = parameter.kind
    if declaration.choices:
        choice: Any = Literal[tuple(declaration.choices)]
        kind = list[choice] if parameter.is_list else choice
    declare = typer.Argument if parameter.is_positional else typer.Option
    default = declare(
        parameter.default,
        *declaration.flags,
        metavar=declaration.metavar,
        help=declaration.help,
        min=declaration.least,
        max=declaration.most,
        hidden=declaration.hidden,
        autocompletion=declaration.complete,
    )
    return inspect.Parameter(
        parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
    )


def _show_version(asked: bool) -> None:
    if asked:
        say(f"mailbox-vault {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


_add_every_verb()  # before `help`, which is listed last


@app.command("help", rich_help_panel="Set-up")
def _help(verb: Annotated[list[str] | None, typer.Argument(metavar="VERB")] = None) -> None:
    """Show this help, or a verb's."""
    run([*(verb or []), "--help"], Verb.perform)
