"""A removal is about words: they stay out under any agent, path or id, and in any clone."""

import pytest

from mailbox_vault import MailboxError
from tests.memory.importers import made_up
from tests.memory.sync.team import sync_all
from tests.memory.sync.test_forgetting import THREE_PARTS, as_a_report, by_a_script, written
from tests.support import capture, put, run_release

pytestmark = pytest.mark.slow

REPORT = "scout/2026-04-13_services.md"
ANSWER = "The zebra account is billed twice because the retry has no idempotency key."


def stored(clone):
    return [f.body for box in clone.read_all(limit=None) for f in box.findings]


@pytest.mark.parametrize("store", [written, by_a_script, as_a_report])
def test_two_clones_forget_different_parts_of_one_finding(ann, bob, store):
    id = store(ann, THREE_PARTS)
    sync_all(ann, bob)
    ann.forget(f"{id}.1")
    bob.forget(f"{id}.2")
    sync_all(ann, bob)
    assert ann.holds("zebra|alpha") == bob.holds("zebra|alpha") == []
    assert sum("gamma" in body for body in stored(bob)) == 1


@pytest.mark.parametrize("store", [written, by_a_script, as_a_report])
@pytest.mark.parametrize("first", ["forgetter", "editor"])
def test_a_forgotten_part_stays_out_of_another_clones_edit(team, ann, bob, store, first):
    id = store(ann, THREE_PARTS)
    sync_all(ann, bob)
    ann.forget(f"{id}.2")
    bob.edit(bob.show(id).file, "The gamma service", "The edited gamma service")
    sync_all(*([ann, bob] if first == "forgetter" else [bob, ann]))
    assert ann.holds("zebra") == bob.holds("zebra") == [] and not team.holds("zebra")
    assert ["edited gamma" in body for body in stored(ann) if "alpha" in body] == [True]


def test_both_versions_of_an_edited_finding_outlast_a_forgotten_part(ann, bob):
    id = written(ann, THREE_PARTS)
    sync_all(ann, bob)
    ann.edit(ann.show(id).file, "The gamma service", "The walrus service")
    bob.edit(ann.show(id).file, "The gamma service", "The okapi service")
    sync_all(ann, bob)
    ann.forget(f"{id}.2")
    sync_all(ann, bob)
    assert bob.tells("walrus") and bob.tells("okapi") and bob.holds("zebra") == []


@pytest.mark.parametrize("store", [written, by_a_script])
def test_a_retracted_edit_stays_so_when_it_becomes_the_second_version(ann, bob, store):
    id = store(ann, THREE_PARTS)
    sync_all(ann, bob)
    ann.edit(ann.show(id).file, "The gamma service", "The walrus service")
    bob.edit(ann.show(id).file, "The gamma service", "The okapi service")
    bob.retract(id)
    sync_all(ann, bob)
    assert len(stored(ann)) > 1 and not ann.tells("okapi") and not ann.tells("zebra")


@pytest.mark.parametrize("change", ["edit", "rename", "pin"])
@pytest.mark.parametrize("removal", ["forget", "retract"])
@pytest.mark.parametrize("first", ["remover", "other"])
def test_a_removed_report_does_not_return(team, ann, bob, change, removal, first):
    id = as_a_report(ann, ANSWER)
    sync_all(ann, bob)
    getattr(ann, removal)(id)
    if change == "pin":
        bob.pin(id)
    elif change == "edit":
        bob.edit(REPORT, "twice", "three times")
    else:
        bob.rename("scout", "ranger")
    if first == "other":
        bob.sync()
    sync_all(ann, bob)
    assert not ann.tells("zebra") and not bob.tells("zebra")
    if removal == "forget":
        assert ann.doctor() == bob.doctor() == []
        assert ann.holds("zebra") == bob.holds("zebra") == [] and not team.holds("zebra")


def test_a_new_report_in_the_place_of_a_forgotten_one_stands(ann, bob):
    id = as_a_report(ann, ANSWER)
    sync_all(ann, bob)
    ann.forget(id)
    put(bob.path / REPORT, "# Ferries\n\nWalruses block our slipway at low tide.\n")
    sync_all(ann, bob)
    assert ann.tells("Walruses")
    bob.retract(id)
    sync_all(ann, bob)
    assert not ann.tells("Walruses")


@pytest.mark.parametrize("removal", ["forget", "retract"])
def test_a_removed_answer_is_not_captured_again_under_any_name_or_wrapping(ann, removal):
    getattr(ann, removal)(capture(ann, "scout", "one", ANSWER))
    ann.write("scout", "Something else")
    ann.rename("scout", "ranger")
    assert capture(ann, "ranger", "two", ANSWER) is None
    assert capture(ann, "lead", "three", f"- **{ANSWER.upper()}**") is None
    capture(ann, "lead", "four", f"Walruses block the slipway at low tide.\n\n> {ANSWER}")
    assert ann.tells("Walruses") and not ann.tells("zebra")


