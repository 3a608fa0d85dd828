"""Three clones act in random order, are killed at random moments, and end with one memory.

`SYNC_SEEDS=200 pytest tests/memory/sync/test_random_teams.py` tries more orders.
"""

import os
import random
import subprocess
import traceback
from itertools import count

import pytest

from tests.memory.sync.team import sync_all
from tests.support import IS_WINDOWS

pytestmark = pytest.mark.slow

STEPS = 45
KILLED = 9


def survives(action, steps):
    """Run the action in a child that dies at the given change to the disk, or call of git."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, KILLED)
        return status == 0
    clock = count()

    def mortal(function):
        return lambda *a, **k: os._exit(KILLED) if next(clock) == steps else function(*a, **k)

    try:
        for name in ("write", "replace", "rename", "unlink", "utime"):
            setattr(os, name, mortal(getattr(os, name)))
        subprocess.Popen = mortal(subprocess.Popen)
        action()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


class Story:
    """Each body is unique. One that is in neither `kept` nor `gone` may end either way."""

    def __init__(self, chance):
        self.chance, self.numbers = chance, count()
        self.kept, self.gone, self.orders = set(), set(), set()
        self.subjects = {}
        self.withdrawn, self.doomed, self.edited, self.forgotten = set(), set(), set(), set()
        self.cleared, self.may_outlive_a_clear = set(), set()

    def attempt(self, action, most_steps=12):
        """True if the action was acknowledged."""
        if self.chance.random() < 0.25 and not IS_WINDOWS:  # which cannot fork
            return survives(action, self.chance.randrange(most_steps))
        action()
        return True

    def findings(self, clone, agent=None):
        clone.start()
        boxes = [box for box in clone.read_all(limit=None) if agent in (None, box.agent)]
        return sorted((f for box in boxes for f in box.findings), key=lambda f: f.body)

    def pick(self, clone):
        return self.chance.choice(self.findings(clone) or [None])

    def word(self):
        return f"w{next(self.numbers):04}x"

    def write(self, clone, wrong=None):
        agent, subject, body = self.chance.choice(["scout", "builder"]), self.word(), self.word()
        self.subjects[body] = subject
        if self.attempt(lambda: clone.write(agent, subject, body, supersedes=wrong and wrong.id)):
            self.kept.add(body)
            self.withdrawn |= {wrong.subject} if wrong else set()

    def correct(self, clone):
        self.write(clone, self.pick(clone))

    def order(self, clone):
        agent, text = self.chance.choice(["scout", "builder", "all"]), self.word()
        if self.attempt(lambda: clone.orders(agent, text)) and agent != "scout":
            self.orders.add(text)

    def edit(self, clone):
        if found := self.pick(clone):
            self.subjects[body := self.word()] = found.subject
            clone.edit(found.file, found.body, body)
            clone.start()
            self.edited.add(found.subject)
            self.kept.discard(found.body)
            if found.subject not in self.doomed:
                self.kept.add(body)
                self.gone.add(found.body)

    def forget(self, clone):
        if found := self.pick(clone):
            self.doomed.add(found.subject)
            self.kept -= {body for body in self.kept if self.subjects[body] == found.subject}
            if self.attempt(lambda: clone.forget(found.id)):
                self.forgotten.add(found.subject)

    def clear(self, clone):
        if bodies := {f.body for f in self.findings(clone, "scout")}:
            self.kept -= bodies
            if self.attempt(lambda: clone.clear("scout"), 20):
                self.cleared |= bodies

    def rename(self, clone):
        old, new = self.chance.sample(["scout", "ranger"], 2)
        if bodies := {f.body for f in self.findings(clone, old)}:
            self.may_outlive_a_clear |= bodies
            self.attempt(lambda: clone.rename(old, new), 30)

    def clean(self, clone):
        clone.git("clean", "-fdxq")

    def sync(self, clone):
        self.attempt(clone.sync, 40)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", 2))))
def test_clones_end_identical_with_no_write_missing_and_nothing_removed_back(team, seed):
    chance = random.Random(seed)
    clones, story = [team.clone(name) for name in "abc"], Story(chance)
    weights = {"write": 5, "correct": 2, "order": 3, "edit": 2, "forget": 1, "clear": 1}
    weights |= {"rename": 0.5, "clean": 2, "sync": 8}
    for step in chance.choices(list(weights), list(weights.values()), k=STEPS):
        clone = chance.choice(clones)
        print(step, clone.folder.name)
        getattr(story, step)(clone)
    sync_all(*clones)

    found = story.findings(clones[0])
    bodies = {finding.body for finding in found}
    assert story.kept <= bodies
    assert not bodies & story.gone
    assert not bodies & (story.cleared - story.may_outlive_a_clear)
    assert not story.forgotten & {finding.subject for finding in found}
    assert not (story.withdrawn - story.edited) & set(clones[0].subjects())
    everything = b"".join(clones[0].files().values()).decode()
    assert all(text in everything for text in story.orders)
    for clone in clones:
        assert clone.sync().text().startswith("Already in step")
        assert clone.git("status", "--porcelain") == ""
