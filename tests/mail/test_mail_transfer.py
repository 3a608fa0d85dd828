import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailbox_vault.core.errors import InvalidError, SecretError
from mailbox_vault.core.location import locate
from mailbox_vault.mail.store.store import Draft, Query, Store
from mailbox_vault.mail.transfer import formats
from tests.support import made_up_token, mailbox_json, put, resource_limit

LETTER = """---
id: 20260502-0900-abc123
from: scout
to: builder
topic: cache-size
status: holding
created: 2026-05-02T09:00:00Z
ref: How big is the café's cache?
labels: [infra, 007]
refs:
  depends_on: [20260501-0900-def456]
---
It keeps filling up.
"""


def envelope(queue, state, name, **more):
    fields = {
        "id": name,
        "from": {"name": "scout"},
        "to": {"name": "builder"},
        "summary": "Logs",
        "message": "See the file.",
        "attachments": [],
        "sent_at": "2026-05-02T09:00:00Z",
    }
    return put(queue / "builder" / state / f"{name}.json", json.dumps(fields | more))


def test_hand_off_queue_is_taken_in_once_with_reasons_for_the_rest(as_, tmp_path, mailbox):
    queue = tmp_path / "queue"
    waiting = envelope(queue, "pending", "first", attachments=["msg-log.json"])
    put(queue / "builder/pending/first/msg-log.json", "{}")
    envelope(queue, "delivered", "second")
    envelope(queue, "pending", "lacking", attachments=["gone.txt"])
    envelope(queue, "pending", "outside", attachments=["../first.json"])
    envelope(queue, "pending", "secret", message=made_up_token())
    put(queue / "builder/pending/torn.json", '{"id": ')
    before = {path: path.read_bytes() for path in queue.rglob("*") if path.is_file()}
    report = mailbox_json("mail", "import", queue)
    assert report["imported"] == 2
    reasons = [skip["reason"] for skip in report["skipped"]]
    for why, words in zip(reasons, ("missing", "bare", "secret", "not valid JSON"), strict=True):
        assert words in why
    assert {path: path.read_bytes() for path in queue.rglob("*") if path.is_file()} == before
    builder = as_("builder")
    [got] = builder.check()
    assert (got.id, got.attachments[0].path.read_text()) == (builder.get("first").id, "{}")
    waiting.unlink()
    envelope(queue, "delivered", "first")
    again = builder.import_from(queue)
    assert (again.imported, again.already_there, builder.get("first").status) == (0, 2, "done")


def test_default_sources_are_the_project_s_trays_and_maw_s_files(as_, project, root):
    put(project / ".claude/inbox/2026-05-02-0900-cache-size.md", LETTER)
    put(project / ".claude/outbox/copy.md", LETTER)
    reply = "---\nto: scout\ntopic: re\nreply_to: 20260502-0900-abc123\n---\n2 GB"
    put(project / ".claude/outbox/2026-05-02-1030-re.md", reply)
    put(project / ".claude/agents/scout.md", "---\nname: scout\n---\n")
    put(root / "tester/msg-1776070000000.json", '{"from": "lead", "text": "Rebase.\\nNow."}')
    old = {"from": "scout", "text": "Clean.", "timestamp": "2026-04-13T09:30:00.000Z", "read": True}
    put(root / "tester/team-alpha-inbox.json", json.dumps([old, 7]))
    lead = as_("lead")
    report = lead.import_from()
    assert (report.imported, report.already_there) == (4, 1)
    assert report.skipped[0][0].endswith("team-alpha-inbox.json (message 2)")
    answer = lead.thread("20260502-0900-abc123")[1]
    assert (answer.sender, answer.time) == ("my project", datetime(2026, 5, 2, 10, 30, tzinfo=UTC))
    assert as_("tester").counts() == (1, 1)
    assert as_("tester").check()[0].subject == "Rebase."


