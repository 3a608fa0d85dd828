"""Made-up vaults of any size, the same on every run."""

from __future__ import annotations

import random
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

from benchmarks.harness import new_project
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import locate
from mailbox_vault.memory.formats.entries import render_entry
from mailbox_vault.memory.labels.labeller import code_fields
from mailbox_vault.memory.store.captured import Answer, capture
from mailbox_vault.memory.store.writer import Writer

PER_DAY = 5
SOURCES = 200
_COMMON = """test error build cache token config retry timeout request worker queue schema index
migration deploy session lock parser branch memory socket refresh payout ledger fixture"""
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = _COMMON.split() + [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in "knrtx"]
_ZIPF = list(accumulate(1 / (rank + 2) for rank in range(len(WORDS))))


def names(count: int) -> list[str]:
    return ["scout", "builder", "auditor", *(f"worker-{n}" for n in range(4, count + 1))][:count]


def fill(root: Path, agents: int | list[str], findings_each: int) -> None:
    """Mailboxes with orders, context, and five findings of about 60 words a day up to yesterday."""
    chance = random.Random(1)
    today = datetime.now(UTC).replace(hour=9, minute=0, second=0, microsecond=0)

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=count))

    locate(root).prepare()
    for agent in names(agents) if isinstance(agents, int) else agents:
        folder = root / agent
        folder.mkdir(parents=True)
        (folder / "standing-orders.md").write_text("- Cite the file and line for every claim.\n")
        (folder / "context.md").write_text("The token refresh path is next.\n")
        for start in range(0, findings_each, PER_DAY):
            day = today - timedelta(days=1 + start // PER_DAY)
            entries = []
            for n in range(min(PER_DAY, findings_each - start)):
                fields = {"id": short_hash(agent, str(start + n)), "by": agent, "branch": "main"}
                body = f"{words(25)}.\n{words(30)}. See src/{words(1)}.py."
                entries.append(render_entry(words(5), day + timedelta(hours=n), body, fields))
            (folder / f"{day:%Y-%m-%d}_findings.md").write_text("".join(entries), encoding="utf-8")


def sentence(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=count)).capitalize() + "."


def report(chance: random.Random) -> str:
    """5 to 25 KB of headings, list items and paragraphs, which name up to eight source files."""
    files = [f"src/module_{chance.randrange(SOURCES)}.py" for _ in range(8)]
    size, text = chance.randint(5000, 25_000), f"## Summary\n\n{sentence(chance, 30)}\n"
    while len(text) < size:
        items = (f"- `{chance.choice(files)}`: {sentence(chance, 18)}\n" for _ in range(4))
        text += f"\n## {sentence(chance, 3)}\n\n{sentence(chance, 50)}\n\n{''.join(items)}"
    return text


def code_project(folder: Path) -> Path:
    """A repository with the source files that `report` names, and one that it never does."""
    project, chance = new_project(folder), random.Random(2)
    (project / "src").mkdir()
    for name in (*(f"module_{n}" for n in range(SOURCES)), "unknown"):
        lines = (f"# {sentence(chance, 8)}\n" for _ in range(150))
        (project / f"src/{name}.py").write_text("".join(lines))
    subprocess.run(["git", "add", "-A"], cwd=project, check=True)
    return project


def fill_runs(project: Path, runs: int, *, as_format_1: bool = False) -> None:
    """The lead's captured reports over ten days. Format 1 kept them in each day's file."""
    chance, location = random.Random(runs), locate(start=str(project))
    fields = code_fields(location, report(chance))
    first = datetime.now(UTC) - timedelta(days=10)
    with Writer(location) as writer:
        for number in range(runs):
            time, text = first + timedelta(days=10) * number / runs, report(chance)
            if as_format_1:
                own = {"id": short_hash(str(number)), "captured": True, "run": str(number)}
                entry = render_entry(sentence(chance, 8), time, text, own | fields)
                writer.append(f"lead/{time:%Y-%m-%d}_findings.md", entry)
            else:
                answer = Answer(text, sentence(chance, 20), time=time, fields=fields)
                capture(writer, "lead", str(number), [answer])
            # At most, each run leaves a marker too.
            marker = Path(location.path(f"lead/{time:%Y-%m-%d_%H%M%S}_session-end.md"))
            marker.write_text(f"# Session End\n\n**Archived**: {time:%Y-%m-%dT%H:%M:%SZ}\n")
