"""Bytes as people's editors and shells save them, turned into text."""

from __future__ import annotations

import re

_WIDE_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_WIDEST_MARKS = {b"\xff\xfe\0\0": "utf-32-le", b"\0\0\xfe\xff": "utf-32-be"}


def decode(data: bytes, *, keep_line_ends: bool = False) -> str:
    """Read UTF-8, UTF-16, UTF-32, Windows-1252, or a file that several of them were appended to."""
    if data[:4] in _WIDEST_MARKS:
        text = data.decode("utf-32", "replace")
    elif data[:2] in _WIDE_MARKS or b"\0" in data:
        text = _decode_mixed(data)
    else:
        text = _decode_narrow(data)
    if keep_line_ends:
        return text.removeprefix("\ufeff")
    # `cat a b` leaves a byte order mark in the middle.
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def wide_codec(head: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec that a file's first bytes announce, if any."""
    return _WIDEST_MARKS.get(head[:4]) or _WIDE_MARKS.get(head[:2])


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
    """PowerShell appends UTF-16 to any file, and a POSIX shell appends UTF-8 to any file."""
    marked = wide_codec(data)
    if not marked:
        data = re.sub(rb"\0{3,}", b"", data)  # blocks that a power cut left unwritten
    big_endian = not marked and data[:1] == b"\0" and data[2:3] == b"\0"
    codec = marked or ("utf-16-be" if big_endian else "utf-16-le")
    newline = "\n".encode(codec)
    parts, start, search_from = [], 0, 0
    while (found := data.find(newline, search_from)) >= 0:
        chunk = data[start : found + 2]
        narrow = _narrow_head(chunk, in_wide_file=bool(marked) or big_endian)
        if (len(chunk) - narrow) % 2 and len(chunk) < 1 << 16:
            search_from = found + 1  # those two bytes belong to two other characters
            continue
        parts += [_decode_narrow(chunk[:narrow]), chunk[narrow:].decode(codec, "replace")]
        start = search_from = found + 2
    return "".join(parts) + _decode_tail(data[start:], codec, in_wide_file=bool(marked))


def _narrow_head(chunk: bytes, *, in_wide_file: bool) -> int:
    """How many bytes of whole 8-bit lines come before the chunk's one UTF-16 line."""
    length = chunk.rfind(b"\n", 0, min(chunk.find(b"\0"), len(chunk) - 2)) + 1
    if in_wide_file and not re.search(rb"[ -~]{4}\r?\n", chunk[:length]):
        return 0
    return length


def _decode_tail(tail: bytes, codec: str, *, in_wide_file: bool) -> str:
    if b"\0" not in tail:
        appended_by_shell = tail.endswith(b"\n") and re.search(rb"[ -~]{3}", tail)
        if not in_wide_file or (appended_by_shell and not wide_codec(tail)):
            return _decode_narrow(tail)
    elif not in_wide_file:
        narrow = _narrow_head(tail + b"\0\0", in_wide_file=False)
        if tail.count(b"\0", narrow) * 4 < len(tail) - narrow:
            return _decode_narrow(tail)  # a stray NUL does not make it UTF-16
        return _decode_narrow(tail[:narrow]) + tail[narrow:].decode(codec, "replace")
    return tail.decode(codec, "replace")
