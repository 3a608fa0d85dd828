"""The memory commands as scripts and people use them."""

import os
import re
import subprocess

import pytest

from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer
from tests.cli.terminal import on_a_terminal
from tests.support import (
    MAILBOX,
    commit_all,
    finding_lines,
    git,
    made_up_token,
    mailbox_json,
    old_entry,
    posix_only,
    put,
    resource_limit,
)


def test_write_archive_and_list_print_what_scripts_expect(mailbox):
    written = mailbox("write", "scout", "Ghost agents", "two", "words").stdout.split("\n")
    assert written[0] == "📬 Written to scout's mailbox: Ghost agents"
    found = mailbox_json("show", written[1].split()[-1])
    assert (found["agent"], found["subject"], found["body"]) == (
        "scout",
        "Ghost agents",
        "two words",
    )
    assert (
        mailbox("standing-orders", "scout", "Be brief.").stdout
        == "📋 Standing orders set for scout\n"
    )
    assert mailbox("archive", "scout").stdout == "📦 Session archived for scout (team: unknown)\n"
    mailbox("orders", "auditor", "Cite lines.")
    assert mailbox().stdout == (
        "auditor  1 files  orders: yes  last: never  findings: 0\n"
        f"scout  3 files  orders: yes  last: {found['file'][6:16]}  findings: 1\n"
    )
    assert mailbox("read", "scout").stdout.endswith("two words\n\nTotal files: 3\n")
    assert mailbox("read-all").stdout.count("Total files") == 2


def test_a_body_comes_from_a_dash_a_pipe_or_a_file(mailbox, tmp_path):
    body = "`a` $b\n\n  ü\n"
    assert mailbox_json("write", "scout", "Dash", "-", input=body)["body"] == body
    assert mailbox_json("write", "scout", "Pipe", input=body)["body"] == body
    file = put(tmp_path / "body", body.replace("\n", "\r\n").encode("utf-16"))
    assert mailbox_json("write", "scout", "File", "--file", file)["body"] == body
    assert "cannot read" in mailbox("write", "scout", "x", "--file", "nowhere", status=1).stderr


@pytest.mark.parametrize("piped", [b"Never push.\n\0", b"Never push.\0", b"\0Never\0 push.\n"])
def test_a_stray_nul_in_a_pipe_is_left_out_and_mentioned(mailbox, vault, piped):
    assert b"NUL" in mailbox("orders", "scout", "-", input=piped).stderr
    assert vault.orders("scout") == "Never push."


def test_piped_utf16_with_its_mark_is_read_without_a_word(mailbox, vault):
    assert mailbox("orders", "scout", "-", input="不要推送".encode("utf-16")).stderr == b""
    assert vault.orders("scout") == "不要推送"


def test_text_is_text_and_a_mistyped_option_is_never_new_orders(mailbox, vault):
    mailbox("orders", "scout", "- be brief")
    found = mailbox_json("write", "scout", "-n flag", "--force is unsafe")
    assert (found["subject"], found["body"]) == ("-n flag", "--force is unsafe")
    mailbox("write", "scout", "--", "--force", "--json")
    assert vault.read("scout").findings[0].body == "--json"
    mailbox("orders", "scout", "--histroy", status=2)
    mailbox("orders", "scout", " ", status=1)
    mailbox("orders", "scout", "-", input="", status=1)
    assert mailbox("orders", "scout", input="piped, but not asked for").stdout == "- be brief\n"


def test_orders_can_be_added_to_and_reverted_and_no_version_is_lost(mailbox, vault):
    for arguments in (["One."], ["--add", "Two."], ["Three."], ["--revert"]):
        mailbox("orders", "scout", *arguments)
    assert vault.orders("scout") == "One.\nTwo."
    history = mailbox_json("orders", "scout", "--history")
    assert [version["text"] for version in history] == ["Three.", "One.\nTwo.", "One."]


def test_earlier_context_is_kept(mailbox):
    mailbox("context", "scout", "First.")
    mailbox("context", "scout", "Second.")
    assert mailbox_json("context", "scout") == {"agent": "scout", "context": "Second."}
    assert "First." in mailbox("context", "scout", "--history").stdout


def test_each_marker_lists_what_was_written_since_the_last_and_the_skill_is_kept(vault, home):
    put(home / ".claude/skills/scout/SKILL.md", "The skill.")
    markers, lines = [], []
    for subject in ("First", "Second"):
        lines.append(f"- [{vault.write('scout', subject).id}]")
        markers.append(vault.archive("scout", "alpha"))
    first, second = (marker.read_text() for marker in markers)
    assert finding_lines(first) == lines[:1] and finding_lines(second) == lines[1:]
    assert "**Team**: alpha" in first
    beside = markers[0].with_name(markers[0].name.replace("session-end", "skill-snapshot"))
    assert beside.read_text() == "The skill."


