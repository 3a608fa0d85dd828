"""`init --learn`: lessons are made after sessions, and only because this user chose that."""

import json
import re
import shutil
from pathlib import Path

import yaml

from mailbox_vault.learning import __main__ as background
from mailbox_vault.learning import choice, learner
from tests.hooks.support import hook_log
from tests.learning.support import (
    FIXED,
    NEW_DECISION,
    NO_LESSONS,
    OLD_DECISION,
    POSTGRES,
    RULE,
    SQLITE,
    WISH,
    lessons_of,
    session,
)
from tests.support import REPOSITORY, git, wait_until


def play(new_session, prompt, answer):
    """A whole session. Gives all that it was told."""
    main = new_session()
    told = main.start() + "\n" + main.prompt(prompt)
    main.answer(answer)
    main.end()
    return told


def test_a_rule_opens_the_next_session_a_reversal_is_told_alone_and_nothing_is_sent(
    mailbox, new_session, vault, model, tmp_path, root
):
    git("init", "--bare", tmp_path / "remote.git")
    git("remote", "add", "origin", tmp_path / "remote.git")
    printed = mailbox("init", "--learn", model.command, "--share-captured").stdout
    assert "your prompts" in printed and "to my model" in printed and "your plan" in printed

    model.replies(RULE, OLD_DECISION)
    play(new_session, WISH, f"{FIXED}\n\n{SQLITE}")
    wait_until(lambda: len(lessons_of(vault)) == 2)
    told = play(new_session, "Where is the job queue stored?", "It is in SQLite, in var/jobs.db.")
    assert re.search(r"Asked For\n- \[\w+\] [\d-]+ \(learned\) Use pnpm, never npm\.\n", told)
    assert OLD_DECISION["claim"] in told
    wait_until(lambda: len(model.jobs) == 2)

    (old,) = [hit.id for hit in vault.search("separate server rejected") if hit.lesson]
    model.replies(NEW_DECISION | {"replaces": [old]})
    play(new_session, "Workers block each other, so move the queue.", "It has moved to Postgres.")
    wait_until(lambda: NEW_DECISION["claim"] in lessons_of(vault))
    main = new_session()
    told = main.start() + main.prompt("Where is the job queue stored, on which server?")
    assert f"(learned) {NEW_DECISION['claim']}" in told and "SQLite" not in told

    vault.write("lead", "Something to send")
    vault.forget(old)
    vault.retract(vault.search("eight workers")[0].id, "Not measured.")
    assert "learned" not in mailbox("sync").stdout
    sent = git("log", "--all", "-p", cwd=tmp_path / "remote.git")
    assert "Something to send" in sent and FIXED in sent
    assert not re.search(f"learned|Use pnpm|lives in|my model|Not measured|{old}", sent)
    assert hook_log(root) == "" and vault.doctor() == []


def test_a_session_that_keeps_nothing_starts_no_learner(new_session, vault, model):
    choice.choose(vault.location, model.command)
    session(vault, "earlier", SQLITE)
    main = new_session()
    main.env["MAILBOX_HOOKS"] = "read"
    main.start()
    main.prompt(WISH)
    main.answer(FIXED)
    main.end()
    model.runs(
        "Path('hooks').write_text('{MAILBOX_HOOKS} {ENDED}'.format(**os.environ))\n" + NO_LESSONS
    )
    killed = new_session()
    killed.start()
    killed.kill()
    following = new_session()
    following.env["ENDED"] = "by a sweep"
    following.start()
    wait_until(lambda: (model.folder / "hooks").exists() and (model.folder / "hooks").read_text())
    assert (model.folder / "hooks").read_text() == "off by a sweep"
    assert len(model.jobs) == 1 and FIXED not in model.jobs[0]


def test_the_backlog_leaves_half_of_the_days_calls_to_new_sessions(vault, model, monkeypatch):
    monkeypatch.setattr(learner, "CALLS_A_DAY", 4)
    choice.choose(vault.location, model.command)
    for run in range(5):
        session(vault, f"old{run}", f"Service {run} was looked at long ago.", days_ago=30)
    background.learn(vault.location)
    assert len(model.jobs) == 2
    for run in range(3):
        session(vault, f"new{run}", f"Service {run} was looked at today.")
    background.learn(vault.location)
    assert ["at today" in job for job in model.jobs] == [False, False, True, True]
    assert vault.learn().read == 4  # by hand there is no cap


def test_no_file_of_the_project_holds_or_sets_the_command(mailbox, vault, model, project, home):
    mailbox("init", "--learn", "no-such-model", status=1)
    assert not (project / "ψ").exists()
    mailbox("init", "--learn", model.command)
    files = [file for file in project.rglob("*") if file.is_file()]
    assert not any(b"my model" in file.read_bytes() for file in files)
    session(vault, "run1", POSTGRES)

    choices = Path(vault.location.store("choices.json"))
    chosen = choices.read_text()
    choices.write_text(json.dumps(json.loads(chosen) | {"learn": model.command}))
    background.learn(vault.location)
    assert model.jobs == [] and "has chosen no model" in vault.doctor()[0].message

    choices.write_text(chosen)
    shutil.move(model.program, model.folder / "moved")
    assert "cannot find the program" in vault.doctor()[0].message
    assert "No more lessons" in mailbox("init", "--no-learn").stdout
    assert vault.doctor() == [] and list(home.glob(".local/state/mailbox-vault/learn/*")) == []


def test_no_grant_lets_an_agent_name_a_program(mailbox, project):
    for host in ("claude", "codex", "gemini"):
        mailbox("install", "--for", host, "--user")
    settings = json.loads((Path.home() / ".claude/settings.json").read_text())
    skill = yaml.safe_load((REPOSITORY / "skill/SKILL.md").read_text().split("---\n")[1])
    rules = re.findall(r"Bash\(\S+ (.*?)\)", " ".join(settings["permissions"]["allow"]))
    rules += re.findall(r"Bash\(\S+ (.*?)\)", skill["allowed-tools"])
    risky = {rule for rule in rules if rule.startswith(("*", "learn", "init"))}
    assert risky == {"learn --job *", "learn --reply *", "init"}
    codex = (Path.home() / ".codex/rules/mailbox.rules").read_text()
    assert set(re.findall(r'"learn[^\]]*', codex)) == {'"learn", "--job"', '"learn", "--reply"'}
    (gemini,) = Path.home().glob(".gemini/policies/*")
    assert set(re.findall(r' learn[^"]*', gemini.read_text())) == {" learn --job", " learn --reply"}
