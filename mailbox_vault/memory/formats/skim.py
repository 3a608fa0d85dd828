"""Leaving entries out of a large file before it is decoded and parsed."""

from __future__ import annotations

import re
from collections.abc import Callable

# Any heading that could start an entry. The groups match if it is a head exactly as we write it.
_HEADING = (
    rb"\n##(?!#)(?: .*\n\*\*Time\*\*: .*\n"
    rb'<!-- mailbox-vault \{"v":1,"id":"(?P<id>\w{8})"(?P<fields>.*),"chars":(?P<chars>\d{1,9})\}'
    rb" -->\n(?=\n))?"
)
_RULE = b"\n---\n"


def skim(data: bytes, wanted: Callable[[str, bool], bool]) -> bytes:
    """The file without the entries that are not `wanted(id, is_captured)`, asked from its end.

    What is left reads as it does in the whole file. So whatever is not just as we wrote it
    stays, and with it any entry that its id, time or extent depends on.
    """
    if b"\0" in data:  # UTF-16
        return data
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    removable, other_text = _removable_entries(data)
    # A fence that somebody left open counts only if another follows anywhere in the file.
    last_fence = -1
    if b"```" in other_text or b"~~~" in other_text:
        last_fence = max(data.rfind(b"```"), data.rfind(b"~~~"))
    kept = []
    until = len(data)
    for entry_id, (head, end) in reversed(removable.items()):
        if wanted(entry_id.decode(), b',"captured":true' in head["fields"]):
            continue
        if entry_id in other_text or head.start() <= last_fence < end:
            continue
        kept.append(data[end:until])
        until = head.start()
    return b"".join([data[:until], *reversed(kept)])


def _removable_entries(data: bytes) -> tuple[dict[bytes, tuple[re.Match[bytes], int]], bytes]:
    """The head and end of each entry that could be left out, by id; and all the other text."""
    heads = list(re.finditer(_HEADING, data))
    if not heads:
        return {}, data
    removable = {}
    others = [data[: heads[0].start()]]
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        end = following.start() if following else len(data)
        is_followed_by_ours = following is None or following["id"]
        entry_id = head["id"]
        if entry_id and is_followed_by_ours and entry_id not in removable and _is_intact(head, end):
            removable[entry_id] = (head, end)
        else:
            others.append(data[head.start() : end])
    return removable, b"".join(others)


def _is_intact(head: re.Match[bytes], end: int) -> bool:
    """Whether the first rule after a body of the recorded length is the last thing in our entry."""
    return head.string.find(_RULE, head.end() + int(head["chars"]), end) == end - len(_RULE)
