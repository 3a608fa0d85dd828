"""The words of a finding that are shown for a match."""

from __future__ import annotations

from mailbox_vault.core.text import clip, normalized, one_line
from mailbox_vault.memory.formats.markdown import flatten
from mailbox_vault.memory.formats.parts import LONGEST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from mailbox_vault.memory.store.snapshot import Record

_SUBJECT, _DERIVED_SUBJECT, _HEADING = 160, 70, 120


def quote(record: Record) -> str:
    """One line that can be understood alone: a part or a short finding, after its titles."""
    whole = record.span is None
    is_long = whole and len(record.entry.body) > LONGEST + 100
    text = clip(_plain(record.gist() if is_long else record.entry.body), LONGEST + 100)
    subject, heading = one_line(record.entry.subject[:1000]), _shortened(record.heading)
    if not record.is_captured() or record.field("source"):
        subject = clip(subject, _SUBJECT)
    elif heading or whole or (record.span and not record.span[0]):
        subject = ""  # it was taken from the text
    else:
        subject = clip(subject.replace("**", ""), _DERIVED_SUBJECT)
    start = subject.removesuffix("…").strip()
    is_repeated = start in text if record.entry.fields.get("kept") else text.startswith(start + " ")
    if is_repeated or start == text or heading.startswith(start):
        subject = ""
    line = ""
    for piece in filter(None, (subject, heading, text)):
        line += piece if not line else f" {piece}" if line[-1] in ":.?!…" else f": {piece}"
    return line or record.subject


def snippet(record: Record, stems: Iterable[str], width: int) -> str:
    """The stretch of a part or finding with the most of the stems, after the part's heading."""
    heading = clip(_shortened(record.heading).removesuffix("."), width // 2)
    lead_in = f"{heading}: " if heading else ""
    width -= len(lead_in)
    text = normalized(_plain(record.entry.body[: 1 << 20]))
    # The stemmer may have changed a word's last letter.
    roots = {stem[:-1] if len(stem) > 3 and stem[-1] in "ie" else stem for stem in stems}
    lower, lead = text.lower(), width // 4

    def richness(start: int) -> int:
        return sum(root in lower[start : start + width - lead] for root in roots)

    start = max([0, *sorted(at for root in roots if (at := lower.find(root)) > 0)], key=richness)
    if not richness(start) and not record.span:
        return clip(one_line(record.gist()), width)
    if start <= lead or len(text) <= width:
        return lead_in + clip(text, width)
    space = text.find(" ", start - lead, start)
    return f"{lead_in}…{clip(text[space + 1 if space >= 0 else start - lead :], width - 1)}"


def _plain(text: str) -> str:
    """On one line. Bold marks go, and a table's rows are parted by semicolons."""
    lines = []
    for line in text.split("\n"):
        bare = line.strip()
        if bare[:1] == "|" == bare[-1:]:
            cells = " | ".join(cell.strip() for cell in bare[1:-1].split("|"))
            line = f"{cells};" if bare.strip("|-: ") else ""
        lines.append(_without_bold(line) if "**" in line else line)
    return one_line(flatten("\n".join(lines))).removesuffix(";" if "|" in text else "")


def _without_bold(line: str) -> str:
    """`**/*.py` and `2**8` are not bold."""
    pieces = line.split("**")
    is_bold = len(pieces) % 2 and all(
        before[-1:] in ("", " ", "(")
        and (inside[:1].isalnum() or inside[:1] == "`")
        and inside[-1:] != " "
        and not after[:1].isalnum()
        for before, inside, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False)
    )
    return "".join(pieces) if is_bold else line


def _shortened(heading: str) -> str:
    """Every title keeps its beginning, since any of them may be the warning."""
    titles = heading.split(" > ")
    if len(heading) <= _HEADING:
        return heading
    return " > ".join(clip(title, max(_HEADING // len(titles), 40)) for title in titles)
