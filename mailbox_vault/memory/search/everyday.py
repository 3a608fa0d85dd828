"""The English words with which people steer any work, whatever it is about.

They count for less in a match, and are never dropped. A vault learns such words in any language,
but only once many of its texts hold them.
"""

from __future__ import annotations

from mailbox_vault.memory.search.substance import GRAMMAR, total_substance

_VERBS = """
accept add address adjust agree allow answer apply ask begin believe bring call carry catch change
check choose clean come complete confirm consider continue correct create decide describe discuss
done double drop edit end ensure expect explain feel find finish fix follow forget found get give go
gone got guess happen hear help hold hope ignore implement improve include keep know leave left let
like look made make mean meant mention mind miss move need notice open pass pick plan prefer prepare
proceed put read recommend redo remain remember remove repeat resolve resume retry review run said
say see seem ship show skip sound start stay stop suggest summarise summarize suppose take talk tell
think thought told try turn understand undo update use verify wait want wonder work wrap write wrote
"""
_NOUNS = """
anything approach bit case code comment detail error everything example file idea issue item kind
line lot message moment name nothing option output part phase piece place point problem question
reason rest result sense something step stuff summary task test thing time today tomorrow version
way yesterday
"""
_DESCRIBING = """
able accordingly actually ahead almost already always another anyway around away back bad best
better big carefully clear current different down easy else enough even ever every exactly far fast
fine first five four full further good great hard instead last late later least less little locally
long many maybe much never new next now off old one out possible pretty previous probably properly
quick quickly quite rather ready really reasonable right safe second short shorter simple simplest
simply small soon still sure third three through together true two up well whole without wrong yet
"""
_CHAT = """
ah alright awesome btw bye cheers cool excellent hello hey hi hmm lgtm lol nah nice nope oh ok okay
perfect please pls sorry thank thx wow yeah yep yes yup
"""
_GIT = "amend branch commit diff main merge pr pull push rebase request revert stage"

EVERYDAY = frozenset(f"{_VERBS} {_NOUNS} {_DESCRIBING} {_CHAT} {_GIT}".split())
FILLERS = frozenset(f"{_DESCRIBING} {_CHAT}".split())
"""Those that name neither a thing nor an action."""
_ERRANDS = frozenset(f"{_GIT} build ci format lint test".split()) - {"revert"}
_MOST_ELSE_IN_ERRAND = 0.5
"""This is one short word, such as `all`."""


def is_errand(prompt: list[str]) -> bool:
    """Whether a prompt's words or stems only ask for a chore, such as "run the tests"."""
    words = {word.removesuffix("s") for word in prompt if word not in GRAMMAR}
    others = [word for word in words - _ERRANDS if not is_among(word, EVERYDAY)]
    has_errand = any(is_among(word, _ERRANDS) for word in words)
    return has_errand and total_substance(others) < _MOST_ELSE_IN_ERRAND


def is_among(stem: str, words: frozenset[str]) -> bool:
    """Whether a stem is that of one of these words."""
    return not words.isdisjoint((stem, f"{stem}e", f"{stem}ly", f"{stem.removesuffix('i')}y"))
