import pytest

from tests.memory.sync.team import Team
from tests.support import run_release, source_of_release


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def ann(team):
    return team.clone("ann")


@pytest.fixture
def bob(team):
    return team.clone("bob")


@pytest.fixture(scope="session")
def second_release(tmp_path_factory):
    return source_of_release("2eb804e", tmp_path_factory.mktemp("second-release"))


@pytest.fixture
def old(bob, second_release):
    """Runs a command of the second release in Bob's clone. It must succeed."""

    def run(*arguments):
        done = run_release(second_release, *arguments, cwd=bob.folder)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
