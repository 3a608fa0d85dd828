"""Several sessions of one person at once: their addresses, their edits and their mail."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from mailbox_vault import Vault
from mailbox_vault.mail import other_projects
from tests.hooks.support import bodies, hook_log, markers
from tests.support import commit_all, git, put, run_mailbox

REFUNDS = "Make refunds idempotent in the payment service"
RENAME = "Rename the ledger columns to snake case everywhere"


@pytest.fixture(autouse=True)
def nothing_fails(root):
    yield
    assert hook_log(root) == ""


@pytest.fixture
def tree(project, tmp_path):
    """A linked worktree, on the branch `fix/names`."""
    put(project / "pay.py", "RATE = 3\n")
    commit_all()
    git("worktree", "add", "-b", "fix/names", tmp_path / "names")
    return tmp_path / "names"


def opened(new_session, folder, task=None):
    session = new_session(cwd=str(folder))
    session.folder = folder
    session.told = session.start()
    if task:
        session.told += session.prompt(task)
    return session


def edit(agent, file):
    return agent.step("Edit", file_path=str(file))


def command(session, *arguments):
    """Run a command as that session's agent does."""
    env = {"CLAUDE_CODE_SESSION_ID": session.id}
    return run_mailbox(*arguments, cwd=session.folder, env=env).stdout


def who(vault):
    return {member.agent: member.task for member in vault.mail.who() if member.online}


def test_two_sessions_have_an_address_each_and_share_the_leads_memory(
    new_session, project, tree, vault
):
    Vault(caller="scout").mail.send("all", "Read long ago")
    vault.mail.check()
    first = opened(new_session, project, REFUNDS)
    assert "address" not in first.told and who(vault)["lead"] == REFUNDS
    second = opened(new_session, tree, RENAME)
    assert "address for mail is lead@fix/names. Also open: lead@main." in second.told
    assert "Read long ago" not in second.told and "unread" not in second.told
    tasks = who(vault)
    assert (tasks["lead@main"], tasks["lead@fix/names"]) == (
        REFUNDS,
        RENAME,
    ) and "lead" not in tasks

    command(second, "send", "lead", "Are you in pay.py?", "--type", "ask")
    assert second.step() == ""
    heard = first.step()
    assert "check --as lead@main" in heard and "ask from lead@fix/names" in heard
    assert "Are you in pay.py?" in command(first, "check", "--as", "lead")
    [ask] = vault.mail.messages(sender="lead@fix/names")
    command(first, "reply", ask.id, "Yes, until noon.")
    assert first.step() == "" and "result from lead@main" in second.step()
    assert "until noon" in command(second, "check")

    command(second, "write", "lead@fix/names", "The ledger has 14 columns")
    run_mailbox("clear", "lead@fix/names", status=1)
    assert [row.agent for row in vault.list()] == ["lead"]
    assert vault.write("lead@s1", "No session has this address").agent == "lead@s1"
    vault.clear("lead@s1")
    Vault(caller="scout").mail.send("all", "Read by one session")
    command(first, "check")
    first.end(), second.end()
    assert [member.agent for member in vault.mail.who()] == ["lead", "scout"]
    alone = opened(new_session, project)
    assert "address" not in alone.told and "Mail:" not in alone.told


def test_sessions_on_one_branch_are_numbered_and_a_dead_one_does_not_count(
    new_session, project, vault
):
    opened(new_session, project).kill()
    first = opened(new_session, project)
    assert "address" not in first.told
    assert "address for mail is lead@main-2." in opened(new_session, project).told
    assert list(who(vault)) == ["lead@main", "lead@main-2"]
    first.kill()
    assert "address for mail is lead@main." in opened(new_session, project).told


def test_mail_to_a_guessed_address_reaches_a_session_that_is_alone(new_session, project, vault):
    session = opened(new_session, project)
    vault.mail.send("lead@main", "Stop at noon", type="steer")
    assert "check --as lead@main" in session.step()
    session.end()
    vault.mail.send("lead@main", "Or at one", type="steer")
    later = opened(new_session, project)
    assert "Mail: 2 unread" in later.told
    assert "to lead@main (meant for a run that has ended): Or at one" in later.step()
    assert later.answer("Done.") == ""


def test_a_session_with_an_address_still_gets_the_leads_mail_from_other_projects(
    new_session, project, tmp_path
):
    first, _ = opened(new_session, project), opened(new_session, project)
    first.step()
    elsewhere = Vault(tmp_path / "elsewhere", caller="scout")
    sent = elsewhere.mail.send("lead", "Which port?", type="ask")
    other_projects.publish(elsewhere.location, sent)
    assert "Which port?" in first.answer("Done.") and "Which port?" in command(first, "check")
    command(first, "reply", sent.id, "8080")
    assert elsewhere.mail.get(sent.id).status == "done"


def test_each_hears_once_of_the_others_edit(new_session, project, tree, root):
    first, second = opened(new_session, project, REFUNDS), opened(new_session, tree, RENAME)
    first.step()
    assert edit(first, project / "pay.py") + edit(first, project / "uv.lock") == ""
    assert edit(second, tree / "uv.lock") + edit(second, tree / "other.py") == ""
    told = edit(second, tree / "pay.py")
    assert told.startswith("lead@main has also edited pay.py, in another work tree, on branch main")
    assert f'for the task "{REFUNDS}"' in told
    assert told.endswith("send lead@main 'SUBJECT' 'TEXT' --as lead@fix/names")
    told = first.step()
    assert RENAME in told and "pay.py, in another work tree, on branch fix/names" in told
    second.prompt("Go on")
    assert edit(second, tree / "pay.py") + edit(first, project / "pay.py") == ""
    first.end(), second.end()
    assert [*root.glob(".vault/runs/*"), *root.glob(".vault/edits/*")] == []


