"""How a verb is declared, and how a well-formed call of it is read without typer.

A verb is a typed function under `@verb`. Each parameter is annotated with an `Argument` or an
`Option`. A first parameter named `call` gets an `Invocation`, and gives the verb the shared
options `--vault`, `--as` and `--json`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, get_args

from mailbox_vault.cli.output import IndexProgress, notice, say, say_json, say_markdown

if TYPE_CHECKING:
    from mailbox_vault.vault import Vault

REQUIRED = ...
"""The default of a parameter that has none, as typer spells it."""


class UsageError(Exception):
    """A command line that makes no sense. It is reported with the verb's usage, and exit 2."""

    def raise_again(self, *_: object) -> NoReturn:
        """Stand in for `Verb.perform`, so that typer reports this without running the verb."""
        raise self


class _LeftToTyperError(Exception):
    """A command line asks for help, has a mistake, or is too unusual to be read here."""


class Argument:
    """Declares a positional parameter. `usage` is as the help shows it: `AGENT`, `[BODY...]`.

    `within` is the least and the greatest number allowed. `complete` gives the shell the values
    that begin with what was typed.
    """

    def __init__(
        self,
        usage: str,
        help: str | None = None,
        *,
        choices: Sequence[str] = (),
        within: tuple[int | None, int | None] = (None, None),
        complete: Callable[[str], list[str]] | None = None,
        hidden: bool = False,
    ) -> None:
        words = usage.split()
        self.flags = [word for word in words if word.startswith("--")]
        self.metavar = next((word for word in words if word not in self.flags), None)
        self.help = help
        self.choices = choices
        self.least, self.most = within
        self.complete = complete
        self.hidden = hidden


class Option(Argument):
    """Declares an option. `usage` is each spelling, then a name for the value if it takes one.

    For example `--pin`, `--name --as NAME`, or `--http/--stdio` for a switch and its opposite.
    """


class Parameter:
    """A parameter of a verb. `kind` is its type."""

    def __init__(self, name: str, kind: Any, declaration: Argument, default: object) -> None:
        self.name = name
        self.kind = kind
        self.declaration = declaration
        self.default = default
        self.is_positional = not declaration.flags
        self.is_switch = kind is bool
        self.is_list = kind in (list[str], list[str] | None)

    def convert(self, texts: list[str]) -> object:
        """Turn the texts given for this parameter into its value. The last of a repeat wins."""
        if not texts:
            if self.default is REQUIRED:
                raise _LeftToTyperError
            return self.default
        choices = self.declaration.choices
        if choices and not set(texts).issubset(choices):
            raise _LeftToTyperError
        if self.is_list:
            return texts
        if self.is_switch:
            return True
        if self.kind in (str, str | None):
            return texts[-1]
        if self.kind is int:
            return self._convert_number(texts[-1])
        raise _LeftToTyperError

    def _convert_number(self, text: str) -> int:
        if not re.fullmatch("[0-9]{1,18}", text):
            raise _LeftToTyperError
        number = int(text)
        least, most = self.declaration.least, self.declaration.most
        if (least is not None and number < least) or (most is not None and number > most):
            raise _LeftToTyperError
        return number


_VAULT = "The mailbox folder. Default: MAILBOX_VAULT, else the project's ψ/memory/mailbox."
_AS = "Who is calling. Default: MAILBOX_AGENT, else (for mail) the tmux session's name, else lead."
_USER = "Use your own vault, which is loaded beside that of every project."
SHARED_OPTIONS = {
    "--vault": Parameter("vault", str | None, Option("--vault PATH", _VAULT), None),
    "--as": Parameter("caller", str | None, Option("--as NAME", _AS), None),
    "--json": Parameter("as_json", bool, Option("--json", "Print one JSON value."), False),
    "--user": Parameter("user", bool, Option("--user", _USER), False),
}
USUAL_FLAGS = ("--vault", "--as", "--json")
"""The shared options of a verb that names none."""
WITH_USER = (*USUAL_FLAGS, "--user")
"""Those of a verb that also works on the user's own vault."""


class Invocation:
    """One run of a verb: the values of the shared options, and the vault that they name."""

    def __init__(
        self,
        vault: str | None = None,
        caller: str | None = None,
        as_json: bool = False,
        user: bool = False,
    ) -> None:
        self.path = vault
        self.caller = caller
        self.as_json = as_json
        self.user = user
        self.progress = IndexProgress()

    @cached_property
    def vault(self) -> Vault:
        from mailbox_vault.vault import Vault

        if self.user and self.path is not None:
            raise UsageError("give --user or --vault, not both.")
        return Vault(
            self.path,
            caller=self.caller,
            on_notice=notice,
            on_progress=self.progress,
            user=self.user,
        )

    def answer(self, result: object, text: str, *, markdown: bool = False) -> None:
        """Print the result under `--json`, and otherwise the text."""
        if self.as_json:
            say_json(result)
        elif markdown:
            say_markdown(text)
        else:
            say(text)


