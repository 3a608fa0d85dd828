"""Several people in one team, all of whose sessions are `lead`."""

from datetime import timedelta

import pytest

from mailbox_vault import Vault
from mailbox_vault.core import times
from mailbox_vault.memory.store.results import is_doubtful
from tests.memory.sync.team import REF, sync_all
from tests.support import git, put, run_mailbox, run_release

ANNS = "The refund path is half done."
BOBS = "The login test still fails."


@pytest.fixture
def person(team):
    return lambda folder, name: team.clone(folder, "-c", f"user.name={name}")


@pytest.fixture
def ann(person):
    return person("ann", "Ann")


@pytest.fixture
def bob(person):
    return person("bob", "Bob")


@pytest.mark.parametrize("at_once", [False, True])
def test_each_person_starts_with_their_own_hand_off_on_any_machine(ann, bob, person, at_once):
    ann.context("lead", ANNS)
    ann.sync()
    if not at_once:
        bob.sync()
        assert ANNS not in bob.load("lead") and "hand-offs: Ann (" in bob.load("lead")
        assert bob.context("lead") == ANNS and "you have saved none" in bob.notices[-1]
    bob.context("lead", BOBS)
    assert not any("rival" in note for note in bob.sync().notes)
    laptop = person("laptop", "Ann")
    sync_all(ann, bob, laptop)
    for clone, own, other in ((ann, ANNS, BOBS), (laptop, ANNS, BOBS), (bob, BOBS, ANNS)):
        assert own in clone.load("lead") and other not in clone.load("lead")
        assert clone.context("lead") == own and clone.doctor() == []
        assert [one.text for one in clone.read("lead").hand_offs] == [other]
        assert len(clone.context_history("lead")) == 1
    laptop.context("lead", "Refunds are done.")
    sync_all(laptop, ann, bob)
    assert ann.context("lead") == "Refunds are done." and bob.context("lead") == BOBS
    page = run_mailbox("read", "lead", cwd=bob.folder).stdout
    assert page.index(BOBS) < page.index("## Saved Context of Ann") < page.index("Refunds are")


def test_the_last_hand_off_stands_whatever_the_clocks_said(ann, bob, monkeypatch):
    now = times.now()
    with monkeypatch.context() as clock:
        for text, ahead in ((ANNS, 3), ("Nearly done.", 3), (ANNS, 3), ("Done.", 0)):
            clock.setattr(times, "now", lambda hours=ahead: now + timedelta(hours=hours))
            ann.context("lead", text)
    sync_all(ann, bob)
    bob.context("lead", BOBS)
    sync_all(bob, ann)
    assert ann.context("lead") == "Done."


def test_a_hand_off_that_is_edited_by_hand_stays_its_editors(ann, bob):
    bob.context("lead", BOBS)
    sync_all(bob, ann)
    ann.context("lead", ANNS)
    ann.edit("lead/context.md", "half", "nearly")
    assert "nearly done" in ann.load("lead")
    sync_all(ann, bob)
    assert bob.context("lead") == BOBS
    bob.context("lead", "The login test passes.")
    sync_all(bob, ann)
    assert "nearly done" in ann.load("lead")


def test_hand_offs_are_told_apart_beside_a_clone_on_the_second_release(ann, bob, old):
    ann.context("lead", ANNS)
    ann.write("lead", "Refunds need a key")
    ann.sync()
    old("sync")
    assert old("context", "lead").strip() == ANNS and "Refunds need" in old("load", "lead")
    old("context", "lead", BOBS), old("sync")
    ann.sync()
    assert ann.context("lead") == ANNS
    assert [(one.person, one.text) for one in ann.read("lead").hand_offs] == [("Bob", BOBS)]
    old("sync"), old("doctor")


def test_another_agents_hand_off_is_the_teams_and_names_who_saved_it(ann, bob):
    bob.context("scout", BOBS)
    sync_all(bob, ann)
    assert f"by Bob) {BOBS}" in ann.load("scout") and "Bob" not in bob.load("scout")


