"""Agents' Markdown as HTML that cannot run code, load anything or pass for part of the page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from mailbox_vault.core.text import clip, one_line, printable
from mailbox_vault.memory.formats.markdown import flatten, has_words, heading, split_front_matter

# Past these the parser can take seconds. Such texts are logs or data, and read as well plain.
_MAX_RENDERED_CHARS = 64_000
_MAX_BRACKETS = 2000

_OPENING_LINES = 14
_OPENING_CHARS = 1200
_OPENING_SLACK = 1.5
_GIST_SOURCE_CHARS = 1000
_GIST_CHARS = 240

_PLAIN = Markup('<pre class="plain">{}</pre>')
_CODE_OR_BOLD = re.compile(r"`([^`]+)`|(?<![^\s(])\*\*(\w[^*`]*(?<! ))\*\*(?![^\s.,:;!?)])")
_BEFORE_BOLD = re.compile(r"(?<![^\s(])\Z")
_AFTER_BOLD = re.compile(r"[.,:;!?)]*(\s|\Z)")
_LANGUAGE = re.compile(r"[\w+#-]{0,20}")
"""All that may follow a code fence without being shown."""
_TAG = re.compile(r"(<[^>]*>)")
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))


def _make_parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True, "maxNesting": 100})
    # With these, `[docs]: URL` would vanish, `C:\\.git` lose its backslash and `&lt;` its letters.
    return parser.disable(["reference", "escape", "entity"])


_WITH_TABLES = _make_parser().enable("table")
_WITHOUT_TABLES = _make_parser()


def markdown(text: str) -> Markup:
    text = printable(text)
    if len(text) > _MAX_RENDERED_CHARS or text.count("[") > _MAX_BRACKETS:
        return _PLAIN.format(text)
    return _render(text)


def is_formatted(text: str) -> bool:
    """Whether the page shows other characters than were written."""
    return markdown(text).striptags() != " ".join(printable(text).split())


def below_title(text: str, title: str) -> str:
    """The text without a first heading that only repeats the title, as a report's does."""
    first_line, _, rest = text.partition("\n")
    if heading(first_line) == (1, title):
        return rest.lstrip("\n")
    return text


def opening(text: str) -> str:
    """As much of a text as a list shows. One that is only a little longer stays whole."""
    fits_chars = len(text) <= _OPENING_SLACK * _OPENING_CHARS
    fits_lines = text.count("\n") < _OPENING_SLACK * _OPENING_LINES
    if fits_chars and fits_lines:
        return text
    lines = clip(text, _OPENING_CHARS).split("\n")[:_OPENING_LINES]
    while len(lines) > 1 and not _is_body_text(lines[-1]):
        lines.pop()
    return "\n".join(lines)


def _is_body_text(line: str) -> bool:
    level, _ = heading(line)
    return has_words(line) and not level


def gist(text: str) -> str:
    """The start of a text as one line, without the marks of code and bold."""
    line = clip(one_line(flatten(text[:_GIST_SOURCE_CHARS])), _GIST_CHARS)
    return _CODE_OR_BOLD.sub(lambda match: match[1] or match[2], line)


def with_code(text: str) -> Markup:
    """One of our own messages, with its `commands` as code."""
    return _wrap_matches(printable(text), re.compile(r"`([^`]+)`"), Markup("<code>{}</code>"))


def highlight(text: str, words: Sequence[str]) -> Markup:
    """Mark each word of the text that begins with one of these."""
    text = printable(text)
    if not words:
        return escape(text)
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    pattern = re.compile(f"(?<![a-z])((?:{choices})[a-z]*)", re.IGNORECASE)
    return _wrap_matches(text, pattern, Markup("<mark>{}</mark>"))


def highlighted_markdown(text: str, words: Sequence[str]) -> Markup:
    """Render the text, and mark these words in it. Every `<` of the text itself is escaped."""
    pieces = _TAG.split(markdown(text))
    # The tags are at the odd positions, between the pieces of text.
    pieces[::2] = [highlight(unescape(piece), words) for piece in pieces[::2]]
    return Markup("".join(pieces))


def _wrap_matches(text: str, pattern: re.Pattern[str], element: Markup) -> Markup:
    """Escape the text, and put the one group of each match into `element`."""
    pieces = pattern.split(text)
    # The groups are at the odd positions, between the pieces that did not match.
    pieces[1::2] = [element.format(group) for group in pieces[1::2]]
    return Markup().join(pieces)


