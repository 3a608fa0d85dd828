"""Helpers that several test files use."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
IS_WINDOWS = sys.platform == "win32"
MAILBOX = str(Path(sys.executable).with_name("mailbox.exe" if IS_WINDOWS else "mailbox"))
KILLED_STATUS = 9 if IS_WINDOWS else -9
"""The exit status of a process after `os.kill(pid, 9)`."""


def run_mailbox(*arguments, status=0, input=None, env=None, **options):
    """Run the installed command and check its exit status (unless that is None)."""
    feed = {"stdin": subprocess.DEVNULL} if input is None else {"input": input}
    done = subprocess.run(
        [MAILBOX, *map(str, arguments)],
        capture_output=True,
        encoding=None if isinstance(input, bytes) else "utf-8",
        env={**os.environ, **(env or {})},
        timeout=120,
        **feed,
        **options,
    )
    assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    assert "Traceback (most recent" not in str(done.stderr)
    return done


def source_of_release(commit, folder):
    """Unpack an earlier release from this repository's history."""
    command = ["git", "-c", "safe.directory=*", "archive", "--format=zip", commit]
    command += ["mailbox_vault", "skill"]
    archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy of the repository lacks the release {commit}")
    with zipfile.ZipFile(io.BytesIO(archive.stdout)) as packed:
        packed.extractall(folder)
    return folder


def run_release(source, *arguments, input="", **options):
    command = [sys.executable, "-m", "mailbox_vault", *arguments]
    env = {**os.environ, "PYTHONPATH": str(source)}
    done = subprocess.run(command, input=input, env=env, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr
    return done


def mailbox_json(*arguments, **options):
    return json.loads(run_mailbox(*arguments, "--json", **options).stdout)


def git(*arguments, check=True, **options):
    done = subprocess.run(["git", *map(str, arguments)], capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def put(path, content):
    """Write a file and the folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def symlink(path, target):
    """Make a symbolic link, or skip the test: Windows lets only some users make one."""
    if not IS_WINDOWS:
        path.symlink_to(target)
        return
    with suppress(OSError):
        path.symlink_to(target, target_is_directory=Path(target).is_dir())
    if not path.is_symlink():
        pytest.skip("no symbolic link can be made here")


def needs_twin_folders():
    """Skip the test where the current folder's disk takes `Scout` and `scout` for one name."""
    from mailbox_vault.core import spelling

    if spelling.ignores_case(os.getcwd()):
        pytest.skip("this disk ignores case")


def is_private(path):
    """Whether the mode lets only the owner in. On Windows it says nothing."""
    return IS_WINDOWS or path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600)


def python_program(path, code):
    """Write a program that runs the code, and give its path, which on Windows ends in `.exe`."""
    if not IS_WINDOWS:
        script = put(path.with_name(f"{path.name}.py"), code)
        command = shlex.join([sys.executable, str(script)])
        put(path, f'#!/bin/sh\nexec {command} "$@"\n').chmod(0o755)
        return path
    # As pip makes one: a launcher that names our Python, followed by an archive with the code.
    with zipfile.ZipFile(MAILBOX) as ours:
        launcher = Path(MAILBOX).read_bytes()[: ours.infolist()[0].header_offset]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("__main__.py", code)
    return put(path.with_name(f"{path.name}.exe"), launcher + packed.getvalue())


def made_up_token():
    """Shaped like a GitHub token, and put together here so that no scanner finds one."""
    return "gh" + "p_" + "aB3dE6gH9" * 4


def unavailable(reason):
    """Skip a test whose tool is missing, except in CI, which installs them all."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def old_entry(subject, time, body):
    """An entry as the shell script that we replace writes it."""
    return f"\n## {subject}\n**Time**: {time}\n\n{body}\n\n---\n"


def finding_lines(block):
    return [line for line in block.split("\n") if line.startswith("- [")]


def every_finding(vault, agent="scout"):
    """Oldest first."""
    return vault.read(agent, limit=None).findings[::-1]


def commit_all(message="save", **options):
    git("add", "-A", **options)
    git("commit", "-m", message, **options)


def remove_folder(folder):
    """Delete a folder that may hold git's objects, which Windows keeps since they are read-only."""
    for path in folder.rglob("*"):
        if IS_WINDOWS and path.is_file():
            path.chmod(0o666)
    shutil.rmtree(folder)


def snapshot(folder):
    """Every file's bytes, leaving out this machine's state."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".vault" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def without_write_access(*arguments):
    """A command line that file permissions hold for, even when the tests run as root."""
    if IS_WINDOWS or os.geteuid() != 0:
        return list(arguments)
    if not shutil.which("setpriv"):
        unavailable("setpriv is needed to drop root's power over files")
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *arguments]


def capture(vault, agent, run, text, asked="", **options):
    """File an answer as a hook would. Gives its id, or None if it was not kept."""
    from mailbox_vault.memory.store import captured
    from mailbox_vault.memory.store.writer import Writer

    with Writer(vault.location) as writer:
        stored = captured.capture(writer, agent, run, [captured.Answer(text, asked, **options)])
    return stored[0][0] if stored else None


def kill(process):
    """End a process at once. On Windows it is a launcher, whose Python outlives it by a moment."""
    if IS_WINDOWS and process.poll() is None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            os.kill(pid_of_python(process), 9)
    process.kill()


def pid_of_python(process):
    """The id of the Python that a command runs in, which on Windows is below its launchers."""
    if not IS_WINDOWS:
        return process.pid
    import psutil

    top = psutil.Process(process.pid)
    for found in (top, *top.children(recursive=True)):
        if Path(found.cmdline()[0]) == Path(sys._base_executable):
            return found.pid
    return process.pid


def wait_until(condition):
    deadline = time.monotonic() + (120 if IS_WINDOWS else 30)
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def posix_only(reason):
    """Mark a test, or with `pytestmark` a file, that is about something which Windows lacks."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"POSIX only: {reason}")


def skip_on_windows(reason):
    """What `posix_only` does, for a helper or a fixture that cannot work there."""
    if IS_WINDOWS:
        pytest.skip(f"POSIX only: {reason}")


def resource_limit(name, amount):
    """A `preexec_fn` that sets a limit, such as RLIMIT_FSIZE, for the new process."""
    skip_on_windows("limits on a process's resources")
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (amount, amount))


def warning_in(answer):
    """What a hook's answer tells the user, besides what was loaded."""
    return re.sub(r"^mailbox-vault loaded .*\n?", "", answer.get("systemMessage", ""))
