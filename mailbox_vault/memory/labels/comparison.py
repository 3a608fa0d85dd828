"""Which code in a file a text is about, and whether that differs between two versions.

A text names more than it is about: what its function calls, the class around it, another way to
do the job. So a definition counts if the text gives it weight, or if the file seldom uses it. The
places that use a name count only if the text names no definition.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from mailbox_vault.memory.labels.named_code import CodeNames, LineRange, Mention
from mailbox_vault.memory.labels.source_code import SourceCode

_FEW_USES = 5
"""A name on more lines than this is common in its file, and likely to be named in passing."""
_MOST_USES = 20
"""A name on more lines than this is a part of the language, or of all that the file does."""
_SHORTEST_TELLING_WORD = 4
# These bound the work for any text.
_MOST_NAMES = 200
_MOST_CLASSES = 20


class _Definition(NamedTuple):
    name: str
    owner: str = ""
    """Empty for every definition of the name."""


def differs(names: CodeNames, old: SourceCode, new: SourceCode) -> bool:
    """Whether two unequal versions of a file differ in the code that the text is about."""
    cited = [span for span in names.cited_lines if 0 < span.first <= len(old.lines)]
    definitions = _definitions_meant(names, old) | _definitions_at(cited, old)
    if not definitions and not cited and names.names_the_file and not names.is_side_file:
        return _differs_in_general(names, old, new)
    if _defines_differently(definitions, old, new):
        return True
    if not names.names_the_file:
        return False
    if definitions or cited:
        statements = _settings(names, definitions, old)
    else:
        statements = _lines_like_its_sentence(names, old)
    return _has_lost_lines(cited + [LineRange(n + 1, n + 1) for n in statements], old, new)


def _differs_in_general(names: CodeNames, old: SourceCode, new: SourceCode) -> bool:
    """For a text that is about the file, and singles out no definition or line in it.

    Any word may then be a name. If none is, the text speaks of the whole file.
    """
    words = {names.file_stem, *(mention.name for mention in names.mentions)}
    definitions = {_Definition(word) for word in _defined(words, old)}
    used = [name for name in _undefined(names, old) if 0 < len(old.mentions(name)) <= _MOST_USES]
    if not definitions and not used:
        return True
    if any(old.blocks(old.mentions(name)) != new.blocks(new.mentions(name)) for name in used):
        return True
    return _defines_differently(definitions, old, new)


def _definitions_meant(names: CodeNames, old: SourceCode) -> set[_Definition]:
    """The definitions that the text singles out, without those that it names in passing."""
    named = _definitions_named(names, old)
    if not named:
        return set()
    first = next(iter(named))
    meant = {found for mention, found in named.items() if _has_weight(mention, found.name, old)}
    if names.is_side_file:
        return meant
    meant.add(named[first])
    if names.names_the_file:
        # A plain word of the subject may be the real topic, above all if the first name is common.
        is_vague = not first.is_in_subject and not _is_specific(named[first].name, old)
        plain = {m.name for m in names.mentions if m.is_in_subject and not m.stands_out}
        for name in _defined(plain, old):
            if not old.is_class(name) and (is_vague or _is_specific(name, old)):
                meant.add(_Definition(name))
    return meant


def _has_weight(mention: Mention, name: str, old: SourceCode) -> bool:
    """Whether the definition of this name is mentioned other than in passing."""
    if mention.is_featured:
        return True
    if old.is_class(name):
        return False
    return mention.is_in_subject or _is_specific(name, old)


def _defined(words: set[str], old: SourceCode) -> set[str]:
    """Those plain words that the file defines. A variable's name is too often one by chance."""
    return (words & old.definitions.keys()) - old.variables


