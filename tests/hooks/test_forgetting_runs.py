"""`forget` after real sessions: nothing that was made from the text remains."""

import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from mailbox_vault.hooks import history
from tests.hooks.support import bodies
from tests.memory.sync.test_forgetting import THREE_PARTS
from tests.support import capture, mailbox_json, put

pytestmark = pytest.mark.slow

PROMPT = "Why is the Globex account billed twice every month?"
ANSWER = "Globex is billed twice because the retry in billing.py has no idempotency key."
NEXT = "The retry now sends an idempotency key, and a test covers it."


def holding(project, word="globex"):
    """Our files in which the word stands, in any case, packed or not."""
    found = []
    for folder in (project / "ψ", project / ".git/mailbox-vault"):
        for path in filter(Path.is_file, folder.rglob("*")):
            data = path.read_bytes()
            if path.parent.name == "versions" and path.name != "notes":
                data = zlib.decompress(data)
            if word.encode() in data.lower():
                found.append(path.name)
    return found


@pytest.fixture
def talk(project, vault, session):
    """A session that names a customer, and a short prompt after that. Gives the answer's id."""
    put(project / "billing.py", "CUSTOMER = 'Globex'\n")
    vault.write("lead", "An account is billed twice in a month with two retries")
    session.start()
    session.prompt(PROMPT)
    session.answer(f"{ANSWER}\n\n## Else\n\nThe invoice template needs a new logo before March.")
    session.prompt("Yes, do that")
    session.answer(NEXT)
    vault.mail.send("scout", "So that there is a copy of the mail")
    return vault.search("idempotency key billing.py twice", "lead")[0].id


@pytest.mark.parametrize("has_ended", [False, True])
@pytest.mark.parametrize("way", ["id", "part", "text"])
def test_nothing_made_from_a_forgotten_answer_remains(
    project, vault, mailbox, session, talk, way, has_ended
):
    if has_ended:
        session.end()
    arguments = {"id": [talk], "part": [f"{talk}.1"], "text": ["--text", "GLOBEX"]}[way]
    before = holding(project)
    dry = mailbox_json("forget", *arguments, "--dry-run")
    assert holding(project) == before and len(before) >= 4 and dry["path"] is None
    done = mailbox_json("forget", *arguments)
    assert (done["taken"], done["also"]) == (dry["taken"], dry["also"])
    assert holding(project) == [] and vault.doctor() == []
    assert ANSWER in next(Path(done["path"]).iterdir()).read_text()
    newest = vault.read("lead").findings[0]
    assert (newest.body, newest.asked) == (NEXT, "Yes, do that") and newest.id in done["also"][0]
    assert bool(holding(project, "logo")) == (way != "id")


def test_forget_says_where_the_words_still_stand(project, vault, mailbox, talk):
    vault.orders("lead", "Never write to Globex.")
    message = vault.mail.send("scout", "About Globex")
    done = mailbox("forget", "--text", "Globex")
    assert f"- [{talk}.1] lead: Globex is billed" in done.stdout
    assert "lead/standing-orders.md" in done.stderr and message.id[:8] in done.stderr


def test_a_forgotten_phrase_is_neither_stored_nor_banned(project, vault, talk):
    vault.write("lead", "Globex")
    vault.write("lead", "Globexia is another firm")
    vault.retract(vault.write("lead", "A guess").id, "globex_client says no")
    vault.forget_many(text="Globex")
    assert {f.subject for f in vault.search("Globexia")} == {"Globexia is another firm"}
    assert vault.show(vault.search("guess", withdrawn=True)[0].id).history[0].why is None
    later = "`Globex` has paid.\n\n## Globex\n\nNothing is open."
    assert vault.show(capture(vault, "lead", "later", later)).body == later


@pytest.mark.parametrize("name", ["answer", "session"])
def test_a_run_is_forgotten_with_its_subagents_and_no_other(
    project, vault, mailbox, session, new_session, talk, name
):
    session.subagent(task="Look into Globex").run("Globex has two contracts, and both are active.")
    written = vault.write("lead", "Retries need a key")
    session.step()
    session.end()
    other = new_session()
    other.start(), other.answer("The slipway is blocked by walruses at low tide.")
    done = mailbox("forget", "--run", talk if name == "answer" else session.id)
    assert holding(project) == holding(project, "idempotency") == []
    assert written.id in done.stderr and "walruses" in bodies(vault, "lead")[0]
    assert len(history.recent(vault._snapshot(), 10)) == 1 and vault.doctor() == []
    assert not list(vault.path.glob("*/*_session-end.md"))
    assert "no run has the id" in mailbox("forget", "--run", session.id, status=1).stderr


def test_housekeeping_takes_only_old_captured_text_and_bans_nothing(project, vault, mailbox):
    long_ago = datetime.now(UTC) - timedelta(days=100)
    old, chosen, wrong = (
        capture(vault, "lead", "old", f"The {name} queue drops jobs at a restart.", time=long_ago)
        for name in ("walrus", "okapi", "zebra")
    )
    capture(vault, "lead", "new", NEXT)
    vault.keep(chosen)
    vault.retract(wrong)
    done = mailbox_json("forget", "--before", "90 days")
    assert {taken["id"] for taken in done["taken"]} == {old, chosen, wrong}
    assert sorted(bodies(vault, "lead")) == ["The okapi queue drops jobs at a restart.", NEXT]
    assert holding(project, "walrus") == [] and vault.doctor() == []
    assert capture(vault, "lead", "new", "The walrus queue drops jobs at a restart.") == old
    assert vault.show(old).status == "current"
    assert capture(vault, "lead", "new", "The zebra queue drops jobs at a restart.") is None


def test_a_run_is_shown_the_words_that_it_was_told_after_an_earlier_part_has_gone(vault, session):
    id = capture(vault, "lead", "old", THREE_PARTS)
    vault.search("zebra")
    assert f"[{id}.2]" in session.prompt("Which zebra setting matters for the zebra service?")
    vault.forget(f"{id}.1")
    told = history.recent(vault._snapshot(), 1)[0].told[-1].text
    assert "zebra service" in told.split("\n")[0] and "alpha" not in told


@pytest.mark.parametrize(
    "arguments", [[], ["k3x9q2md", "--text", "x y"], ["--run", "a", "--before", "today"]]
)
def test_forget_wants_exactly_one_way(mailbox, arguments):
    assert "only one" in mailbox("forget", *arguments, status=2).stderr


def test_a_title_goes_with_the_last_part_under_it(vault):
    first, second, third = THREE_PARTS.split("\n\n")
    text = f"## Ours\n\n{first}\n\n## Globex\n\n{second}\n\n{third}"
    id = capture(vault, "scout", "run", text)
    vault.forget(f"{id}.2")
    assert bodies(vault) == [f"## Ours\n\n{first}\n\n## Globex\n\n{third}"]
    vault.forget(f"{id}.2")
    assert bodies(vault) == [f"## Ours\n\n{first}"]


def test_several_ids_are_forgotten_together_or_not_at_all(vault, mailbox):
    id = vault.write("scout", "Services", THREE_PARTS).id
    mailbox("forget", f"{id}.1", "k3x9q2md", status=1)
    assert "too short" in mailbox("forget", "--text", " ", status=1).stderr
    assert bodies(vault) == [THREE_PARTS]
    mailbox("forget", f"{id}.1", f"{id}.2")
    assert bodies(vault) == [THREE_PARTS.split("\n\n")[2]]
