"""Text made of the pieces that our parsers care about."""

from hypothesis import strategies as st

_PIECES = [
    *["", " ", "---", " ---", "--- ", "***", "```", "```sh", "~~~", "===", "- item", "  more"],
    *[
        "# Title",
        "## Heading",
        "##",
        " ## Heading",
        "## Steps",
        "### Standing Orders",
        "key: value",
    ],
    *["**Time**: 2026-04-13T03:45:00Z", "**Time**:", "**Date:** 2026-02-30", "Time: 25:61"],
    *['<!-- mailbox-vault {"v":1,"id":"aaaaaaaa","chars":3} -->', "<!-- mailbox-vault {"],
    *['<!-- mailbox-vault {"v":[],"id":{},"files":{"a":1},"run":2,"branch":"\\u0000"} -->'],
    *["<<<<<<< HEAD", "||||||| base", "=======", ">>>>>>> theirs", "## VERDICT", "Summary: no"],
    *["&#13;", "&#38;", "&amp;", "\r", "\x1b[31m", "\ufeff", "\x00", "\x85", "\u2028", "😀" * 300],
]
awkward_text = st.lists(st.sampled_from(_PIECES) | st.text(max_size=20), max_size=25).map("\n".join)