def test_undoing_a_retraction_lets_the_repeats_stand_too(ann):
    first, second = (capture(ann, agent, "run", ANSWER) for agent in ("scout", "lead"))
    ann.retract(first)
    assert ann.show(second).status == "retracted"
    with pytest.raises(MailboxError, match=f"retract {first} --undo"):
        ann.retract(second, undo=True)
    ann.retract(first, undo=True)
    assert ann.show(second).status == "current"


def test_retracting_one_of_two_reports_that_say_the_same_leaves_the_other(ann):
    id = as_a_report(ann, ANSWER)
    put(ann.path / "builder/2026-04-13_services.md", (ann.path / REPORT).read_text())
    ann.retract(id, "a repeat")
    assert ann.subjects() == ["Services"]


def test_import_does_not_bring_back_an_answer_that_was_forgotten_under_another_name(ann, home):
    ann.forget(capture(ann, "builder", "run", ANSWER))
    transcript = made_up.claude(home, ann.folder, made_up.turn("Why twice?", ANSWER))
    assert ann.import_from(transcript).sources[0].captured == 0 and ann.holds("zebra") == []


@pytest.mark.parametrize("removal", ["forget", "retract"])
@pytest.mark.parametrize("committed", [True, False])
def test_a_notes_removed_part_stays_out_once_the_note_gains_a_line(ann, removal, committed):
    note = put(ann.folder / "notes/services.md", f"# Services\n\n{THREE_PARTS}\n")
    if committed:
        ann.commit()
    ann.import_from(note)
    getattr(ann, removal)(ann.search("zebra")[0].part)
    put(note, note.read_text() + "\nWalruses block the slipway at low tide.\n")
    for _ in range(2):
        ann.import_from(note)
    assert ann.tells("Walruses") and ann.tells("gamma") and not ann.tells("zebra")
    assert ann.subjects() == ["Services"] and ann.doctor() == []


def test_a_retracted_note_stays_so_though_another_clone_imports_its_next_version(ann, bob):
    note = put(bob.folder / "notes/billing.md", f"# Billing\n\n{ANSWER}\n")
    bob.commit()
    bob.import_from(note)
    sync_all(bob, ann)
    ann.retract(ann.search("zebra")[0].id)
    put(note, note.read_text() + "\nWalruses block the slipway at low tide.\n")
    bob.import_from(note)
    sync_all(bob, ann)
    assert bob.tells("Walruses") and not bob.tells("zebra")


def test_a_write_may_state_removed_words_again_and_says_so(ann, bob):
    ann.forget(ann.write("scout", "Billing", ANSWER).id)
    again = ann.write("scout", "Billing", ANSWER)
    assert "words that were forgotten" in ann.notices[-1]
    ann.git("clean", "-fdxq")
    sync_all(ann, bob)
    assert bob.show(again.id).body == ANSWER
    bob.retract(again.id)
    assert bob.write("lead", "Billing", ANSWER).status == "current"
    assert any(f"withdrawn in {again.id}" in notice for notice in bob.notices)


def test_forget_leaves_a_correction_whole_and_what_only_shares_a_line(ann):
    wrong = ann.write("scout", "Services", THREE_PARTS)
    right = ann.write("scout", "Right", THREE_PARTS.replace("zebra", "horse"), supersedes=wrong.id)
    other = ann.write("lead", "Gamma", THREE_PARTS.split("\n\n")[2] + "\n\nAnd walruses.")
    result = ann.forget_many([wrong.id])
    assert ann.holds("zebra") == [] and [taken.id for taken in result.taken] == [wrong.id]
    assert (ann.show(right.id).body, ann.show(other.id).body) == (right.body, other.body)
    assert other.file in result.remains[0]


@pytest.mark.parametrize("part", ["", ".2"])
def test_a_kept_copy_and_its_original_go_together_whoever_forgets_which(team, ann, bob, part):
    id = capture(ann, "lead", "run", THREE_PARTS, "What of the zebra service?")
    ann.keep(id + part)
    assert len(ann.forget_many([id]).taken) == 2
    ann.sync()
    assert ann.holds("zebra") == [] and not team.ever_held("zebra")
    text = THREE_PARTS.replace("zebra", "okapi").replace("setting", "switch")
    kept = ann.keep(capture(ann, "lead", "run", text, "What of the okapi service?") + part)
    ann.sync(), bob.sync()
    bob.forget(kept.id)
    for clone in (bob, ann):
        clone.sync()
    assert ann.holds("okapi") == [] and ann.doctor() == [] and ann.tells("gamma") == bool(part)


