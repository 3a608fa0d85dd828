"""Whether the code that a text names differs between two versions of a file.

No language is parsed. A definition is known by the look of its first line, and reaches as far as
the lines below it are indented.
"""

from __future__ import annotations

import re

_KEYWORDS = (
    r"def|defp|class|function\*?|func(?: \([^)\n]{1,100}\))?|fn|fun|sub|type|struct|enum|union"
    r"|trait|impl|interface|module|record|macro_rules!|#define"
)
_DEFINITION = (
    r"(?m)^(?:"
    rf"[ \t]*+(?:[a-z]++(?:\(\w+\))? ){{0,4}}?(?:{_KEYWORDS}) ++(?:\w++[.:])?(?P<declared>\w++)"
    # As in C or Java: a name and its parameters, then the body.
    r"|[ \t]*+(?!(?:if|else|for|while|switch|return|catch|do)\b)(?:[\w<>\[\],?@:]++[ *&]++){0,8}"
    r"(?:\w++::)*+(?P<typed>\w++)(?:<[^>\n]{1,100}>)? ?"
    r"(?=\((?:[^();]{1,400}+|\([^();]{0,200}+\)){0,20}+\)[\w :<>\[\],.|?&*-]{0,100}+\s{0,20}\{)"
    r"|[ \t]*+(?:[a-z]++ ){0,3}(?P<bound>\w++) ?[=:] ?(?:async )?(?:function\b|\([^\n]{0,200}=>)"
    r"|(?:[a-z]++ ){0,3}(?P<value>\w++)(?:: [^=\n]{1,100})? ?=(?!=)"
    r")"
)
_LINES = r"(\d{1,6})(?: ?(?:-|–|to) ?L?(\d{1,6}))?"
# A name on more lines than this is a part of the language, or of all that the file does.
_MOST_MENTIONS = 20
_GOES_ON = (")", "]", "}", "{", "where ", "else", "rescue", "ensure")
_ASIDES = ("#", "//", "/*", "*")


class Names:
    """What a text could mean as code."""

    def __init__(self, text: str, paths: list[str], file: str) -> None:
        self.text = text
        for path in sorted(paths[:100], key=len, reverse=True):
            if "/" in path or file.endswith(f"/{path}") or path == file:
                text = text.replace(path, " ")
        self.words = set(re.findall(r"[^\W\d]\w+", text))
        quoted = {span.removesuffix("()") for span in re.findall(r"`([^`\n]{3,200})`", text)}
        marked = re.findall(r"\b([^\W\d]\w++)\(", text)
        self.sure = {*quoted, *marked, *(word for word in self.words if _is_identifier(word))}
        """Those that are written as code, where the other words may be only prose."""
        self.members = set(re.findall(r"\b(\w++)(?:\.|::|#)(?=(\w++))", text))
        self.sure |= {part for pair in self.members for part in pair if ".".join(pair) in quoted}

    def lines_of(self, file: str, *, is_only_file: bool) -> list[tuple[int, int]]:
        name = re.escape(file.rpartition("/")[2])
        found = re.findall(
            rf"(?<![\w-]){name}`?(?::L?|#L|,? \(?(?:at )?lines? ){_LINES}", self.text
        )
        if is_only_file:
            found += re.findall(rf"\b[Ll]ines? {_LINES}", self.text)
        return [(int(first), int(last or first)) for first, last in found[:100]]


