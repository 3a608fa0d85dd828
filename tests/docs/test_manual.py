"""The manual's examples run, its links lead somewhere, and it names every command and flag."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs import shop
from tests.docs.examples import Terminal, steps
from tests.support import MAILBOX, REPOSITORY, skip_on_windows
from tests.surface import commands

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(REPOSITORY).as_posix()


def examples(page):
    """Blocks marked `sh` or `python`. Those that set up a clone are run by CI itself."""
    blocks = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"))
    return [(language, code) for language, code in blocks if ".venv" not in code]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_the_examples_run(page, project):
    if any(language == "sh" for language, _ in examples(page)):
        skip_on_windows("examples for a POSIX shell")
    env = {**os.environ, "PATH": f"{Path(MAILBOX).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page):
        runner = ["bash", "-euc"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run(
            [*runner, code],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(steps, PAGES)), ids=name_of)
def test_commands_print_what_the_page_shows(page, home, monkeypatch):
    skip_on_windows("examples for a POSIX shell")
    folder, path = shop.make_shop(home)
    monkeypatch.setenv("PATH", path)
    monkeypatch.chdir(folder)
    if page.name != "setup.md":
        shop.work_in(folder)
    terminal = Terminal()
    for command, shown in steps(page):
        printed = terminal.run(command)
        assert terminal.agrees(shown, printed), f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_a_page_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_command_and_flag_is_in_the_manual():
    manual = "\n".join(page.read_text() for page in PAGES)
    named = {word for name, flags in commands().items() for word in (name, *flags)}
    assert {word for word in named if not re.search(rf"(?<![\w-]){word}(?![\w-])", manual)} == set()


def test_pages_that_the_code_names_exist():
    sources = [*REPOSITORY.glob("mailbox_vault/**/*.py"), *REPOSITORY.glob("benchmarks/*.py")]
    named = {page for file in sources for page in re.findall(r"docs/[\w/]+\.md", file.read_text())}
    assert named and named <= set(map(name_of, PAGES))