@lru_cache(maxsize=128)  # an open page asks for the same texts every two seconds
def _render(text: str) -> Markup:
    front_matter, lines = split_front_matter(text.split("\n"))
    tokens = _parse(lines)
    for token in tokens:
        _restore_literal_marks(token.children or [])
        _spell_out_links(token.children or [])
    for token in _walk(tokens):
        _adapt_to_page(token)
    html = Markup(_WITH_TABLES.renderer.render(tokens, _WITH_TABLES.options, {}))
    if front_matter:
        return _PLAIN.format("\n".join(front_matter)) + html
    return html


def _parse(lines: list[str]) -> list[Token]:
    """Parse with tables, unless one of them would lose some of its text."""
    text = "\n".join(lines)
    tokens = _WITH_TABLES.parse(text)
    for token in tokens:
        if token.type == "table_open" and token.map:
            start, end = token.map
            if _table_loses_text(lines[start:end]):
                return _WITHOUT_TABLES.parse(text)
    return tokens


def _table_loses_text(table: list[str]) -> bool:
    """A table drops the cells that its head has no column for, and the backslash of `\\|`."""
    widths = [line.strip(" \t>").removeprefix("|").removesuffix("|").count("|") for line in table]
    head_width = widths[1]  # of the row of dashes
    return max(widths) > head_width or any("\\|" in line for line in table)


def _walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _walk(token.children or ())


def _restore_literal_marks(inline: list[Token]) -> None:
    """Turn emphasis back into its `*` and `_`, which are mostly globs, sums and `__init__`.

    Only `**words**` that stand apart stay bold.
    """
    inline = [token for token in inline if token.type != "text" or token.content]
    open_positions = []
    for position, token in enumerate(inline):
        if token.type in ("em_open", "em_close"):
            _replace_with_text(token, token.markup)
        elif token.type == "strong_open":
            open_positions.append(position)
        elif token.type == "strong_close":
            start = open_positions.pop()
            if not _is_meant_as_bold(inline, start, position):
                _replace_with_text(inline[start], token.markup)
                _replace_with_text(token, token.markup)


def _is_meant_as_bold(inline: list[Token], start: int, end: int) -> bool:
    """Judge the span between the marks at these two positions."""
    if inline[end].markup != "**" or inline[start + 1].content.startswith("/"):  # as in `**/*.py`
        return False
    if start > 0 and not _BEFORE_BOLD.search(inline[start - 1].content[-1:]):
        return False
    return end == len(inline) - 1 or bool(_AFTER_BOLD.match(inline[end + 1].content))


def _spell_out_links(inline: list[Token]) -> None:
    """Show each link's address and title after its label, so that a reader has seen all."""
    starts = [position for position, token in enumerate(inline) if token.type == "link_open"]
    ends = [position for position, token in enumerate(inline) if token.type == "link_close"]
    for start, end in reversed(list(zip(starts, ends, strict=True))):
        link = inline[start]
        label = "".join(token.content for token in inline[start:end])
        target = _target(link, "href")
        if link.markup != "autolink" and label != target:
            inline.insert(end + 1, Token("text", "", 0, content=f" ({target})"))


def _target(token: Token, attribute: str) -> str:
    """The address of a link or an image, and its title if it has one."""
    address = str(token.attrs[attribute])
    if "title" in token.attrs:
        return f'{address} "{token.attrs["title"]}"'
    return address


def _adapt_to_page(token: Token) -> None:
    """Make a token safe for the page, and have it show what was written."""
    if token.type == "image":
        _replace_with_text(token, f"[image: {token.content or 'untitled'}] {_target(token, 'src')}")
    elif token.type == "fence" and not _LANGUAGE.fullmatch(token.info.strip()):
        token.content = f"{token.info.strip()}\n{token.content}"
    elif token.type == "list_item_open" and token.info:
        token.attrSet("value", token.info)  # or steps 1, 3 and 7 would show as 1, 2 and 3
    elif token.type == "bullet_list_open" and token.markup == "+":
        token.attrSet("class", "plus")  # in a pasted diff, + and - are opposites
    elif token.type == "link_open":
        token.attrSet("rel", "noopener noreferrer nofollow")
    elif token.type in ("heading_open", "heading_close"):
        level = int(token.tag.removeprefix("h"))
        token.tag = f"h{min(level + 3, 6)}"  # below every heading of the page
    elif "style" in token.attrs:  # a table's alignment; the policy forbids inline styles
        style = str(token.attrs.pop("style"))
        token.attrSet("class", style.replace("text-align:", "align-"))


def _replace_with_text(token: Token, text: str) -> None:
    token.type = "text"
    token.content = text
    token.children = None
