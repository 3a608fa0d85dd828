"""Labels, on real packages' releases and this project's own edits; and what they cost.

`code_findings/` has model-written findings about the packages in `releases.py`. Each is a
paragraph: a line that says what it is about, its subject, and its body. It is about definitions
(`FILE:NAME`), the lines that hold a text (`FILE~TEXT`) or a whole `FILE`. It is written at each
release and read at the next. tree-sitter says whether what it is about has changed. The rules were
corrected on sqlite-utils and query-core. Do not tune them on the others, which are held out.

Before each edit of a Python file of this project there is a finding about each of its functions,
made of its name, the path and its docstring. Python's own parser says which were edited.
"""

import ast
import shutil
import subprocess
from collections import Counter
from itertools import pairwise
from pathlib import Path
from string import Template

from benchmarks.harness import BARE_PYTHON, MAILBOX, command, medians, new_project
from benchmarks.releases import PACKAGES, definitions
from mailbox_vault import Vault
from mailbox_vault.core import times
from mailbox_vault.core.location import locate
from mailbox_vault.memory.formats.parser import Entry
from mailbox_vault.memory.formats.records import Record
from mailbox_vault.memory.labels.labeller import Labeller, code_fields

REPOSITORY = Path(__file__).resolve().parent.parent
FINDINGS = Path(__file__).with_name("code_findings")
MOST_EDITS = 400
WORDINGS = (
    "`{name}` in {path}: {doc}",
    "{name}() is slow. {doc} See {path}.",
    "{path}, {name}: {doc}",
)


def run(report, scratch, data):
    if data and (data / "releases").is_dir():
        for package in PACKAGES:
            report_releases(report, package, data, new_project(scratch / package))
    else:
        print("No releases: run `python -m benchmarks.releases FOLDER`, and give --data FOLDER.")
    tally = replay(new_project(scratch / "replay"))
    edited, spared = tally["edited"], tally["spared"]
    report.figure(f"of {edited:,} edits of the named function, missed", tally["missed"], at_most=0)
    share = 100 * tally["needless"] / spared
    report.figure(f"of {spared:,} edits elsewhere in the file, labelled", share, "%", at_most=10)
    speed(report, new_project(scratch / "speed"))


def git(*arguments, cwd=REPOSITORY):
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    return subprocess.check_output(["git", *who, *arguments], cwd=cwd, encoding="utf-8")


def report_releases(report, package, data, project):
    tally = Counter(
        (is_changed, bool(labels))
        for _, _, is_changed, labels in replay_releases(package, data, project)
    )
    true, missed = tally[True, True], tally[True, False]
    false, quiet = tally[False, True], tally[False, False]
    report.figure(f"{package}: of {true + missed} findings whose code changed, missed", missed)
    report.figure(f"  of {false + quiet} others, labelled", false)
    report.figure("  labels that are false", 100 * false / (true + false), "%")


def replay_releases(package, data, project):
    """For each release and finding: those two, whether its code changes next, and its labels."""
    location = locate(start=str(project))
    paragraphs = (FINDINGS / f"{package}.txt").read_text().strip().split("\n\n")
    releases = [data / "releases" / package / version for version in PACKAGES[package][-1]]
    for before, after in pairwise(releases):
        check_out(before, project)
        written = []
        for paragraph in paragraphs:
            about, _, text = paragraph.partition("\n")
            code = [code_at(before, place) for place in about.split()]
            if all(code):
                text = with_line_numbers(text, before, about.split()[0])
                is_changed = code != [code_at(after, place) for place in about.split()]
                written.append((text, code_fields(location, text), is_changed))
        check_out(after, project)
        labeller = Labeller(location)
        for text, fields, is_changed in written:
            yield before.name, text, is_changed, labeller.changes(record(text, fields))


def check_out(release, project):
    for folder in release.iterdir():
        shutil.rmtree(project / folder.name, ignore_errors=True)
        shutil.copytree(folder, project / folder.name)


def code_at(release, place):
    """The lines, other than blank ones, that `FILE:NAME`, `FILE~TEXT` or `FILE` stands for."""
    place, _, text = place.partition("~")
    path, _, name = place.partition(":")
    (file,) = release.rglob(path)
    lines = file.read_text().split("\n")
    if name:
        first, last = definitions(file).get(name, (1, 0))
        lines = lines[first - 1 : last]
    return [line.rstrip() for line in lines if line.strip() and text in line]


def with_line_numbers(text, release, place):
    """Fill in `$line` and `$lines` with where the definition is in this release."""
    if "$line" not in text:
        return text
    path, _, name = place.partition(":")
    first, last = definitions(next(release.rglob(path)))[name]
    return Template(text).substitute(line=first, lines=f"{first}-{last}")


def record(text, fields):
    subject, _, body = text.partition("\n")
    entry = Entry(subject)
    entry.body = body
    entry.fields = fields
    return Record("0" * 8, "a/b.md", entry, times.now(), "")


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
            text = WORDINGS[number % len(WORDINGS)].format(name=name, path=path, doc=doc)
            is_labelled = bool(labeller.changes(record(text, fields)))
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