def test_a_finding_names_its_person_to_everybody_else(ann, bob):
    id = ann.write("lead", "Refunds need a key").id
    sync_all(ann, bob)
    assert (bob.show(id).author, bob.show(id).person) == ("lead", "Ann")
    assert "(by Ann) Refunds" in bob.load("lead") and not is_doubtful(bob.show(id))
    for verb in (["show", id], ["search", "refunds"]):
        assert "(by Ann)" in run_mailbox(*verb, cwd=bob.folder).stdout
    assert "Ann" not in ann.load("lead") and ann.show(id).labels == ()


def test_a_change_of_name_is_noticed_even_in_an_included_file(vault, home):
    included = put(home / "work.config", "[user]\nname = Ann\n")
    git("config", "include.path", included)
    assert [vault.write("lead", subject).person for subject in ("A", "B")] == ["Ann", "Ann"]
    put(included, "[user]\nname = Ann (work)\n")
    assert vault.write("lead", "C").person == "Ann (work)"
    git("config", "user.name", "Bob")
    assert "(by Ann [work]) C" in vault.load("lead")


def test_a_finding_names_its_package_to_agents_elsewhere(project, monkeypatch):
    def in_folder(folder):
        (project / folder).mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(project / folder)
        return Vault()

    for package in ("apps/web", "apps/api", "."):
        put(project / package / "package.json", "{}")
    in_folder("apps/web/src").write("lead", "The dev server needs port 3000")
    in_folder("docs/guide").write("lead", "Links are checked in CI")
    assert "(in " not in in_folder("apps/web").load("lead")
    for elsewhere in ("apps/api", "."):
        block = in_folder(elsewhere).load("lead")
        assert "(in apps/web) The dev server" in block and block.count("(in ") == 1


def test_setting_shared_orders_names_the_way_to_keep_them_to_oneself(ann, mailbox):
    arguments = ("orders", "lead", "I am new, explain at length.")
    assert "--user" in run_mailbox(*arguments, cwd=ann.folder).stderr
    assert run_mailbox(*arguments, "--user", cwd=ann.folder).stderr == ""
    assert mailbox(*arguments).stderr == ""  # a project without a remote


def test_two_first_rules_both_hold(ann, bob):
    ann.orders("all", "Run the tests.", add=True)
    bob.orders("all", "Write short commits.", add=True)
    sync_all(ann, bob)
    assert ann.orders("all") == "Run the tests.\nWrite short commits."


@pytest.mark.parametrize("begun_anew", [False, True])
@pytest.mark.parametrize("changer_first", [False, True])
def test_a_changed_rule_does_not_stand_beside_its_old_form(ann, bob, changer_first, begun_anew):
    ann.orders("all", "Deploy straight to prod")
    sync_all(ann, bob)
    ann.orders("all", "Never deploy to prod")
    bob.orders("all", "Use pnpm", add=True)
    first, second = (ann, bob) if changer_first else (bob, ann)
    first.sync()
    if begun_anew:
        first.git("push", "origin", f":{REF}")
    sync_all(second, first)
    assert ann.orders("all") == "Never deploy to prod\nUse pnpm"


def test_a_real_conflict_is_flagged_until_the_orders_are_set_anew(ann, bob, second_release):
    ann.orders("all", "Use npm.\nRun the tests.")
    sync_all(ann, bob)
    ann.orders("all", "Use yarn.\nRun the tests.")
    bob.orders("all", "Use pnpm.\nRun the tests.")
    ann.sync()
    assert "mailbox orders all TEXT" in bob.sync().notes[0]
    assert run_release(second_release, "sync", cwd=ann.folder).returncode == 0
    for block in (
        bob.load("lead"),
        run_release(second_release, "load", "x", cwd=ann.folder).stdout,
    ):
        assert block.index("conflict") < block.index("Use yarn.") < block.index("Use pnpm.")
        assert block.count("Run the tests.") == 1 and "Use npm" not in block
    assert [problem.kind for problem in bob.doctor()] == ["conflict"]
    ann.orders("all", "Use pnpm.\nRun the tests.")
    sync_all(ann, bob)
    assert "conflict" not in bob.load("lead")
