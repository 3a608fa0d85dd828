import pytest

from tests.hooks.conftest import new_session
from tests.learning.support import ScriptedModel

__all__ = ["new_session"]


@pytest.fixture
def model(tmp_path):
    return ScriptedModel(tmp_path / "model")
