"""What a text could mean as code in one file, and how much weight it gives to each name."""

from __future__ import annotations

import re
from typing import NamedTuple

from mailbox_vault.core import spelling
from mailbox_vault.memory.labels.citations import as_path, key_meant

# What stands for a path once the text has been read for them. They are private-use characters.
_THIS_FILE = "\ue000"
_OTHER_FILE = "\ue001"

_WORD = r"[^\W\d]\w*+"
_DOTTED_NAME = rf"(?<!\w){_WORD}(?:(?:\.#?|::|#|->|\)\.){_WORD})*+"
_PATH = r"(?:[@+./\\-]{0,4}+\w++)++"
_SENTENCE_END = r"(?<=[.!?])\s+|\n"
_MARKUP = r"[\W\d]*"
_WRAPPED_LINE = r"(?<=[\w,`)])\n *(?=[a-z(]|`\w)"
_LINKS = ("in", "at", "of", "from", "s")
_NEXT_TO = rf"{_MARKUP}(?:(?:{'|'.join(_LINKS)}) \W*)?"
"""What is between a name and its file, as in "`save()` in store.py" or "store.py's `save`"."""
_LINE_RANGE = r"(\d{1,6})(?: ?(?:-|–|to) ?L?(\d{1,6}))?"

# These bound the work for any text.
_MOST_RANGES = 100
_NEAR = 30


class LineRange(NamedTuple):
    """Lines as a text cites them: counted from 1, with the last one included."""

    first: int
    last: int


class Mention(NamedTuple):
    """One word of a text. Most are only prose."""

    name: str
    owner: str
    """The `Vault` of `Vault.write`, `Vault::write` or `Vault#write`."""
    is_code: bool
    """Whether it cannot be prose: it is quoted, called, dotted, or spelt as an identifier."""
    stands_out: bool
    """Whether it is code, or is capitalised or placed as a word of prose would hardly be."""
    is_featured: bool
    """Whether it opens a line, or stands next to the file's name."""
    is_in_subject: bool
    is_with_file: bool
    """Whether its sentence names the file."""


class CodeNames:
    """What a text could mean as code in `file`. It names `files`: none, or this among them.

    `top` is the folder that they are named from.
    """

    def __init__(self, text: str, file: str, files: list[str], top: str = "") -> None:
        text = re.sub(_WRAPPED_LINE, " ", spelling.composed(text))
        text = _with_file_marks(text, file, files, top).strip()
        self.file_stem = file.rpartition("/")[2].partition(".")[0]
        self.names_the_file = bool(files)
        self.cited_lines = _cited_lines(text, is_only_file=len(files) == 1)
        self.mentions = _mentions(text)
        quoted = (span.removesuffix("()") for span in re.findall(r"`([^`\n]{3,200})`", text))
        words = (mention.name for mention in self.mentions if mention.is_code)
        self.written_as_code = {*words, *filter(_has_no_path, quoted)}
        """The names and quotations that cannot be prose."""
        self.is_side_file = bool(self.written_as_code) and _is_side_file(text)
        """Whether the text speaks of code, and names this file only on the way."""


def _with_file_marks(text: str, file: str, files: list[str], top: str) -> str:
    """The text with a mark for each path, whose words would otherwise be taken for names."""
    keys = [spelling.key(named, top) for named in files]
    marks = dict.fromkeys(keys, _OTHER_FILE) | {spelling.key(file, top): _THIS_FILE}

    def replace(match: re.Match[str]) -> str:
        path = spelling.key(as_path(match[0]), top)
        # An absolute path is longer than the file's, and a bare name is shorter.
        ends = [named for named in keys if path.endswith(f"/{named}")]
        meant = key_meant(path, keys) or max(ends, key=len, default="")
        if meant:
            return marks[meant]
        return " " if "/" in path else match[0]

    names = map(spelling.composed, [*files, *(named.rpartition("/")[2] for named in files)])
    odd_names = [spelling.pattern(n, top) for n in names if n and not re.fullmatch(_PATH, n)]
    return re.sub("|".join([*odd_names, _PATH]), replace, text)


def _has_no_path(span: str) -> bool:
    return _THIS_FILE not in span and _OTHER_FILE not in span


def _is_side_file(text: str) -> bool:
    """Whether another file comes first, and this one neither opens a line nor is in the subject."""
    before, found, _ = text.partition(_THIS_FILE)
    if not found or _OTHER_FILE not in before or not re.search(_SENTENCE_END, before):
        return False
    return not any(re.match(_MARKUP + _THIS_FILE, line[:_NEAR]) for line in text.split("\n"))


def _cited_lines(text: str, *, is_only_file: bool) -> list[LineRange]:
    """The lines cited as in `auth.py:16`, and as in "line 16" if no other file is named."""
    found = re.findall(rf"{_THIS_FILE}`?(?::L?|#L|,? \(?(?:at )?lines? ){_LINE_RANGE}", text)
    if is_only_file:
        found += re.findall(rf"\b[Ll]ines? {_LINE_RANGE}", text)
    return [LineRange(int(first), int(last or first)) for first, last in found[:_MOST_RANGES]]


def _mentions(text: str) -> list[Mention]:
    """The text's words in order, without repeats. Its first sentence is its subject."""
    mentions: list[Mention] = []
    is_fenced = False
    for line in text.split("\n"):
        if line.lstrip().startswith("```"):
            is_fenced = not is_fenced
            continue
        for number, sentence in enumerate(re.split(_SENTENCE_END, line)):
            found = _mentions_in(sentence, opens_line=number == 0, is_subject=not mentions)
            if is_fenced:  # quoted code opens its lines with whatever it happens to call
                found = [m._replace(is_featured=False, stands_out=m.is_code) for m in found]
            mentions += found
    return list(dict.fromkeys(mentions))


def _mentions_in(sentence: str, *, opens_line: bool, is_subject: bool) -> list[Mention]:
    mentions = []
    has_file = _THIS_FILE in sentence
    for number, match in enumerate(re.finditer(_DOTTED_NAME, sentence)):
        *owners, name = re.findall(_WORD, match[0])
        if len(name) < 2:
            continue
        before = sentence[max(match.start() - _NEAR, 0) : match.start()]
        after = sentence[match.end() : match.end() + _NEAR]
        is_quoted = before.endswith(("`", "`#", "`.")) and after.startswith("`")
        is_code = is_quoted or bool(owners) or after.startswith("(") or _is_identifier(name)
        is_next_to_file = has_file and name not in _LINKS and _is_next_to_file(before, after)
        has_odd_case = name != name.lower()
        if number == 0:
            has_odd_case = name != name.capitalize()
        mention = Mention(
            name,
            owner="".join(owners[-1:]),
            is_code=is_code,
            stands_out=is_code or has_odd_case or (is_next_to_file and is_subject),
            is_featured=is_next_to_file or (opens_line and number == 0),
            is_in_subject=is_subject,
            is_with_file=has_file,
        )
        mentions.append(mention)
    return mentions


def _is_next_to_file(before: str, after: str) -> bool:
    return bool(
        re.match(_NEXT_TO + _THIS_FILE, after) or re.search(rf"{_THIS_FILE}{_NEXT_TO}$", before)
    )


def _is_identifier(word: str) -> bool:
    """Whether it is in `snake_case` or `camelCase`, which prose is not."""
    return "_" in word or (word[0].islower() and not word.islower())
