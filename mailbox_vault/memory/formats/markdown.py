"""The little that we need to know about Markdown's lines."""

from __future__ import annotations

import re

_MARKUP = "#-_*=`~"
_MARKUP_AND_SPACE = _MARKUP + " \t\n"
# Keys that count as front matter even with a capital.
_USUAL_KEYS = ("title", "name", "role", "date", "created", "updated", "author", "tags")


def is_rule(line: str) -> bool:
    """Whether the line is `---` from the first column, or what formatters turn that into."""
    return line[:3] in ("---", "___", "***") and not line.rstrip().strip(line[0])


def fence_after(line: str, fence: str) -> str:
    """The code fence that is open after this line, given the one that was open before it."""
    text = line.strip()
    if text[:3] not in ("```", "~~~"):
        return fence
    language = text.lstrip(text[0])
    mark = text[: len(text) - len(language)]
    if fence:
        closes = mark.startswith(fence) and not language
        return "" if closes else fence
    if text[0] in language:  # a span within the line, as in ```code```
        return ""
    return mark


def heading(line: str) -> tuple[int, str]:
    """A heading's level and text; level 0 for any other line."""
    text = line.strip()
    title = text.lstrip("#")
    level = len(text) - len(title)
    if not level or title[:1].strip():
        return 0, text
    title = title.strip()
    first_word, space, rest = title.partition(" ")
    if space and not first_word.strip("#"):  # `# ## Title`
        return level, rest.strip()
    return level, title


def split_front_matter(lines: list[str]) -> tuple[list[str], list[str]]:
    """The YAML front matter and the rest. Prose between two rules is no front matter."""
    start = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if not lines or lines[start].rstrip() != "---":
        return [], lines
    for end in range(start + 1, len(lines)):
        line = lines[end].rstrip()
        if line in ("---", "..."):
            return lines[start + 1 : end], lines[end + 1 :]
        continues = end > start + 1 and (not line or line.startswith((" ", "\t", "- ", "#")))
        if not continues and not _is_yaml_key(line):
            break
    return [], lines


def _is_yaml_key(line: str) -> bool:
    key, colon, value = line.partition(":")
    # `Never: push to main` is an order; `Title: Orders for scout` is not.
    is_key = key.replace("-", "_").isidentifier() and (
        key[0].islower() or key.lower() in _USUAL_KEYS
    )
    return bool(colon) and is_key and value[:1] in ("", " ")


def has_words(text: str) -> bool:
    """Whether there is more to the text than white space and markup."""
    rest = text.strip(_MARKUP_AND_SPACE)
    if not rest:
        return False
    if not rest[0].isspace():
        return True
    # It begins with unusual white space, such as a no-break space.
    return bool("".join(rest.split()).strip(_MARKUP))


def flatten(text: str) -> str:
    """The text as one line, without the marks of headings, tables, rules and code fences."""
    return flat_lines(text).replace("\n", " ")


def flat_lines(text: str) -> str:
    """What `flatten` gives, with a line for each title, paragraph, item, row and block of code."""
    if "\n" not in text and text[:1] not in "#`~|":
        return text
    blocks: list[list[str]] = []
    is_open = False  # whether the next line may continue the last block
    fence = ""
    for line in _with_outer_bars(text.split("\n")):
        is_code = bool(fence)
        fence = fence_after(line, fence)
        level, content = heading(line)
        is_row = content.startswith("|") and content.endswith("|")
        if is_row and not content.strip("|-: "):
            continue
        if not has_words(content) or is_bare_fence(content):
            is_open = is_open and is_code and bool(fence)
            continue
        if is_row:
            cells = re.split(r"(?<!\\)\|", content[1:-1])
            content = " | ".join(cell.strip() or "-" for cell in cells) + ";"
        elif level and content[-1].isalnum():
            content += ":"
        stands_alone = not is_code and (is_row or level > 0)
        if not is_open or stands_alone or (not is_code and is_item(content)):
            blocks.append([])
        blocks[-1].append(content)
        is_open = not stands_alone
    return "\n".join(map(" ".join, blocks))


def _with_outer_bars(lines: list[str]) -> list[str]:
    """The lines, with a bar at both ends of each table's rows. Markdown lets those be left out."""
    rows = set()
    for number, line in enumerate(lines):
        if "|" not in line:
            continue
        if number and "--" in line and not line.strip("|-: "):
            rows |= {number - 1, number}
        elif number - 1 in rows:
            rows.add(number)
    for number in rows:
        if "|" in lines[number]:
            lines[number] = f"|{lines[number].strip().removeprefix('|').removesuffix('|')}|"
    return lines


def is_flat_row(line: str) -> bool:
    """Whether `flat_lines` made the line from a table's row."""
    return line.endswith(";") and " | " in line


def is_item(line: str) -> bool:
    """Whether the line begins with a list's bullet, number or letter."""
    mark, space, _ = line.partition(" ")
    if not space:
        return False
    is_counted = mark[:-1].isdecimal() or (len(mark) == 2 and mark[0].isalpha())
    return mark in ("-", "*", "+", "•") or (is_counted and mark[-1] in ".)")


def is_bare_fence(line: str) -> bool:
    """Whether the line opens or closes a code block, with at most a language's name on it."""
    return line[:3] in ("```", "~~~") and bool(re.fullmatch(r"(`+|~+) ?[\w+#-]{0,12}", line))
