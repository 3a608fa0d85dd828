"""Labels, on a replay of this project's own edits; and what they cost `load` and a stop hook.

Before each edit of a Python file there is a finding about each of its functions, made of the
function's name, the path and its docstring. Python's own parser says which functions were edited.
"""

import ast
import subprocess
from collections import Counter
from pathlib import Path

from benchmarks.harness import BARE_PYTHON, MAILBOX, command, medians, new_project
from mailbox_vault import Vault
from mailbox_vault.core import times
from mailbox_vault.core.location import locate
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.labeller import Labeller, code_fields

REPOSITORY = Path(__file__).resolve().parent.parent
MOST_EDITS = 400
WORDINGS = (
    "`{name}` in {path}: {doc}",
    "{name}() is slow. {doc} See {path}.",
    "{path}, {name}: {doc}",
)


def run(report, scratch, data):
    tally = replay(new_project(scratch / "replay"))
    edited, spared = tally["edited"], tally["spared"]
    report.figure(f"of {edited:,} edits of the named function, missed", tally["missed"], at_most=0)
    share = 100 * tally["needless"] / spared
    report.figure(f"of {spared:,} edits elsewhere in the file, labelled", share, "%", at_most=10)
    speed(report, new_project(scratch / "speed"))


def git(*arguments, cwd=REPOSITORY):
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    return subprocess.check_output(["git", *who, *arguments], cwd=cwd, encoding="utf-8")


def edits():
    """Each edited file's path, and its text before and after; evenly picked if there are many."""
    log = git("log", "--raw", "--format=", "--diff-filter=M", "--no-renames", "--", "*.py")
    lines = [line.split() for line in log.split("\n") if line]
    for _, _, before, after, _, path in lines[:: len(lines) // MOST_EDITS + 1]:
        yield path, git("cat-file", "blob", before), git("cat-file", "blob", after)


def functions(source):
    """For each name, its first docstring and the code of each definition, without blank lines."""
    lines = source.split("\n")
    found = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(part.lineno for part in [node, *node.decorator_list])
            code = "\n".join(filter(str.strip, lines[first - 1 : node.end_lineno]))
            _, bodies = found.setdefault(node.name, (ast.get_docstring(node) or "", set()))
            bodies.add(code)
    return found


def replay(project):
    """Count the functions that were edited or spared, and the labels missed or needless."""
    location = locate(start=str(project))
    tally = Counter()
    for path, before, after in edits():
        file = project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(before)
        fields = code_fields(location, path)
        file.write_text(after)
        labeller = Labeller(location)
        code_after = {name: code for name, (_, code) in functions(after).items()}
        for number, (name, (doc, code)) in enumerate(functions(before).items()):
            entry = Entry(WORDINGS[number % len(WORDINGS)].format(name=name, path=path, doc=doc))
            entry.fields = fields
            is_labelled = bool(labeller.changes(Record("0" * 8, "a/b.md", entry, times.now(), "")))
            if code_after.get(name) == code:
                tally["spared"] += 1
                if is_labelled:
                    tally["needless"] += 1
            else:
                tally["edited"] += 1
                if not is_labelled:
                    tally["missed"] += 1
        file.unlink()
    return tally


def speed(report, project):
    sources = sorted((REPOSITORY / "mailbox_vault").rglob("*.py"), key=lambda p: -p.stat().st_size)
    files = [project / f"module_{number}.py" for number in range(40)]
    for file, source in zip(files, sources, strict=False):
        file.write_text(source.read_text())
    git("add", "-A", cwd=project)
    git("commit", "-qm", "code", cwd=project)
    vault = Vault(project / "ψ/memory/mailbox")
    claims = [f"`{next(iter(functions(f.read_text())), 'it')}` in {f.name} is slow." for f in files]
    for claim in claims[:20]:
        vault.write("scout", claim)
    load = command([MAILBOX, "load", "scout"], cwd=project)

    def edit(count):
        for file in files[:count]:
            file.write_text(file.read_text() + "# more\n")

    def edit_and_load(count):
        edit(count)
        load()

    location = locate(start=str(project))
    answer = "\n".join(claim + " And so on." * 53 for claim in claims)
    edit(20)
    jobs = {
        "bare": command(BARE_PYTHON, cwd=project),
        "one": lambda: edit_and_load(1),
        "load": load,
        "record": lambda: code_fields(location, answer),
    }
    taken = medians(jobs, rounds=21)
    taken |= medians({"all": lambda: edit_and_load(20)}, rounds=5)
    for name, job, most in (
        ("load, 20 findings whose files have changed", "load", 4),
        ("the first load after an edit of one of them", "one", None),
        ("the first load after an edit of all 20", "all", None),
        ("recording the 40 files of a 25 KB answer", "record", None),
    ):
        report.figure(f"{name} / python -c pass", taken[job] / taken["bare"], "×", at_most=most)
