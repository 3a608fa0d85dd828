"""Results to stdout and notices to stderr. Stored text never reaches a terminal as commands.

Rich is slow to import, so it is imported only where the output goes to a terminal.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from mailbox_vault.core import command_line
from mailbox_vault.core.text import one_line, printable

if TYPE_CHECKING:
    from rich.progress import Progress

StyledText = list[tuple[str, str]]
"""Pieces of text, each with its style in rich's notation."""

_UNSAFE_IN_JSON = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
"""What could drive a terminal or cannot be encoded, beside the C0 controls that JSON escapes."""
_LEAST_TOTAL_FOR_A_BAR = 200


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def notice(text: str) -> None:
    print(f"mailbox: {printable(text)}", file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    """Print a value as JSON. Results in it are printed as their `to_json()` gives them."""
    # PowerShell decodes what it captures by the console's code page, which leaves escapes whole.
    text = json.dumps(
        value,
        ensure_ascii=command_line.FOR_POWERSHELL,
        indent=2,
        default=lambda result: result.to_json(),
    )
    print(re.sub(_UNSAFE_IN_JSON, lambda match: f"\\u{ord(match[0]):04x}", text), flush=True)


def say_styled(pieces: StyledText) -> None:
    """Print the pieces as one text: in their styles on a terminal, and plain in a pipe."""
    if not sys.stdout.isatty():
        say("".join(text for text, _ in pieces))
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text.assemble(*((printable(text), style) for text, style in pieces))
    Console().print(styled, soft_wrap=True)


def say_markdown(text: str) -> None:
    """Print Markdown: rendered on a terminal, with its line breaks kept, and as it is in a pipe."""
    if not sys.stdout.isatty():
        say(text)
        return
    from markdown_it import MarkdownIt
    from rich.console import Console
    from rich.markdown import Markdown

    page = Markdown("", hyperlinks=False)
    # Rich's own parser drops what looks like HTML, such as `Vec<T>`, and decodes `&#27;`.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("entity")
    page.parsed = parser.parse(printable(text))
    for block in page.parsed:
        for token in block.children or ():
            if token.type == "softbreak":
                token.type = "hardbreak"
    Console().print(page)


def say_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table on a terminal; in a pipe, a line for each row with two spaces between cells."""
    if not sys.stdout.isatty():
        for row in rows:
            say("  ".join(one_line(cell) for cell in row if cell))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, header_style="dim", pad_edge=False, show_header=bool(headings))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        first, *others = map(one_line, row)
        table.add_row(Text(first, "bold cyan"), *map(Text, others))
    Console().print(table)


class ProgressBar:
    """A bar on stderr, if that is a terminal. It appears at its first update.

    Use it in a `with` block, whose end erases it and shows the cursor again, also after Ctrl-C.
    """

    def __init__(self, title: str) -> None:
        self._title = title
        self._shown: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.erase()

    def update(self, done: int, total: int | None) -> None:
        """Show how much is done. While the total is not known, the bar pulses."""
        if self._shown is not None:
            self._shown.update(self._shown.task_ids[0], completed=done, total=total)
        elif sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            # By default, rich would send what is printed on stdout meanwhile to the bar's stream.
            self._shown = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._shown.add_task(self._title, completed=done, total=total)
            self._shown.start()

    def erase(self) -> None:
        """Take the bar away. A later update shows a new one."""
        if self._shown is not None:
            self._shown.stop()
            self._shown = None


class IndexProgress(ProgressBar):
    """Shows a bar for each large job of indexing files or embedding parts, until that job is done.

    A job may report in steps of any size, begin again, or end before it reaches its total.
    """

    def __init__(self) -> None:
        super().__init__("Indexing")

    def __call__(self, done: int, total: int) -> None:
        if done < total and total >= _LEAST_TOTAL_FOR_A_BAR:
            self.update(done, total)
        else:
            self.erase()
