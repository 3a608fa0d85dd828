"""The questions and offers with which an answer closes. They were for that moment's user.

A closing question is known by its mark, in any language. Offers without one, and those that more
text follows, are known only in English.
"""

from __future__ import annotations

import re
from functools import lru_cache

from mailbox_vault.memory.formats import sentences
from mailbox_vault.memory.formats.markdown import fence_after, has_words, heading, is_item

_CLOSING_CHARS = 3000
"""Only this much of an answer's end is looked at."""

_OFFERS = (
    *("let me know", "just let me know", "please let me know", "say the word", "just say the word"),
    *("want me to", "do you want", "would you like", "would you prefer"),
    *("should i ", "should i:", "shall i ", "shall i:"),
    *("i'd be happy to ", "happy to ", "tell me if ", "tell me which "),
)
_WISHES = ("if you want", "if you like", "if you'd like", "if you prefer", "if you'd prefer")
_ADDRESSING = frozenset(("me", "you", "your"))
_PROPOSING = _ADDRESSING | {
    "i",
    "option",
    "would",
    "could",
    "will",
    "d",
    "ll",
    "then",
    "otherwise",
    "or",
}
_RHETORICAL = ("why", "how")
_CLAUSE_BREAKS = (" — ", "—", " – ", " - ", "; ", ", so ", ", but ", ", ")

# The kinds of sentence. Code, titles and the rows of a table are not split into sentences.
_PROSE, _ITEM, _CODE, _TITLE, _ROW = "prose", "item", "code", "title", "row"


class _Sentence:
    __slots__ = ("end", "kind", "opens_line", "start", "text")

    def __init__(self, kind: str, text: str, start: int, *, opens_line: bool = True) -> None:
        self.kind = kind
        self.text = text.lower().replace("’", "'").replace("**", "")
        self.start = start
        self.end = start + len(text)
        self.opens_line = opens_line

    def is_question(self) -> bool:
        if self.kind not in (_PROSE, _ITEM):
            return False
        return bool(re.search(r"[?？؟\u037e][^\w`\"'”」]*$|か。$|^¿", self.text.rstrip("_")))

    def leads_in(self) -> bool:
        return self.kind == _TITLE or self.text.endswith((":", "："))

    def has_word(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(re.findall(r"\w+", self.text))

    def is_offer(self) -> bool:
        if self.kind not in (_PROSE, _ITEM):
            return False
        if self.text.lstrip("-*_(0123456789. ").startswith(_OFFERS):
            return True
        if any(f"({offer}" in self.text for offer in _OFFERS) and self.leads_in():
            return True
        if any(wish in self.text for wish in _WISHES):
            return bool(re.search(r"\bi(?: can| could|'ll| will)\b|happy to", self.text))
        if self.kind == _ITEM or self.text.startswith(_RHETORICAL):
            return False
        return self.is_question() and self.has_word(_ADDRESSING)


def is_offer(title: str) -> bool:
    """Whether a title, or the line that introduces a list, makes an offer."""
    return _Sentence(_PROSE, title, 0).is_offer()


@lru_cache(maxsize=8)  # it is asked for each of an answer's parts
def spans(answer: str) -> list[tuple[int, int]]:
    """Where the answer's closing questions and offers are, with their choices, in order."""
    found = []
    kept: list[_Sentence] = []
    after_offer = False
    for sentence in _closing_sentences(answer):
        clause = _offering_clause(answer[sentence.start : sentence.end])
        if clause and sentence.kind in (_PROSE, _ITEM):
            found.append((sentence.start + clause, sentence.end))
            kept.append(_Sentence(_PROSE, answer[sentence.start :][:clause], sentence.start))
        elif sentence.is_offer() or (after_offer and _spells_out_offer(sentence)):
            found.append((sentence.start, sentence.end))
            after_offer = after_offer or sentence.kind == _PROSE
        else:
            kept.append(sentence)
            after_offer = False
    closing = _closing_questions(kept)
    if closing < len(kept) or (found and kept and found[-1][0] >= kept[-1].end):
        while closing and kept[closing - 1].leads_in():
            closing -= 1
    found += [(sentence.start, sentence.end) for sentence in kept[closing:]]
    return sorted(found)


def _closing_sentences(answer: str) -> list[_Sentence]:
    found = []
    fence = ""
    next_line = 0
    for line in answer.split("\n"):
        start = next_line
        next_line += len(line) + 1
        was_in_code = bool(fence)
        fence = fence_after(line, fence)
        if next_line < len(answer) - _CLOSING_CHARS:
            continue
        if was_in_code or fence:
            found.append(_Sentence(_CODE, line, start))
        elif line.lstrip().startswith(("|", ">")) or len(line) > _CLOSING_CHARS:
            found.append(_Sentence(_ROW, line, start))
        elif heading(line)[0]:
            found.append(_Sentence(_TITLE, line, start))
        elif has_words(line):
            kind = _ITEM if is_item(line.lstrip("*")) or is_item(line) or line[0] == " " else _PROSE
            for number, (first, last) in enumerate(sentences.spans(line)):
                found.append(
                    _Sentence(kind, line[first:last], start + first, opens_line=not number)
                )
    return found


def _offering_clause(sentence: str) -> int:
    """Where the offer begins in `It is stale — want me to clear it?`; 0 if there is none."""
    lowered = sentence.replace("İ", "I").lower()  # the one letter that would become two
    if lowered.lstrip("*_").startswith(("if ", "once ", "when ", *_OFFERS)):
        return 0
    for mark in _CLAUSE_BREAKS:
        before, found, after = lowered.rpartition(mark)
        if found and after.startswith(_OFFERS):
            return len(before)
    return 0


def _spells_out_offer(sentence: _Sentence) -> bool:
    """Whether what follows an offer is its choices, or says what would be done."""
    if sentence.kind in (_ITEM, _CODE):
        return True
    if sentence.kind != _PROSE or sentence.opens_line:
        return False
    return sentence.leads_in() or sentence.has_word(_PROPOSING)


def _closing_questions(closing: list[_Sentence]) -> int:
    """How many of the sentences come before the questions at their end."""
    count = len(closing)
    while count:
        question = _question_of_choices(closing[:count])
        if question is not None:
            count = question
        elif closing[count - 1].is_question():
            count -= 1
        else:
            break
    return count


def _question_of_choices(closing: list[_Sentence]) -> int | None:
    """If the sentences end in a question and its numbered choices, which one is the question."""
    first = len(closing)
    while first and closing[first - 1].kind == _ITEM:
        first -= 1
    if first in (0, len(closing)) or closing[first].text[0] in "-*+•":
        return None
    question = first - 1
    if question and not closing[question].opens_line and closing[question].leads_in():
        question -= 1  # `Which one? Options:`
    if closing[question].is_question() and not closing[question].text.startswith(_RHETORICAL):
        return question
    return None
