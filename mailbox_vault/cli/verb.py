"""How a verb is declared, and how a well-formed call of it is read without typer.

A verb is a typed function under `@verb`. Each parameter is annotated with an `Argument` or an
`Option`. A first parameter named `call` brings `--vault`, `--as` and `--json`.
"""

from __future__ import annotations

import re

from mailbox_vault.cli.output import IndexProgress, notice, say, say_json, say_markdown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Annotated as Annotated
    from typing import Any

    from mailbox_vault.vault import Vault
else:

    class Annotated:
        """Gives the type and its note as a pair, because `typing` is slow to import."""

        def __class_getitem__(cls, pair):
            return pair


REQUIRED = ...


class UsageError(Exception):
    """A command line that makes no sense. It is reported with the verb's usage, and exit 2."""

    def raise_again(self, *_: object) -> None:
        raise self


class Argument:
    """`usage` is as the help shows it: `AGENT`, `[BODY...]`."""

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
        self.flags = [word for word in usage.split() if word.startswith("--")]
        self.metavar = next((word for word in usage.split() if word not in self.flags), None)
        self.help, self.choices, self.complete, self.hidden = help, choices, complete, hidden
        self.least, self.most = within


class Option(Argument):
    """`usage` is each spelling, then a name for the value: `--pin`, `--name --as NAME`."""


class Parameter:
    def __init__(self, name: str, kind: Any, note: Argument, default: object) -> None:
        self.name, self.kind, self.note, self.default = name, kind, note, default
        self.is_list = kind in (list[str], list[str] | None)

    def value(self, texts: list[str]) -> object:
        """What was given, as its type. `ValueError` leaves the verdict to typer."""
        if not texts and self.default is not REQUIRED:
            return self.default
        if not texts or (self.note.choices and not set(texts).issubset(self.note.choices)):
            raise ValueError
        if self.is_list:
            return texts
        if self.kind is bool:
            return True
        if self.kind in (str, str | None):
            return texts[-1]
        if self.kind is int and re.fullmatch("[0-9]{1,18}", texts[-1]):
            number, most = int(texts[-1]), self.note.most
            if (self.note.least or 0) <= number and (most is None or number <= most):
                return number
        raise ValueError


_VAULT = "The mailbox folder. Default: MAILBOX_VAULT, else the project's ψ/memory/mailbox."
_AS = "Who is calling. Default: MAILBOX_AGENT, else (for mail) the tmux session's name, else lead."
_USER = "Use your own vault, which is loaded beside that of every project."
SHARED = {
    "--vault": Parameter("vault", str | None, Option("--vault PATH", _VAULT), None),
    "--as": Parameter("caller", str | None, Option("--as NAME", _AS), None),
    "--json": Parameter("as_json", bool, Option("--json", "Print one JSON value."), False),
    "--user": Parameter("user", bool, Option("--user", _USER), False),
}
USUAL = ("--vault", "--as", "--json")


class Call:
    """The options that the verbs share, and the vault that they name."""

    def __init__(
        self,
        vault: str | None = None,
        caller: str | None = None,
        as_json: bool = False,
        user: bool = False,
    ) -> None:
        self.path, self.caller, self.as_json, self.user = vault, caller, as_json, user
        self.progress = IndexProgress()
        self._vault: Vault | None = None

    @property
    def vault(self) -> Vault:
        if self._vault is None:
            from mailbox_vault.vault import Vault

            if self.user and self.path is not None:
                raise UsageError("give --user or --vault, not both.")
            self._vault = Vault(
                self.path,
                caller=self.caller,
                on_notice=notice,
                on_progress=self.progress,
                user=self.user,
            )
        return self._vault

    def answer(self, result: object, text: str, *, markdown: bool = False) -> None:
        """Print the result under `--json`, and otherwise the text."""
        if self.as_json:
            say_json(result)
        else:
            (say_markdown if markdown else say)(text)


