"""Telling an answer that says something from a greeting, a thank-you or a sign-off."""

from __future__ import annotations

import re

_SHORTEST_STATEMENT = 12
_LONGEST_COURTESY = 400
_GREETINGS = "afternoon day evening great later morning nice night see talk tomorrow weekend"
# A sentence made of these words alone tells a later reader nothing.
_FILLER = """
a about above absolutely acknowledged additional again ahead all already alright am an analysis and
another any anything anytime approved are as ask assigned assignment assignments assist assistance
at available awaiting awesome back be been below by bye can certainly check cheers compile complete
completed comprehensive confirmed could course d delivered details do done down else end enough
everything excellent exiting far feel final findings finish finished for free from full further glad
go going good goodbye got great had hand handed happy has have hello help helped helpful helps here
hey hi hope how i idle if in information instructions investigation is it its job just know lead let
like ll luck m mailbox marked me message messages more much my need needed needs new next no noted
nothing now of off ok okay on or other over overview pending perfect picture please pleasure problem
provide questions re ready received remaining report reported request requested research response
result results review s saved see sending sent should shut shutdown shutting signing so something
sounds stand standing submitted successfully summarize summary sure task tasks team thank thanks
that the there this to today understood until up ve very wait waiting want was welcome what when
whenever will with work would wrapping you your
"""


def is_courtesy(text: str) -> bool:
    """Whether the text has only the words of greetings, thanks and sign-offs."""
    words = re.findall(r"[^\W_]+", text.lower())
    return set(words).issubset(f"{_FILLER} {_GREETINGS}".split())


def says_something(text: str) -> bool:
    """Whether an answer says more than `Done. Let me know if you need anything else.` does."""
    if len(text) > _LONGEST_COURTESY:
        return True
    return len(text) >= _SHORTEST_STATEMENT and not is_courtesy(text)
