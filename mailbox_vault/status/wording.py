"""The figures of `status` in sentences, and the one next thing worth doing."""

from __future__ import annotations

from datetime import date, datetime, timedelta

from mailbox_vault.core import names, settings
from mailbox_vault.core.text import counted, listed, one_line
from mailbox_vault.install import arrivals
from mailbox_vault.status.facts import DAYS, MOST_TO_LEARN, Facts, HostState, Stored, Told, Waiting

_NAMES_LISTED = 4
_FINDINGS_WORTH_A_REVIEW = 20
_MANY_RUNS = 10
_TROUBLES = {
    arrivals.OFF: "off in this project",
    arrivals.DISABLED: "its own settings switch all hooks off",
    arrivals.BROKEN: "its hooks cannot run",
}


def sections(facts: Facts) -> dict[str, list[str]]:
    """The lines under each heading. A heading with nothing to say is left out."""
    found = {
        "Hosts": [_host(host, facts.mode) for host in facts.hosts] or ["None is set up"],
        "Stored": [_stored(facts.stored)],
        "Told": _told(facts.told),
        "Waiting": _waiting(facts.waiting, facts.stored) or ["Nothing"],
        "Settings": _settings(facts),
        "Problems": facts.problems[1:],  # the first is the next step
    }
    return {heading: list(map(one_line, lines)) for heading, lines in found.items() if lines}


def next_step(facts: Facts) -> str:
    if facts.problems:
        return one_line(facts.problems[0])
    return _for_hooks(facts) or _for_what_waits(facts) or _for_a_better_memory(facts)


def _host(host: HostState, mode: str) -> str:
    state = _TROUBLES.get(host.state, "on")
    if host.state == arrivals.ON and mode == settings.OFF:
        state = _TROUBLES[arrivals.OFF]
    if host.last_heard:
        return f"{host.title}: {state}, last heard from {_when(host.last_heard)}"
    if state == "on":
        return f"{host.title}: on, not yet heard from"
    return f"{host.title}: {state}"


def _stored(stored: Stored) -> str:
    phrases = []
    if stored.runs:
        phrases.append(f"the answers of {counted(stored.runs, 'run')}")
    if stored.findings:
        at_least = "at least " if stored.has_more_findings else ""
        phrases.append(at_least + counted(stored.findings, "written finding"))
    for number, noun in ((stored.lessons, "lesson"), (stored.pins, "pin")):
        if number:
            phrases.append(counted(number, noun))
    if stored.orders:
        agents = ["all agents" if name == names.EVERYONE else name for name in stored.orders]
        phrases.append(f"orders for {listed(agents, _NAMES_LISTED)}")
    text = "; ".join(phrases) or "nothing yet"
    return text[0].upper() + text[1:]


def _told(told: Told) -> list[str]:
    if not told.sessions:
        return [f"Nothing in the last {DAYS} days"]
    sessions = f"{counted(told.sessions, 'session')} in the last {DAYS} days"
    amount = f"{counted(told.lines, 'line')} and about {told.tokens:,} tokens"
    if told.sessions == 1:
        return [sessions, amount]
    return [sessions, f"{amount} a session on average, {told.most_tokens:,} tokens at most"]


def _waiting(waiting: Waiting, stored: Stored) -> list[str]:
    lines = []
    if waiting.unsent:
        lines.append(f"{counted(waiting.unsent, 'file')} to sync")
    if waiting.to_learn == MOST_TO_LEARN:
        lines.append(f"{MOST_TO_LEARN} or more sessions to learn from")
    elif waiting.to_learn:
        lines.append(f"{counted(waiting.to_learn, 'session')} to learn from")
    if waiting.to_review and waiting.reviewed:
        lines.append(
            f"{counted(waiting.to_review, 'item')} to review, found {_when(waiting.reviewed)}"
        )
    if waiting.unreviewed >= _FINDINGS_WORTH_A_REVIEW:
        lines.append(f"{counted(waiting.unreviewed, 'finding')} that no review has looked at")
    elif not waiting.reviewed and stored.runs >= _MANY_RUNS:
        lines.append("A first review")
    if waiting.mail:
        own = f", {waiting.own_mail:,} unread by you" if waiting.own_mail else ""
        lines.append(f"{counted(waiting.mail, 'message')}{own}")
    return lines


def _settings(facts: Facts) -> list[str]:
    lines = []
    if facts.mode != settings.ON:
        source = settings.HOOKS
        if settings.mode_of_environment() == facts.mode:
            source = settings.HOOKS_VARIABLE
        effect = "do nothing" if facts.mode == settings.OFF else "tell, but keep nothing"
        lines.append(f"Hooks {effect} ({source})")
    if facts.budget is not None:
        amount = counted(facts.budget, "character")
        lines.append(f"Recall adds at most {amount} to a context ({settings.BUDGET})")
    if facts.independent:
        agents = listed(facts.independent, _NAMES_LISTED)
        lines.append(f"Orders but no findings for {agents} ({settings.INDEPENDENT})")
    return lines


def _for_hooks(facts: Facts) -> str:
    if any(host.state in (arrivals.DISABLED, arrivals.BROKEN) for host in facts.hosts):
        return "Find out why hooks do not run: mailbox doctor"
    acting = [host for host in facts.hosts if host.state == arrivals.ON]
    if not acting or not facts.exists:
        return "Have your agents remember in this project: mailbox init"
    if facts.mode != settings.OFF and not any(host.last_heard for host in acting):
        return f"Start {acting[0].title} here. If you have done that already: mailbox doctor"
    return ""


def _for_what_waits(facts: Facts) -> str:
    waiting = facts.waiting
    if waiting.own_mail:
        return "Read your mail: mailbox check"
    if waiting.to_review or waiting.unreviewed >= _FINDINGS_WORTH_A_REVIEW:
        return "See what may be wrong or out of date: mailbox review"
    if waiting.unsent:
        return "Send the new memory to your git remote: mailbox sync"
    if waiting.to_learn:
        return "Make lessons from your sessions: type /mailbox learn in your agent"
    return ""


def _for_a_better_memory(facts: Facts) -> str:
    stored = facts.stored
    if not (stored.runs or stored.findings) and facts.mode == settings.ON:
        return "Work as usual, or bring in past sessions and notes: mailbox import"
    if facts.waiting.to_learn is None and stored.runs >= _MANY_RUNS:
        return "Let your model sum up your sessions as lessons: type /mailbox learn in your agent"
    return "Nothing needs doing. To see what a prompt would bring up: mailbox why PROMPT"


def _when(moment: datetime) -> str:
    """A local time in words. pendulum would take as long to import as all the rest takes."""
    local = moment.astimezone()
    days = {date.today(): "today", date.today() - timedelta(days=1): "yesterday"}
    if local.date() in days:
        return f"{days[local.date()]} at {local:%H:%M}"
    return f"on {local.date().isoformat()}"
