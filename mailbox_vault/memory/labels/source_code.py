"""The definitions and statements in one version of a file.

No language is parsed. A definition is known by the look of its first line, and reaches as far as
the lines below it are indented.
"""

from __future__ import annotations

import re

_KEYWORDS = (
    r"def|defp|class|function\*?|func(?: \([^)\n]{1,100}\))?|fn|fun|sub|type|struct|enum|union"
    r"|trait|interface|module|record|macro_rules!|#define"
)
_DEFINITION = (
    r"(?m)^(?:"
    # As in Rust: methods for a type.
    r"[ \t]*+impl(?:<[^\n]{1,100}?>)? (?:[^\n]{1,100}? for )?(?P<extended>\w++)"
    # A keyword and a name, perhaps after words such as `pub` or `async`.
    r"|[ \t]*+(?!(?:async for|for|if|elif|while|import) )"  # as in `for record in chunk`
    rf"(?:[a-z]++(?:\(\w+\))? ){{0,4}}?(?:{_KEYWORDS}) ++(?:\w++[.:])?(?P<declared>\w++)"
    r"(?!(?: [a-z]++){3})"  # as in a docstring's "the function that is called first"
    # As in C or Java: a name and its parameters, then the body.
    r"|[ \t]*+(?!(?:if|else|for|while|switch|return|catch|do)\b)(?:[\w<>\[\],?@:]++[ *&]++){0,8}"
    r"(?:\w++::)*+#?(?P<typed>\w++)(?:<[^>\n]{1,100}>)? ?"
    r"(?=\((?:[^();]{1,400}+|\([^();]{0,200}+\)){0,20}+\)[\w :<>\[\],.|?&*-]{0,100}+\s{0,20}\{)"
    # As in TypeScript: a method whose type parameters follow on the next lines.
    r"|[ \t]++(?!return|await|new)(?:[a-z]++ ){0,3}#?(?P<generic>\w++)<$"
    # As in JavaScript: a name that is given a function.
    r"|[ \t]*+(?:[a-z]++ ){0,3}(?P<bound>\w++) ?[=:] ?(?:async )?(?:function\b|\([^\n]{0,200}=>)"
    # A name that is given any value, at the top level.
    r"|(?:[a-z]++ ){0,3}(?P<value>\w++)(?:: [^=\n]{1,100})? ?=(?!=)"
    r")"
)
_CLASS = r"[^(=]*?\b(?:class|impl|trait|interface|module|struct)\b"
_CONTINUATIONS = (")", "]", "}", "{", ">", "where ", "else", "rescue", "ensure")
"""How a line starts that belongs to the definition above, although it is not indented."""
_COMMENT_MARKS = ("#", "//", "/*", "*")
_LONG_STRING_MARKS = ('"""', "'''", "`")

# These bound the work for any file.
_MOST_BLOCKS = 50
_MOST_DECORATOR_LINES = 500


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
        self._starts: set[int] = set()
        self._block_ends: dict[int, int] = {}
        number = 0
        counted_to = 0
        for match in re.finditer(_DEFINITION, text):
            number += text.count("\n", counted_to, match.start())
            counted_to = match.start()
            name = match[match.lastgroup or 0]
            self.definitions.setdefault(name, []).append(number)
            self._starts.add(number)
            if match["value"] and not name.isupper():
                self.variables.add(name)

    def mentions(self, name: str) -> list[int]:
        """The lines that have the name as a whole word."""
        if name not in self._text:
            return []
        word = rf"(?<!\w){re.escape(name)}(?!\w)"
        return [n for n, line in enumerate(self.lines) if name in line and re.search(word, line)]

    def count_uses(self, name: str) -> int:
        """How many lines have the name, apart from comments and those that define it."""
        lines = set(self.mentions(name)).difference(self.definitions.get(name, []))
        return sum(not self.lines[n].lstrip().startswith(_COMMENT_MARKS) for n in lines)

    def is_class(self, name: str) -> bool:
        """Whether it is defined as a class or the like, with other definitions inside it."""
        return any(
            not self._starts.isdisjoint(range(start + 1, self.block_end(start)))
            for start in self.starts(name)
            if re.match(_CLASS, self.lines[start])
        )

    def starts(self, name: str, owner: str = "") -> list[int]:
        """The lines on which definitions of the name start: all, or those of the owner's member."""
        starts = self.definitions.get(name, [])
        if not owner:
            return starts[:_MOST_BLOCKS]
        bodies = [range(start + 1, self.block_end(start)) for start in self.starts(owner)]
        # As in `func (s *Store) save` or `Store::save`.
        header = rf"\b{owner}(?:\[[^\]]*\])?(?:\) |::|[.:]){name}\b"
        return [
            start
            for start in starts
            if any(start in body for body in bodies)
            or (owner in self.lines[start] and re.search(header, self.lines[start]))
        ][:_MOST_BLOCKS]

    def code(self, start: int = 0, end: int | None = None) -> str:
        """The text of these lines, without the blank ones."""
        return "\n".join(filter(None, self.lines[start:end]))

    def blocks(self, starts: list[int]) -> list[str]:
        """The code that begins on each of these lines, sorted so that moving it changes nothing."""
        return sorted(
            self.code(self._decorators_start(start), self.block_end(start))
            for start in starts[:_MOST_BLOCKS]
        )

    def block_end(self, start: int) -> int:
        """The line after the statement or definition that begins on this one."""
        if start not in self._block_ends:
            self._block_ends[start] = self._find_block_end(start)
        return self._block_ends[start]

    def _find_block_end(self, start: int) -> int:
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
