"""Taking what was forgotten out of every file: the vault's, and each generation of copies."""

from __future__ import annotations

from collections.abc import Sequence

from mailbox_vault.core.files import as_text
from mailbox_vault.memory.backup import versions
from mailbox_vault.memory.backup.auto_restore import forget_last_scan
from mailbox_vault.memory.backup.eraser import Eraser, Erasure, rewritten
from mailbox_vault.memory.backup.forgotten_lines import ForgottenLines
from mailbox_vault.memory.backup.rewriting import Rewriter
from mailbox_vault.memory.backup.traces import Traces
from mailbox_vault.memory.backup.units import Content, Unit, joined
from mailbox_vault.memory.formats import filenames, lessons
from mailbox_vault.memory.formats.entries import may_have_field
from mailbox_vault.memory.formats.fingerprints import Fingerprints
from mailbox_vault.memory.formats.phrases import Phrase
from mailbox_vault.memory.formats.user_words import prompt_id
from mailbox_vault.memory.store.forgotten import key_of_cut
from mailbox_vault.memory.store.reader import Reader
from mailbox_vault.memory.store.safety_copies import FileTree


class Sweep:
    """Making one only works out what would change. `apply` then changes it.

    It goes by the rewriter's removals, saved or not. `words` and `phrase` are what is also taken
    from prompts and reasons. `expired` entries go too, but may be said again. `erased` is what
    a merge has taken already, whose traces are still there.
    """

    def __init__(
        self,
        rewriter: Rewriter,
        words: Fingerprints,
        phrase: Phrase | None = None,
        expired: frozenset[str] = frozenset(),
        *,
        erased: Sequence[Erasure] = (),
    ) -> None:
        self._rewriter = rewriter
        self._location = rewriter.location
        self._is_housekeeping = bool(expired)
        self._eraser = Eraser(self._location, rewriter.removals.forgotten(), expired)
        self._texts: dict[tuple[FileTree, str], str | None] = {}
        """The new text of each file that changes, which is None if it goes."""
        self._old_reports: list[tuple[str, str]] = []
        """The name and text of each file that goes, and is no file of entries."""
        self.without_prompt: set[str] = set()
        """The ids of the answers that stay, and lose their prompt or a piece of it."""
        self._gone_prompts: set[str] = set()
        self._erase_everywhere()
        self.traces = Traces(_distinct([*self._eraser.erasures, *erased]), words, phrase)
        if self.traces.prompts or words or phrase:
            self._erase_traces()
        if not self._is_housekeeping:
            self._erase_lessons()

    @property
    def changed_files(self) -> list[str]:
        """The files that change, in the vault or among the copies."""
        return sorted({file for _, file in self._texts})

    def new_text(self, tree: FileTree, file: str) -> str | None:
        """What a file will hold afterwards."""
        if (tree, file) in self._texts:
            return self._texts[tree, file]
        return as_text(tree.read(file) or b"")

    def apply(self, *, may_have_sent_captured: bool = True) -> None:
        """Change the files, in an order in which no crash lets removed words stand again.

        Old versions of captured text that never left this clone need no record of their removal.
        """
        rewriter = self._rewriter
        lines = ForgottenLines(
            rewriter, self.traces, self._gone(), is_housekeeping=self._is_housekeeping
        )
        lines.change()
        self._record_forgotten()
        rewriter.removals.save()
        for (tree, file), text in self._texts.items():
            rewriter.store(tree, file, text)
        # Recorded last, or a crash could take all of an entry of which only a part was to go.
        for file, key in self._eraser.replaced:
            if may_have_sent_captured or not filenames.is_captured(file):
                rewriter.removals.remove_for_good(file, [key])
        lines.drop()
        rewriter.purge()
        rewriter.removals.note_swept()
        if rewriter.left_to_git:
            forget_last_scan(self._location)

    def _erase_everywhere(self) -> None:
        for file, trees in self._rewriter.trees_by_file().items():
            erased: dict[str, str | None] = {}  # a file and its copies mostly have the same text
            for tree in trees:
                text = as_text(tree.read(file) or b"")
                if text not in erased:
                    erased[text] = self._eraser.text(file, text)
                if erased[text] != text:
                    self._texts[tree, file] = erased[text]
                if erased[text] is None and filenames.kind(file) == filenames.WHOLE:
                    self._old_reports.append((file, text))

    def _erase_traces(self) -> None:
        for file, trees in self._rewriter.trees_by_file().items():
            texts = {tree: self.new_text(tree, file) or "" for tree in trees}
            left = {text: self._without_traces(file, text) for text in set(texts.values())}
            for tree, text in texts.items():
                if left[text] != text:
                    self._texts[tree, file] = left[text] or None

    def _without_traces(self, file: str, text: str) -> str:
        if file.endswith(filenames.MARKER_END):  # an earlier release's quotes subjects
            lines = text.split("\n")
            kept = [line for line in lines if not (line[:2] == "- " and self.traces.are_in(line))]
            return "\n".join(kept)
        if filenames.is_leftover(file):
            return self.traces.taken_from(text)
        if not filenames.holds_entries(file) or not may_have_field(
            text.encode(errors="replace"), "asked"
        ):
            return text
        content = Content(file, text)
        before = list(content.units.values())
        after = [self._without_prompt(file, unit) for unit in before]
        if after == before:
            return text
        return joined(after, top=content.top, scraps=content.scraps)

    def _without_prompt(self, file: str, unit: Unit) -> Unit:
        fields = unit.entry.fields if unit.entry else {}
        asked = fields.get("asked")
        if not isinstance(asked, str):
            return unit
        left = self.traces.what_stays_of(asked, str(fields.get("run", "")))
        records = Reader(self._location).parse(file, unit.text) if left != asked else []
        if not records:
            return unit
        records[0].entry.fields["asked"] = left
        self.without_prompt.add(records[0].id)
        if not left:
            self._gone_prompts.add(prompt_id(records[0].id))
        self._eraser.replaced.add((file, unit.key))
        return rewritten(records[0])

    def _erase_lessons(self) -> None:
        """Take the lessons of each answer that loses anything, and those that hold the words.

        Their own words are not banned for that: another part of the answer may say the same.
        """
        answers = {before.id.partition(".")[0] for before, _ in self.traces.erasures}
        answers |= self.without_prompt
        erasures = []
        for file, trees in self._rewriter.trees_by_file().items():
            if not (filenames.is_learned(file) and filenames.holds_entries(file)):
                continue
            for tree in trees:
                content = Content(file, self.new_text(tree, file) or "")
                left = dict(content.units)
                for name, unit in content.units.items():
                    for lesson in Reader(self._location).parse(file, unit.text):
                        is_orphan = lesson.field(lessons.ANSWER) in answers
                        if is_orphan or self.traces.are_in(lessons.all_text(lesson)):
                            erasures.append(Erasure(lesson, None))
                            self._eraser.replaced.add((file, unit.key))
                            del left[name]
                if left != content.units:
                    text = joined(list(left.values()), top=content.top, scraps=content.scraps)
                    self._texts[tree, file] = text if left or content.scraps else None
        self.traces.erasures = _distinct([*self.traces.erasures, *erasures])

    def _record_forgotten(self) -> None:
        """Record the files that go, and the findings that lose words, as any release would."""
        removals = self._rewriter.removals
        synced = versions.load(self._location)
        for file, text in self._old_reports:
            removals.remove_for_good(file, versions.keys_to_remove(synced, file, text))
        if self._is_housekeeping:
            return
        for before, _ in self.traces.erasures:
            removals.remove_for_good(before.file, [key_of_cut(before.id)])

    def _gone(self) -> set[str]:
        """The ids of which the vault keeps no version, not even one that has other words."""
        reader = Reader(self._location)
        erased = [before for before, after in self.traces.erasures if not after]
        gone = {record.id for record in erased}
        for file in {record.file for record in erased} - self._rewriter.left_to_git:
            text = self.new_text(self._rewriter.writer.vault, file) or ""
            gone -= {record.id for record in reader.parse(file, text)}
        return gone | self._gone_prompts


def _distinct(erasures: list[Erasure]) -> list[Erasure]:
    """Each erasure once, although the copies have the finding too."""
    found: dict[tuple[str, str, str | None], Erasure] = {}
    for erasure in erasures:
        record = erasure.before
        found.setdefault((record.id, record.entry.body, record.field("asked")), erasure)
    return list(found.values())