@pytest.mark.parametrize("named", ["original", "copy"])
def test_a_part_leaves_both_an_answer_and_its_kept_copy(ann, bob, named):
    original = capture(ann, "lead", "run", THREE_PARTS)
    copy = ann.keep(original).id
    ann.sync(), bob.sync()
    ann.forget(f"{original if named == 'original' else copy}.2")
    ann.sync(), bob.sync()
    assert ann.holds("zebra") == bob.holds("zebra") == [] and bob.tells("gamma")


def test_the_subject_leaves_the_marker_that_another_clone_wrote_with_an_earlier_release(ann, bob):
    id = ann.write("scout", "The zebra plan").id
    sync_all(ann, bob)
    marker = f"# Session End\n\n## Written since the last archive\n\n- [{id}] The zebra plan\n"
    put(bob.path / "scout/2026-04-13_100000_session-end.md", marker)
    bob.sync()
    ann.forget(id)
    sync_all(ann, bob)
    assert ann.holds("zebra") == bob.holds("zebra") == []


def test_an_old_branch_that_tracks_the_vault_tells_nothing_removed_and_can_be_left(team):
    ann = team.clone("ann", untracked=False)
    gone, wrong, later, liked = (ann.write("scout", f"The {x} plan") for x in ("zebra", *"abc"))
    parts = ann.write("scout", "Services", THREE_PARTS.replace("zebra", "okapi"))
    ann.pin(wrong.id)
    ann.orders("scout", "Be brief.")
    ann.commit()
    ann.git("branch", "old")
    ann.untrack().git("rm", "-rq", "--cached", "ψ")
    ann.commit()
    ann.forget_many([gone.id, f"{parts.id}.2"])
    ann.git("switch", "old")
    assert not ann.tells("zebra") and not ann.tells("okapi") and ann.tells("gamma")
    ann.retract(wrong.id)
    ann.pin(liked.id)
    ann.forget(later.id)
    ann.orders("scout", "Be kind.", add=True)
    assert ann.git("status", "--porcelain") == ""
    for branch in ("old", "main"):
        ann.git("switch", branch)
        assert ann.subjects() == ["Services", "The c plan"] and ann.show(liked.id).pinned
        assert ann.orders("scout") == "Be brief.\nBe kind."
    assert ann.holds("zebra|okapi|The b plan") == []


def test_forgotten_text_that_git_puts_back_in_a_tracked_vault_is_hidden_until_it_is_fixed(team):
    ann = team.clone("ann", untracked=False)
    id = ann.write("scout", "Billing", ANSWER).id
    ann.commit()
    ann.forget(id)
    ann.git("reset", "--hard")
    assert not ann.tells("zebra")
    assert [(p.kind, p.fixed) for p in ann.doctor(fix=True)] == [("forgotten-text", True)]
    assert ann.holds("zebra") == []


def test_the_second_release_takes_what_was_done_to_the_users_words(team, ann, second_release):
    bob = team.clone("bob")
    ann.location.record_choices(share_captured=True)
    kept, wrong, gone = (
        capture(
            ann, "lead", "run", f"Understood, case {len(animal)}.", f"we never feed the {animal}"
        )
        for animal in ("yak", "okapi", "zebras")
    )
    ann.sync()
    ann.pin(f"{kept}.0"), ann.retract(f"{wrong}.0"), ann.forget(f"{gone}.0")
    ann.sync()
    for verb in ("sync", "doctor"):
        done = run_release(second_release, verb, cwd=bob.folder)
        assert done.returncode == 0, done.stdout + done.stderr
    assert (
        "(pinned) we never feed the yak"
        in run_release(second_release, "load", "lead", cwd=bob.folder).stdout
    )
    assert bob.holds("zebra") == [] and not bob.tells("okapi")


def test_a_clone_on_the_second_release_goes_on_syncing_and_brings_nothing_back(
    team, ann, second_release
):
    bob = team.clone("bob")

    def old(*arguments):
        done = run_release(second_release, *arguments, cwd=bob.folder)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    id = written(ann, THREE_PARTS)
    wrong = ann.write("scout", "The okapi is a horse")
    ann.archive("scout")
    ann.sync()
    old("sync")
    ann.forget(f"{id}.2")
    ann.retract(wrong.id, "It is not.")
    ann.sync()
    bob.edit(ann.show(id).file, "The gamma service", "The edited gamma service")
    old("write", "scout", "From the earlier release")
    old("sync")
    ann.sync()
    assert ann.holds("zebra") == [] and not team.holds("zebra") and ann.tells("edited")
    old("sync")
    assert bob.holds("zebra") == [] and bob.files() == ann.files()
    assert "okapi" not in old("load", "scout") and "No problems" in old("doctor")
    old("forget", id)
    old("sync")
    ann.sync()
    assert ann.subjects() == ["From the earlier release"] and ann.holds("gamma") == []
