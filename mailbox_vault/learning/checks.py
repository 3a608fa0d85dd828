"""Whether a proposed lesson may be stored, and which lessons it replaces."""

from __future__ import annotations

import re
from typing import NamedTuple

from mailbox_vault.core.private import without_private
from mailbox_vault.core.secrets import find_secrets
from mailbox_vault.core.text import normalized, one_line, well_formed
from mailbox_vault.learning.instructions import LONGEST_CLAIM
from mailbox_vault.learning.job import Job
from mailbox_vault.learning.known import Known
from mailbox_vault.learning.quotes import Evidence, evidence_for
from mailbox_vault.learning.reply import Proposal
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.cutting import has_letters
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.store.lessons import id_for
from mailbox_vault.memory.store.snapshot import Snapshot

NO_QUOTE = "its quote is not in the session"
_LONGEST_WHEN = 400
_MOST_FILES = 5
_LINK = r"(?i)\b(?:[a-z][a-z0-9+]*://|www\.)[^\s`'\")>]*[\w/]"


class Dropped(Exception):
    """The message is the reason. It never has the lesson's words, which may be a secret."""


class Lesson(NamedTuple):
    source: Record
    claim: str
    fields: dict[str, object]
    replaces: list[Record]


class Checker:
    def __init__(self, snapshot: Snapshot, job: Job, known: Known) -> None:
        self._snapshot = snapshot
        self._job = job
        self._known = known
        self._replaceable = known.standing()

    def accepted(self, proposal: Proposal) -> Lesson:
        """The lesson as it is to be stored. Raises `Dropped`."""
        claim = _plain(proposal.claim)
        when = _plain(proposal.when)
        if not has_letters(claim):
            raise Dropped("it has no claim")
        if len(claim) > LONGEST_CLAIM or len(when) > _LONGEST_WHEN:
            raise Dropped("it is too long")
        evidence = evidence_for(proposal.quote, self._job)
        if not evidence:
            raise Dropped(NO_QUOTE)
        is_rule = proposal.kind == lessons.RULE
        if is_rule and not self._is_users_wish(claim, evidence):
            raise Dropped("it is a rule that the user did not state")
        self._check_words(claim, when, evidence)
        replaces = self._replaced_by(proposal, claim, evidence)
        # A rule that takes the place of one for every session is for every session too.
        is_always = proposal.always or any(map(lessons.is_for_every_session, replaces))
        fields = {
            lessons.KIND: proposal.kind,
            lessons.WHEN: when,
            lessons.QUOTE: evidence.words,
            lessons.NAMES: self._files(proposal),
            lessons.ALWAYS: is_rule and is_always,
            lessons.RESTATED: sum(1 + lessons.times_restated(old) for old in replaces),
        }
        return Lesson(evidence.turn.record, claim, fields, replaces)

    def _is_users_wish(self, claim: str, evidence: Evidence) -> bool:
        """Whether the user's words back a rule. Quoting a `yes` must not let a web page set one."""
        said = evidence.turn.user
        if not evidence.is_users or not self._known.share_a_word(claim, said):
            return False
        return all(link in said for link in re.findall(_LINK, claim))

    def _check_words(self, claim: str, when: str, evidence: Evidence) -> None:
        texts = [claim, when, evidence.words]
        if any(find_secrets(text) or without_private(text) != text for text in (claim, when)):
            raise Dropped("it holds a secret or a private passage")
        is_forgotten = id_for(evidence.turn.record, claim) in self._snapshot.forgotten
        if is_forgotten or any(map(self._snapshot.has_removed_words, texts)):
            raise Dropped("it repeats words that were retracted or forgotten")
        if self._known.was_rejected(claim, evidence.words):
            raise Dropped("it is like a lesson that was retracted")
        if self._known.is_written(claim):
            raise Dropped("it is written down already")

    def _replaced_by(self, proposal: Proposal, claim: str, evidence: Evidence) -> list[Record]:
        source = evidence.turn.record
        named = [self._replaceable[id] for id in proposal.replaces if id in self._replaceable]
        olds = {old.id: old for old in [*named, *self._known.with_same_words(claim)]}
        olds.pop(id_for(source, claim), None)  # itself, stored by a try that was cut short
        if any(old.time > source.time for old in olds.values()):
            raise Dropped("a newer lesson covers it")
        if any(map(lessons.is_rule, olds.values())) and not self._is_users_wish(claim, evidence):
            raise Dropped("only the user's words can replace a rule")
        return list(olds.values())

    def _files(self, proposal: Proposal) -> list[str]:
        """Those of its files that the session names."""
        texts = [text for turn in self._job.turns for text in (turn.user, turn.task, turn.answer)]
        session = "\n".join([*texts, *self._job.edited, *self._job.failures])
        named = [file for file in map(_plain, proposal.files) if file and file in session]
        return list(dict.fromkeys(named))[:_MOST_FILES]


def _plain(text: str) -> str:
    return one_line(normalized(well_formed(text)))