class Verb:
    def __init__(
        self,
        function: Callable[..., None],
        names: Sequence[str],
        shared: Iterable[str],
        hidden: bool,
        tidy: Callable[[Verb, list[str]], list[str]] | None,
    ) -> None:
        self.function, self.names, self.hidden, self.tidy = function, names, hidden, tidy
        self._takes_call = "call" in function.__annotations__
        self._shared = [SHARED[flag] for flag in shared if self._takes_call]
        self._parameters: list[Parameter] = []

    def parameters(self) -> list[Parameter]:
        if not self._parameters:
            function = self.function
            notes = list(function.__annotations__.items())[self._takes_call : -1]
            defaults = [*[REQUIRED] * len(notes), *(function.__defaults__ or ())][-len(notes) :]
            for (name, annotation), default in zip(notes, defaults, strict=False):
                kind, note = eval(annotation, function.__globals__)  # as typing.get_type_hints does
                self._parameters.append(Parameter(name, kind, note, default))
            self._parameters += self._shared
        return self._parameters

    def options(self) -> dict[str, Parameter]:
        """By each of their spellings."""
        parameters = self.parameters()
        return {f: p for p in parameters for flag in p.note.flags for f in flag.split("/")}

    def in_order(self, arguments: list[str]) -> list[str]:
        """Options as `--flag` or `--flag=value`, then `--`, then the other words.

        Text is text: only `--word` and `--word=…` are options, and a lone `-h` is `--help`.
        """
        known = self.options()
        options: list[str] = []
        words: list[str] = []
        rest = iter(self.tidy(self, arguments) if self.tidy else arguments)
        for argument in rest:
            if argument == "--":
                words.extend(rest)
            elif argument == "-h":
                options.append("--help")
            elif argument not in known and not _looks_like_an_option(argument):
                words.append(argument)
            elif argument not in known or known[argument].kind is bool:
                options.append(argument)
            elif (value := next(rest, None)) is not None:
                options.append(f"{argument}={value}")
            else:
                return [*options, argument]  # for typer to report the missing value
        return [*options, "--", *words]

    def read(self, arguments: list[str]) -> dict[str, Any] | None:
        """Each parameter's value. None for help, a mistake or anything unusual: that is typer's."""
        known, rest = self.options(), iter(self.in_order(arguments))
        given: dict[str, list[str]] = {parameter.name: [] for parameter in self.parameters()}
        while (option := next(rest)) != "--":
            flag, equals, text = option.partition("=")
            if flag not in known or (known[flag].kind is bool) == bool(equals):
                return None
            given[known[flag].name].append(text)
        words = list(rest)
        for parameter in self.parameters():
            if not parameter.note.flags:
                count = len(words) if parameter.is_list else 1
                given[parameter.name], words = words[:count], words[count:]
        try:
            return None if words else {p.name: p.value(given[p.name]) for p in self.parameters()}
        except ValueError:
            return None

    def perform(self, values: dict[str, Any]) -> None:
        call = Call(**{parameter.name: values.pop(parameter.name) for parameter in self._shared})
        with call.progress:
            self.function(*[call] * self._takes_call, **values)


def _looks_like_an_option(argument: str) -> bool:
    return argument[:2] == "--" and bool(re.fullmatch(r"(?sa)--[A-Za-z][\w-]*(=.*)?", argument))


def verb(
    *names: str,
    shared: Iterable[str] = USUAL,
    hidden: bool = False,
    tidy: Callable[[Verb, list[str]], list[str]] | None = None,
) -> Callable[[Callable[..., None]], Verb]:
    """Declare a verb. Its first name is the function's unless given, and any others are hidden.

    `shared` names the options that `call` brings. `tidy` may rewrite the arguments first.
    To end with another status than 0, call `sys.exit`.
    """
    return lambda function: Verb(function, names or [function.__name__], shared, hidden, tidy)
