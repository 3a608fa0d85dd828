import pytest

from tests.memory.sync.team import Team
from tests.support import source_of_release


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