@pytest.mark.parametrize(
    "saved",
    [
        LETTER.encode(),
        LETTER.replace("\n", "\r\n").encode("utf-8-sig"),
        LETTER.encode("utf-16"),
        LETTER.encode("cp1252"),
        ("\n" + LETTER.replace("  dep", "\tdep").replace("status: h", "Status:\tH")).encode(),
        LETTER.replace("2026-05-02T09:00:00Z", "2 May 2026 11:00 +02:00").encode(),
        LETTER.replace("[infra, 007]", "infra, 007").encode(),
    ],
    ids=range(7),
)
def test_ordinary_files_read_like_clean_ones(as_, tmp_path, saved):
    as_("lead").import_from(put(tmp_path / "letter.md", saved))
    got = as_("lead").get("20260502-0900-abc123")
    assert (got.subject, got.body) == ("How big is the café's cache?", "It keeps filling up.\n")
    assert (got.status, got.labels, got.topic) == ("holding", ("infra", "007"), "cache-size")
    assert got.refs == {"depends_on": ["20260501-0900-def456"]}
    assert got.time == datetime(2026, 5, 2, 9, tzinfo=UTC)


def test_export_comes_back_with_everything(as_, tmp_path, project, root):
    scout, builder = as_("scout"), as_("builder")
    files = [put(project / "notes.md", LETTER)]
    ask = scout.send("builder", "Port?", "---\r\n", attachments=files, refs={"n": 1, "s": "1"})
    builder.set_status(builder.reply(ask.id, "8080").id, "holding")
    builder.ack(scout.send("all", "Freeze", ttl=timedelta(days=1)).id, outcome="no")
    scout.delete(scout.send("builder", "Oops", labels=["no"], priority="low").id)
    assert [scout.export_to(tmp_path / "out") for _ in range(2)] == [4, 4]
    assert scout.import_from(tmp_path / "out").already_there == 4
    copy = as_("scout", tmp_path / "other vault")
    assert copy.import_from(tmp_path / "out").to_json()["skipped"] == []
    for message in scout.messages() + scout.messages(deleted=True):
        twin, unplaced = copy.get(message.id), {"attachments": None}
        assert twin.to_json() | unplaced == message.to_json() | unplaced
        assert copy.history(message.id) == scout.history(message.id)
    assert copy.get(ask.id).attachments[0].path.read_text() == LETTER
    with pytest.raises(InvalidError, match="inside the vault"):
        scout.export_to(root / "export")


AWKWARD = st.lists(
    st.sampled_from(
        ["---\n", "\r\n", "\r", "\ufeff", "\0", " ", "\t", "\xa0", ": ", "null", "\x85"]
    )
    | st.text(max_size=4),
    max_size=8,
).map("".join)


@settings(max_examples=50)
@given(AWKWARD.filter(str.strip), AWKWARD)
def test_any_text_survives_export_and_import(tmp_path_factory, subject, body):
    from mailbox_vault.mail.transfer.exporting import export_mail
    from mailbox_vault.mail.transfer.importing import import_mail

    folder = tmp_path_factory.mktemp("trip")
    first, second = Store(locate(folder / "a")), Store(locate(folder / "b"))
    try:
        sent = first.send(Draft("scout", "builder", subject, body))
    except SecretError:
        return
    export_mail(first, folder / "out")
    import_mail(second, [folder / "out"], redact=False)
    assert [message.to_json() for message in second.query(Query())] == [sent.to_json()]