class Verb:
    """A verb of the command: its function, its names and its parameters. `@verb` makes one."""

    def __init__(
        self,
        function: Callable[..., None],
        names: Sequence[str],
        shared: Sequence[str],
        hidden: bool,
        tidy: Callable[[Verb, list[str]], list[str]] | None,
    ) -> None:
        self.function = function
        self.names = names
        self.hidden = hidden
        self._tidy = tidy
        self._takes_call = "call" in function.__annotations__
        self._shared = [SHARED_OPTIONS[flag] for flag in shared] if self._takes_call else []

    @cached_property
    def parameters(self) -> list[Parameter]:
        """The function's own parameters, then the shared options."""
        return [*_parameters_of(self.function), *self._shared]

    def options(self) -> dict[str, Parameter]:
        """The options, under each of their spellings."""
        options = {}
        for parameter in self.parameters:
            for flag in parameter.declaration.flags:
                for spelling in flag.split("/"):
                    options[spelling] = parameter
        return options

    def normalize(self, arguments: list[str]) -> list[str]:
        """Put the options first, as `--flag` or `--flag=value`, then `--`, then the other words.

        Only `--word` and `--word=…` are options, and a lone `-h` is `--help`. Anything else is
        text, even if it begins with a dash.
        """
        if self._tidy:
            arguments = self._tidy(self, arguments)
        known = self.options()
        options: list[str] = []
        words: list[str] = []
        rest = iter(arguments)
        for argument in rest:
            if argument == "--":
                words.extend(rest)
            elif argument == "-h":
                options.append("--help")
            elif argument in known and not known[argument].is_switch:
                value = next(rest, None)
                if value is None:
                    return [*options, argument]  # for typer to report the missing value
                options.append(f"{argument}={value}")
            elif argument in known or _looks_like_an_option(argument):
                options.append(argument)
            else:
                words.append(argument)
        return [*options, "--", *words]

    def read(self, arguments: list[str]) -> dict[str, Any] | None:
        """Read a command line into each parameter's value.

        Gives None for help, a mistake or anything unusual, which are left to typer.
        """
        try:
            texts = self._texts_by_parameter(self.normalize(arguments))
            return {each.name: each.convert(texts[each.name]) for each in self.parameters}
        except _LeftToTyperError:
            return None

    def _texts_by_parameter(self, normalized: list[str]) -> dict[str, list[str]]:
        if "--" not in normalized:  # the last option lacks its value
            raise _LeftToTyperError
        divider = normalized.index("--")
        options, words = normalized[:divider], normalized[divider + 1 :]
        known = self.options()
        texts: dict[str, list[str]] = {parameter.name: [] for parameter in self.parameters}
        for option in options:
            flag, equals, value = option.partition("=")
            if flag not in known or (known[flag].is_switch and equals):
                raise _LeftToTyperError
            texts[known[flag].name].append(value)
        for parameter in self.parameters:
            if parameter.is_positional:
                count = len(words) if parameter.is_list else 1
                texts[parameter.name] = words[:count]
                words = words[count:]
        if words:
            raise _LeftToTyperError
        return texts

    def perform(self, values: dict[str, Any]) -> None:
        """Call the function with the values that `read` or typer has given."""
        if not self._takes_call:
            self.function(**values)
            return
        shared = {parameter.name: values[parameter.name] for parameter in self._shared}
        own = {name: value for name, value in values.items() if name not in shared}
        call = Invocation(**shared)
        with call.progress:
            self.function(call, **own)


def _parameters_of(function: Callable[..., None]) -> list[Parameter]:
    """Read a function's signature by hand: `inspect` and `get_type_hints` are too slow."""
    annotations = function.__annotations__
    names = [name for name in annotations if name not in ("call", "return")]
    defaults = dict(zip(reversed(names), reversed(function.__defaults__ or ()), strict=False))
    parameters = []
    for name in names:
        annotation = annotations[name]
        if isinstance(annotation, str):
            annotation = eval(annotation, function.__globals__)
        kind, declaration = get_args(annotation)
        parameters.append(Parameter(name, kind, declaration, defaults.get(name, REQUIRED)))
    return parameters


def _looks_like_an_option(argument: str) -> bool:
    if not argument.startswith("--"):
        return False  # without compiling the pattern
    return bool(re.fullmatch(r"(?sa)--[A-Za-z][\w-]*(=.*)?", argument))


def verb(
    *names: str,
    shared: Sequence[str] = USUAL_FLAGS,
    hidden: bool = False,
    tidy: Callable[[Verb, list[str]], list[str]] | None = None,
) -> Callable[[Callable[..., None]], Verb]:
    """Declare a verb. Its first name is the function's unless given, and any others are hidden.

    `shared` names the options that `call` brings. `tidy` may rewrite the arguments first.
    To end with another status than 0, call `sys.exit`.
    """

    def declare(function: Callable[..., None]) -> Verb:
        return Verb(function, names or [function.__name__], shared, hidden, tidy)

    return declare