def _definitions_named(names: CodeNames, old: SourceCode) -> dict[Mention, _Definition]:
    """The definition for each word that stands out, in order.

    A class that is named with one of its members only says where that member is.
    """
    named = {}
    for mention in names.mentions:
        is_elsewhere = not names.names_the_file or (names.is_side_file and not mention.is_with_file)
        needs_to_be_code = is_elsewhere or mention.name in old.variables
        if not mention.is_code and (needs_to_be_code or not mention.stands_out):
            continue
        if mention.name in old.definitions:
            named[mention] = _Definition(mention.name, _owner(mention, old))
        elif mention.owner in old.definitions:  # a field, or a value of an enum
            named[mention] = _Definition(mention.owner)
    defined = dict.fromkeys(definition.name for definition in named.values())
    classes = list(filter(old.is_class, defined))[:_MOST_CLASSES]
    owners = {name: owner for name, owner in named.values() if owner}
    places = set()
    for mention, (name, owner) in named.items():
        around = [candidate for candidate in classes if old.starts(name, candidate)]
        if not owner and (name in owners or len(around) == 1):
            named[mention] = _Definition(name, owners.get(name) or around[0])
        places.update(around)
    return {mention: found for mention, found in named.items() if found.name not in places}


def _owner(mention: Mention, old: SourceCode) -> str:
    """The class of `Vault.write`, or of `vault.write`, if the file defines that member."""
    for owner in (mention.owner, mention.owner[:1].upper() + mention.owner[1:]):
        if owner and old.starts(mention.name, owner):
            return owner
    return ""


def _is_specific(name: str, old: SourceCode) -> bool:
    """Whether it is a constant, or the file seldom uses it."""
    return name.isupper() or old.count_uses(name) <= _FEW_USES


def _definitions_at(cited: list[LineRange], old: SourceCode) -> set[_Definition]:
    """The definitions that start where a citation does, and are the only ones of their name."""
    firsts = [[span.first - 1] for span in cited]
    return {_Definition(name) for name, starts in old.definitions.items() if starts in firsts}


def _undefined(names: CodeNames, old: SourceCode) -> list[str]:
    return sorted(names.written_as_code - old.definitions.keys())[:_MOST_NAMES]


def _settings(names: CodeNames, definitions: set[_Definition], old: SourceCode) -> list[int]:
    """The lines that give a value to a rare name, unless it belongs to one of the definitions."""
    starts = [start for definition in definitions for start in old.starts(*definition)]
    bodies = [range(start, old.block_end(start)) for start in starts]
    found = []
    for name in _undefined(names, old):
        lines = old.mentions(name)
        if 0 < len(lines) <= _FEW_USES and not any(n in body for n in lines for body in bodies):
            assignment = rf"[\w\s.#@\"'-]*?{re.escape(name)}[\"'?]?\s*[:=]\s*[^\s=:]"
            found += [n for n in lines if re.match(assignment, old.lines[n])]
    return found


def _lines_like_its_sentence(names: CodeNames, old: SourceCode) -> list[int]:
    """The lines that share a rare word with a sentence that names the file."""
    words = {mention.name for mention in names.mentions if mention.is_with_file}
    found = []
    for word in sorted(words)[:_MOST_NAMES]:
        if len(word) >= _SHORTEST_TELLING_WORD:
            lines = old.mentions(word)
            if len(lines) <= _FEW_USES:
                found += lines
    return found


def _defines_differently(definitions: set[_Definition], old: SourceCode, new: SourceCode) -> bool:
    return any(
        old.blocks(old.starts(*definition)) != new.blocks(new.starts(*definition))
        for definition in definitions
    )


def _has_lost_lines(cited: list[LineRange], old: SourceCode, new: SourceCode) -> bool:
    """Whether the new version lacks these lines, with their block. They may have moved."""
    if not cited:
        return False
    old_code = f"\n{old.code()}\n"
    new_code = f"\n{new.code()}\n"
    for span in cited:
        start = span.first - 1
        code = f"\n{old.code(start, max(span.last, old.block_end(start)))}\n"
        if new_code.count(code) < old_code.count(code):
            return True
    return False
