"""One entry of a `.learnings` log as a finding: its lesson first, and none of its bookkeeping."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime

from mailbox_vault.core import times
from mailbox_vault.memory.formats import lessons
from mailbox_vault.memory.formats.markdown import fence_after, flatten, has_words, heading
from mailbox_vault.memory.importers.importer import LogEntry
from mailbox_vault.memory.importers.notes import stated_time
from mailbox_vault.memory.importers.templates import is_written
from mailbox_vault.memory.labels.citations import path_words
from mailbox_vault.memory.store.captured import Answer, cleaned

ENTRY_ID = re.compile(r"\[?(?P<id>(?P<kind>[A-Z]{2,8})-(?P<day>\d{8})-\w[\w-]*)\]?[ :—–-]*")

# The convention's names, in lower case. Many logs have them in Chinese.
_SUMMARIES = ("summary", "requested capability", "摘要")
_REMEDIES = ("suggested action", "suggested fix", "resolution", "fix", "建议行动", "建议修复")
_METADATA = ("metadata", "元数据")
SECTIONS = (*_SUMMARIES, *_REMEDIES, *_METADATA, "details", "error", "context")
_DATES = ("logged", "date", "时间")
_FILES = ("related files", "related file", "相关文件")
_BOOKKEEPING = (
    *(*_DATES, *_FILES, "tags", "priority", "status", "area", "category", "promoted"),
    *("pattern-key", "recurrence-count", "first-seen", "last-seen", "优先级", "状态", "领域"),
)
_CATEGORIES = ("correction", "insight", "knowledge_gap", "best_practice")
_FIELD = re.compile(
    r"(?:[-*+] +)?(?:\*\*)?(?P<key>\w[\w /-]{0,30})(?:\*\*)? ?[:：](?:\*\*)?(?P<value>.*)"
)
_STOPS = (".", ":", "!", "?", "。", "：", "！", "？", "```", "~~~")


@dataclass
class _Section:
    label: str = ""
    lines: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.label.lower()

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def entry_from(title: str, lines: list[str], default_time: datetime) -> LogEntry | None:
    """Make a finding of the lines below an entry's heading, or None if nothing is written there."""
    sections, facts = _sections_and_facts(lines)
    if not any(is_written(line) for section in sections for line in section.lines):
        return None
    numbered = ENTRY_ID.match(title)
    topic = title
    dates = [facts.get(key, "") for key in _DATES]
    if numbered:
        topic = title[numbered.end() :]
        dates.append(re.sub(r"(....)(..)(..)", r"\1-\2-\3", numbered["day"]))
    if topic.lower() in _CATEGORIES:
        topic = ""

    summary = _take_summary(sections, topic)
    first_paragraph = summary.partition("\n\n")[0]
    opening = summary
    if not summary.endswith(_STOPS):
        opening += "."
    if numbered and numbered["kind"] == "FEAT":  # or a wish would pass for a fact
        opening = f"Feature request ({facts.get('status') or 'pending'}): {opening}"
    tags = [facts.get("tags", "")]
    if topic != summary:
        tags.insert(0, topic)
    files = path_words(cleaned(" ".join(facts.get(key, "") for key in _FILES)))
    note = Answer(
        _body(opening, sections, ", ".join(filter(None, tags))),
        subject=flatten(opening.partition("\n\n")[0]).replace("**", ""),
        time=min(stated_time([*dates, title]) or default_time, times.now()),
        fields={lessons.NAMES: files},
    )
    note.as_said = " ".join([note.text, *files])  # with other files, it is another version
    as_in_log = [text for text in "\n".join(lines).split("\n\n") if first_paragraph in text]
    claims = [title, first_paragraph, *as_in_log[:1]]
    return LogEntry(numbered["id"] if numbered else title, note, claims)


def _sections_and_facts(lines: list[str]) -> tuple[list[_Section], dict[str, str]]:
    """The sections that are not empty, and the fields that only keep the books."""
    sections = [_Section()]
    facts: dict[str, str] = {}
    is_head = True  # above the first heading
    last_fact = ""
    fence = ""
    for line in lines:
        is_code = bool(fence)
        fence = fence_after(line, fence)
        level, label = heading(line)
        found = _FIELD.match(line)
        key = found["key"].strip().lower() if found else ""
        if is_code or fence:
            sections[-1].lines.append(line)
        elif last_fact and line.strip() and line[0].isspace():
            facts[last_fact] += line
            continue
        elif level:
            sections.append(_Section(label.strip("*:： ")))
            is_head = False
        elif found and _is_bookkeeping(key, sections[-1], is_head=is_head):
            facts[key] = found["value"].strip()
            last_fact = key
            continue
        elif found and is_head and (key in SECTIONS or line.startswith("**")):
            sections.append(_Section(found["key"].strip(), [found["value"]]))
        elif has_words(line) or not line.strip():  # not the rule between two entries
            sections[-1].lines.append(line.rstrip())
        last_fact = ""
    return [section for section in sections if has_words(section.text)], facts


def _is_bookkeeping(key: str, section: _Section, *, is_head: bool) -> bool:
    """Whether a field is one to leave out. Further down, `Status: 503` is part of the story."""
    if is_head:
        return key in _BOOKKEEPING or section.name in _METADATA
    return section.name in _METADATA or (section.name, key) == ("resolution", "resolved")


def _take_summary(sections: list[_Section], topic: str) -> str:
    """Take the summary out of the sections. Without one, a topic in words or the first will do."""
    for section in sections:
        if section.name in _SUMMARIES:
            sections.remove(section)
            return section.text
    if " " in topic or (sections[0].text.startswith(("```", "~~~", "- ", "* ")) and topic):
        return topic
    return sections.pop(0).text


def _body(summary: str, sections: list[_Section], tags: str) -> str:
    """The summary, what to do about it, and then the rest. The first two are one paragraph."""
    sections = sorted(sections, key=lambda section: section.name not in _REMEDIES)
    paragraphs = [f"{one.label}:\n{one.text}" if one.label else one.text for one in sections]
    if tags:
        paragraphs.append(f"Tags: {tags}")
    gap = "\n" if sections and sections[0].name in _REMEDIES else "\n\n"
    return summary + gap + "\n\n".join(paragraphs)
