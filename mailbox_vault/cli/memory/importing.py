"""The verb that brings in other tools' memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from mailbox_vault.cli.output import ProgressBar, notice
from mailbox_vault.cli.verb import Argument, Invocation, Option, verb
from mailbox_vault.core.text import counted, one_line
from mailbox_vault.vault import Vault

if TYPE_CHECKING:
    from mailbox_vault.memory.importers.importing import Imported, Skipped, Tally


@verb("import")
def import_memory(
    call: Invocation,
    paths: Annotated[
        list[str] | None,
        Argument("[PATH...]", "Markdown notes or transcripts. Default: this project's."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", "Count, and store nothing.")] = False,
) -> None:
    """Bring in other tools' memory and past sessions. Safe to repeat."""
    with ProgressBar("Importing") as bar:
        bar.update(0, None)
        vault = Vault(call.path, caller=call.caller, on_notice=notice, on_progress=bar.update)
        result = vault.import_from(*(paths or []), dry_run=dry_run)
    call.answer(result, "\n".join(_report_lines(result)))


def _report_lines(result: Imported) -> Iterator[str]:
    if not result.sources and not result.skipped:
        yield "Found nothing to import. To bring in a folder of notes: mailbox import FOLDER"
    elif result.dry_run:
        yield "A dry run: nothing was stored."
    for tally in result.sources:
        yield _source_line(tally)
    yield from _skipped_lines(result.skipped)
    if any(tally.written for tally in result.sources):
        yield "Written findings are shared like the rest of the vault."
    if any(tally.captured for tally in result.sources):
        yield "Captured text is not shared, unless you `keep` it or chose `init --share-captured`."


def _source_line(tally: Tally) -> str:
    counts = []
    if tally.written:
        counts.append(f"{tally.written:,} written")
    if tally.captured:
        counts.append(f"{tally.captured:,} captured")
    if not counts:
        counts.append("nothing new")
    if tally.already_there:
        counts.append(f"{tally.already_there:,} already here")
    return f"From {tally.source} ({counted(tally.files, 'file')}): {', '.join(counts)}"


def _skipped_lines(skipped: list[Skipped]) -> Iterator[str]:
    """A line for each reason, which names the first file that it applied to."""
    by_reason: dict[str, list[Skipped]] = {}
    for file in skipped:
        by_reason.setdefault(file.reason, []).append(file)
    for reason, files in by_reason.items():
        where = files[0].path
        if len(files) > 1:
            where += f" and {len(files) - 1:,} more"
        yield one_line(f"Skipped {sum(file.count for file in files):,}: {reason} ({where})")
