"""Whether the code that a text names differs between two versions of a file.

No language is parsed. A definition is known by the look of its first line, and reaches as far as
the lines below it are indented.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_KEYWORDS = (
    r"def|defp|class|function\*?|func(?: \([^)\n]{1,100}\))?|fn|fun|sub|type|struct|enum|union"
    r"|trait|impl|interface|module|record|macro_rules!|#define"
)
_DEFINITION = (
    r"(?m)^(?:"
    # A keyword and a name, perhaps after words such as `pub` or `async`.
    rf"[ \t]*+(?:[a-z]++(?:\(\w+\))? ){{0,4}}?(?:{_KEYWORDS}) ++(?:\w++[.:])?(?P<declared>\w++)"
    # As in C or Java: a name and its parameters, then the body.
    r"|[ \t]*+(?!(?:if|else|for|while|switch|return|catch|do)\b)(?:[\w<>\[\],?@:]++[ *&]++){0,8}"
    r"(?:\w++::)*+(?P<typed>\w++)(?:<[^>\n]{1,100}>)? ?"
    r"(?=\((?:[^();]{1,400}+|\([^();]{0,200}+\)){0,20}+\)[\w :<>\[\],.|?&*-]{0,100}+\s{0,20}\{)"
    # As in JavaScript: a name that is given a function.
    r"|[ \t]*+(?:[a-z]++ ){0,3}(?P<bound>\w++) ?[=:] ?(?:async )?(?:function\b|\([^\n]{0,200}=>)"
    # A name that is given any value, at the top level.
    r"|(?:[a-z]++ ){0,3}(?P<value>\w++)(?:: [^=\n]{1,100})? ?=(?!=)"
    r")"
)
_LINE_RANGE = r"(\d{1,6})(?: ?(?:-|–|to) ?L?(\d{1,6}))?"
_CONTINUATIONS = (")", "]", "}", "{", "where ", "else", "rescue", "ensure")
"""How a line starts that belongs to the definition above, although it is not indented."""
_COMMENT_MARKS = ("#", "//", "/*", "*")
_LONG_STRING_MARKS = ('"""', "'''", "`")

_MOST_MENTIONS = 20
"""A name on more lines than this is a part of the language, or of all that the file does."""
# These bound the work for any text and any file.
_MOST_PATHS = 100
_MOST_RANGES = 100
_MOST_NAMES = 200
_MOST_BLOCKS = 50
_MOST_DECORATOR_LINES = 500


class LineRange(NamedTuple):
    """Lines as a text cites them: counted from 1, with the last one included."""

    first: int
    last: int


class _Blocks(NamedTuple):
    """The code that one name stands for, in each of two versions."""

    old: list[str]
    new: list[str]


class CodeNames:
    """What a text could mean as code in `file`. `paths` are its words that look like a path."""

    def __init__(self, text: str, paths: list[str], file: str) -> None:
        self._text = text
        for path in sorted(paths[:_MOST_PATHS], key=len, reverse=True):
            if "/" in path or file.endswith(f"/{path}") or path == file:
                text = text.replace(path, " ")
        self.words = set(re.findall(r"[^\W\d]\w+", text))
        """Every word, although most are only prose."""
        self.members = set(re.findall(r"\b(\w++)(?:\.|::|#)(?=(\w++))", text))
        """Both names in each `Vault.write`, `Vault::write` or `Vault#write`."""
        quoted = {span.removesuffix("()") for span in re.findall(r"`([^`\n]{3,200})`", text)}
        called = re.findall(r"\b([^\W\d]\w++)\(", text)
        self.written_as_code = {*quoted, *called, *filter(_is_identifier, self.words)}
        """The names that cannot be prose."""
        for owner, member in self.members:
            if f"{owner}.{member}" in quoted:
                self.written_as_code |= {owner, member}

    def cited_lines(self, file: str, *, is_only_file: bool) -> list[LineRange]:
        """The lines cited as in `auth.py:16`, and as in "line 16" if no other file is named."""
        name = re.escape(file.rpartition("/")[2])
        after_name = rf"(?<![\w-]){name}`?(?::L?|#L|,? \(?(?:at )?lines? ){_LINE_RANGE}"
        found = re.findall(after_name, self._text)
        if is_only_file:
            found += re.findall(rf"\b[Ll]ines? {_LINE_RANGE}", self._text)
        return [LineRange(int(first), int(last or first)) for first, last in found[:_MOST_RANGES]]