def test_edits_at_the_same_moment_are_told_to_both(new_session, project):
    both = [opened(new_session, project), opened(new_session, project)]
    with ThreadPoolExecutor() as pool:
        for file in ("pay.py", "tax.py"):
            told = list(pool.map(edit, both, [project / file] * 2))
            for _ in range(2):
                told = [before + session.step() for before, session in zip(told, both, strict=True)]
            assert [text.count(f"has also edited {file}") for text in told] == [1, 1]


def test_an_edit_that_has_been_committed_or_whose_session_is_over_is_no_news(
    new_session, project, tree
):
    first = opened(new_session, project)
    edit(first, put(project / "pay.py", "RATE = 4\n"))
    git("commit", "-am", "rate")
    edit(first, project / "tax.py")
    beside, apart = opened(new_session, project), opened(new_session, tree)
    assert edit(beside, project / "pay.py") == ""
    beside.end()
    assert "lead@main has also edited pay.py" in edit(apart, tree / "pay.py")  # not merged there
    agent = first.subagent("general-purpose")
    agent.start(), edit(agent, project / "pay.py"), agent.stop("Done.")
    later = opened(new_session, project)
    assert "lead@main has also edited pay.py" in edit(later, project / "pay.py")
    later.end()
    first.kill()
    assert edit(apart, tree / "tax.py") == ""
    git("worktree", "remove", tree)
    assert edit(opened(new_session, project), project / "tax.py") == ""


def test_a_session_and_its_subagents_hear_only_of_edits_side_by_side(new_session, project):
    def started(task):
        agent = session.subagent("general-purpose", task)
        agent.start()
        return agent

    session, file = opened(new_session, project), project / "pay.py"
    edit(session, file)
    one, two = started(REFUNDS), started(RENAME)
    assert edit(one, file) == "" and session.step() == ""
    told = edit(two, file)
    assert REFUNDS in told and "in this work tree" in told and " send " not in told
    two.stop("Done.")
    assert one.step() == ""
    assert REFUNDS in edit(session, file)
    edit(one, project / "tax.py")
    one.stop("Done.")
    assert edit(session, project / "tax.py") == ""


def test_a_finished_subagents_edit_counts_as_its_sessions(new_session, project):
    first, second = opened(new_session, project), opened(new_session, project)
    agent = first.subagent("general-purpose")
    agent.start(), edit(agent, project / "pay.py"), agent.stop("Done.")
    assert "lead@main has also edited pay.py, in this" in edit(second, project / "pay.py")


def test_a_task_that_was_retracted_is_not_told(new_session, project, vault):
    first, second = opened(new_session, project, REFUNDS), opened(new_session, project)
    edit(first, project / "pay.py")
    first.answer("Refunds now carry an idempotency key in every request.")
    vault.retract(f"{vault.read('lead').findings[0].id}.0")
    told = edit(second, project / "pay.py")
    assert "has also edited" in told and "idempotent" not in told


def test_forgetting_a_run_takes_the_names_of_its_files(new_session, project, vault, root):
    session = opened(new_session, project, "Write a letter to the zebra account about its bill")
    edit(session, project / "zebra.md")
    session.answer("The zebra account is billed twice because the retry has no key.")
    vault.forget_many(text="zebra")
    assert not any("zebra" in file.read_text() for file in root.glob(".vault/runs/*.json"))


def test_late_mail_keeps_an_agent_going_once(session, vault):
    scout = Vault(caller="scout").mail
    session.start(), session.prompt(REFUNDS)
    scout.send("lead", "For your information")
    assert session.answer("Done.") == ""
    scout.send("lead", "Use the new key", type="steer")
    reason = session.answer("Refunds now carry an idempotency key in every request.")
    assert "steer from scout to lead: Use the new key" in reason and "information" not in reason
    scout.send("lead", "Which port?", type="ask")
    assert session.answer("Done.") == ""
    assert session.send("Stop", stop_hook_active=True) == ""
    reason = session.answer("Done.")
    assert "Which port?" in reason and "Use the new key" not in reason
    assert session.answer("Done.") + session.answer("Done.") == ""
    assert bodies(vault, "lead") == ["Refunds now carry an idempotency key in every request."]


def test_a_subagent_that_is_kept_going_has_not_ended(session, vault, root):
    agent = session.subagent()
    agent.start(), agent.step()
    sent = vault.mail.send("scout", "Look at the queue too", type="assign")
    assert "give your report again" in agent.stop("Done.")
    assert markers(root) == [] and not vault.mail.get(sent.id).run_ended
    assert agent.stop("Done.") == "" and markers(root) == ["scout"]

    other = session.subagent()
    other.start(), other.step("SubagentHandback", message="The queue is fine, as far as I see.")
    vault.mail.send("scout", "Too late", type="steer")
    assert other.stop("Done.") == ""