KEYS = ["from", "to", "text", "topic", "created", "timestamp", "refs", "receipts", "history", "id"]
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=12) | st.sampled_from(["0001-01-01T00:00+01:00"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_odd_fields_give_a_message_or_a_reason(fields):
    fields = {"from": "a", "to": "b", "text": "c", "topic": "d"} | fields
    letter = f"---\n{json.dumps(fields)}\n---\n"
    for parse in (
        lambda: formats.from_record(fields, mailbox="b", delivered=False),
        lambda: formats.from_markdown(letter, mailbox="b", outbox=False),
    ):
        try:
            assert isinstance(parse().draft.to, str)
        except InvalidError as error:
            assert str(error).startswith(("it", "an entry"))


def test_export_needs_a_folder(as_, project):
    as_("scout").send("builder", "Hi")
    for path, why in (("", "is empty"), (put(project / "notes", "text"), "is a file")):
        with pytest.raises(InvalidError, match=why):
            as_("scout").export_to(path)
    assert not list(project.glob("*.md"))


@pytest.mark.parametrize(
    "value",
    ["!!timestamp x", "!!float ''", "!!bool x", '"\\UFFFFFFFF"', "!!int 0x" + "f" * 5000],
    ids=range(5),
)
def test_value_that_yaml_trips_over_costs_only_its_file(as_, tmp_path, value):
    put(tmp_path / "inbox" / "odd.md", LETTER.replace("cache-size", value))
    put(tmp_path / "inbox" / "sound.md", LETTER)
    report = as_("lead").import_from(tmp_path / "inbox")
    [(_, why)] = report.skipped
    assert (report.imported, "not valid YAML" in why) == (1, True)


@pytest.mark.parametrize(("name", "limit"), [("big.md", 16), ("msg-1.json", 64)])
def test_file_past_the_limit_is_skipped_by_name(as_, tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate((limit << 20) + 1)
    [(_, why)] = as_("lead").import_from(tmp_path / name).skipped
    assert why == f"it is over the limit of {limit} MiB"


def test_body_past_the_limit_is_skipped_under_a_memory_cap(mailbox, tmp_path):
    cap = resource_limit("RLIMIT_AS", 250 << 20)
    words = "to be " * 2_500_000
    files = [
        put(tmp_path / "big.md", LETTER + words),
        put(tmp_path / "msg-1.json", json.dumps({"from": "scout", "text": words})),
    ]
    said = mailbox("mail", "import", *files, preexec_fn=cap).stdout
    assert said.count("the body is over the limit of 1 MiB") == 2


def test_time_in_1970_survives_export_and_import(as_, tmp_path):
    mail, copy = as_("lead"), as_("lead", tmp_path / "other vault")
    mail.import_from(put(tmp_path / "a.md", LETTER.replace("2026-05-02T09:00:00Z", "0000086400")))
    mail.export_to(tmp_path / "out")
    copy.import_from(tmp_path / "out")
    assert [message.time for message in copy.messages()] == [datetime(1970, 1, 2, tzinfo=UTC)]


def test_letters_in_the_psi_inbox_and_outbox_need_no_subject(as_, project):
    letters = {
        "inbox/a.md": "from: laptop:scout\nto: builder\ntimestamp: 2026-06-01T10:00:00.500Z\n"
        "read: false\n---\n\n[laptop:scout] The port is 8080\nMore.",
        "inbox/b.md": "from: scout (self)\nto: builder (cc: lead)\nread: true\nstatus: pending\n"
        "priority: urgent\ntimestamp: 2026-06-02T17:00+07:00\n---\n# Hand-off",
        "outbox/c.md": "to: tester\ndate: 2026-06-03\n---\nRun it",
        "inbox/note.md": "tags: [idea]\n---\nNo letter",
    }
    for name, text in letters.items():
        put(project / "ψ" / name, f"---\n{text}\n")
    report = as_("lead").import_from()
    assert (report.imported, [path[-7:] for path, _ in report.skipped]) == (3, ["note.md"])
    assert as_("lead").import_from(project / "ψ").already_there == 3
    third, second, first = as_("lead").messages()
    assert (first.sender, first.subject) == ("scout", "The port is 8080")
    assert (second.to, second.subject, second.priority) == ("builder", "Hand-off", "high")
    assert second.time == datetime(2026, 6, 2, 10, tzinfo=UTC)
    assert second.refs["original_to"] == "builder (cc: lead)"
    assert (third.sender, third.to) == (project.name, "tester")
    assert [message.id for message in as_("builder").check()] == [first.id]


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        ("subject: Fix bug #12 today", "Fix bug #12 today"),
        ("Subject: #12 is fixed", "#12 is fixed"),
        ("ref: PR #12", "PR #12"),
        ('subject: "Fix #12" # quoted', "Fix #12"),
    ],
)
def test_a_letters_subject_keeps_what_follows_a_number_sign(as_, project, line, subject):
    put(project / "ψ/inbox/a.md", f"---\nfrom: scout\nto: lead # a comment\n{line}\n---\nText\n")
    as_("lead").import_from()
    assert [(one.to, one.subject) for one in as_("lead").messages()] == [("lead", subject)]


@pytest.mark.parametrize("to", ["to: ann, bob", "to: pc:ann, pc:bob", "to: ann\nTo: bob"])
def test_a_letter_to_several_agents_is_skipped_with_the_cause(as_, project, to):
    put(project / "ψ/inbox/a.md", f"---\nfrom: scout\n{to}\n---\nText\n")
    put(project / "ψ/inbox/b.md", "---\nfrom: scout\nto: lead (cc: ann, bob)\n---\nText\n")
    ((path, why),) = as_("lead").import_from().skipped
    assert path.endswith("a.md") and "several recipients" in why
    assert [one.to for one in as_("lead").messages()] == ["lead"]