def test_read_shows_the_latest_until_it_is_widened(mailbox, root):
    for day in range(1, 26):
        date = f"2026-03-{day:02}"
        put(root / f"scout/{date}_findings.md", old_entry(f"Day {day}", f"{date}T12:00:00Z", "x"))
    assert "mailbox read scout --all" in mailbox("read", "scout").stdout
    options = ([], ["--all"], ["--since", "3 March 2026"])
    assert [len(mailbox_json("read", "scout", *o)["findings"]) for o in options] == [20, 25, 23]
    assert "Did you mean scout?" in mailbox("read", "scuot", status=1).stderr
    mailbox("read", "scout", "--since", "whenever", status=2)


def test_a_secret_is_refused_or_masked(mailbox):
    refused = mailbox("write", "scout", "Key", made_up_token(), status=1)
    assert "--redact" in refused.stderr and made_up_token() not in refused.stderr
    assert (
        mailbox_json("write", "scout", "Key", made_up_token(), "--redact")["body"] == "[REDACTED]"
    )


def test_masking_is_offered_only_where_the_verb_has_it(mailbox, vault):
    id = vault.write("scout", "Wrong").id
    assert "--redact" in mailbox("retract", id, made_up_token(), status=1).stderr
    retracted = mailbox_json("retract", id, made_up_token(), "--redact")
    assert retracted["history"][0]["why"] == "[REDACTED]"
    assert "--redact" not in mailbox("archive", "scout", made_up_token(), status=1).stderr


def test_a_part_is_shown_retracted_and_brought_back_by_its_id(mailbox, vault):
    id = vault.write(
        "scout", "Survey", "## Cache\n\nIt is in Redis.\n\n## Queue\n\nIt is in SQS."
    ).id
    assert "Redis" not in mailbox("show", f"{id}.2").stdout
    assert f"{id}.9" in mailbox("show", f"{id}.9", status=1).stderr
    mailbox("retract", f"{id}.2", "moved")
    shown = mailbox("show", id).stdout
    assert "SQS" not in shown and "Redis" in shown and f"{id}.2 retracted (lead): moved" in shown
    assert mailbox("retract", f"{id}.2", "--undo").stdout.startswith(f"Brought back [{id}.2]")
    assert "SQS" in vault.show(id).body


def test_keep_makes_a_captured_answer_a_written_finding(mailbox, vault):
    with Writer(vault.location) as writer:
        answer = Answer("The cache is flushed by the nightly job at 02:00.", "Why is it cold?")
        [(id, _)] = capture(writer, "lead", "run1", [answer])
    assert "- Asked: Why is it cold?" in mailbox("show", id).stdout
    assert mailbox("list").stdout.endswith("findings: 0  captured: 1 run\n")
    for verb in (["search", "nightly"], ["read", "lead"]):
        shown = mailbox(*verb).stdout
        assert shown.count("nightly job") == 1 and "Asked: Why is it cold?" in shown
    kept = mailbox_json("keep", id)
    assert (kept["captured"], kept["body"]) == (False, answer.text)


def test_what_is_saved_with_user_reaches_another_project(mailbox, root, tmp_path):
    mailbox("orders", "all", "Answer in French.", "--user")
    mailbox("write", "all", "The proxy needs a login", "--user")
    assert "(user) The proxy" in mailbox("read", "all", "--user").stdout
    assert "(user) The proxy" in mailbox("search", "proxy", "--user").stdout
    block = mailbox("load", "scout", cwd=tmp_path).stdout
    assert "French" in block and "proxy" in block and not root.exists()
    mailbox("read", "all", "--user", "--vault", root, status=2)


def test_search_finds_what_is_known_of_a_file_from_any_folder(mailbox, vault, project):
    put(project / "src/auth.py", "pass\n")
    commit_all()
    id = vault.write("scout", "Tokens expire", "See src/auth.py.").id
    vault.write("scout", "Tokens are long")
    for folder, path in ((".", "src"), ("src", "auth.py"), ("src", "src/auth.py")):
        found = mailbox_json("search", "--file", path, cwd=project / folder)
        assert [hit["id"] for hit in found] == [id]
    mailbox("search", status=2)


def test_search_finds_mail_only_when_asked_to(mailbox, vault):
    sent = vault.mail.send("scout", "Which port?", "For the smoke test.")
    assert sent.id[:8] in mailbox("search", "smoke", "--mail").stdout
    assert mailbox_json("search", "smoke", "--mail", "--until", "yesterday") == []
    assert mailbox("search", "smoke").stdout == "No findings match: smoke\n"


