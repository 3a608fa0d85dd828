"""Runs the commands of a page's `console` blocks, and compares what they print with the page."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

_ID = r"(?<![0-9a-zA-Z_])(?=[a-z]*\d)[0-9a-z]{8}(?![0-9a-zA-Z_])"
_VARYING = {
    r"\d{4}-\d\d-\d\d(T[\d:]+Z| \d\d:\d\d(:\d\d)?)?": "DATE",
    r"\d{8}_\d{6}(-\d)?": "DATE",
    r"(today|yesterday) at \d\d:\d\d": "TIME",
    r"(a few|\d+) seconds ago": "TIME",
    r"\d+ tokens": "N tokens",
}


def steps(page):
    """Each command of the page, with the output that the page shows for it."""
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text(encoding="utf-8"))
    return [
        step for block in blocks for step in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)
    ]


class Terminal:
    """Knows which id of this run each id on the page stands for."""

    def __init__(self):
        self.ids = {}

    def run(self, command):
        """Give what the command prints to either stream, with short paths as on the page."""
        if command.startswith("cd "):
            os.chdir(os.path.expanduser(command.removeprefix("cd ")))
            return ""
        command = re.sub(_ID, lambda id: self.ids.get(id[0], id[0]), command)
        done = subprocess.run(
            ["bash", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        return done.stdout.replace(str(Path.home()), "~").replace(tempfile.gettempdir(), "/tmp")

    def agrees(self, shown, printed):
        """Whether the page shows what was printed. A line with only `…` stands for any lines."""
        shown = _steady(shown)
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^…\n", shown)))
        found = re.fullmatch(re.sub(_ID, r"(\\w{8})", pattern), _steady(printed), re.DOTALL)
        if not found:
            return False
        pairs = zip(re.findall(_ID, shown), found.groups(), strict=True)
        return all(self.ids.setdefault(on_page, real) == real for on_page, real in pairs)


def _steady(text):
    for pattern, name in _VARYING.items():
        text = re.sub(pattern, name, text)
    return text
