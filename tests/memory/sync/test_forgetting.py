"""`forget` and `rename`, in one clone and across two."""

import json

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.memory.store import captured
from mailbox_vault.memory.store.forgotten import Forgotten
from mailbox_vault.memory.store.writer import Writer
from tests.memory.sync.team import sync_all
from tests.support import is_private, mailbox_json, old_entry, put

DAY = "scout/2026-04-13_findings.md"
THREE_PARTS = "\n\n".join(
    f"The {name} service " + f"has a {name} setting that matters, " * 8 + "and that is all."
    for name in ("alpha", "zebra", "gamma")
)


def capture(clone, text, agent="scout"):
    with Writer(clone.location) as writer:
        return captured.capture(writer, agent, "run", [captured.Answer(text)])[0][0]


def only_id(clone, words):
    return clone.search(words, withdrawn=True)[0].id.partition(".")[0]


def written(clone, text):
    return clone.write("scout", "Services", text).id


def by_a_script(clone, text):
    other = old_entry("Neighbour", "2026-04-13T03:00:00Z", "stays")
    put(clone.path / DAY, other + old_entry("Services", "2026-04-13T03:10:00Z", text))
    return only_id(clone, "zebra")


def as_a_report(clone, text):
    put(clone.path / "scout/2026-04-13_services.md", f"# Services\n\n{text}\n")
    return only_id(clone, "zebra")


@pytest.mark.parametrize("store", [written, capture, by_a_script, as_a_report])
@pytest.mark.parametrize("part", ["", ".2"], ids=["whole", "part"])
def test_forgotten_text_leaves_the_vault_its_copies_its_index_and_other_clones(
    ann, bob, store, part
):
    id = store(ann, THREE_PARTS)
    ann.write("scout", "Unrelated")
    ann.retract(id + part, "zebra is gone")
    ann.clear("scout")
    ann.restore("scout")
    for clone in (ann, bob):
        clone.sync()
        clone.search("zebra")
    folder = ann.forget(id + part)
    assert ann.holds("zebra") == [] and is_private(folder)
    assert "zebra setting" in next(folder.iterdir()).read_text()
    ann.git("clean", "-fdxq")
    for clone in (bob, ann, bob):
        clone.sync()
        clone.restore("scout")
    assert ann.holds("zebra") == bob.holds("zebra") == [] and ann.doctor() == bob.doctor() == []
    assert "Unrelated" in bob.subjects() and bool(ann.holds("gamma")) == bool(part)
    if part:
        assert "alpha setting" in ann.show(id).body
    assert id in Forgotten.load(ann.location)


def test_forget_works_without_git_and_takes_the_subject_out_of_markers(tmp_path, mailbox):
    box = ("--vault", tmp_path / "box")
    id = mailbox_json("write", "scout", "The zebra subject", *box)["id"]
    mailbox("archive", "scout", *box)
    assert mailbox_json("forget", id, *box)["id"] == id
    assert not [p for p in box[1].rglob("*") if p.is_file() and b"zebra" in p.read_bytes()]
    assert id in mailbox("forget", id, *box, status=1).stderr


def test_forgetting_a_correction_leaves_the_wrong_finding_withdrawn(ann):
    first = ann.write("scout", "First", pin=True)
    second = ann.write("scout", "Second", supersedes=first.id)
    third = ann.write("scout", "Third", supersedes=second.id)
    ann.forget(second.id)
    assert ann.subjects() == ["Third"] and ann.show(third.id).pinned and ann.doctor() == []
    ann.forget(first.id)
    assert ann.show(third.id).pinned and ann.doctor() == []
    ann.forget(ann.write("scout", "Fourth", supersedes=third.id).id)
    assert ann.subjects() == [] and ann.doctor() == []


def test_forgetting_what_was_kept_takes_its_captured_original_too(ann):
    ann.forget(ann.keep(capture(ann, THREE_PARTS) + ".2").id)
    assert ann.holds("zebra") == [] and ann.holds("gamma") and ann.doctor() == []


def test_another_clones_pin_or_clear_does_not_outlive_a_forget(ann, bob):
    id = written(ann, "zebra")
    sync_all(ann, bob)
    bob.pin(id)
    bob.clear("scout")
    ann.forget(id)
    sync_all(ann, bob)
    assert bob.holds("zebra") == [] and bob.files() == {} and bob.doctor() == []


