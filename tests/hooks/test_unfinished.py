"""Work that a session left open is told to the next on its branch, until later work moves on."""

import pytest

from tests.support import commit_all, git, put

TASK = "Decimals lose precision when saved, fix that"
OTHER = "Add a CSV export to the reports page"


@pytest.fixture(autouse=True)
def code(project):
    put(project / "src/store.py", "float\n")
    commit_all()


def edit(agent, project, file="src/store.py"):
    put(project / file, f"changed by {id(agent)}\n")
    agent.step("Edit", file_path=str(project / file))


@pytest.fixture
def work(new_session, project):
    """Plays a session, and gives it."""

    def play(prompt=TASK, file="src/store.py", answer=None):
        session = new_session()
        session.start(), session.prompt(prompt)
        if file:
            edit(session, project, file)
        if answer:
            session.answer(answer)
        session.end()
        return session

    return play


@pytest.fixture
def told(new_session):
    """Gives the lines that a new session is told of unfinished work."""

    def start(**fields):
        session = new_session(**fields)
        block = session.start()
        session.end()
        return block.partition("### Unfinished Work\n")[2].partition("\n\n")[0]

    return start


def test_a_session_that_was_compacted_and_closed_is_taken_up(session, project, told, vault):
    session.start(), session.prompt(TASK)
    session.step("Read", file_path=str(project / "README.md"))
    edit(session, project)
    session.step("Edit", "<tool_use_error>Not found</tool_use_error>", file_path="src/other.py")
    session.step("Write", file_path=str(project.parent / "outside.md"))
    assert TASK not in session.start("compact")
    session.end()
    assert told().endswith(f'(cut off with no answer) Asked: "{TASK}" Edited: src/store.py')
    assert "No previous context" not in vault.load("lead") and TASK not in vault.load("scout")


def test_a_live_session_is_not_unfinished_and_a_killed_one_is(session, project, told):
    session.start(), session.prompt(TASK), edit(session, project)
    assert told() == ""
    session.kill()
    assert "cut off" in told()


def test_a_hosts_error_is_no_answer(work, told):
    work(answer="You've hit your limit · resets 5pm")
    assert "cut off" in told()


def test_a_subagents_edits_are_its_sessions(session, project, told):
    session.start(), session.prompt(TASK)
    agent = session.subagent("general-purpose", "Change the column type")
    assert "Unfinished" not in agent.start()
    edit(agent, project)
    session.end()
    assert told().endswith(f'"{TASK}" Edited: src/store.py')


def test_the_hand_off_comes_first_and_the_last_answer_is_told_once(work, vault, new_session):
    answer = "The column is a float. Its migration is still to be written."
    work(answer=answer)
    work("Which port does the staging database use?", None, "Staging listens on port 5433.")
    vault.context("lead", "Write the migration next.")
    block = new_session().start()
    assert block.index("migration next") < block.index(TASK) < block.index(answer)
    assert block.count(answer) == 1


def test_it_is_told_only_on_its_branch_or_in_its_detached_worktree(
    work, told, tmp_path, new_session
):
    work()
    git("switch", "-c", "other")
    assert told() == ""
    git("switch", "main")
    assert TASK in told()
    trees = [tmp_path / "one", tmp_path / "two"]
    for tree in trees:
        git("worktree", "add", "--detach", tree)
    session = new_session(cwd=str(trees[0]))
    session.start(), session.prompt(OTHER), edit(session, trees[0]), session.end()
    assert told(cwd=str(trees[0])).endswith(f'"{OTHER}" Edited: src/store.py')
    assert told(cwd=str(trees[1])) == "" and TASK in told()


def test_a_commit_of_its_files_ends_it_and_another_commit_does_not(work, told, project):
    work()
    put(project / "notes.txt", "unrelated\n")
    git("add", "notes.txt"), git("commit", "-m", "notes")
    assert TASK in told()
    git("commit", "-am", "decimals")
    assert told() == ""


def test_answered_work_ends_when_its_edits_are_thrown_away(work, told):
    work(answer="The column is now a NUMERIC, so nothing is rounded.")
    assert "(answered, not committed)" in told()
    git("checkout", "src/store.py")
    assert told() == ""


def test_its_own_commit_does_not_finish_a_task_that_is_cut_off(session, project, told):
    session.start(), session.prompt(TASK), edit(session, project)
    git("commit", "-am", "half of it")
    session.step(command="git commit -am 'half of it'")
    session.end()
    assert told().endswith(f'Asked: "{TASK}"')


def test_later_work_takes_its_place(work, told):
    work(), work(OTHER, "src/export.py")
    assert OTHER in told() and TASK not in told()


def test_a_session_that_goes_on_and_is_cut_off_again_keeps_the_task(work, told):
    work(), work("continue with the decimal thing", "src/load.py")
    assert told().endswith(
        f'Asked: "{TASK}" And last: "continue with the decimal thing" '
        "Edited: src/load.py, src/store.py"
    )


def test_an_answer_about_it_or_two_about_other_things_end_it(work, told):
    work(), work("hi", None, "Hello! There is unfinished work on the store. Shall I go on with it?")
    work("Which port does the staging database use?", None, "Staging listens on port 5433.")
    assert TASK in told()
    work("Who owns the billing service?", None, "The payments team owns billing.")
    assert told() == ""
    work(), work("continue", None, "The fix was complete already, and its tests pass.")
    assert told() == ""


@pytest.mark.parametrize(
    ("prompt", "is_told"),
    [(TASK, True), ("run the tests", False), ("/review the branch now", False)],
)
def test_a_prompt_with_no_edit_and_no_answer_counts_if_it_is_a_task(work, told, prompt, is_told):
    work(prompt, None)
    assert bool(told()) == is_told


def test_edits_that_the_session_took_back_itself_are_not_open(session, project, told):
    (
        session.start(),
        session.prompt(TASK),
        edit(session, project),
        session.answer("It is a NUMERIC now."),
    )
    session.prompt("never mind, revert that"), git("restore", "src/store.py")
    session.answer("Reverted the column to a float."), session.end()
    assert told() == ""
