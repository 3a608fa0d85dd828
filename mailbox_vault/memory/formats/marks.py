"""The marks that we put into captured text. Every hook may import this."""

GAP = "[…]"
"""Stands where words were cut out of a line that has others."""
AFTER = " (after: "
"""A short prompt is kept as `Yes, do that (after: THE EARLIER PROMPT)`."""


def own_words(asked: str) -> str:
    """A kept prompt without the earlier one that it followed."""
    return asked.partition(AFTER)[0]
