"""Whether a command and its output are worth a closer look. Every step asks: keep it light."""

from __future__ import annotations

from mailbox_vault.hosts.events import Command

REJECTIONS = (
    *("unknown", "invalid", "illegal", "unrecognized", "unrecognised", "unexpected"),
    *("unsupported", "no such", "bad"),
)
ARGUMENTS = (
    *("flag", "shorthand flag", "option", "argument", "switch", "parameter", "predicate"),
    *("primary", "json field", "file type", "value", "choice", "subcommand", "command"),
)
"""A program that rejects an argument says one of those, and then one of these."""
_OTHER_COMPLAINTS = (
    *("command not found", ": not found", '" not found', "= not found", "is not recognized"),
    *("not defined: -", ": is unknown", "parameter cannot be found", "is not a git command"),
    *("missing script", "no rule to make", "not contain recipe", " no task ", "failed to spawn"),
    *("no module named", "cannot find module", "no matches found: ", "bad substitution"),
    *("read-only variable", "statement separator", "after redirection operator"),
    *("externally-managed", "docker daemon", "gh auth login", "\nfatal: ", "\n(eval):"),
    *("\nzsh:", "bash: ", "dash: ", "\nsh: ", "/sh: "),
)
_LINT_COMMANDS = (
    *("lint", "ruff", "mypy", "biome", "clippy", "check", "make", "just ", "pre-commit"),
    *("tox", "nox", " run "),
)
_LINT_OUTPUT = (".go:", ".py:", " error  ", " warning  ", " lint/", "clippy")
_LINT_FAILURES = ("Found ", " problem", " issues", "lint", "ruff", "mypy", "clippy")
_END_CHARS = 3000
_MOST_WORDS = 100


def ends(output: str) -> str:
    """The start and the end of a long output, which is where errors stand."""
    if len(output) <= 2 * _END_CHARS:
        return output
    head = output[:_END_CHARS].rpartition("\n")[0]
    tail = output[-_END_CHARS:].partition("\n")[2]
    return f"{head}\n{tail}"


def may_show_a_mistake(command: Command) -> bool:
    text = f"\n{ends(command.output).lower()}"
    for rejection in REJECTIONS:
        if rejection in text and any(f"{rejection} {kind}" in text for kind in ARGUMENTS):
            return True
    if any(complaint in text for complaint in _OTHER_COMPLAINTS):
        return True
    words = command.text.lower().split(maxsplit=_MOST_WORDS)
    return ": " in text and any(f"\n{word.rpartition('/')[2]}: " in text for word in words)


def may_have_words(command: Command, name: list[str], words: list[str]) -> bool:
    """Whether it may have a mistake's words. Flags may be joined, and `N` is any number."""
    signs = [*name, *(word.lstrip("-").partition("N")[0] for word in words)]
    return bool(signs) and all(sign in command.text for sign in signs)


def may_show_lint(command: Command) -> bool:
    if command.has_failed and any(word in command.output for word in _LINT_FAILURES):
        return True
    if not any(word in command.text for word in _LINT_COMMANDS):
        return False
    return any(sign in command.output for sign in _LINT_OUTPUT)
