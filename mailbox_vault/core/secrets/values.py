"""What the guard's rules share: a text made ready for searching, and judgements of a value."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mailbox_vault.core.secrets import references


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _translation(classes: dict[str, bytes]) -> bytes:
    """A table for `bytes.translate` that gives each byte the name of its class, or else a space."""
    table = bytearray(b" " * 256)
    for name, members in classes.items():
        for member in members:
            table[member] = ord(name)
    return bytes(table)


_SMALL = b"abcdefghijklmnopqrstuvwxyz"
_DIGITS = b"0123456789"
_WORDS = _translation({"w": _SMALL + _SMALL.upper() + _DIGITS + b"_-"})
_CASES = _translation({"a": _SMALL, "A": _SMALL.upper(), "0": _DIGITS})
_SAMPLE = 400  # how many characters of a value are judged for randomness

# What stands where a password would: a state, a type, or the default that a manual gives.
_NO_PASSWORDS = word_set(
    "admin disabled empty enabled failed false guest hidden masked mysql nil no none null optional "
    "pass passed passwd password pending postgres pw pwd required root secret skipped str string "
    "test token true undefined unset user value yes 1password"
)
# How a value begins that only points to the real one.
_REFERENCE = (
    r"[<{\[(*=&~\\]"  # <password>, {{ vault }}, ~/secrets
    r"|%(?:\w++%|[^A-Za-z]|[a-z]\b)"  # %PASSWORD%, %(name)s, %s
    r"|[a-z]{2,12}://"  # op://vault/item
    r"|[$@:#](?!\w++[!#*^%&@])"  # $PASSWORD and :password, but not $ecr3t!x
)
# What shows that a value, in lower case, was put there in place of the real one.
_PLACEHOLDER = (
    r"^\.\.?/|\.\.\.|…|\*\*\*|\$[{(]|\{\{"  # a path, a gap or a template
    r"|xxxxx|^.{0,12}xxx.{0,6}$|example|placeholder|redacted|dummy"
    r"|change[_-]?(?:me|it|this)|replace[_-]?(?:me|with)"
    r"|^(?:my|some|the|fake|test|sample|new|old|wrong)[_ -]?(?:db)?[_ -]?"
    r"(?:pass|pw|secret|tok|api|key|access)"  # my_db_password, fake-token
    r"|^your|[_-]here$"
)
# The characters that keys are made of, after a prefix such as `base64:` or `17|`.
_KEY = r"(?:base64:|\d{1,12}[:|])?[\w.~+/=%-]+"


class Secret:
    """Where a secret starts and ends in a text, and what kind it is."""

    __slots__ = ("end", "kind", "start")

    def __init__(self, start: int, end: int, kind: str) -> None:
        self.start = start
        self.end = end
        self.kind = kind

    def line(self, text: str) -> int:
        return text.count("\n", 0, self.start) + 1


class Scan:
    """A text, with two copies that are quick to search and have one byte for each character."""

    __slots__ = ("lowered", "text", "words")

    def __init__(self, text: str) -> None:
        plain = text.encode("ascii", "replace")
        self.text = text
        self.lowered = plain.lower()
        self.words = plain.translate(_WORDS) + b" "
        """`w` for each letter, digit, `_` and `-`; a space for all else, and one at the end."""

    def each(self, literal: bytes) -> Iterator[int]:
        """Each position of a lower-case literal in the text, whatever its case there."""
        at = self.lowered.find(literal)
        while at >= 0:
            yield at
            at = self.lowered.find(literal, at + len(literal))


def cases(value: str) -> bytes:
    """The value's shape: `a` for a small letter, `A` for a capital, `0` for a digit, else space."""
    return value.encode("ascii", "replace").translate(_CASES)


def looks_random(value: str) -> bool:
    """Whether letters and digits, or the two cases, alternate more than they do in any name."""
    sample = value[:_SAMPLE]
    shape = cases(sample)
    caseless = shape.lower()
    digit_changes = caseless.count(b"a0") + caseless.count(b"0a")
    case_changes = shape.count(b"aA")
    if digit_changes < 2 and case_changes < 3:
        return False
    changes = digit_changes + case_changes
    # In `getS3ClientV2ForTests` most letters stand in syllables; by chance, few do.
    small_runs = shape.replace(b"A", b" ").replace(b"0", b" ").split()
    in_syllables = sum(len(run) for run in small_runs if len(run) > 2)
    if in_syllables * 2 > len(shape) and digit_changes * 5 < len(shape):
        vowels = sum(map(sample.lower().count, "aeiouy"))
        return vowels * 4 < caseless.count(b"a") and changes * 8 > len(shape)
    return digit_changes * 12 >= len(shape) or changes * 7 > len(shape)


def looks_scrambled(value: str) -> bool:
    """Whether the value is random and mixes the two cases, unlike a digest or a name."""
    shape = cases(value[:_SAMPLE])
    mixes_cases = 1 < shape.count(b"a") < shape.count(b"A") * 4
    has_few_marks = shape.count(b" ") * 5 < len(shape)
    return mixes_cases and has_few_marks and looks_random(value)


def looks_chosen(value: str) -> bool:
    """Whether the value is like a password that a person made up.

    `Tr0ub4dor&3` and `hunter2024_x` are. A word, a number and `tls-cert-2` are not.
    """
    shape = cases(value)
    joiners = sum(map(value.count, "-_./"))
    is_joined = joiners > 0 and joiners == shape.count(b" ")
    is_name = is_joined and value.islower() and b"a000" not in shape and not looks_random(value)
    has_letter_and_digit = b"0" in shape and b"a" in shape.lower()
    is_long = len(value) >= 8 or (len(value) == 7 and b"aaa000" in shape)
    return is_long and has_letter_and_digit and " " not in value and not is_name


def looks_like_commit(value: str) -> bool:
    return (7 <= len(value) <= 12 or len(value) == 40) and not value.strip("0123456789abcdef")


def is_key(value: str) -> bool:
    """Whether the value is long and random enough for an API key, and is no placeholder."""
    if len(value) < 16 or not looks_random(value):
        return False
    return bool(re.fullmatch(_KEY, value, re.ASCII)) and not _stands_for_a_value(value)


def may_be_password(value: str) -> bool:
    """Whether the value is anything but a path, a placeholder or a word such as `required`."""
    is_path = value.startswith("/") and not looks_random(value)
    is_usual = value.lower().removesuffix("?") in _NO_PASSWORDS
    return not (is_usual or is_path or _stands_for_a_value(value))


def _stands_for_a_value(value: str) -> bool:
    """Whether it is a placeholder, the name of a variable, or a secret's address."""
    if _is_variable(value) and not looks_random(value):
        return True
    if re.match(_REFERENCE, value) and not looks_scrambled(value[1:]):
        return True
    return bool(re.search(_PLACEHOLDER, value.lower())) or _is_address(value)


def _is_variable(value: str) -> bool:
    return value.isupper() and "_" in value and value.isidentifier()


def _is_address(value: str) -> bool:
    """Whether the value says where a secret is kept, and has no piece that is like one."""
    if re.fullmatch(references.ARN, value):  # it ends in random letters
        return True
    if not re.fullmatch(references.REFERENCE, value):
        return False
    pieces = re.findall(r"[\w-]+", value)
    if any(len(piece) >= 16 and looks_scrambled(piece) for piece in pieces):
        return False
    return _is_variable(pieces[-1]) or not looks_chosen(pieces[-1])
