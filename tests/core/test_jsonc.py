import json
import re

from hypothesis import given
from hypothesis import strategies as st

from mailbox_vault.core import jsonc

KEYS = st.sampled_from(["a", "b", "//", 'c"'])
VALUES = st.recursive(
    st.sampled_from([7, None, "http://x", "/*", ",", "}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=3)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2]), st.data())
def test_any_change_gives_the_wanted_object_and_keeps_every_comment(before, after, indent, data):
    pieces = re.findall(r'"(?:[^"\\]|\\.)*"|\w+|\s+|.', json.dumps(before, indent=indent))
    gaps = st.sampled_from(["", "", "", ' // note "a", }\n', "/* note, ] */"])
    text = "".join(data.draw(gaps) + piece for piece in pieces)
    changed = jsonc.edit(text, after, "  ")
    assert json.loads(jsonc.blank_comments(changed)) == after
    assert changed.count("note") == text.count("note")
