"""Telling an answer that says something from a greeting, a sign-off or a host's message."""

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

# How the errors begin that hosts give in place of an answer. Any details may follow.
_HOST_ERRORS = (
    *("api error:", "api error (", "[api error:", "[request interrupted", "[no response text]"),
    *("stream error:", "stream disconnected before completion:", "unexpected status 4"),
    *("unexpected status 5", "exceeded retry limit, last status", "error running remote compact"),
    *("model call failed:", "execution failed: failed to get", "execution failed: error: failed"),
    *("execution failed: capierror", "failed to get response from the ai model", "capierror:"),
    *("ai_apicallerror:", "ai_retryerror:", "providerautherror:", "error during compaction:"),
)
# Hosts' notices. An answer may begin with the same words, so only advice may follow them.
_HOST_NOTICE = (
    r"(?:(?:sorry, )?you(?:'ve| have) (?:hit|reached|exceeded|exhausted) (?:your|a) [\w' -]{0,30}"
    r"(?:limit|quota|capacity)(?: on this model)?|you're out of (?:extra )?usage"
    r"|(?:claude (?:ai )?usage|usage|session|weekly|opus weekly|\d+-hour|context) limit reached"
    r"|prompt is too long|credit balance is too low|invalid api key|not logged in|quota exceeded"
    r"|oauth token (?:has expired|revoked)|request (?:timed out|cancelled|too large|was aborted)"
    r"|(?:the )?operation (?:was aborted|cancelled by user)|selected model is at capacity"
    r"|codex ran out of room in the model's context window)"
    r"(?:\.?$| ?[·∙•|]|[.,] (?:please|try again|upgrade|visit|start a new|resets|to get more"
    r"|your (?:limit|quota) will|check your plan)\b)"
)
_NOTICE_HINTS = (
    *("limit", "quota", "capacity", "usage", "too lo", "too large", "api key", "logged in"),
    *("oauth", "timed out", "cancelled", "aborted", "out of room"),
)
"""Every notice holds one of these, so most answers are spared compiling the pattern."""
_HOST_OPENING = 200


def is_host_message(text: str) -> bool:
    """Whether the text is a host's own, such as `You've hit your limit`, and not its agent's."""
    opening = text[:_HOST_OPENING].lower().replace("’", "'").lstrip("■⚠️✕✗× ")
    is_one_paragraph = "\n\n" not in text
    if opening.startswith(_HOST_ERRORS):
        first_line = opening.partition("\n")[0]
        return is_one_paragraph or "{" in first_line or "<" in first_line
    if not is_one_paragraph or not any(hint in opening for hint in _NOTICE_HINTS):
        return False
    return bool(re.match(_HOST_NOTICE, opening))


def is_courtesy(text: str) -> bool:
    """Whether the text has only the words of greetings, thanks and sign-offs."""
    words = re.findall(r"[^\W_]+", text.lower())
    return set(words).issubset(f"{_FILLER} {_GREETINGS}".split())


def says_something(text: str) -> bool:
    """Whether an answer says more than `Done. Let me know if you need anything else.` does."""
    if len(text) > _LONGEST_COURTESY:
        return True
    return len(text) >= _SHORTEST_STATEMENT and not is_courtesy(text)
