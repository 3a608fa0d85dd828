"""Whether a prompt states anything. A request is spent once it is answered, and a rule is not."""

from __future__ import annotations

import re

from mailbox_vault.core.limits import SHORT_ANSWER
from mailbox_vault.core.text import clip
from mailbox_vault.memory.formats.small_talk import is_courtesy

_LONGEST_WHOLE = 300
_FEWEST_WORDS = 4
_SENTENCE = r"(?:[^.!?。！？]|[.!?](?!\s|$))+[.!?。！？]*"
_SPENT = (
    r"(?:why|how|what|where|which|who|is|are|does|can|could)\b|.*[?？]$"
    r"|.*\b(?:for now|for the moment|this time|just yet)\b"
)
"""A question, or a sentence that says that it holds only for the moment."""
_OPENING = r"(?:^|[,;:—-] )(?:(?:no|please|and|but|also|ok|so|just),? )*"
_RULE = (
    rf"{_OPENING}(?:always|never(?! mind)|prefer|remember(?::| that| to)|as a rule"
    r"|in (?:this|our) (?:repo|project|codebase|team))(?!\w)"
    r"|\b(?:i|we|you)(?: should| must| do| really| generally| usually)? (?:always|never|prefer)\b"
    r"|\b(?:from now on|going forward)\b"
)
"""Wording that makes a rule of a sentence, even in the middle of a long prompt."""
_WISH = (
    rf"{_OPENING}(?:don't|dont|do not|avoid|only use|stop \w+ing|no more|in (?:the )?future)\b"
    r"|\b(?:we (?:only |all )?(?:use|keep|write|don't(?! need)|do not|no longer)|i hate|i dislike"
    r"|i (?:don't|do not) (?:like|want)|i like (?!option|that|this|it)|i'd rather|i'd prefer"
    r"|(?:should|must) (?:always|never)|wherever|whenever|every time|for every"
    r"|our (?:rule|convention|policy|style))\b|\buse \S+.{0,40}\b(?:not|instead of|rather than)\b"
)
"""Wording that counts in a short prompt. In a long one, it is mostly about the task at hand."""
_REMARK = (
    r"^(?:(?:no|nope|actually),? )?(?:we(?! had| were| got)|our|fyi|note|keep|use|stick to)\b"
    r"|\b(?:never(?! mind)|always|must|everywhere|in this (?:repo|project))\b"
)
"""Wording that counts if the answer is short too."""
_TAKING_NOTE = (
    r"^(?:understood|got it|noted|will do|good to know|makes sense)\b"
    r"|\bi(?:'ll| will| won't)\b"
)


def statement(asked: str, answer: str) -> str:
    """What a prompt states that may hold beyond its turn; empty if it only asks for something.

    In English, its wording shows that. In any language, so does an answer that only takes note.
    """
    if asked.startswith(("/", "<")):
        return ""
    sentences = [sentence.strip() for sentence in re.findall(_SENTENCE, asked)]
    told = [sentence for sentence in sentences if not re.match(_SPENT, _plain(sentence))]
    if len(asked) > _LONGEST_WHOLE:
        rules = [sentence for sentence in told if re.search(_RULE, _plain(sentence))]
        return clip(" … ".join(rules), _LONGEST_WHOLE)
    if any(re.search(f"{_RULE}|{_WISH}", _plain(sentence)) for sentence in told):
        return asked
    has_words = len(asked.split()) >= _FEWEST_WORDS or _has_other_letters(asked)
    if told != sentences or not has_words or len(answer) > SHORT_ANSWER:
        return ""
    return asked if re.search(_REMARK, _plain(asked)) or _only_takes_note(answer) else ""


def _only_takes_note(answer: str) -> bool:
    if re.search(_TAKING_NOTE, _plain(answer)):
        return True
    # In other languages it opens with one word, as `Verstanden.` does. `Fixed.` is a report.
    opening = _plain(answer).partition(" ")[0]
    is_english = is_courtesy(opening) or opening[:-1].endswith(("ed", "yes"))
    stands_alone = opening.endswith((".", ",", "!")) and opening[:-1].replace("'", "").isalpha()
    return _has_other_letters(opening) or (stands_alone and not is_english)


def _has_other_letters(text: str) -> bool:
    return any(letter.isalpha() and not letter.isascii() for letter in text)


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