class SourceCode:
    """One version of a file, with its definitions. Its lines are counted from 0."""

    def __init__(self, data: bytes) -> None:
        text = data.decode(errors="replace")
        self._text = text
        self.lines = [line.rstrip() for line in text.split("\n")]
        self.definitions: dict[str, list[int]] = {}
        """For each name, the lines on which a definition of it starts."""
        self.variables: set[str] = set()
        """The names that are given a value at the top level, and are not in capitals."""
        number = 0
        counted_to = 0
        for match in re.finditer(_DEFINITION, text):
            number += text.count("\n", counted_to, match.start())
            counted_to = match.start()
            name = match[match.lastgroup or 0]
            self.definitions.setdefault(name, []).append(number)
            if match["value"] and not name.isupper():
                self.variables.add(name)

    def mentions(self, name: str) -> list[int]:
        """The lines that have the name as a whole word."""
        if name not in self._text:
            return []
        word = rf"(?<!\w){re.escape(name)}(?!\w)"
        return [n for n, line in enumerate(self.lines) if name in line and re.search(word, line)]

    def code(self, start: int = 0, end: int | None = None) -> str:
        """The text of these lines, without the blank ones."""
        return "\n".join(filter(None, self.lines[start:end]))

    def blocks(self, starts: list[int]) -> list[str]:
        """The code that begins on each of these lines, sorted so that moving it changes nothing."""
        return sorted(
            self.code(self._decorators_start(start), self.block_end(start))
            for start in starts[:_MOST_BLOCKS]
        )

    def definition_blocks(self, name: str) -> list[str]:
        return self.blocks(self.definitions.get(name, []))

    def member_blocks(self, owner: str, member: str) -> list[str]:
        """The code of each definition of `member` that is inside one of `owner`."""
        owner_starts = self.definitions.get(owner, [])[:_MOST_BLOCKS]
        spans = [range(start + 1, self.block_end(start)) for start in owner_starts]
        starts = self.definitions.get(member, [])
        return self.blocks([start for start in starts if any(start in span for span in spans)])

    def block_end(self, start: int) -> int:
        """The line after the statement or definition that begins on this one."""
        depth = _indent(self.lines[start])
        end = start + 1
        quote = ""
        for number in range(start, len(self.lines)):
            line = self.lines[number]
            text = line.lstrip()
            if quote or (text and _indent(line) > depth):
                end = number + 1
            elif number > start and text and not text.startswith(_COMMENT_MARKS):
                if not _continues_block(line, depth):
                    break
                end = number + 1
            quote = _open_quote(text, quote)
        return end

    def _decorators_start(self, start: int) -> int:
        """The first line of a definition's decorators, each of which may take several."""
        depth = _indent(self.lines[start])
        first = start
        for number in range(start - 1, max(start - _MOST_DECORATOR_LINES, -1), -1):
            line = self.lines[number]
            if _indent(line) == depth and line.lstrip().startswith(("@", "#[")):
                first = number
            elif not line or not (_indent(line) > depth or line.lstrip()[0] in ")]}"):
                break
        return first


def differs(names: CodeNames, lines: list[LineRange], old: SourceCode, new: SourceCode) -> bool:
    """Whether two unequal versions differ in the definitions, identifiers or lines named.

    A text that names nothing in the file speaks of all of it, so then they do.
    """
    compared = _definitions(names, names.words, old, new) + _uses(names, old, new)
    if any(blocks.old != blocks.new for blocks in compared):
        return True
    cited = [span for span in lines if 0 < span.first <= len(old.lines)]
    if cited:
        return _has_lost_lines(cited, old, new)
    return not compared


def defines_differently(names: CodeNames, old: SourceCode, new: SourceCode) -> bool:
    """For a text that names no file: whether code that it names is defined here, and differs."""
    compared = _definitions(names, names.written_as_code, old, new)
    return any(blocks.old != blocks.new for blocks in compared)


def _has_lost_lines(cited: list[LineRange], old: SourceCode, new: SourceCode) -> bool:
    """Whether the new version lacks cited lines, with their block. They may have moved."""
    old_code = f"\n{old.code()}\n"
    new_code = f"\n{new.code()}\n"
    for span in cited:
        start = span.first - 1
        code = f"\n{old.code(start, max(span.last, old.block_end(start)))}\n"
        if new_code.count(code) < old_code.count(code):
            return True
    return False


def _definitions(
    names: CodeNames, words: set[str], old: SourceCode, new: SourceCode
) -> list[_Blocks]:
    """The definitions of those words, and of the members named, that the old version has."""
    defined = words & old.definitions.keys()
    defined -= old.variables - names.written_as_code  # a variable's name is often a plain word
    compared = []
    # `Vault.write` speaks of one method, not of its whole class, nor of other classes' `write`.
    for owner, member in names.members:
        old_blocks = old.member_blocks(owner, member)
        if old_blocks:
            compared.append(_Blocks(old_blocks, new.member_blocks(owner, member)))
            defined -= {owner, member}
    for name in defined:
        compared.append(_Blocks(old.definition_blocks(name), new.definition_blocks(name)))
    return compared


def _uses(names: CodeNames, old: SourceCode, new: SourceCode) -> list[_Blocks]:
    """The statements that use each name which the file does not define."""
    compared = []
    for name in sorted(names.written_as_code - old.definitions.keys())[:_MOST_NAMES]:
        mentions = old.mentions(name)
        if 0 < len(mentions) <= _MOST_MENTIONS:
            compared.append(_Blocks(old.blocks(mentions), new.blocks(new.mentions(name))))
    return compared


def _is_identifier(word: str) -> bool:
    """Whether it is in `snake_case` or `camelCase`, which prose is not."""
    return "_" in word.strip("_") or (word[0].islower() and not word.islower())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _continues_block(line: str, depth: int) -> bool:
    """Whether a line that is no deeper than a block's first line still belongs to the block."""
    text = line.lstrip()
    if text.endswith(":") and text[:-1].isidentifier():  # a label, as in C
        return True
    return _indent(line) == depth and (text.startswith(_CONTINUATIONS) or text in ("end", "where"))


def _open_quote(line: str, quote: str) -> str:
    """The mark of the string that is open after this line, given the one that was open before.

    The lines of such a string may have any indentation.
    """
    if quote:
        is_closed = line.count(quote) % 2 == 1
        return "" if is_closed else quote
    if line.startswith(_COMMENT_MARKS):
        return ""
    for mark in _LONG_STRING_MARKS:
        before = line.partition(mark)[0]
        is_in_a_string = before.count('"') % 2 or before.count("'") % 2
        if line.count(mark) % 2 and not is_in_a_string:
            return mark
    return ""
