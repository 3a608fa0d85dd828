"""Past sessions become captured text, as if the hooks had been there."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.memory.importers import claude_sessions, codex_sessions, transcripts
from mailbox_vault.memory.importers.importer import SkipError
from mailbox_vault.memory.importers.importing import describe_importable
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer
from tests.memory.importers.made_up import (
    claude,
    claude_folder,
    codex,
    codex_turn,
    event,
    message,
    prompt,
    said,
    save,
    tool,
    turn,
)
from tests.support import git, made_up_token, put, snapshot

TENANT = "The cache key omits the tenant."
PORT = "The preview listens on port 4173."
LOCK = "The migration takes a table lock."


def stored(vault):
    return {(f.agent, f.body, f.asked) for box in vault.read_all(limit=None) for f in box.findings}


def reasons(result):
    return {skipped.reason: skipped.count for skipped in result.skipped}


def test_each_turns_answer_is_kept_with_its_question_and_date_and_out_of_git(vault, home, project):
    lines = [
        *turn("Why is the cache wrong?", TENANT),
        prompt("Summary of the conversation", isCompactSummary=True),
        prompt("<task-notification>done</task-notification>"),
        *said("The index is stale too.", "Rebuild it nightly."),
        prompt("<command-message>qa</command-message><command-name>/qa</command-name>"),
        prompt("The skill's own text", isMeta=True),
        *said(PORT, stop="end_turn"),
        *said("API Error: the upstream is overloaded", isApiErrorMessage=True),
        prompt("Next"),
        *said("The half-written claim about"),
        prompt("[Request interrupted by user]"),
        *turn("<command-name>/mailbox</command-name><command-args>read</command-args>", LOCK),
        *turn("Thanks", "You're welcome!"),
    ]
    claude(home, project, lines)
    before = snapshot(home)
    result = vault.import_from()
    assert stored(vault) == {
        ("lead", TENANT, "Why is the cache wrong?"),
        ("lead", "The index is stale too.\nRebuild it nightly.", "Why is the cache wrong?"),
        ("lead", PORT, "/qa"),
    }
    assert reasons(result) == {"an answer is only a sign-off, or private": 1}
    [found] = vault.search("tenant")
    assert (found.time, found.captured) == (datetime(2026, 3, 4, 12, 6, 7, tzinfo=UTC), True)
    assert not git("status", "--porcelain") and snapshot(home) == before


def test_a_subagents_report_goes_to_its_name_or_type_or_else_to_the_lead(vault, home, project):
    sent = said(tool("SendMessage", to="team-lead", message=PORT))
    handed = said(tool("SubagentHandback", message=LOCK))
    for agent, lines, described in (
        ("a1", turn("Look", TENANT), {"agentType": "Explore"}),
        ("a2", [prompt("Find it"), *sent], {"agentType": "researcher", "name": "scout"}),
        ("a3", [prompt("Audit"), *handed], {"agentType": "kit:auditor"}),
        ("acompact-1", turn("Summarise", "The session was about the cache."), {}),
    ):
        claude(home, project, lines, agent=agent, **described)
    assert reasons(vault.import_from()) == {transcripts.HOUSEKEEPING: 1}
    assert stored(vault) == {
        ("lead", TENANT, "Look"),
        ("scout", PORT, "Find it"),
        ("kit-auditor", LOCK, "Audit"),
    }
    assert "Explore" in str(vault.search("tenant")[0].labels) + vault.load("lead")


def test_a_session_that_opens_with_a_warm_up_is_still_the_sessions(vault, home, project):
    def aside(agent, lines):
        return [line | {"isSidechain": True, "agentId": agent} for line in lines]

    ready = "I have read the layout of the repository and can search it for you."
    lines = [
        *aside("w1", [prompt("Warmup")]),
        prompt("Warmup of the cache is slow. Why?"),
        *aside("a1", [prompt("Find the port")]),
        *aside("w1", said(ready)),
        *aside("a1", said(PORT)),
        *said(TENANT),
    ]
    claude(home, project, lines)
    claude(home, project, turn("Warmup", ready), agent="w2")
    vault.import_from()
    assert stored(vault) == {
        ("lead", TENANT, "Warmup of the cache is slow. Why?"),
        ("lead", PORT, "Find the port"),
    }
    assert f"(imported) {TENANT}" in vault.load("lead", task="cache key tenant")
    assert f"(imported) (subagent) {PORT}" in vault.load("lead", task="preview port")


def test_codex_gives_final_answers_and_a_subagent_only_its_own(vault, home, project):
    first = codex_turn("Open: a.py\n## My request for Codex:\nWhy?", TENANT)
    cut = [message("user", "More"), message("assistant", "The claim of"), event("turn_aborted")]
    aside = [message("assistant", "Reading the queue module next.", phase="commentary")]
    codex(home, project, [*first, *cut, *aside])
    inherited = codex_turn("Earlier", LOCK)
    codex(
        home,
        project,
        [*inherited, message("assistant", PORT)],
        id="c2",
        source={"subagent": {"thread_spawn": {"agent_role": "scout"}}},
        subagent_history_start_ordinal=len(inherited) + 1,
    )
    codex(home, project, inherited, id="c3", source={"subagent": "compact"})
    vault.import_from()
    assert stored(vault) == {("lead", TENANT, "Why?"), ("scout", PORT, None)}


def test_only_this_projects_sessions_come_from_any_of_its_folders(vault, home, project, tmp_path):
    git("worktree", "add", tmp_path / "tree")
    git("init", project / "vendored")
    sibling = tmp_path / "my-project"  # the host gives its folder the same name as ours
    folders = [project / "gone", tmp_path / "tree", sibling, project / "vendored"]
    for n, cwd in enumerate(folders):
        claude(home, cwd, turn("?", f"Claude found cause number {n}."), session=f"s{n}")
        codex(home, cwd, codex_turn("?", f"Codex found cause number {n}."), id=f"c{n}")
    assert describe_importable(vault.location).count("(2 transcripts)") == 2
    named = vault.import_from(home / ".claude" / "projects", dry_run=True)
    assert [s.reason for s in named.skipped] == ["it is of another project"] * 2
    vault.import_from()
    assert sorted(body[-2] for _, body, _ in stored(vault)) == ["0", "0", "1", "1"]
    vault.import_from(claude_folder(home, project / "vendored"))  # as for a project that has moved
    assert len(stored(vault)) == 5


def test_the_hosts_variables_say_where_to_look(vault, home, project, tmp_path, monkeypatch):
    claude(home, project, turn("?", TENANT))
    codex(home, project, codex_turn("?", PORT))
    for variable, folder in (("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex")):
        monkeypatch.setenv(variable, str(shutil.move(home / folder, tmp_path / variable)))
    assert [tally.captured for tally in vault.import_from().sources] == [1, 1]


def test_nothing_comes_twice_whoever_stored_it_and_nothing_withdrawn_returns(
    vault, home, project, root
):
    with Writer(vault.location) as writer:
        capture(writer, "builder", "hooked", [Answer(TENANT)])
    vault.write("lead", "As release 1.0 captured it", PORT)
    lines = [*turn("?", TENANT), *turn("?", PORT), *turn("?", LOCK)]
    claude(home, project, lines)
    claude(home, project, lines, session="resumed")
    [dry], before = vault.import_from(dry_run=True).sources, stored(vault)
    assert (dry.files, dry.captured, dry.already_there, len(before)) == (2, 1, 5, 2)
    assert vault.import_from().sources == [dry]
    vault.retract(vault.search("migration")[0].id)
    claude(home, project, turn("?", "The zebra bites."), session="regretted")
    vault.import_from()
    vault.forget(vault.search("zebra")[0].id)
    shutil.rmtree(root / ".vault")
    claude(home, project, [*lines, *turn("?", "The queue drops jobs on restart.")])
    assert vault.import_from().sources[0].captured == 1
    assert vault.search("migration") == [] and len(stored(vault)) == 4


def test_private_text_and_secrets_are_stored_nowhere(vault, home, project):
    hidden = "<private>zebra\n## My request for Codex:\nzebra</private>"
    asked, answer = f"Why? {hidden} {made_up_token()}", f"{hidden} The key is {made_up_token()}."
    claude(home, project, [*turn(asked, f"{TENANT} {answer}"), *turn("?", hidden)])
    codex(home, project, codex_turn(asked, f"{PORT} {answer}"))
    vault.import_from()
    assert len(vault.search("key")) == 2
    everything = b"".join(file.read_bytes() for file in project.rglob("*") if file.is_file())
    assert b"zebra" not in everything and made_up_token().encode() not in everything


def test_damaged_and_huge_lines_are_counted_and_the_rest_is_read(vault, home, project, monkeypatch):
    monkeypatch.setattr(transcripts, "LONGEST_LINE", 2000)
    file = claude(home, project, [*turn("?", TENANT, "x" * 9000), *turn("?", PORT)])
    put(file, b"\xff\n" + file.read_bytes().replace(b"\n", b"\r\n") + b'\n{"type":"assis')
    assert reasons(vault.import_from()) == {
        "a line of a transcript is damaged": 2,
        "a line of a transcript is over 16 MiB": 1,
    }
    assert {body for _, body, _ in stored(vault)} == {TENANT, PORT}


def test_a_clone_that_shares_captured_text_takes_sessions_only_when_named(vault, home, project):
    put(Path(vault.location.store("choices.json")), json.dumps({"share_captured": True}))
    file = claude(home, project, turn("?", TENANT))
    assert "shares captured text" in vault.import_from().skipped[0].reason and not stored(vault)
    assert vault.import_from(file).sources[0].captured == 1


WORDS = st.text(min_size=1).map(lambda text: f"The cause is {text.replace('<', '')}.")


def test_any_answers_come_out_as_they_went_in_whatever_the_tools_printed(home, project):
    @given(st.lists(st.tuples(WORDS, st.text()), max_size=3))
    def check(turns):
        expected = [Answer(answer).text for answer, _ in turns]
        for source, write, one in (
            (claude_sessions.ClaudeSessions(), claude, turn),
            (codex_sessions.CodexSessions(), codex, codex_turn),
        ):
            file = write(home, project, [line for t in turns for line in one("Why?", *t)])
            assert [(a.text, a.asked) for a in source.read(file).texts] == [
                (text, "Why?") for text in expected
            ]

    check()


def places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


ODD = st.sampled_from(["\ud83d", "\0", "../x", "9999-99-99T99:99Z", 10**30, [[]], {"text": {}}])
ODD |= st.none() | st.booleans() | st.floats() | st.text() | st.dictionaries(st.text(), st.text())


def test_no_value_in_any_field_breaks_a_reader(home, project):
    spawned = {"subagent": {"thread_spawn": {"agent_role": "scout"}}}
    lines = [*turn("?", TENANT), *said(tool("SendMessage", to="team-lead", message=PORT))]
    files = {
        claude_sessions.ClaudeSessions(): claude(home, project, lines, agent="a1"),
        codex_sessions.CodexSessions(): codex(home, project, codex_turn("?", PORT), source=spawned),
    }
    clean = {source: file.read_text().splitlines() for source, file in files.items()}

    @given(st.sampled_from(list(files)), st.data())
    def check(source, data):
        lines = [json.loads(line) for line in clean[source]]
        for holder, key in data.draw(st.lists(st.sampled_from([*places(lines)]), max_size=6)):
            holder[key] = data.draw(ODD)
        file = save(files[source], lines)
        assert isinstance(source.started_in(file), str)
        try:
            texts = source.read(file).texts
        except SkipError:
            return
        for answer in texts:
            assert answer.time <= datetime.now(UTC)
            assert f"{answer.text}{answer.asked}{answer.fields}".encode()

    check()
