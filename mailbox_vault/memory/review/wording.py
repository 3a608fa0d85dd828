"""A text's words, sorted into those that say what it is about and those that give it a value."""

from __future__ import annotations

import re

from mailbox_vault.core.words import query_words
from mailbox_vault.memory.review.opposites import positive
from mailbox_vault.memory.search.substance import STOP_WORDS

DENIALS = frozenset(
    {"not", "no", "never", "none", "cannot", "without", "nothing", "neither", "revert"}
)

_STEM_LETTERS = 5
_PUNCTUATION = "`'\"()[]*.,:;"
# A number that says which one is meant, as in "issue 12" or "#12".
_NUMBERED = r"(?i)(?:\b(?:bug|issue|line|migration|part|phase|PR|RFC|step|test|ticket) #?|#)(\d+)\b"
# `600`, `600s`, `v1.8`, or a hash such as `d83b2aa`.
_VALUE = r"v?\d.*|(?=.*\d)[0-9a-f]{7,}"
# `src/auth.py`, `is_active`, `isActive`, `test579` or `JIRA-123`.
_NAME = r"[^\W\d][/_.]\w|\w[/_][^\W\d]|[a-z][A-Z]|[A-Za-z]-?\d"
_LINKING_VERBS = ("need", "require", "use", "take", "want", "must", "expect", "last")
_ENVIRONMENTS = {
    "dev": "development",
    "development": "development",
    "local": "development",
    "locally": "development",
    "ci": "ci",
    "staging": "staging",
    "prod": "production",
    "production": "production",
    "linux": "linux",
    "macos": "macos",
    "windows": "windows",
}


def _stem(word: str) -> str:
    if not word.isalpha():
        return word  # `libssh2` is no form of `libssh`
    return re.sub(r"(?<=\w\w)(ing|ed|es|e|(?<!s)s)$", "", word)[:_STEM_LETTERS]


_LINKING_STEMS = frozenset(map(_stem, _LINKING_VERBS))


class Wording:
    """The words of one subject or body."""

    def __init__(self, text: str) -> None:
        self.names: set[str] = set()
        """Its paths, identifiers and numbered things."""
        self.values: set[str] = set()
        """Its numbers, versions and hashes."""
        self.topic: set[str] = set()
        """Its paths and the starts of its words, without what makes a claim true or false."""
        text = re.sub("n['’]t", " not", re.sub(_NUMBERED, r"number\1", text))
        for piece in text.split():
            self._add(piece.strip(_PUNCTUATION))
        # A `no` with a hyphen, as in `no-op` and `--no-verify`, denies nothing.
        self.words = set(re.findall(r"no-\w+|[^\W\d_]+", text.lower()))
        self.environments = {_ENVIRONMENTS[word] for word in self.words if word in _ENVIRONMENTS}

    def _add(self, piece: str) -> None:
        if piece.isascii() and re.fullmatch(_VALUE, piece.lower()):
            self.values.update(re.findall(r"[0-9a-f]{7,}|\d+(?:\.\d+)*", piece.lower()))
            return
        name, _, value = piece.partition("=")
        if value:
            self._add(name)
            self._add(value.partition("=")[0].strip(_PUNCTUATION))
            return
        if "/" in piece and "." in piece:
            self.names.add(piece.lower())
            self.topic.add(piece)
            return
        if piece.isascii() and re.search(_NAME, piece):
            self.names.add(piece.lower())
        else:
            self.values.update(re.findall(r"\d+(?:\.\d+)*", piece))
        for word in set(query_words(piece)) - STOP_WORDS - DENIALS:
            if not word[0].isdigit():
                self.topic.add(_stem(_ENVIRONMENTS.get(word) or positive(word)))

    def has_own_name(self, other: Wording) -> bool:
        """Whether it has a name that the other lacks, even as a part of a longer one."""
        known = " ".join(other.names)
        return any(not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", known) for name in self.names)

    def has_own_word(self, other: Wording) -> bool:
        """Whether it has a word that the other lacks, other than one like `need` or `use`."""
        return bool(self.topic - other.topic - _LINKING_STEMS)
