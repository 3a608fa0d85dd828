"""`mailbox import` on a gigabyte of transcripts, and on a tenth of that.

`IMPORT_MEGABYTES` sets another size. The transcripts are made up: three in four are Claude Code's
and the rest Codex's, each of 10 turns with 9 tool calls a turn and an answer of about 1 KB.
"""

from __future__ import annotations

import os
import random
import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.harness import MAILBOX, Report, cost, new_project
from benchmarks.vaults import _ZIPF, WORDS
from mailbox_vault import Vault
from mailbox_vault.memory.importers.importing import describe_importable
from tests.memory.importers import made_up

TURNS, CALLS = 10, 9
_USAGE = {f"{kind}_tokens": 1234 for kind in ("input", "output", "cache_read", "cache_creation")}
_LINE = {"uuid": "0" * 36, "parentUuid": "1" * 36, "version": "2.1.358", "usage": _USAGE}


def fill(home: Path, project: Path, megabytes: float) -> int:
    """Write transcripts of this size in all, and give the number of answers in them."""
    chance = random.Random(1)

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=count))

    def answer() -> str:
        items = (f"- `{words(1)}` in src/{words(1)}.py: {words(20)}." for _ in range(6))
        return "\n".join([f"{words(30)}.\n", *items])

    sizes = [2, 4, 8, 16, 32, 40, 60, 100]
    outputs = ["\n".join(f'{n}\t    call("{words(5)}")' for n in range(size)) for size in sizes]
    size = sessions = 0
    while size < megabytes * 1e6:
        sessions += 1
        stamp = (datetime.now(UTC) - timedelta(hours=4 * sessions)).isoformat()
        if sessions % 4 == 0:
            write, make_turn, tool_call = made_up.codex, made_up.codex_turn, slice(4, 7)
        else:
            write, make_turn, tool_call = made_up.claude, made_up.turn, slice(1, 4)
        lines = []
        for _ in range(TURNS):
            turn = make_turn(words(25), answer())
            calls = []
            for _ in range(CALLS):
                calls += make_turn("", "", chance.choice(outputs))[tool_call]
            turn[tool_call] = calls
            lines += turn
        file = write(home, project, [line | _LINE for line in lines], f"s{sessions}", stamp=stamp)
        size += file.stat().st_size
    return sessions * TURNS


def _processor_seconds() -> float:
    return os.times().children_user + os.times().children_system


def run(report: Report, scratch: Path, data: Path | None) -> None:
    full = float(os.environ.get("IMPORT_MEGABYTES", 1000))
    for variable in ("CODEX_HOME", "XDG_DATA_HOME"):
        os.environ.pop(variable, None)
    taken, again = [], []
    for megabytes in (full / 10, full):
        project = new_project(scratch / f"project-{megabytes:g}")
        answers = fill(scratch, project, megabytes)
        name = f"{megabytes:,g} MB"
        vault = Vault(project / "ψ" / "memory" / "mailbox")
        start = time.perf_counter()
        assert describe_importable(vault.location)
        report.figure(f"{name}: init's mention", time.perf_counter() - start, "s")
        before = _processor_seconds()
        seconds, peak = cost([MAILBOX, "import"], cwd=project)
        worked = _processor_seconds() - before
        files = vault.path.glob("lead/captured/*.md")
        assert sum(file.read_bytes().count(b"\n## ") for file in files) == answers
        taken.append(seconds)
        report.figure(f"{name}: import of {answers:,} answers", seconds, "s", at_most=60)
        report.figure(f"{name}: its processor time", worked, "s")
        report.figure(f"{name}: its peak memory", peak, "MB", at_most=200)
        again.append(cost([MAILBOX, "import"], cwd=project)[0])
        report.figure(f"{name}: the same again", again[-1], "s")
        seconds = cost([MAILBOX, "search", "token"], cwd=project)[0]
        report.figure(f"{name}: the first search after it", seconds, "s")
        for folder in (project, scratch / ".claude", scratch / ".codex"):
            shutil.rmtree(folder)
    report.figure("ten times the size, against a tenth", taken[1] / taken[0], "×", at_most=12)
    # The first import spends up to 10 s on the index at either size, which flatters its ratio.
    report.figure("the same for the repeat, which indexes nothing", again[1] / again[0], "×")
