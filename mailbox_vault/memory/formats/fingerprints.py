"""Fingerprints of removed words, by which those words are found again without being kept.

A fingerprint is one line: `words`, the id of what was removed, its size, and a token for each of
its paragraphs and sentences. Sizes count the UTF-8 bytes of words.
docs/reference/formats.md describes it.
"""

# Annotations are not postponed here: a NamedTuple would compile them, which every hook would feel.

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from mailbox_vault.core.ids import digest, is_short_hash, short_hash
from mailbox_vault.memory.formats.parts import WORD, paragraphs

Span = tuple[int, int]

_MARK = "words"
_TOKEN = r" ([0-9a-f]{1,6})/(\d{1,4})/([0-9a-f]{16})(/s)?"
_SUBJECT_MARK = "/s"
_WORDS_IN_CLUE = 6
_FEW_CLUES = 200
_HASH_DIGITS = 16
_WORDS_REMEMBERED = 1 << 16

_SMALLEST_PASSAGE = 16
"""A smaller paragraph is joined to its neighbour, because its hash alone would be easy to guess."""
_DISTINCTIVE_SIZE = 40
"""A passage of this size does not stand in another text by chance."""
_DISTINCTIVE_WORDS = 7
"""Nor does one with this many words, however short they are, unless it is a stock opening."""
_FEWEST_WORDS = 3
"""A removed text with fewer words is a name or a label, which other texts may use."""
_FEWEST_WORDS_OF_A_CLAIM = 4
"""A subject with fewer words is a title, and states nothing."""
_CODE_BLOCK = r"(?ms)^[ \t]*```.*?^[ \t]*```"
_SENTENCE_END = r"[.!?][*_\"”')]*\s|[。！？…]"
# What stands before and after words that are a statement, a clause or a quotation by themselves.
_AROUND_A_STATEMENT = (r"[\n.!?:|\"“。]", r"[\n.!?|\"”。]")
_AROUND_A_CLAUSE = (r"[\n.!?:|\"“„«「。,;()\]—，]", r"[\n.!?:|\"”“»」。,;()—，]")
_AROUND_A_QUOTATION = (r"[\"“„«「][\s*_]*$", r"^[.!*_ ]*[\"”“»」]")


class Found(NamedTuple):
    """Removed words in a text."""

    start: int
    end: int
    id: str
    """Of the finding or part that they were removed with."""
    name: str
    """A short name for their fingerprint."""


class _Passage(NamedTuple):
    words: int
    hash: str
    fingerprint: str
    is_subject: bool


def fingerprint(id: str, subject: str, body: str, *, except_in: str = "") -> str:
    """The fingerprint of a finding or part, without the passages that `except_in` has too."""
    claim = re.findall(WORD, subject)
    pieces = [claim, *(re.findall(WORD, body[start:end]) for start, end in paragraphs(body))]
    passages = _passages(pieces)
    passages += [words for words in sentences(body) if _size(words) >= _SMALLEST_PASSAGE]
    spared = f" {_joined(re.findall(WORD, except_in))} "
    tokens = []
    for words in passages:
        if f" {_joined(words)} " not in spared:
            is_claim = words == claim and len(words) >= _FEWEST_WORDS_OF_A_CLAIM
            tokens.append(_token(words) + (_SUBJECT_MARK if is_claim else ""))
    size = sum(map(_size, pieces))
    return " ".join([_MARK, id, str(size), *dict.fromkeys(tokens)])


def sentences(text: str) -> list[list[str]]:
    """The words of each sentence outside code blocks."""
    prose = without_code(text)
    return [
        re.findall(WORD, sentence)
        for start, end in paragraphs(prose)
        for sentence in re.split(_SENTENCE_END, prose[start:end])
    ]


def without_code(text: str) -> str:
    return re.sub(_CODE_BLOCK, "", text)


def is_fingerprint(key: str) -> bool:
    return key.startswith(f"{_MARK} ")


def id_of(fingerprint: str) -> str:
    """The id of the finding, or the key of the part, that a fingerprint was taken of."""
    return fingerprint.split(" ", 2)[1]


