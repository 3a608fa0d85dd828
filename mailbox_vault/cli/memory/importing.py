"""The verb that brings in other tools' memory."""

from __future__ import annotations

from mailbox_vault.cli.output import ProgressBar, notice
from mailbox_vault.cli.verb import Annotated, Argument, Call, Option, verb
from mailbox_vault.core.text import counted, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mailbox_vault.memory.importers.importing import Imported, Skipped


@verb("import")
def import_memory(
    call: Call,
    paths: Annotated[
        list[str] | None,
        Argument("[PATH...]", "Markdown notes or transcripts. Default: this project's."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", "Count, and store nothing.")] = False,
) -> None:
    """Bring in other tools' memory and past sessions. Safe to repeat."""
    from mailbox_vault.vault import Vault

    with ProgressBar("Importing") as bar:
        bar.update(0, None)
        vault = Vault(call.path, caller=call.caller, on_notice=notice, on_progress=bar.update)
        result = vault.import_from(*paths or (), dry_run=dry_run)
    call.answer(result, "\n".join(_lines(result)))


def _lines(result: Imported) -> Iterator[str]:
    if not result.sources and not result.skipped:
        yield "Found nothing to import. To bring in a folder of notes: mailbox import FOLDER"
    elif result.dry_run:
        yield "A dry run: nothing was stored."
    for tally in result.sources:
        new = {"written": tally.written, "captured": tally.captured}
        counts = [f"{count:,} {word}" for word, count in new.items() if count] or ["nothing new"]
        counts += [f"{tally.already_there:,} already here"] * bool(tally.already_there)
        yield f"From {tally.source} ({counted(tally.files, 'file')}): {', '.join(counts)}"
    by_reason: dict[str, list[Skipped]] = {}
    for skipped in result.skipped:
        by_reason.setdefault(skipped.reason, []).append(skipped)
    for why, files in by_reason.items():
        where = files[0].path + f" and {len(files) - 1:,} more" * (len(files) > 1)
        yield one_line(f"Skipped {sum(file.count for file in files):,}: {why} ({where})")
    if any(tally.written for tally in result.sources):
        yield "Written findings are shared like the rest of the vault."
    if any(tally.captured for tally in result.sources):
        yield "Captured text is not shared, unless you `keep` it or chose `init --share-captured`."
