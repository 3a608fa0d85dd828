"""What is marked private in written memory is stored nowhere, and the writer is told."""

import pytest

from mailbox_vault import MailboxError
from tests.support import made_up_token, put

HIDDEN = '<private reason="x">zebra</private>'


def is_stored(tmp_path):
    return any(b"zebra" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_each_command_leaves_a_passage_out_and_says_so(mailbox, vault, tmp_path):
    wrong = vault.write("scout", "A guess")
    for what, *command in [
        ("subject", "write", "scout", f"Deploys {HIDDEN} fail"),
        ("body", "write", "scout", "The host", HIDDEN),
        ("text", "context", "scout", f"{HIDDEN}Halfway."),
        ("text", "orders", "all", f"Never push.{HIDDEN}"),
        ("text", "orders", "all", "--add", f"Test first.{HIDDEN}"),
        ("reason", "retract", wrong.id, f"Misread {HIDDEN}"),
    ]:
        assert f"marked private in the {what} is left out" in mailbox(*command).stderr
    assert not is_stored(tmp_path)
    block = vault.load("scout")
    for kept in ("Deploys fail", "The host", "Halfway.", "Never push.", "Test first."):
        assert kept in block


def test_the_limits_and_the_secret_guard_judge_only_what_is_kept(vault):
    hidden = f"<private>\n{made_up_token()}\n{'x' * 1_100_000}</private>"
    found = vault.write("scout", f"The key\n{hidden}\nworks", f"See{hidden} the safe.")
    assert (found.subject, found.body) == ("The key works", "See the safe.")
    assert vault.context("scout", f"Halfway.{hidden}") == "Halfway."
    assert vault.retract(found.id, hidden).status == "retracted"


def test_a_text_that_is_all_private_is_refused(mailbox, vault, root):
    assert "all of the subject is marked private" in mailbox("write", "a", HIDDEN, status=1).stderr
    with pytest.raises(MailboxError, match="all of the text is marked private"):
        vault.orders("scout", f" {HIDDEN}\n", add=True)
    assert not root.exists()


def test_a_lone_tag_and_one_in_backticks_are_text_and_mail_is_sent_as_it_is(vault):
    for text in ("A <private> tag hides the rest", "Use `<private>` and `</private>`"):
        assert vault.write("scout", text, text).body == vault.orders("scout", text) == text
    sent = vault.mail.send("scout", HIDDEN, HIDDEN)
    assert (sent.subject, sent.body) == (HIDDEN, HIDDEN)


@pytest.mark.parametrize(
    ("by_hand", "flags", "orders", "history"),
    [
        (f"Never push.\n{HIDDEN}", [], "Test first.", ["Never push."]),
        (f"Never push.{HIDDEN}", ["--add"], "Never push.\nTest first.", ["Never push."]),
        (HIDDEN, [], "Test first.", []),
    ],
)
def test_a_passage_put_in_by_hand_goes_with_the_next_change(
    mailbox, vault, root, tmp_path, by_hand, flags, orders, history
):
    put(root / "scout/standing-orders.md", by_hand)
    said = mailbox("orders", "scout", "Test first.", *flags).stderr
    assert "marked private in the earlier text" in said
    assert vault.orders("scout") == orders
    assert [version.text for version in vault.orders_history("scout")] == history
    assert not is_stored(tmp_path)


def test_a_revert_brings_no_passage_back_from_the_history(vault, root):
    for text in ("Never push. FIRST", "SECOND", "Test first."):
        vault.orders("scout", text)
    history = root / "scout/orders-history.md"
    history.write_text(history.read_text().replace(" FIRST", HIDDEN).replace("SECOND", HIDDEN))
    assert vault.revert_orders("scout") == "Never push."
