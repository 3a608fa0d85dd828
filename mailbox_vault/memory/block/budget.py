"""The spawn block: what an agent knows, shared out over a budget of lines and characters."""

from __future__ import annotations

from collections.abc import Iterable

from mailbox_vault.core.command_line import shell_word
from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.limits import CHARS, LINES
from mailbox_vault.core.text import clip, counted, for_prompt, listed, one_line, utf16_length
from mailbox_vault.memory.block.prose import Prose
from mailbox_vault.memory.block.rows import CONTEXT, FRAME, MAIL, ORDERS, Row
from mailbox_vault.memory.block.sections import Findings, Notice, Section, Text

# What is reserved for each section, however much those before it want.
_RESERVED_LINES = 2
_RESERVED_CHARS = 400

_SHORT_ORDERS = 800
"""Orders of up to this many characters get more lines only after the findings have theirs."""
_ORDERS_CHARS_PER_LINE = 100
_CONTEXT_CHARS_PER_LINE = 400
_SMALL_BUDGET = 1000
"""With fewer characters than this, the last line is a short one."""
_LONGEST_AGENT = 200
_MOST_TEAMMATES = 3

_ORDERS_HEADING = "### Standing Orders"
_RULES_HEADING = "### What the User Has Asked For"
_CONTEXT_HEADING = "### Saved Context"
_UNFINISHED_HEADING = "### Unfinished Work"
_FINDINGS_HEADING = "### Last Session Findings"
_TRAPS_HEADING = "### Known Traps"


class Material:
    """All that could go into one agent's block."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.is_independent = False
        """Whether the agent is to get only its orders and its mail."""
        self.shared_orders = ""
        self.orders = ""
        self.user_orders: list[str] = []
        """From the user's own vault: those for all, then this agent's."""
        self.context = ""
        self.context_day = ""
        self.context_note = ""
        """What else the context's reader must know, such as that another session wrote it."""
        self.teammates: list[str] = []
        """Those who have lately saved a hand-off of their own, each with its day."""
        self.mail: str | None = None
        self.trouble: str | None = None
        """A warning that the block may be incomplete."""
        self.pins: list[Row] = []
        self.more_pins = 0
        """How many pins were not read, because no block could hold them."""
        self.rules: list[Row] = []
        """The lessons that nearly every session needs."""
        self.unfinished: list[Row] = []
        self.traps: list[Row] = []
        """Those two come from the logs of work. Like lessons, they stay on this machine."""
        self.matches: list[Row] = []
        self.runs: list[Row] = []
        self.newest: list[Row] = []
        self.older_ids: list[str] = []
        """The findings beyond those in `newest`, as far as they were counted."""
        self.has_uncounted = False
        """Whether the counting stopped before the oldest entry."""

    def leave_out(self, ids: list[str]) -> None:
        """Drop the pins, rules, runs and newest findings that have these ids."""
        for rows in (self.pins, self.rules, self.runs, self.newest):
            rows[:] = [row for row in rows if row.id not in ids]
        self.older_ids = [id for id in self.older_ids if id not in ids]


class Block:
    """A finished block, and what did not fit into it."""

    __slots__ = ("orders_are_whole", "pins_left_out", "rows")

    def __init__(self, rows: list[Row], orders_are_whole: bool, pins_left_out: int) -> None:
        self.rows = rows
        self.orders_are_whole = orders_are_whole
        self.pins_left_out = pins_left_out

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows)

    @property
    def ids(self) -> list[str]:
        """The findings and parts that it shows."""
        return [row.id for row in self.rows if row.id]


def compose(material: Material, lines: int = LINES, chars: int = CHARS) -> Block:
    """Make the block. It is within the budget even with a line break after its last line."""
    return _Layout(material, lines, chars).compose()