def test_forget_drops_ledger_lines_about_a_finding_that_has_gone(ann):
    line = '{"v": 1, "op": "pin", "id": "k3x9q2md", "file": "%s", "time": "2026-04-13T03:10:00Z"}'
    put(ann.path / "ledger.jsonl", line % DAY + "\n")
    ann.sync()
    ann.forget("k3x9q2md")
    ann.sync()
    assert ann.doctor() == [] and ann.files() == {}


def test_after_a_rename_ids_pins_orders_copies_and_mail_follow_in_every_clone(ann, bob):
    ours, old = ann.write("scout", "Ours", pin=True).id, by_a_script(ann, "zebra")
    ann.retract(old)
    put(ann.path / "scout/2026-04-13_services.md", "# Report\n\nAbout walruses.\n")
    ann.pin(only_id(ann, "walruses"))
    ann.retract(said := capture(ann, THREE_PARTS))
    ann.orders("scout", "Be brief.")
    ann.mail.send("scout", "Still waiting")
    ann.sync()
    bob.sync()
    for before, after in (("scout", "ranger"), ("ranger", "scout"), ("scout", "Ranger")):
        assert ann.rename(before, after) == after
        ann.git("clean", "-fdxq")
        for clone in (ann, bob):
            clone.sync()
            assert clone.doctor(fix=True) == [] and [row.agent for row in clone.list()] == [after]
            assert clone.show(ours).pinned and clone.show(old).status == "retracted"
            assert "(pinned) Report" in clone.load(after) and clone.orders(after) == "Be brief."
        assert ann.show(said).status == "retracted" and ann.list()[0].unread == 1


def test_renaming_to_an_existing_agent_merges_the_two(mailbox, vault, root):
    for agent in ("scuot", "scout"):
        vault.write(agent, f"By {agent}")
        vault.orders(agent, f"Orders of {agent}.")
        vault.context(agent, f"Context of {agent}.")
        put(root / agent / "x_findings.md", f"# Report of {agent}")
    assert "scout" in mailbox("rename", "scuot", "SCOUT").stdout
    assert vault.doctor(fix=True) == [] and [row.agent for row in vault.list()] == ["scout"]
    assert len(vault.read("scout").findings) == 4
    assert vault.orders("scout") == "Orders of scout.\nOrders of scuot."
    assert [version.text for version in vault.context_history("scout")] == ["Context of scuot."]


def test_rename_changes_a_names_case_and_joins_twin_folders(vault, root):
    vault.write("scout", "One")
    put(root / "SCOUT/2026-04-13_notes.md", "# Two")
    vault.rename("scout", "Scout")
    assert [row.agent for row in vault.list()] == ["Scout"] and vault.doctor() == []
    assert len(vault.read("scout").findings) == 2


@pytest.mark.parametrize(
    ("old", "new"), [("nobody", "x"), ("scout", "a/b"), ("scout", "all"), ("all", "x")]
)
def test_a_rename_that_cannot_be_changes_nothing(ann, old, new):
    ann.write("scout", "One")
    ann.write("all", "Two")
    before = ann.files()
    with pytest.raises(MailboxError):
        ann.rename(old, new)
    assert ann.files() == before


@pytest.mark.parametrize(
    ("layout", "encoding"),
    [({"sort_keys": True}, "utf-8"), ({"separators": (",", ":")}, "utf-8"), ({}, "utf-16")],
    ids=["sorted", "compact", "wide"],
)
def test_a_list_of_removals_that_another_tool_saved_still_hides_what_was_forgotten(
    vault, root, project, layout, encoding
):
    vault.write("scout", "Unrelated")
    gone = vault.write("scout", "Services", THREE_PARTS)
    before = (root / gone.file).read_text()
    vault.forget(gone.id)
    (removals,) = project.glob(".git/mailbox-vault/*/removals.jsonl")
    lines = [json.dumps(json.loads(line), **layout) for line in removals.read_text().splitlines()]
    removals.write_bytes("\r\n".join(lines).encode(encoding))
    put(root / gone.file, before)  # as an older branch has it
    assert [found.subject for found in vault.read("scout").findings] == ["Unrelated"]
