"""Marked words go in by every door of three clones, and are removed, moved and repeated at random.

`SYNC_SEEDS=200 pytest tests/memory/sync/test_random_removals.py` tries more orders.
"""

import json
import os
import random
import re
from itertools import count
from pathlib import Path

import pytest

from mailbox_vault.memory.backup import tracking
from tests.memory.importers import made_up
from tests.support import capture, old_entry, put, run_mailbox

pytestmark = pytest.mark.slow

STEPS = 50
MARK = r"mk\d{4}x"
FILLER = "the a queue cache worker drops keeps every job when after it restarts locks row"
WEIGHTS = {
    "write": 3,
    "script": 1,
    "report": 2,
    "session": 2,
    "note": 1,
    "transcript": 1,
    "documents": 1,
    "keep": 1.5,
    "say_again": 3,
    "import_again": 1.5,
    "edit": 3,
    "rename": 1,
    "archive": 1,
    "retract": 3,
    "forget": 4,
    "forget_text": 1.5,
    "clean": 1.5,
    "sync": 10,
}


def marks(text):
    return set(re.findall(MARK, text))


def saved_text(forgetting):
    return "".join(path.read_text() for path in Path(forgetting.path).iterdir())


class Story:
    """Each paragraph has a mark of its own. One in `unsure` may end either way."""

    def __init__(self, chance, sharing):
        self.chance, self.sharing, self.numbers = chance, sharing, count()
        self.home = {}  # for each mark, the clone that it began in
        self.forgotten, self.retracted, self.unsure = set(), set(), set()
        self.private, self.unshared = set(), set()
        self.seen, self.sources = {}, {}
        self.added_to = {}  # for a mark that an edit added: its neighbours, and its finding
        self.removed_whole = set()
        self.kept, self.repeats, self.quoted = set(), set(), set()

    def mark(self):
        return f"mk{next(self.numbers):04}x"

    def paragraph(self, clone, words=55):
        mark = self.mark()
        self.home[mark] = clone
        return f"{mark} " + " ".join(self.chance.choices(FILLER.split(), k=words)) + "."

    def text(self, clone):
        words = self.chance.choice([14, 55])  # short paragraphs share a part
        return "\n\n".join(self.paragraph(clone, words) for _ in range(self.chance.randint(1, 3)))

    def secret(self):
        self.private.add(mark := self.mark())
        return f'<private why="x">{mark}</private>'

    def agent(self):
        return self.chance.choice(["scout", "builder"])

    def said(self, clone, text):
        if clone is not self.sharing:
            self.unshared |= marks(text)
        return text

    def findings(self, clone):
        found = [f for box in clone.read_all(limit=None) for f in box.findings]
        self.seen.setdefault(clone, set()).update(f.body for f in found if "left out" not in f.body)
        return sorted(found, key=lambda f: (f.body, f.agent))

    def pick(self, clone, wanted=lambda finding: True):
        """A finding or one of its parts, and the finding."""
        found = [f for f in self.findings(clone) if f.status == "current" and wanted(f)]
        if not found:
            return None, None
        whole = self.chance.choice(found)
        if self.chance.random() < 0.5:
            return whole, whole
        for number in range(self.chance.randint(1, 3), 0, -1):
            if part := clone._snapshot().find(f"{whole.id}.{number}", whole.file):
                return clone._describe(part), whole
        return None, None

    # The doors

    def write(self, clone):
        clone.write(self.agent(), "A written finding", self.text(clone) + self.secret())

    def script(self, clone):
        clone.start()
        path = clone.path / self.agent() / "2026-04-13_findings.md"
        minute, second = divmod(next(self.numbers), 60)
        entry = old_entry(
            "By a script", f"2026-04-13T03:{minute:02}:{second:02}Z", self.text(clone)
        )
        self.save(clone, path, (path.read_text() if path.exists() else "") + entry)

    def report(self, clone):
        clone.start()
        path = clone.path / self.agent() / f"2026-04-13_topic-{next(self.numbers)}.md"
        self.save(clone, path, f"# A report\n\n{self.text(clone)}\n")

    def session(self, clone):
        text = self.said(clone, self.text(clone))
        prompt = f"Please look into {min(marks(text))} and tell me why {self.secret()}"
        fields = {"session_id": f"s{next(self.numbers)}", "cwd": str(clone.folder)}
        for name, more in (
            ("UserPromptSubmit", {"prompt": prompt}),
            ("Stop", {"last_assistant_message": text + self.secret()}),
        ):
            event = json.dumps({**fields, "hook_event_name": name, **more})
            run_mailbox("hook", input=event, cwd=clone.folder)

    def note(self, clone):
        path = clone.folder / f"notes/n{next(self.numbers)}.md"
        put(path, f"# A note\n\n{self.text(clone)}\n{self.secret()}\n")
        clone.commit()
        self.sources.setdefault(clone, []).append(path)
        clone.import_from(path)

    def transcript(self, clone):
        turn = made_up.turn("Why is that?", self.said(clone, self.text(clone)) + self.secret())
        session = f"s{next(self.numbers)}"
        path = made_up.claude(clone.folder.parent / "transcripts", clone.folder, turn, session)
        self.sources.setdefault(clone, []).append(path)
        clone.import_from(path)

    def documents(self, clone):
        save = self.chance.choice([clone.orders, clone.context])
        save(self.agent(), f"Rule {next(self.numbers)}. {self.secret()}")

    def keep(self, clone):
        found, _ = self.pick(clone, lambda f: f.captured and f.id not in self.repeats)
        if found and found.status == "current" and "left out" not in found.body:
            clone.keep(found.id)
            self.unshared -= marks(found.body)
            self.kept |= marks(found.body)

    def say_again(self, clone):
        """An agent repeats what this clone has or had, as it was or with more around it."""
        self.findings(clone)
        if self.seen[clone]:
            text = self.chance.choice(sorted(self.seen[clone]))
            if self.chance.random() < 0.5:
                self.quoted |= marks(text)
                quoted = "\n".join(f"> {line}" for line in text.split("\n"))
                text = f"{self.said(clone, self.paragraph(clone))}\n\n{quoted}"
            self.repeats.add(capture(clone, self.agent(), f"r{next(self.numbers)}", text))

    def import_again(self, clone):
        for path in self.sources.get(clone, []):
            if path.suffix == ".md":
                before = path.read_text()
                put(path, f"{before}\n{self.add_to(clone, before)}\n")
                clone.commit()
            clone.import_from(path)

    # What happens to the files

    def save(self, clone, path, text):
        put(path, text)
        clone.start()

    def add_to(self, clone, text, id=""):
        paragraph = self.paragraph(clone)
        self.added_to[min(marks(paragraph))] = marks(text) | {id}
        return paragraph

    def edit(self, clone):
        _, found = self.pick(clone, lambda f: not f.captured and "left out" not in f.body)
        if found and marks(found.body) and found.subject != "A note":  # its file is edited
            text = (clone.path / found.file).read_text()
            if text.count(found.body) == 1:
                longer = f"{found.body}\n\n{self.add_to(clone, found.body, found.id)}"
                self.save(clone, clone.path / found.file, text.replace(found.body, longer))

    def rename(self, clone):
        old, new = self.chance.sample(["scout", "builder", "ranger"], 2)
        if old in [row.agent for row in clone.list()]:
            clone.rename(old, new)

    def archive(self, clone):
        agent = self.agent()
        self.private.add(subject := self.mark())
        self.unsure.add(subject)  # it stays in mail
        clone.mail.send(agent, subject)
        clone.archive(agent)

    def clean(self, clone):
        clone.git("clean", "-fdxq")

    def sync(self, clone):
        clone.sync()

    # Removal

    def retract(self, clone):
        found, whole = self.pick(clone, lambda f: f.id not in self.repeats)
        if not found or found.status != "current":
            return
        others = [f for f in self.findings(clone) if f.id != whole.id and f.status == "current"]
        in_twins = marks(" ".join(f.body for f in others if not f.captured))
        clone.retract(found.id)
        gone = marks(found.body)
        if found.id == whole.id:
            self.removed_whole |= gone | {whole.id}
        # A twin is meant to stand, and so is what somebody chose to keep.
        self.unsure |= gone & in_twins
        self.retracted |= gone
        for mark in gone - self.unsure - self.kept:
            assert not clone.tells(mark)

    def forget(self, clone):
        found, whole = self.pick(clone)
        if found and found.status == "current":
            stored = clone._snapshot().find(found.id, found.file).entry.body
            result = clone.forget_many([found.id])
            remains = " ".join(result.remains)
            if found.subject == "A note":  # its earlier versions go too
                self.unsure |= marks(saved_text(result))
            gone = marks(stored)
            if whole.id in self.repeats:
                # A written finding outlives an answer that quotes it among much else, and is named.
                quoting = [f for f in self.findings(clone) if marks(f.body) & gone]
                assert all(f.file in remains for f in quoting)
                self.unsure |= gone & self.quoted
                gone -= self.quoted
            self.removed_whole.add(found.id)
            self.note_forgotten(clone, gone, is_whole=found.id == whole.id)

    def forget_text(self, clone):
        found, _ = self.pick(clone)
        if found and marks(found.body):
            mark = self.chance.choice(sorted(marks(found.body)))
            before = self.stored_marks(clone)
            result = clone.forget_many(text=mark.upper())
            saved = marks(saved_text(result))
            assert mark in saved and before - self.stored_marks(clone) <= saved
            self.note_forgotten(clone, saved - self.stored_marks(clone), is_whole=True)

    def stored_marks(self, clone):
        snapshot = clone._snapshot()
        return marks(" ".join(snapshot.find(f.id, f.file).entry.body for f in self.findings(clone)))

    def note_forgotten(self, clone, gone, *, is_whole):
        self.forgotten |= gone
        if is_whole:
            self.removed_whole |= gone
        for mark in gone:
            assert clone.holds(mark) == []

    def may_be_gone(self, mark):
        """Whether it was added to a finding that was removed whole, here or elsewhere."""
        neighbours = self.added_to.get(mark, set())
        return bool(neighbours & self.removed_whole) or any(map(self.may_be_gone, neighbours))


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", 2))))
def test_removed_words_stay_removed_private_ones_stay_here_and_all_others_stand(team, seed):
    chance = random.Random(seed)
    clones = [team.clone(name) for name in "abc"]
    tracking.share_captured(clones[2].location, wanted=True)
    story = Story(chance, sharing=clones[2])
    for step in chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        clone = chance.choice(clones)
        print(step, clone.folder.name)
        getattr(story, step)(clone)
    for clone in clones * 3:
        clone.sync()

    assert story.home
    history = team.git("log", "-p", "refs/mailbox/v1")
    assert not marks(history) & (story.private | story.unshared)
    for mark in story.forgotten:
        assert not team.holds(mark), mark
    for clone in clones:
        assert clone.sync().text().startswith("Already in step")
        for mark in story.forgotten | (story.private - story.unsure):
            assert clone.holds(mark) == [], mark
        for mark in story.retracted - story.unsure - story.kept:
            assert not clone.tells(mark), (mark, clone.folder.name)
        standing = marks(" ".join(f.body for f in story.findings(clone) if f.status == "current"))
        for mark, home in story.home.items():
            is_here = home is clone or mark not in story.unshared
            if is_here and mark not in story.forgotten | story.retracted | story.unsure:
                assert mark in standing or story.may_be_gone(mark), (mark, clone.folder.name)
