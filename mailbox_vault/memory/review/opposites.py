"""English words that say the opposite of another word.

A prefix alone does not show that: `import` is not the opposite of `port`, nor `display` of `play`,
and an `unzip` script is just another script than a `zip` one. So `in`, `im` and `dis` deny only the
words that are listed here, and `un` also those that end like an adjective.
"""

from __future__ import annotations

_OPPOSITES = {
    "false": "true",
    "off": "on",
    "disabled": "enabled",
    "fails": "passes",
    "optional": "required",
    "after": "before",
    "broken": "works",
    "async": "sync",
}
# For each prefix, the words that it denies. They count with "ly" at their end too.
_LISTED = {
    "in": """accessible accurate active adequate applicable appropriate compatible complete
        conclusive consistent convenient correct definite dependent determinate direct effective
        efficient eligible exact expensive feasible finite flexible formal frequent secure
        sensitive significant sufficient valid visible""",
    "im": """balanced mature mutable perfect plausible possible practical precise probable proper
        pure""",
    "dis": """agree agreed agrees allow allowed allows approved connected continued continuous
        honest proved qualified satisfied similar trusted trusts""",
    "un": """aware bound built caught certain clean clear common conditional equal even fair
        familiar frozen happy healthy hidden important intentional known likely necessary official
        read ready real realistic responsive safe seen sent set sound sure true usual written""",
}
_DENIED = {prefix: frozenset(words.split()) for prefix, words in _LISTED.items()}
_ADJECTIVE_ENDINGS = ("ed", "able", "ible", "ful", "ous")
# `non` denies whatever follows it, except in these.
_NOT_DENIALS = {"nonce", "nonces", "none", "nonetheless", "nonsense"}
_SHORTEST_DENIED = 3


def positive(word: str) -> str:
    """The word that this one denies, such as `safe` for `unsafe`, or else the word itself."""
    if word in _OPPOSITES:
        return _OPPOSITES[word]
    for prefix in ("non", *_DENIED):
        if word.startswith(prefix) and _is_denial(prefix, word):
            return word.removeprefix(prefix)
    return word


def _is_denial(prefix: str, word: str) -> bool:
    """Whether the prefix that a word starts with denies the rest of it."""
    rest = word.removeprefix(prefix)
    if len(rest) < _SHORTEST_DENIED:
        return False
    if prefix == "non":
        return word not in _NOT_DENIALS
    adjective = rest.removesuffix("ly")
    if rest in _DENIED[prefix] or adjective in _DENIED[prefix]:
        return True
    return prefix == "un" and (rest.endswith("ably") or adjective.endswith(_ADJECTIVE_ENDINGS))
