"""Every test gets a scratch HOME, a clean environment and a scratch folder to stand in."""

import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import git, run_mailbox

settings.register_profile(
    "quick",
    max_examples=100,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=20_000, derandomize=False
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("MAILBOX_", "CLAUDE", "TMUX", "GIT_", "XDG_", "CODEX_", "DBUS_")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process compiles anew
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text(
        "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A git repository with one commit, as the current folder."""
    folder = tmp_path / "my project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    git("init")
    git("commit", "--allow-empty", "-m", "start")
    return folder


@pytest.fixture
def root(project):
    """The project's `mailbox` folder, which does not exist yet."""
    return project / "ψ" / "memory" / "mailbox"


@pytest.fixture
def vault(project):
    from mailbox_vault import Vault

    return Vault()


@pytest.fixture
def mailbox(project):
    """Runs the real command in the project."""
    return run_mailbox
