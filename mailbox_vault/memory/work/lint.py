"""The rules that a linter's output says were broken."""

from __future__ import annotations

import re

from mailbox_vault.core.text import printable

# Each linter, what its output must hold, and a pattern whose one group that matches is a rule.
_LINTERS = (
    (
        "ruff",
        ".py",
        r"^\S+\.pyi?:\d+:\d+: ([A-Z]{1,5}\d{3,4}) "
        r"|^(?:([A-Z]{1,5}\d{3,4})|([a-z]+(?:-[a-z]+)+):) .*\n *--> \S+\.pyi?:\d",
    ),
    ("mypy", ": error: ", r"^\S+\.pyi?:[\d:]+ error: .*  \[([a-z-]+)\]$"),
    ("ESLint", "  ", r"^ +\d+:\d+ +(?:error|warning) +\S.*?  ([a-z@][\w/@-]+)$"),
    ("Biome", " lint/", r"^\S+:\d+:\d+ lint/\w+/(\w+)"),
    ("golangci-lint", ".go:", r"^\S+\.go:\d+(?::\d+)?: .* \(([a-z][a-z0-9_]+)\)$"),
    ("clippy", "rust-clippy", r"/rust-clippy/\S+/index\.html#(\w+)"),
)
_NOT_RULES = ("typecheck", "syntax", "invalid-syntax", "E999")
"""Linters report under these names that the code does not compile."""
_TASK_LABEL = r"(?m)^\[[\w:.-]+\] "
"""A task runner may put this before each line."""
_OUTPUT_CHARS = 100_000
_LONGEST_LINE = 1000
_LONGEST_RULE = 60


def broken_rules(output: str) -> list[tuple[str, str]]:
    """Each linter and rule that the output names, once."""
    lines = printable(output[-_OUTPUT_CHARS:]).split("\n")
    text = "\n".join(line.rstrip() for line in lines if len(line) <= _LONGEST_LINE)
    if "] " in text:
        text = re.sub(_TASK_LABEL, "", text)
    found = []
    for linter, sign, pattern in _LINTERS:
        if sign in text:
            rules = ("".join(match.groups("")) for match in re.finditer(pattern, text, re.M))
            found += [(linter, rule) for rule in rules if _is_rule(rule)]
    return list(dict.fromkeys(found))


def _is_rule(name: str) -> bool:
    return name not in _NOT_RULES and len(name) <= _LONGEST_RULE
