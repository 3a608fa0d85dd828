"""`load` as a whole process, beside a bare Python and across ten years of findings."""

from benchmarks.harness import BARE_PYTHON, MAILBOX, command, cost, medians, new_project
from benchmarks.vaults import PER_DAY, fill
from mailbox_vault.core.location import VAULT_PATH

LOAD = [MAILBOX, "load", "scout"]


def run(report, scratch, data):
    week, decade = new_project(scratch / "week"), new_project(scratch / "decade")
    fill(week / VAULT_PATH, ["scout"], 7 * PER_DAY)
    fill(decade / VAULT_PATH, ["scout"], 3650 * PER_DAY)
    taken = medians(
        {
            "bare": command(BARE_PYTHON, cwd=week),
            "week": command(LOAD, cwd=week),
            "decade": command(LOAD, cwd=decade),
        }
    )
    report.figure("python -c pass", taken["bare"] * 1000, "ms")
    report.figure("load on a week / python -c pass", taken["week"] / taken["bare"], "×", at_most=4)
    report.figure(
        "load on ten years / on a week", taken["decade"] / taken["week"], "×", at_most=1.3
    )
    report.figure("load on ten years, peak memory", cost(LOAD, cwd=decade)[1], "MB", at_most=40)
