"""Every test gets a scratch HOME, a clean environment and a scratch folder to stand in."""

import gc
import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import IS_WINDOWS, git, run_mailbox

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

_IN_MEMORY = "/dev/shm"
_ROOM_FOR_SCRATCH = 4 << 30
_GIT_SETTINGS = """\
[user]
name = test
email = test@example.invalid
[init]
defaultBranch = main
# Or each commit, fetch and push starts one more process, which finds nothing to do.
[maintenance]
auto = false
[receive]
autogc = false
"""


def pytest_configure(config):
    """Keep the scratch folders in memory if there is room, so that no sync waits for a disk."""
    # The real clients' sandboxes have rules of their own for /dev and /tmp.
    is_without_clients = config.option.markexpr.startswith(("not real_client", "browser", "slow"))
    if not is_without_clients or IS_WINDOWS or not os.access(_IN_MEMORY, os.W_OK):
        return
    can_run_scripts = not os.statvfs(_IN_MEMORY).f_flag & os.ST_NOEXEC
    if can_run_scripts and shutil.disk_usage(_IN_MEMORY).free > _ROOM_FOR_SCRATCH:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _IN_MEMORY)


@pytest.fixture(scope="session", autouse=True)
def _plain_text():
    """Have the tests' own files and pipes be in UTF-8 with `\\n` on Windows, as they are elsewhere.

    The product uses none of these defaults, and its own processes keep the system's.
    """
    read, write, start = Path.read_text, Path.write_text, subprocess.Popen.__init__

    def read_text(path, encoding="utf-8", errors=None):
        return read(path, encoding, errors)

    def write_text(path, text, encoding="utf-8", errors=None, newline="\n"):
        return write(path, text, encoding, errors, newline)

    def start_process(process, *arguments, **options):
        if options.get("text"):
            options.setdefault("encoding", "utf-8")
        start(process, *arguments, **options)
        if isinstance(process.stdin, io.TextIOWrapper):
            process.stdin.reconfigure(newline="\n")

    with pytest.MonkeyPatch.context() as patch:
        if IS_WINDOWS:
            patch.setattr(Path, "read_text", read_text)
            patch.setattr(Path, "write_text", write_text)
            patch.setattr(subprocess.Popen, "__init__", start_process)
        yield


def pytest_collection_finish():
    """Spare the garbage collector all that has been imported, and run it as seldom as we do."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(
            ("MAILBOX_", "CLAUDE", "TMUX", "GIT_", "XDG_", "CODEX_", "COPILOT_", "DBUS_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process compiles anew
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text(_GIT_SETTINGS)
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))  # Windows' name for it
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))  # it reads TMPDIR only once
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture(scope="session")
def _first_project(tmp_path_factory):
    """Where the first project is kept for the others, which are copies of it."""
    return tmp_path_factory.mktemp("first") / "project"


@pytest.fixture
def project(tmp_path, monkeypatch, _first_project):
    """A git repository with one commit, as the current folder."""
    folder = tmp_path / "my project"
    if not _first_project.exists():
        git("init", _first_project)
        git("commit", "--allow-empty", "-m", "start", cwd=_first_project)
        for sample in _first_project.glob(".git/hooks/*.sample"):
            sample.unlink()
    shutil.copytree(_first_project, folder)
    monkeypatch.chdir(folder)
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
