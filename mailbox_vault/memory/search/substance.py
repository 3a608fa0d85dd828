"""How much a word can say about a topic, judged by its spelling alone, in any language."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from mailbox_vault.core.words import is_unspaced, query_words

# The words that are too common to look for.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing during each for from had has have having he her here hers him
    his how i if in into is it its just ll m me might more most my no nor not of on once only or
    other our own re s same shall she should so some such t than that the their them then there
    these they this those to too until ve very was we were what when where which while who whom
    whose why will with would you your
    aren couldn didn doesn don hasn haven isn shouldn wasn weren wouldn""".split()  # noqa: SIM905
)
STOP_STEMS = STOP_WORDS | {
    "ar",
    "becaus",
    "befor",
    "doe",
    "dure",
    "ha",
    "onc",
    "onli",
    "thei",
    "thi",
    "veri",
    "wa",
}
"""Those words, and their stems."""

# Articles, pronouns, prepositions and the like: of English, and of Spanish, Portuguese, French,
# Italian, German, Dutch and Russian. Programmers' words, such as `bin` and `os`, are left out.
GRAMMAR = STOP_STEMS | frozenset(
    """al como con cuando del donde el ella en entre era es esa ese eso esta estas este esto estos
    está están fue hay la las le lo los me mi muy más nos para pero por porque que qué se sin sobre
    su sus también te todo todos tu un una uno unos ya yo cómo
    ao aos com da das de do dos ela ele em essa esse eu foi isso isto já mais mas muito na nas nem
    não pela pelo quando sem ser seu sua são tem uma você
    au aux avec ce cela ces cette comme dans des du elle est et il je les leur mais ne nous ou où
    par pas pour qui quoi sans ses sont sur tout une vous ça
    alla anche che della delle di gli ho nel nella non per più questa questo sono
    aber auch auf aus bei das dass dem den der die doch ein eine einem einen einer für habe haben
    hat ich ist kann mit nach nicht noch nur oder sich sie sind und uns vom von vor wenn wie wir
    wird zu zum zur
    aan als bij dat deze dit een het ik maar met naar niet ook uit van voor wat zijn
    бы был была было вот все всё вы да для до его если есть ещё еще же за из или как когда мне мы
    на не нет но он она они от по при так то тоже ты уже что чтобы эти это этот""".split()  # noqa: SIM905
)
# The same in Chinese, and the syllables in which Japanese writes its grammar.
_GRAMMAR_CHARACTERS = "的了是我你他她它们這这那个個吧吗嗎呢啊就也都很不没在和把有一以请請么麼"
_FIRST_HIRAGANA, _LAST_HIRAGANA = "\u3041", "\u309f"

_LETTERS_FOR_FULL_WEIGHT = 8
"""In every language, the words that say least are the shortest."""
_PAIR_OF_CHARACTERS = 0.5
"""In a script without spaces, words are taken as overlapping pairs of characters."""
_NAME = 1.5
"""A word that ends in a digit, such as `h264`, names one thing."""
_CHARACTERS_READ = 5000
_WORDS_REMEMBERED = 10_000


@lru_cache(maxsize=_WORDS_REMEMBERED)
def substance(word: str) -> float:
    """0 for grammar or a single letter, and 1 for a long word. The word may be a stem."""
    if word in GRAMMAR:
        return 0
    if is_unspaced(word):
        if word.endswith("*") or any(map(_is_grammar_character, word)):
            return 0
        return _PAIR_OF_CHARACTERS
    if word[:1].isalpha() and word[-1:].isdigit():
        return _NAME
    return (min(len(word), _LETTERS_FOR_FULL_WEIGHT) - 1) / (_LETTERS_FOR_FULL_WEIGHT - 1)


def total_substance(words: Iterable[str]) -> float:
    return sum(map(substance, words))


def are_several(words: Iterable[str]) -> bool:
    """Whether these are two words or more. One is chance in a match, and no topic in a prompt.

    In a script without spaces, two pairs that overlap are more likely to be one word.
    """
    distinct = set(words)
    pairs = set(filter(is_unspaced, distinct))
    return len(distinct - pairs) + len(set("".join(pairs))) // 2 >= 2


def can_name_a_topic(text: str) -> bool:
    """Whether the text has enough words for any finding to pass the gate."""
    return are_several(filter(substance, query_words(text[:_CHARACTERS_READ])))


def _is_grammar_character(character: str) -> bool:
    return character in _GRAMMAR_CHARACTERS or _FIRST_HIRAGANA <= character <= _LAST_HIRAGANA