def test_list_and_doctor_mention_memory_that_is_not_sent_yet(mailbox, vault, tmp_path):
    git("init", "--bare", tmp_path / "remote")
    git("remote", "add", "origin", tmp_path / "remote")
    mailbox("init")
    vault.write("scout", "Tokens expire")
    assert "mailbox sync" in mailbox("list").stderr and "mailbox sync" in mailbox("doctor").stdout
    mailbox("sync")
    assert mailbox("list").stderr == ""


def test_input_that_never_ends_is_refused(mailbox, root):
    cap = resource_limit("RLIMIT_AS", 400 << 20)
    for verb in (["write", "scout", "S"], ["orders", "scout"], ["context", "scout"]):
        assert "1 MiB" in mailbox(*verb, "--file", "/dev/zero", status=1, preexec_fn=cap).stderr
    assert not root.exists()


def test_input_past_a_limit_is_refused_by_name(mailbox, root):
    assert "1 MiB" in mailbox("write", "scout", "S", input="x" * (2**20 + 1), status=1).stderr
    assert "1,000 characters" in mailbox("write", "scout", "x" * 1001, status=1).stderr
    assert not root.exists()
    mailbox("write", "scout", "x" * 1000, input="x" * 2**20)


@pytest.mark.parametrize(
    "locale",
    [
        {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
        {"PYTHONIOENCODING": "cp1252"},
    ],
)
def test_any_locale_gives_the_same_vault_and_output(mailbox, vault, locale):
    assert "📬" in mailbox("write", "ลาด", "缓存", "é", env=locale).stdout
    assert mailbox("load", "ลาด", env=locale).stdout == vault.load("ลาด") + "\n"
    assert "缓存: é" in vault.load("ลาด")


def test_stored_text_cannot_drive_the_terminal_or_pose_as_markup(mailbox, vault, root):
    nasty = "[bold]Vec<T>[/x] \x1b]0;owned\x07 \x1b[2J &#27;[2J \x9b2J"
    put(root / "scout/2026-04-13_findings.md", old_entry(nasty, "2026-04-13T03:45:00Z", nasty))
    put(root / "scout/standing-orders.md", nasty)
    id = vault.read("scout").findings[0].id
    for verb in (
        "read scout",
        "load scout",
        "orders scout",
        "search Vec",
        f"show {id}",
        f"pin {id}",
    ):
        for shown in (on_a_terminal(*verb.split()), mailbox(*verb.split(), "--json").stdout):
            assert "[bold]Vec<T>[/x]" in shown
            assert not any(sequence in shown for sequence in ("\x1b]0", "\x1b[2J", "\x9b"))


def test_on_a_terminal_a_label_has_another_style_than_the_title(vault):
    id = vault.write("scout", "Tokens expire", pin=True).id
    for verb in (["search", "tokens"], ["read", "scout"], ["show", id]):
        runs = re.findall(r"\x1b\[([\d;]+)m([^\x1b]*)", on_a_terminal(*verb))
        [label] = (style for style, text in runs if "(pinned)" in text)
        assert label not in ["0", *(style for style, text in runs if "Tokens expire" in text)]


def test_a_long_index_build_shows_progress_on_a_terminal_only(mailbox, root):
    for n in range(250):
        put(root / f"scout/2026-01-01_note{n}.md", "# Note")
    assert "Indexing" in on_a_terminal("search", "note")
    (root / ".vault/search.sqlite").unlink()
    assert mailbox("search", "note").stderr == ""


@pytest.mark.parametrize("verb", ["load scout", "read scout", "list --json"])
def test_a_closed_pipe_ends_the_command_quietly(vault, verb):
    vault.write("scout", "Subject")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([MAILBOX, *verb.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix_only("/dev/full")
@pytest.mark.parametrize("verb", ["load scout", "list"])
def test_output_that_cannot_be_written_is_an_error_in_one_line(project, verb):
    with open("/dev/full", "w") as full:
        done = subprocess.run([MAILBOX, *verb.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and done.stderr.count(b"\n") == 1 and b"no space" in done.stderr


def test_help_version_and_completion(mailbox, vault):
    from mailbox_vault import __version__

    assert mailbox("help").stdout == mailbox("--help").stdout
    assert (
        "Usage: mailbox write AGENT SUBJECT [BODY...] [OPTIONS]" in mailbox("help", "write").stdout
    )
    assert mailbox("--version").stdout == f"mailbox-vault {__version__}\n"
    mailbox("no-such-verb", status=2)
    vault.write("scout", "x")
    env = {"_MAILBOX_COMPLETE": "complete_bash", "COMP_WORDS": "mailbox load sc", "COMP_CWORD": "2"}
    assert mailbox(env=env).stdout.split() == ["scout"]
