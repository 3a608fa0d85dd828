"""The commands by which hosts call our hooks: writing them, and knowing them again in a file.

Nothing marks them as ours. They are recognised by their form.

Under `hooks`, each event has a list of groups. For most hosts a group holds its entries under
another `hooks`; for the others the group is itself the entry.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from mailbox_vault.core import command_line, program
from mailbox_vault.core.command_line import POSIX_WORD, POWERSHELL_WORD
from mailbox_vault.hosts.events import Payload, text_of

RESTORING_VERB = "restore-hooks"
"""The verb of the one hook that an earlier `init` put in the user's settings."""
_OPTIONS = {"--host", "--from", "--vault"}
_IS_SET_UP = "git config merge.mailbox.driver"
"""It succeeds in a repository that we have set up, even when our program has gone."""

_POSIX_FORM = (
    rf"({POSIX_WORD}(?: {POSIX_WORD})*) 2>/dev/null \|\| "
    rf"(?:true|(?:! {_IS_SET_UP} >/dev/null 2>&1 \|\| )?echo '[^']*Memory is off[^']*')"
)
_POWERSHELL_FORM = (
    rf"try {{ ((?:& )?{POWERSHELL_WORD}(?: {POWERSHELL_WORD})*); "
    r"if \(\$LASTEXITCODE\) { throw } } catch {(?:|.*Memory is off.*)}; exit 0"
)
SETTINGS_LINE = r"(?m)^const SETTINGS = (.*)$"
"""The line with the settings, in a script that stands in for a file of hooks."""
_OUR_SCRIPT = r"[/\\]mailbox(?:\.sh|\.exe)?\Z"
_FULL_PATH = r"/|\w:[/\\]|\\\\"
_ANY_HOOK = r"(?:.*[/\\ '\"])?mailbox(?:_vault|\.sh|\.exe)?['\"]? hook(?: .*)?"


class Hook:
    """An entry that calls us. If a person wrote it, nothing more is known of it."""

    def __init__(self, program_words: list[str], verb: str, options: dict[str, str]) -> None:
        self.program = program_words
        self.verb = verb
        self.vault = options.get("--vault")
        self.origin = options.get("--from", "")
        """One of the origins in `hooks.switch`."""

    @property
    def is_ours(self) -> bool:
        """Whether `install` wrote it, rather than a person."""
        return bool(self.program)

    def can_run(self) -> bool:
        return not self.is_ours or program.can_run(self.program[0])


def for_shell(words: list[str], warning: str, *, only_if_set_up: bool) -> str:
    """A command line that runs the words and never fails. If they fail, it prints the warning."""
    if command_line.FOR_POWERSHELL:
        return _for_powershell(words, warning, only_if_set_up=only_if_set_up)
    fallback = "true"
    if warning:
        fallback = f"echo {command_line.posix_word(warning)}"
        if only_if_set_up:
            fallback = f"! {_IS_SET_UP} >/dev/null 2>&1 || {fallback}"
    return f"{command_line.posix_line(words)} 2>/dev/null || {fallback}"


def _for_powershell(words: list[str], warning: str, *, only_if_set_up: bool) -> str:
    """Windows PowerShell 5.1 must read it too, and has no `||`."""
    fallback = ""
    if warning:
        fallback = f" {command_line.powershell_word(warning)} "
        if only_if_set_up:
            fallback = f" if ({_IS_SET_UP}) {{{fallback}}} "
    call = command_line.powershell_line(words)
    return f"try {{ {call}; if ($LASTEXITCODE) {{ throw }} }} catch {{{fallback}}}; exit 0"


def found_in(settings: Payload) -> Iterator[tuple[str, Hook]]:
    """Each entry in a host's settings that calls us, with its event."""
    events = settings.get("hooks")
    if not isinstance(events, dict):
        return
    for event, groups in events.items():
        for group in groups if isinstance(groups, list) else []:
            for entry in [group, *entries_of(group)]:
                hook = parse(entry)
                if hook:
                    yield event, hook


def entries_of(group: object) -> list[object]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    return entries if isinstance(entries, list) else []


def parse(entry: object) -> Hook | None:
    """What the entry calls, if that is our program."""
    command = text_of(entry, "command", "bash", "powershell")
    arguments = entry.get("args") if isinstance(entry, dict) else None
    if isinstance(arguments, list):
        words = [command, *map(str, arguments)]
        command = " ".join(words)
    else:
        words = _words_in_our_form(command)
    ours = _our_hook(words)
    if not ours and re.fullmatch(_ANY_HOOK, command):
        return Hook([], "hook", {})
    return ours


def _words_in_our_form(command: str) -> list[str]:
    """The words that a command line runs, if `for_shell` wrote it."""
    found = re.fullmatch(_POSIX_FORM, command)
    if found:
        return shlex.split(found[1])
    found = re.fullmatch(_POWERSHELL_FORM, command)
    if found:
        return command_line.powershell_words(found[1])
    return []


def _our_hook(words: list[str]) -> Hook | None:
    """The hook that the words make, if they are such as `install` writes."""
    if not words or not re.match(_FULL_PATH, words[0]):
        return None
    if words[1:3] == program.AS_MODULE:
        program_words, arguments = words[:3], words[3:]
    elif re.search(_OUR_SCRIPT, words[0]):
        program_words, arguments = words[:1], words[1:]
    else:
        return None
    if len(arguments) % 2 == 0 or arguments[0] not in ("hook", RESTORING_VERB):
        return None
    options = dict(zip(arguments[1::2], arguments[2::2], strict=True))
    return Hook(program_words, arguments[0], options) if options.keys() <= _OPTIONS else None
