import pytest

from tests.memory.sync.team import Team


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def ann(team):
    return team.clone("ann")


@pytest.fixture
def bob(team):
    return team.clone("bob")