class Fingerprints:
    """Finds the words of many fingerprints in a text. Any that cannot be read finds nothing."""

    def __init__(self, fingerprints: Iterable[str]) -> None:
        self._passages: dict[str, list[_Passage]] = {}
        """By their clue: a digit for each of their first words, which shows where to look."""
        for line in fingerprints:
            if not re.match(rf"{_MARK} \S+ \d{{1,12}} ", line):
                continue
            for clue, count, hash, mark in re.findall(_TOKEN, line):
                passage = _Passage(int(count), hash, line, bool(mark))
                self._passages.setdefault(clue, []).append(passage)
        self._clue_lengths = set(map(len, self._passages))

    def __bool__(self) -> bool:
        return bool(self._passages)

    def find(
        self, text: str, *, own_ids: Collection[str] = (), is_written: bool = False
    ) -> list[Found]:
        """Where removed words stand in the text, in order. The places may overlap.

        Any text counts if it repeats most of what was removed, or has nothing else. Unless somebody
        wrote it on purpose (`is_written`), so does each single passage that is distinctive or is
        quoted. So does any passage of the fingerprints with `own_ids`, which were taken of this
        very text.
        """
        if not self._passages:
            return []
        matches = self._matches(re.findall(WORD, text))
        if not matches:
            return []
        words = list(re.finditer(WORD, text))
        found = []
        for line, passages in matches.items():
            _, id, removed_size, _ = line.split(" ", 3)
            places = list(passages)
            if id in own_ids:
                counted = [place for place in places if _stands_apart(text, words, place)] or places
            else:
                counted = _no_chance(text, words, places, int(removed_size), is_written=is_written)
            if not is_written:
                counted = list({*counted, *_quoted(text, words, id, passages)})
            name = short_hash(line)
            found += [Found(words[p[0]].start(), words[p[-1]].end(), id, name) for p in counted]
        return sorted(found)

    def hints_at(self, id: str, words: list[str]) -> bool:
        """Whether the words seem to have three in a row from the start of a finding's passage.

        For each passage, about one sentence in a hundred does so by chance.
        """
        digits = "".join(map(_digit, words))
        return any(
            clue[at : at + _FEWEST_WORDS] in digits
            for clue, passages in self._passages.items()
            if any(id_of(passage.fingerprint).startswith(id) for passage in passages)
            for at in range(len(clue) - _FEWEST_WORDS + 1)
        )

    def _matches(self, words: list[str]) -> dict[str, dict[range, _Passage]]:
        """For each fingerprint, the runs of words that are one of its passages."""
        digits = "".join(map(_digit, words))
        matches: dict[str, dict[range, _Passage]] = {}
        for clue in self._clues_in(digits):
            start = digits.find(clue)
            while start >= 0:
                for passage in self._passages[clue]:
                    end = start + passage.words
                    if start < end <= len(words) and _hash(words[start:end]) == passage.hash:
                        matches.setdefault(passage.fingerprint, {})[range(start, end)] = passage
                start = digits.find(clue, start + 1)
        return matches

    def _clues_in(self, digits: str) -> Iterable[str]:
        """The clues that a text with these digits may have. Few are quicker to try one by one."""
        if len(self._passages) < _FEW_CLUES:
            return self._passages
        starts = range(len(digits))
        present = {digits[at : at + length] for length in self._clue_lengths for at in starts}
        return present.intersection(self._passages)


def _no_chance(
    text: str,
    words: list[re.Match[str]],
    places: list[range],
    removed_size: int,
    *,
    is_written: bool,
) -> list[range]:
    """Those of one fingerprint's places in another text that are more than chance."""

    def size(numbers: Iterable[int]) -> int:
        return _size(words[number][0] for number in numbers)

    if len(set().union(*places)) == len(words):
        return places
    distinctive = [place for place in places if _is_distinctive(words, place)]
    likely = [
        place
        for place in places
        if place in distinctive
        or (len(place) >= _FEWEST_WORDS and _stands_apart(text, words, place))
    ]
    # A passage that the text repeats counts once.
    once = {_hash([words[number][0] for number in place]): place for place in likely}
    held = size(set().union(*once.values()))
    is_copy = 2 * held > removed_size
    if is_written and held < min(removed_size, _DISTINCTIVE_SIZE):
        is_copy = False
    if is_copy:
        return likely
    return [] if is_written else distinctive


