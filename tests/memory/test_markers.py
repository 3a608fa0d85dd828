"""A marker refers to findings by id, and quotes none."""

from mailbox_vault.memory.store.archive import archive
from tests.support import finding_lines


def test_an_updated_marker_loses_the_subjects_that_an_earlier_release_listed(vault, root):
    first = vault.write("scout", "The zebra is slow")
    marker = vault.archive("scout")
    marker.write_text(marker.read_text().replace(f"[{first.id}]", f"[{first.id}] {first.subject}"))
    second = vault.write("scout", "The zebra is idle")
    archive(vault.location, "scout", marker=marker.relative_to(root).as_posix())
    assert finding_lines(marker.read_text()) == [f"- [{second.id}]", f"- [{first.id}]"]


def test_forget_takes_a_findings_line_out_in_either_form(vault):
    old, new, other = (vault.write("scout", subject) for subject in ("Old", "New", "Other"))
    marker = vault.archive("scout")
    marker.write_text(marker.read_text().replace(f"[{old.id}]", f"[{old.id}] Old"))
    vault.forget(old.id)
    vault.forget(new.id)
    assert finding_lines(marker.read_text()) == [f"- [{other.id}]"]
