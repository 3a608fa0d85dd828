"""What was made from forgotten text, or led to it, and has to go with it."""

from __future__ import annotations

from mailbox_vault.core.text import well_formed
from mailbox_vault.memory.backup.eraser import Erasure
from mailbox_vault.memory.formats.cutting import cut
from mailbox_vault.memory.formats.fingerprints import Fingerprints, Span
from mailbox_vault.memory.formats.marks import AFTER, own_words
from mailbox_vault.memory.formats.parts import paragraphs
from mailbox_vault.memory.formats.phrases import Phrase
from mailbox_vault.memory.formats.user_words import is_prompt

_SHORTEST_CUT = 40


class Traces:
    """Judges the texts outside findings, after these erasures of these words or this phrase."""

    def __init__(
        self, erasures: list[Erasure], words: Fingerprints, phrase: Phrase | None = None
    ) -> None:
        self.erasures = erasures
        self._words = words
        self._phrase = phrase
        self.prompts: dict[str, set[str]] = {}
        """For each run, the prompts whose answers have lost words. An answer repeats its prompt."""
        for erasure in erasures:
            before = erasure.before
            asked = before.entry.body if is_prompt(before) else before.field("asked")
            if asked:
                run = before.field("run") or ""
                self.prompts.setdefault(run, set()).add(own_words(asked))

    def are_in(self, text: str) -> bool:
        """Whether the text holds the phrase, or a passage of the words."""
        return bool(self._spans(well_formed(text)))

    def taken_from(self, text: str) -> str:
        """The text without those passages, and without each paragraph that holds the phrase."""
        readable = well_formed(text)
        spans = self._spans(readable)
        if not spans:
            return text
        touched = [
            (start, end)
            for start, end in paragraphs(readable)
            if any(first < end and start < last for first, last in spans)
        ]
        return cut(text, spans + touched)

    def what_stays_of(self, asked: str, run: str) -> str:
        """What may stay of a prompt that a run has kept: all, its own words alone, or nothing."""
        own, _, earlier = asked.partition(AFTER)
        if self.is_forgotten_prompt(own, run):
            return ""
        if earlier and self.is_forgotten_prompt(earlier.removesuffix(")"), run):
            return own
        return asked

    def is_forgotten_prompt(self, text: str, run: str | None = None) -> bool:
        """Whether a prompt of this run, or of any, has to go. It may have been cut short."""
        if run is None:
            prompts = set().union(*self.prompts.values())
        else:
            prompts = self.prompts.get(run, set())
        start = text.removesuffix("…")
        return self.are_in(text) or any(start and _begin_alike(start, one) for one in prompts)

    def _spans(self, text: str) -> list[Span]:
        spans = [(found.start, found.end) for found in self._words.find(text)]
        if self._phrase:
            spans += self._phrase.find(text)
        return spans


def _begin_alike(start: str, prompt: str) -> bool:
    """Whether the text is the prompt, or the beginning that a run's record keeps of a long one."""
    return start == prompt or (len(start) >= _SHORTEST_CUT and prompt.startswith(start))
