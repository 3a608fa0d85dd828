"""Values that a careless client might put in any field."""

from hypothesis import strategies as st

_TEXTS = [
    "",
    " ",
    "*",
    "all",
    "@",
    "@session",
    "a\nb",
    "\0",
    "\ud83d",
    "\udc80",
    "../x",
    "x" * 5000,
]
_TIMES = ["0001-01-01T00:00+23:00", "9999-12-31T23:59:59-23:00", "0001-01-01", "9999-12-31"]
_NUMBERS = [0, -1, 1, 0.5, 2**63, 10**400, -(10**400), 1e308]
ODD = [*_TEXTS, *_TIMES, *_NUMBERS, None, True, [], [[]], ["\ud83d"], {}, {"\ud83d": {"a": 1}}]
ODD_VALUES = st.sampled_from(ODD) | st.text(max_size=10)
