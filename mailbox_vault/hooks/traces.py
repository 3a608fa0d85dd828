"""Taking forgotten text out of the records of runs."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext

from mailbox_vault.core import system
from mailbox_vault.core.location import Location
from mailbox_vault.hooks import runs
from mailbox_vault.hooks.runs import Run
from mailbox_vault.memory.backup.traces import Traces


def forget_in_runs(
    location: Location, traces: Traces, whole: Collection[str] = (), *, dry_run: bool = False
) -> list[str]:
    """Clean every record, and give the keys of those that change.

    The runs with the keys in `whole` lose all their text. Do not hold the vault's lock: a hook
    takes that while it holds its run's.
    """
    changed = []
    for folder in (runs.RUNNING, runs.PAST):
        for found in runs.find_all(location, folder):
            if _clean(found, traces, is_whole=found.key in whole):
                changed.append(found.key)
                if not dry_run:
                    _store(location, folder, found.key, traces, is_whole=found.key in whole)
    return list(dict.fromkeys(changed))


def _store(location: Location, folder: str, key: str, traces: Traces, *, is_whole: bool) -> None:
    lock: AbstractContextManager[None] = nullcontext()
    if folder == runs.RUNNING:
        lock = runs.lock_run(location, key)
    with lock:
        run = runs.find(location, key, folder)  # again, now that no hook can change it
        if not run:
            return
        path = runs.record_path(location, key, folder)
        if is_whole and folder == runs.PAST:
            system.unlink(path)
            return
        last_seen = run.last_seen(location, folder)
        _clean(run, traces, is_whole=is_whole)
        run.save(location, folder)
        os.utime(path, (last_seen, last_seen))


def _clean(run: Run, traces: Traces, *, is_whole: bool) -> bool:
    """Take the text out of a record in memory, and say whether there was any."""
    if is_whole:
        run.task = run.asked = run.handed_back = run.sent = run.marker = ""
        run.reports, run.told, run.answers, run.files = [], [], [], []
        run.changed = {}
        return True
    before = repr(vars(run))
    run.task = traces.what_stays_of(run.task, run.key)
    run.asked = traces.what_stays_of(run.asked, run.key)
    for entry in run.told:
        entry["about"] = traces.what_stays_of(entry["about"], run.key)
    run.files = [file for file in run.files if not traces.are_in(file)]
    run.changed = {key: edit for key, edit in run.changed.items() if not traces.are_in(edit[0])}
    if any(map(traces.are_in, run.checkout)):
        run.checkout = []
    run.handed_back = traces.taken_from(run.handed_back)
    run.sent = traces.taken_from(run.sent)
    run.reports = [traces.taken_from(report) for report in run.reports]
    return repr(vars(run)) != before