class Source:
    """One version of a file."""

    def __init__(self, data: bytes) -> None:
        text = data.decode(errors="replace")
        self.lines = [line.rstrip() for line in text.split("\n")]
        self.definitions: dict[str, list[int]] = {}
        self.values: set[str] = set()
        number = done = 0
        for match in re.finditer(_DEFINITION, text):
            number, done = number + text.count("\n", done, match.start()), match.start()
            name = match[match.lastgroup or 0]
            self.definitions.setdefault(name, []).append(number)
            if match["value"] and not name.isupper():
                self.values.add(name)
        self._text = text

    def mentions(self, name: str) -> list[int]:
        if name not in self._text:
            return []
        whole = rf"(?<!\w){re.escape(name)}(?!\w)"
        return [n for n, line in enumerate(self.lines) if name in line and re.search(whole, line)]

    def code(self, first: int, last: int) -> str:
        """Without the blank lines."""
        return "\n".join(filter(None, self.lines[first:last]))

    def blocks(self, starts: list[int]) -> list[str]:
        return sorted(self.code(self._top(start), self.end(start)) for start in starts[:50])

    def end(self, start: int) -> int:
        """The line after the statement or definition that begins here."""
        depth, end, quote = _indent(self.lines[start]), start + 1, ""
        for number in range(start, len(self.lines)):
            line = self.lines[number]
            text = line.lstrip()
            if quote or (text and _indent(line) > depth):
                end = number + 1
            elif number > start and text and not text.startswith(_ASIDES):
                is_label = text.endswith(":") and text[:-1].isidentifier()
                goes_on = text.startswith(_GOES_ON) or text in ("end", "where")
                if not (is_label or (goes_on and _indent(line) == depth)):
                    break
                end = number + 1
            quote = _open_quote(text, quote)
        return end

    def _top(self, start: int) -> int:
        """The first line of its decorators, each of which may take several."""
        depth = _indent(self.lines[start])
        for number in range(start - 1, max(start - 500, -1), -1):
            line = self.lines[number]
            if _indent(line) == depth and line.lstrip().startswith(("@", "#[")):
                start = number
            elif not line or not (_indent(line) > depth or line.lstrip()[0] in ")]}"):
                break
        return start


def differs(names: Names, lines: list[tuple[int, int]], old: Source, new: Source) -> bool | None:
    """Whether the named definitions, identifiers or lines differ. None if the file has none."""
    pairs = _definitions(names, old, new) + _mentions(names, old, new)
    if any(before != after for before, after in pairs):
        return True
    spans = [(a - 1, max(b, old.end(a - 1))) for a, b in lines if 0 < a <= len(old.lines)]
    if spans:
        was, now = (f"\n{source.code(0, len(source.lines))}\n" for source in (old, new))
        cited = (f"\n{old.code(*span)}\n" for span in spans)
        return any(now.count(code) < was.count(code) for code in cited)
    return False if pairs else None


def defines_differently(names: Names, old: Source, new: Source) -> bool:
    """For a text that names no file: whether its code is defined here, and differs."""
    pairs = _definitions(names, old, new, among=names.sure)
    return any(before != after for before, after in pairs)


def _definitions(
    names: Names, old: Source, new: Source, among: set[str] | None = None
) -> list[tuple[list[str], list[str]]]:
    named = (names.words if among is None else among) & old.definitions.keys()
    named -= old.values - names.sure
    # `Vault.write` speaks of one method, not of its whole class, nor of other classes' `write`.
    members = {(a, b) for a, b in names.members if _inside(old, a, b)}
    pairs = [(_inside(old, *member), _inside(new, *member)) for member in members]
    for name in named - {part for member in members for part in member}:
        pairs.append((old.blocks(old.definitions[name]), new.blocks(new.definitions.get(name, []))))
    return pairs


def _inside(source: Source, outer: str, inner: str) -> list[str]:
    spans = [(start, source.end(start)) for start in source.definitions.get(outer, [])[:50]]
    starts = source.definitions.get(inner, [])
    return source.blocks([n for n in starts if any(start < n < end for start, end in spans)])


def _mentions(names: Names, old: Source, new: Source) -> list[tuple[list[str], list[str]]]:
    """The statements that use each name which the file does not define."""
    used = (
        (name, old.mentions(name)) for name in sorted(names.sure - old.definitions.keys())[:200]
    )
    return [
        (old.blocks(before), new.blocks(new.mentions(name)))
        for name, before in used
        if 0 < len(before) <= _MOST_MENTIONS
    ]


def _is_identifier(word: str) -> bool:
    """`snake_case` or `camelCase`, which prose is not."""
    return "_" in word.strip("_") or (word[0].islower() and not word.islower())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _open_quote(line: str, quote: str) -> str:
    """The mark of the string that is open after this line. Its lines may have any indentation."""
    if quote:
        return "" if line.count(quote) % 2 else quote
    if line.startswith(_ASIDES):
        return ""
    for mark in ('"""', "'''", "`"):
        before = line.partition(mark)[0]
        is_in_a_string = before.count('"') % 2 or before.count("'") % 2
        if line.count(mark) % 2 and not is_in_a_string:
            return mark
    return ""