class _Layout:
    """Shares out first the lines and then the characters among the sections of one block."""

    def __init__(self, material: Material, lines: int, chars: int) -> None:
        self._material = material
        self._lines = lines
        self._chars = chars
        self._spare_lines = lines - 2  # less the title and the last line
        self._has_room_for_gaps = False
        self._agent = clip(one_line(for_prompt(material.agent)), _LONGEST_AGENT)
        self._agent_argument = shell_word(self._agent)

        self._orders = _orders_sections(material, self._agent_argument)
        self._context = _context_section(material, self._agent_argument)
        self._pins = Findings("pins", _FINDINGS_HEADING, material.pins)
        self._rules = Findings("learned rules", _RULES_HEADING, material.rules)
        self._unfinished = Findings("unfinished work", _UNFINISHED_HEADING, material.unfinished)
        self._traps = Findings("traps", _TRAPS_HEADING, material.traps)
        self._matches = Findings("matching finding", _FINDINGS_HEADING, material.matches)
        self._runs = Findings("earlier answer", _FINDINGS_HEADING, material.runs)
        self._newest = Findings("older finding", _FINDINGS_HEADING, material.newest)
        self._unpinned = [self._matches, self._runs, self._newest]
        self._findings = [self._pins, *self._unpinned]
        self._mail = Notice("mail", MAIL, material.mail)
        self._notices = [self._mail, Notice("a warning", FRAME, material.trouble)]
        self._notices.append(Notice("teammates' hand-offs", FRAME, self._teammates_line()))

        by_priority = [*self._orders, self._pins, self._context, *self._notices]
        by_priority += [self._rules, self._unfinished, self._traps, *self._unpinned]
        self._sections: list[Section] = [section for section in by_priority if section.wanted_lines]
        """Those that have something to show, the most important first."""

    def compose(self) -> Block:
        has_memory = any(section is not self._mail for section in self._sections)
        if has_memory or self._older_findings():
            title = f"## Previous Context for {self._agent}"
        else:
            title = f"No previous context for {self._agent}."
        longest_last_line = self._last_line(self._left_out())  # nothing is shown yet
        spare_chars = (
            self._chars - (utf16_length(title) + 1) - (utf16_length(longest_last_line) + 1)
        )
        if self._spare_lines < 0 or spare_chars < 0:
            raise InvalidError(
                f"{counted(self._lines, 'line')} and {counted(self._chars, 'character')} leave no "
                "room for the block's title and last line. Allow more."
            )
        self._share_lines()
        self._share_chars(spare_chars)
        body = self._body(with_gaps=self._has_room_for_gaps and has_memory)
        orders_are_whole = all(orders.is_whole for orders in self._orders)
        return Block([Row(FRAME, title), *body], orders_are_whole, self._pins_left_out())

    def _teammates_line(self) -> str | None:
        if not self._material.teammates:
            return None
        whose = listed(self._material.teammates, _MOST_TEAMMATES)
        return f"Teammates' hand-offs: {whose}. See: mailbox read {self._agent_argument}"

    def _share_lines(self) -> None:
        """Grant lines in rounds, each of which gets what the rounds before it have left."""
        self._grant_first_lines()
        for section in self._sections:
            if section in self._findings or section.wanted_chars() > _RESERVED_CHARS:
                self._grant(section, _RESERVED_LINES)
        self._grant_shares()
        # Texts can be joined into few lines without loss, so they spread out this late.
        for text in (*self._orders, self._context):
            self._grant(text, self._lines)
        gaps = len({section.heading for section in self._sections})
        if self._spare_lines >= gaps:
            self._has_room_for_gaps = True
            self._spare_lines -= gaps
        for findings in (self._rules, self._unfinished, self._traps, *self._unpinned):
            self._grant(findings, self._lines)

    def _grant_first_lines(self) -> None:
        """Give each section one line, and pay for each heading once."""
        headings = set()
        for section in self._sections:
            needed = 1
            if section.heading and section.heading not in headings:
                needed += 1
            if self._spare_lines >= needed:
                self._spare_lines -= needed
                section.granted_lines = 1
                headings.add(section.heading)

    def _grant_shares(self) -> None:
        """Give each kind of section up to its share of all the lines. Pins have no limit."""
        lines = self._lines
        for orders in self._orders:
            if orders.wanted_chars() > _SHORT_ORDERS:
                others = sum(other.granted_lines for other in self._orders if other is not orders)
                needed = orders.wanted_chars() // _ORDERS_CHARS_PER_LINE
                self._grant(orders, min(needed, lines // 2 - others))
        self._grant(self._pins, lines)
        needed = self._context.wanted_chars() // _CONTEXT_CHARS_PER_LINE
        self._grant(self._context, min(needed, lines // 5))
        self._grant(self._rules, lines // 6)
        self._grant(self._unfinished, lines // 15)
        self._grant(self._traps, lines // 7)
        self._grant(self._matches, lines // 3)
        self._grant(self._runs, lines // 7)
        above = sum(findings.granted_lines for findings in (self._pins, self._matches, self._runs))
        self._grant(self._newest, lines * 2 // 3 - above)

    def _grant(self, section: Section, total: int) -> None:
        """Bring a section that has its first line up to `total`, if it wants and we have them."""
        if not section.granted_lines:
            return
        more = min(min(total, section.wanted_lines) - section.granted_lines, self._spare_lines)
        if more > 0:
            section.granted_lines += more
            self._spare_lines -= more

    def _share_chars(self, spare: int) -> None:
        """Let each section in turn take what is not reserved for those after it."""
        sections = [section for section in self._sections if section.granted_lines]
        if not sections:
            return
        headings = {section.heading for section in sections}
        spare -= sum(len(heading) + 2 for heading in headings)  # with its line break and gap
        most_reserved = min(_RESERVED_CHARS, max(spare, 0) // (2 * len(sections)))
        for number, section in enumerate(sections):
            later = sections[number + 1 :]
            reserved = sum(min(other.wanted_chars(), most_reserved) for other in later)
            section.fit(spare - reserved)
            spare -= sum(utf16_length(row.text) + 1 for row in section.shown)

    def _body(self, *, with_gaps: bool) -> list[Row]:
        """The rows below the title."""
        gap = [Row(FRAME, "")] if with_gaps else []
        body: list[Row] = []
        for heading, shown in (
            (_ORDERS_HEADING, _shown(self._orders)),
            (_RULES_HEADING, self._rules.shown),
            (_CONTEXT_HEADING, self._context.shown),
            (_UNFINISHED_HEADING, self._unfinished.shown),
            (_TRAPS_HEADING, self._traps.shown),
            (_FINDINGS_HEADING, _shown(self._findings)),
        ):
            if shown:
                body += [*gap, Row(FRAME, heading), *shown]
        left_out = self._left_out()
        if left_out or _shown(self._findings):
            body.append(Row(FRAME, self._last_line(left_out)))
        notices = _shown(self._notices)
        if notices:
            body += [*gap, *notices]
        return body

    def _left_out(self) -> list[str]:
        """Words for each thing that is not shown."""
        others = [section for section in self._sections if section is not self._newest]
        names = [self._name_of(section) for section in others if section.is_left_out()]
        older = self._older_findings()
        if older:
            names.append(older)
        return names

    def _older_findings(self) -> str:
        """Words for how many written findings are not shown. Empty if there are none."""
        number = self._newest.wanted_lines - len(self._newest.shown) + len(self._material.older_ids)
        words = counted(number, self._newest.name)
        if not self._material.has_uncounted:
            return words if number else ""
        return f"at least {words}" if number else "perhaps older findings"

    def _name_of(self, section: Section) -> str:
        """What the last line calls a section that is left out."""
        if section is self._pins:
            return counted(self._pins_left_out(), "pin")
        if section in self._unpinned:
            return counted(section.wanted_lines - len(section.shown), section.name)
        return section.name

    def _pins_left_out(self) -> int:
        return self._pins.wanted_lines + self._material.more_pins - len(self._pins.shown)

    def _last_line(self, left_out: list[str]) -> str:
        """The line that says how to get more, and what is left out."""
        agent = self._agent_argument
        is_short = self._chars < _SMALL_BUDGET
        more = f"More: mailbox search WORDS --agent {agent} · mailbox show ID"
        if not left_out:
            return "More: mailbox show ID" if is_short else more
        missing = f"Left out: {', '.join(left_out)} (mailbox read {agent} --all)"
        return missing if is_short else f"{more} · {missing}"


def _shown(sections: Iterable[Section]) -> list[Row]:
    return [row for section in sections for row in section.shown]


def _orders_sections(material: Material, agent_argument: str) -> list[Text]:
    def section(name: str, texts: list[str], command: str, label: str = "") -> Text:
        cut_notice = f"(More orders are cut here. Read them before you start: {command})"
        return Text(name, _ORDERS_HEADING, ORDERS, Prose(texts, cut_notice, label))

    read_shared = "mailbox orders all"
    read_own = f"mailbox orders {agent_argument}"
    read_users = f"{read_shared} --user; {read_own} --user"
    return [
        section("orders for all", [material.shared_orders], read_shared),
        section("standing orders", [material.orders], read_own),
        section("the user's orders", material.user_orders, read_users, "for all projects"),
    ]


def _context_section(material: Material, agent_argument: str) -> Text:
    notes = []
    if material.context_day:
        notes.append(f"saved {material.context_day}")
    if material.context_note:
        notes.append(material.context_note)
    cut_notice = f"(The context is cut here. All of it: mailbox context {agent_argument})"
    prose = Prose([material.context], cut_notice, " ".join(notes))
    return Text("saved context", _CONTEXT_HEADING, CONTEXT, prose)