def _stands_apart(text: str, words: list[re.Match[str]], place: range) -> bool:
    """Whether the words are distinctive, or no sentence runs on around them.

    `Use the cache` must not be found in `Never use the cache`.
    """
    return _is_distinctive(words, place) or _is_between(text, words, place, _AROUND_A_STATEMENT)


def _is_distinctive(words: list[re.Match[str]], place: range) -> bool:
    if _size(words[number][0] for number in place) >= _DISTINCTIVE_SIZE:
        return True
    if _spaced_words(words, place) < _DISTINCTIVE_WORDS:
        return False
    from mailbox_vault.memory.formats.reports import is_only_preamble

    return not is_only_preamble(_text_at(words, place))


def _spaced_words(words: list[re.Match[str]], place: range) -> int:
    """The number of words, if a path or an identifier counts as one."""
    return len(_text_at(words, place).split())


def _text_at(words: list[re.Match[str]], place: range) -> str:
    first, last = words[place[0]], words[place[-1]]
    return first.string[first.start() : last.end()]


def _quoted(
    text: str, words: list[re.Match[str]], id: str, passages: dict[range, _Passage]
) -> list[range]:
    """Those of one fingerprint's places that the text shows to be quoted, however small they are.

    Quotation marks show it. For a clause by itself, so does the finding's id anywhere in the text,
    or that it is the finding's subject.
    """
    whole_id = id.partition(".")[0]
    is_cited = is_short_hash(whole_id) and whole_id in text
    places = []
    for place, passage in passages.items():
        marks = _AROUND_A_QUOTATION
        if is_cited or passage.is_subject:
            marks = _AROUND_A_CLAUSE
        if _spaced_words(words, place) >= _FEWEST_WORDS and _is_between(text, words, place, marks):
            places.append(place)
    return places


def _is_between(
    text: str, words: list[re.Match[str]], place: range, marks: tuple[str, str]
) -> bool:
    """Whether these marks are around the words. The text's start and end count as line breaks."""
    before = "\n" + text[: words[0].start()]
    if place.start > 0:
        before = text[words[place.start - 1].end() : words[place.start].start()]
    after = text[words[-1].end() :] + "\n"
    if place.stop < len(words):
        after = text[words[place.stop - 1].end() : words[place.stop].start()]
    return bool(re.search(marks[0], before) and re.search(marks[1], after))


def _passages(pieces: list[list[str]]) -> list[list[str]]:
    """Each piece that is large enough by itself, and the small ones together with a neighbour."""
    passages = []
    small: list[str] = []
    for words in pieces:
        if _size(words) >= _SMALLEST_PASSAGE:
            if small:
                passages.append(small + words)
            passages.append(words)
            small = []
        else:
            small = small + words
            if _size(small) >= _SMALLEST_PASSAGE:
                passages.append(small)
                small = []
    if small:
        last = passages[-1] if passages else []
        passages.append(last + small)
    return passages


def _token(words: list[str]) -> str:
    clue = "".join(map(_digit, words[:_WORDS_IN_CLUE]))
    return f"{clue}/{len(words)}/{_hash(words)}"


@lru_cache(_WORDS_REMEMBERED)
def _digit(word: str) -> str:
    """One hexadecimal digit of a word's hash: enough to look for it, and too little to tell it."""
    return digest(word.casefold())[0]


def _hash(words: list[str]) -> str:
    return digest(_joined(words))[:_HASH_DIGITS]


def _joined(words: list[str]) -> str:
    return " ".join(words).casefold()


def _size(words: Iterable[str]) -> int:
    return len("".join(words).encode())
