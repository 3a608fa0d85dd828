"""Reproduce docs/reference/figures.md: `python -m benchmarks [NAME...] [--data FOLDER]`."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Report, isolate

NAMES = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
parser.add_argument("--data", type=Path, help="folder with dialogues.jsonl and bugs.jsonl")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"no benchmark named {', '.join(unknown)}")

report = Report()
for name in options.names or NAMES:
    print(f"\n# {name}")
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        module = importlib.import_module(f"benchmarks.bench_{name}")
        module.run(report, Path(scratch), options.data and options.data.resolve())
sys.exit(1 if report.missed else 0)
