"""Dismissals in a team, also one with clones on earlier releases."""

import os
import time

from tests.memory.sync.team import sync_all
from tests.support import put, run_release, source_of_release


def dismiss_one_of_each(clone):
    """Dismiss a pair, a finding whose code has changed, and a hand-off. Gives the pair's ids."""
    put(clone.folder / "refresh.py", "def refresh_now():\n    return 1\n")
    clone.write("scout", "Retries for ever", "See `refresh_now` in refresh.py.")
    put(clone.folder / "refresh.py", "def refresh_now():\n    return 2\n")
    os.utime(put(clone.path / "scout/context.md", "Half way."), (time.time() - 20 * 86400,) * 2)
    ids = [clone.write("scout", f"TTL is {n} s", pin=True).id for n in (600, 900)]
    assert len(clone.dismiss(*(id for concern in clone.review() for id in concern.ids))) == 3
    return ids


def test_dismissals_reach_a_teammate_and_come_back_after_git_clean(ann, bob):
    dismiss_one_of_each(ann)
    ann.commit()
    ann.git("push", "origin", "HEAD:main")
    bob.git("pull")
    sync_all(ann, bob)
    ann.git("clean", "-fdx")
    assert ann.review() == bob.review() == []
    put(bob.folder / "refresh.py", "LIMIT = 3\n\n\ndef refresh_now():\n    return 2\n")
    assert bob.review() == []
    put(bob.folder / "refresh.py", "def refresh_now():\n    return 3\n")
    assert [concern.kind for concern in bob.review()] == ["changed"]


def passes_over(release, folder, *arguments):
    done = run_release(release, *arguments, cwd=folder)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_the_second_release_passes_them_on_without_a_complaint(ann, bob, second_release):
    first, second = dismiss_one_of_each(ann)
    ann.sync()
    passes_over(second_release, bob.folder, "sync")
    passes_over(second_release, bob.folder, "doctor", "--fix")
    assert passes_over(second_release, bob.folder, "load", "scout").count("(pinned)") == 2
    passes_over(second_release, bob.folder, "unpin", second)
    passes_over(second_release, bob.folder, "sync")
    ann.sync()
    assert ann.review() == [] and ann.files() == bob.files()
    assert ann.show(first).pinned and not ann.show(second).pinned


def test_the_first_release_reads_them_in_a_tracked_vault(team, tmp_path_factory):
    release = source_of_release("4bcfabc", tmp_path_factory.mktemp("first-release"))
    ann = team.clone("ann", untracked=False)
    for id in dismiss_one_of_each(ann):
        shown = passes_over(release, ann.folder, "show", id)
        assert "(pinned)" in shown and "unpinned" not in shown
    passes_over(release, ann.folder, "doctor", "--fix")
    assert ann.review() == []
