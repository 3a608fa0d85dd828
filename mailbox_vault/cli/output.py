"""Results to stdout and notices to stderr. Stored text never reaches a terminal as commands."""

from __future__ import annotations

import re
import sys

from mailbox_vault.core.text import one_line, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Self

    from rich.progress import Progress

_LEAST_TOTAL_FOR_A_BAR = 200


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def notice(text: str) -> None:
    print(f"mailbox: {printable(text)}", file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    """Results in the value are printed as their `to_json()` gives them."""
    import json

    text = json.dumps(value, ensure_ascii=False, indent=2, default=lambda result: result.to_json())
    # JSON escapes the C0 controls by itself, but not these.
    unsafe = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
    print(re.sub(unsafe, lambda match: f"\\u{ord(match[0]):04x}", text), flush=True)


def say_styled(pieces: Sequence[tuple[str, str]]) -> None:
    """Pieces of text, each in its rich style on a terminal."""
    if not sys.stdout.isatty():
        say("".join(text for text, _ in pieces))
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text.assemble(*((printable(text), style) for text, style in pieces))
    Console().print(styled, soft_wrap=True)


def say_markdown(text: str) -> None:
    """Rendered on a terminal; as it is in a pipe."""
    if not sys.stdout.isatty():
        say(text)
        return
    from markdown_it import MarkdownIt
    from rich.console import Console
    from rich.markdown import Markdown

    text = printable(text)
    page = Markdown("", hyperlinks=False)
    # Rich's own parser drops what looks like HTML, such as `Vec<T>`, and decodes `&#27;`.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("entity")
    page.parsed = parser.parse(text)
    for block in page.parsed:
        for token in block.children or ():
            if token.type == "softbreak":
                token.type = "hardbreak"
    Console().print(page)


def say_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table on a terminal; in a pipe, a line for each row with two spaces between cells."""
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
