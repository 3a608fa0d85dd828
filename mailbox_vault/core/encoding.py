"""Decoding files as editors and shells save them: narrow (8-bit), wide (UTF-16, -32) or mixed."""

from __future__ import annotations

import re
from collections.abc import Iterator

_UTF16_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_UTF32_MARKS = {b"\xff\xfe\0\0": "utf-32-le", b"\0\0\xfe\xff": "utf-32-be"}
_NARROW_ENTRY = rb"\n## |\n---\r?\n"  # an entry's heading or closing rule, in 8-bit text


def decode(data: bytes, *, keep_line_ends: bool = False) -> str:
    """Read UTF-8, UTF-16, UTF-32, Windows-1252, or a file that several of them were appended to."""
    if data[:4] in _UTF32_MARKS:
        text = data.decode("utf-32", "replace")
    elif data[:2] in _UTF16_MARKS or b"\0" in data:
        text = _decode_mixed(data)
    else:
        text = _decode_narrow(data)
    if keep_line_ends:
        return text.removeprefix("\ufeff")
    return plain_lines(text)


def plain_lines(text: str) -> str:
    """The text with `\\n` line ends and no byte order marks, even those that `cat a b` leaves."""
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def wide_codec(head: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec that a file's first bytes announce, if any."""
    return _UTF32_MARKS.get(head[:4]) or _UTF16_MARKS.get(head[:2])


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Line by line, because UTF-8 entries get appended to files saved in a code page.
        return "\n".join(map(_decode_line, data.split(b"\n")))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError as error:
        cut_inside_a_character = error.end == len(line) and not line[: error.start].isascii()
        return line.decode("utf-8" if cut_inside_a_character else "cp1252", "replace")


def _decode_mixed(data: bytes) -> str:
    """Decode UTF-16 mixed with 8-bit text: PowerShell and POSIX shells each append their own."""
    marked = wide_codec(data)
    if not marked:
        data = re.sub(rb"\0{3,}", b"", data)  # blocks that a power cut left unwritten
    big_endian = not marked and data[:1] == b"\0" and data[2:3] == b"\0"
    codec = marked or ("utf-16-be" if big_endian else "utf-16-le")
    newline = "\n".encode(codec)
    parts = []
    done = 0
    for start, end in [*_narrow_runs(data, newline), (len(data), len(data))]:
        rest = data[done:start]
        # A stray NUL does not make it UTF-16.
        is_wide = marked or newline in rest or rest.count(b"\0") * 4 >= len(rest)
        parts.append(rest.decode(codec, "replace") if is_wide else _decode_narrow(rest))
        parts.append(_decode_narrow(data[start:end]))
        done = end
    return "".join(parts)


def _narrow_runs(data: bytes, newline: bytes) -> Iterator[tuple[int, int]]:
    """The spans of 8-bit lines among UTF-16. They hold no NUL, but nor does Chinese or Thai."""
    wide_start, wide_end = 0, -1
    for stretch in re.finditer(rb"\A[^\0]+|[^\0]{3,}", data):
        start, end = stretch.span()
        if newline == b"\0\n" and data[start - 1 : start + 1] == newline:
            start += 1  # that byte is the second half of a big-endian line feed
        opens_file = start == 0 and not wide_codec(data)
        opens_line = (start - wide_start) % 2 == 0 and data[start - 2 : start] == newline
        entry = re.search(_NARROW_ENTRY, stretch[0])
        if not opens_file and not opens_line:
            if not entry:
                continue
            start = stretch.start() + entry.start()
        if end < len(data):
            if wide_end < end - 1:
                found = data.find(newline, end - 1)
                wide_end = found if found >= 0 else len(data)
            next_begins_with_nul = wide_end == end - 1 and data[end - 2 : end] != b"\n\n"
            if wide_end == len(data) and (opens_file or entry):
                end = max(data.rfind(b"\n", start, end) + 1, start)
            elif not (entry and next_begins_with_nul):
                end = _last_line_end(data, start, end, wide_end)
        if opens_file or entry or _is_plain_line(data[start:end], newline):
            yield start, end
            wide_start = end


def _last_line_end(data: bytes, start: int, end: int, wide_end: int) -> int:
    """Find the last line feed with whole UTF-16 units after it; its byte is also half of 上."""
    while (end := data.rfind(b"\n", start, end)) >= 0:
        if end < wide_end and (wide_end - end) % 2:
            return end + 1
    return start


def _is_plain_line(run: bytes, newline: bytes) -> bool:
    """Whether a shell's `echo` explains these bytes better than UTF-16 does."""
    is_utf8 = "\ufffd" not in run.decode("utf-8", "replace")
    has_text = is_utf8 and newline == b"\n\0" and re.search(rb"[^\0-\x1f]{3}\r?\n", run)
    return run.endswith(b"\n") and bool(len(run) % 2 or has_text)
