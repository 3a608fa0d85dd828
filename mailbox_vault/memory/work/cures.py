"""What a later command shows about a mistake: that something else works, or that it is none now.

A wrong cure is worse than none, so a command counts only if it plainly took the failed one's place.
"""

from __future__ import annotations

import re

from mailbox_vault.core.shell import Stage, base_name, pieces, stages
from mailbox_vault.hosts.events import Command
from mailbox_vault.memory.work import mistakes
from mailbox_vault.memory.work.mistakes import Mistake

_LONGEST_CURE = 70
_OPENING_CHARS = 500
_SHOW_ALL_ERRORS = ("head", "tail", "cat", "tee")
_DISCARDING = ("2>/dev/null", "&>/dev/null", "2>$null", "*>$null")
_LAUNCHERS = (
    *("-m", "--", "npx", "bunx", "uvx", "uv", "pnpm", "yarn", "dlx", "tool", "bash", "sh"),
    *("node", "python", "python3", "run", "exec"),
)
"""A program's name after one of these runs it. After `which` or `install`, it does not."""
_RESULTS = r"\d (?:passed|failed|problem)|Found \d+ error"
_LOOKING_PROGRAMS = (*_SHOW_ALL_ERRORS, "grep", "sort", "wc")
_LOOKING_LETTERS = "chilnr"
_FEWEST_SHARED_LETTERS = 3
_FEWEST_SHARED_OPERANDS = 2


def clean_stages(command: Command, all_stages: list[Stage]) -> list[Stage]:
    """The stages that surely ran without an error, in a command that showed none."""
    if command.has_failed or "usage:" in command.output[:_OPENING_CHARS].lower():
        return []
    clean = []
    for number, stage in enumerate(all_stages):
        later = all_stages[number + 1 :]
        decides_status = all(other.before == "&&" for other in later)
        if stage.before != "||" and (decides_status or _shows_errors(stage, later)):
            clean.append(stage)
    return clean


def _shows_errors(stage: Stage, later: list[Stage]) -> bool:
    if any(target in _DISCARDING for target in stage.redirections):
        return False
    if "2>&1" not in stage.redirections:
        return True
    if any(target.startswith(">") for target in stage.redirections):
        return False
    for other in later:
        if other.before != "|":
            break
        if other.program not in _SHOW_ALL_ERRORS:
            return False
    return True


def has_run_its_checks(command: Command) -> bool:
    """Whether it failed only because tests or checks did, and so was called rightly."""
    if not any(word in command.output for word in ("passed", "failed", "Found ", "problem")):
        return False
    own = [one for one in stages(command.text) if one.before != "|" and one.program != "cd"]
    is_single = len([stage for stage in own if not mistakes.is_setting_up(stage)]) == 1
    return is_single and bool(re.search(_RESULTS, command.output[-_OPENING_CHARS:]))


def disproves(command: Command, mistake: Mistake) -> bool:
    """Whether a command that showed no error did the very thing, and needed no help for it."""
    if not mistake.is_repeated_by(command):
        return False
    all_stages = stages(command.text)
    return any(
        mistake.is_in(stage, command) and not mistake.new_set_up(stage, all_stages)
        for stage in clean_stages(command, all_stages)
    )


def cure(mistake: Mistake, failed: str, stage_number: int, command: Command) -> str:
    """What worked in a command that showed no error, as it is told; empty if it is no cure.

    `failed` is the earlier command, which made the mistake in the stage with that number.
    """
    old_stages = stages(failed)
    if stage_number >= len(old_stages) or command.shell != mistake.shell:
        return ""
    new_stages = stages(command.text)
    for new in clean_stages(command, new_stages):
        retry = _Retry(mistake, old_stages, old_stages[stage_number], command, new_stages, new)
        found = retry.cure()
        if found and len(found) <= _LONGEST_CURE:
            return found
    return ""


class _Retry:
    """Compares the stage that failed with one that ran cleanly afterwards."""

    def __init__(
        self,
        mistake: Mistake,
        old_stages: list[Stage],
        old: Stage,
        command: Command,
        new_stages: list[Stage],
        new: Stage,
    ) -> None:
        self._mistake = mistake
        self._command = command
        self._old = old
        self._new = new
        self._set_up = mistake.new_set_up(new, new_stages)
        self._after_and = [stage.words for stage in old_stages if stage.before == "&&"]
        self._old_input = _piped_from(old, old_stages)
        self._new_input = _piped_from(new, new_stages)

    def cure(self) -> str:
        mistake = self._mistake
        if mistake.kind == mistakes.SYNTAX:
            return self._separated() or self._quoted()
        if self._is_only_left_out():
            return "leaving it out"
        words = self._added_flags()
        if not mistake.is_in(self._new, self._command):
            words = words or self._same_program() or self._launched() or self._in_its_place()
        elif self._set_up:
            called = list(mistake.name)
            if mistake.kind != mistakes.MODULE:
                called += mistake.words
            words = [self._set_up, *called]
        return f"`{' '.join(words)}`" if words else ""

    def _quoted(self) -> str:
        for word in self._old.words:
            was_bare_pattern = word in self._old.typed and any(mark in word for mark in "*?[")
            if was_bare_pattern and word in self._new.words and word not in self._new.typed:
                return f"quoting it for `{self._new.program}`"
        return ""

    def _separated(self) -> str:
        is_same_stage = self._new.before == ";" and self._new.words in self._after_and
        return "`;`" if self._mistake.words == ["&&"] and is_same_stage else ""

    def _is_only_left_out(self) -> bool:
        """Whether it is the old stage without a missing wrapper, or without a long flag."""
        old, new = self._old, self._new
        word = "".join(self._mistake.words[:1])
        if self._mistake.kind == mistakes.PROGRAM:
            return word in old.wrappers and new.words == old.words and not new.wrappers
        rest = [one for one in old.words if one.partition("=")[0] != word]
        return self._mistake.kind == mistakes.OPTION and word[:2] == "--" and new.words == rest

    def _same_program(self) -> list[str]:
        """Another flag, subcommand or address for the program that complained."""
        mistake = self._mistake
        if not mistake.name or self._new.name()[: len(mistake.name)] != mistake.name:
            return []
        old = mistakes.arguments(self._old, mistake.name)
        new = mistakes.arguments(self._new, mistake.name)
        if mistake.kind == mistakes.OPTION and mistake.words:
            return self._other_flags(old, new)
        if not (old and new):
            return []
        if mistake.kind == mistakes.SUBCOMMAND and _are_alike(old[0], new[0]):
            return [*mistake.name, new[0]]
        is_same_thing = "/" in old[0] and base_name(old[0]) == base_name(new[0])
        if mistake.kind == mistakes.CALL and is_same_thing:
            return [*mistake.name, *mistakes.shape(self._new)]
        return []

    def _other_flags(self, old: list[str], new: list[str]) -> list[str]:
        """The flags, with their values, that took the blamed one's place in the same job."""
        blamed = self._mistake.words[-1]
        lost = [word for word in old if word not in new and not _goes_with(word, blamed, old)]
        if lost != _operands(lost) or ("--" in new and "--" not in old):
            return []  # it has given up more than the one flag
        has_same_input = bool(self._old_input) and self._old_input == self._new_input
        operands = _operands(old)
        if self._old_input and not has_same_input and not operands:
            return []
        # One operand may change with the flag, as a pattern or a format does.
        keeps_the_rest = len(operands) > len(lost) or not _operands(new) or has_same_input
        if len(lost) > 1 or (lost and not keeps_the_rest):
            return []
        added = []
        for before, word in zip(["", *new], new, strict=False):
            if word in old or (lost and not word.startswith("-")):
                continue
            if not word.startswith("-"):
                if not before.startswith("-"):
                    return []
                if before not in added:
                    added.append(before)
            added.append(self._new.typed[self._new.words.index(word)])
        if all(_only_looks(word, old) for word in added):
            return []
        return [*self._mistake.name, *added]

    def _added_flags(self) -> list[str]:
        """The new stage, if it is the old one with more flags, for an error that blames no word."""
        if self._mistake.kind != mistakes.CALL:
            return []
        added = [word for word in self._new.words if word not in self._old.words]
        has_all = all(word in self._new.words for word in self._old.words)
        return self._new.typed if has_all and added and added[0].startswith("-") else []

    def _launched(self) -> list[str]:
        """The same program from another place, as `uv run pytest` is for `pytest`."""
        mistake, new = self._mistake, self._new
        wanted = [*mistake.name, *mistake.words][-1]
        if mistake.kind in (mistakes.MODULE, mistakes.CALL, mistakes.OPTION):
            wanted = mistake.name[-1]
        if "-".join(new.words[:2]) == wanted:  # as `docker compose` is
            return new.words[:2]
        words = [*new.wrappers, *new.words]
        for number, word in enumerate(words):
            before = words[:number]
            is_run = before == new.wrappers or not before or before[-1] in _LAUNCHERS
            if is_run and _is_same_program(word, wanted):
                found = words[: number + 1]
                is_other = found != self._old.words[: number + 1]
                return found if is_other and self._does_the_same(words[number + 1 :]) else []
        return []

    def _does_the_same(self, arguments: list[str]) -> bool:
        """Whether a program that ran with these arguments shows that the mistake is cured."""
        mistake = self._mistake
        if mistake.kind in (mistakes.PROGRAM, mistakes.SUBCOMMAND):
            return True
        if mistake.kind == mistakes.MODULE:
            return mistakes.imports(self._command.text, mistake.words[0])
        return arguments == mistakes.arguments(self._old, mistake.name)

    def _in_its_place(self) -> list[str]:
        """Another program that was given the same input, or the same few operands."""
        old, new = self._old, self._new
        if self._mistake.kind not in (mistakes.PROGRAM, mistakes.OPTION):
            return []
        if new.program == old.program or old.wrappers:
            return []
        operands = _operands(old.words[1:])
        if self._mistake.words == ["install"]:
            packages = _operands(mistakes.arguments(old, [*self._mistake.name, "install"]))
            verbs = [word for word in new.words if word in ("add", "install")]
            is_same = verbs and packages and set(packages) <= set(new.words)
            return new.words[: new.words.index(verbs[0]) + 1] if is_same else []
        if self._old_input and self._old_input == self._new_input:
            is_only_a_look = new.program in _LOOKING_PROGRAMS and not new.holds("-v")
            return [] if is_only_a_look else new.typed
        if len(operands) >= _FEWEST_SHARED_OPERANDS and operands == _operands(new.words[1:]):
            return [word for word in new.words if word not in operands]
        return []


def _piped_from(stage: Stage, all_stages: list[Stage]) -> list[str]:
    """The words of the stage whose output this one reads."""
    number = all_stages.index(stage)
    return all_stages[number - 1].words if number and stage.before == "|" else []


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def _only_looks(word: str, old: list[str]) -> bool:
    """Whether a flag adds nothing to the old ones but what agents use to look at a file."""
    if word[:1] != "-" or not word[1:].isalpha():
        return word in ("--help", "--version")
    return set(word[1:]) <= set(_LOOKING_LETTERS).union(*(one for one in old if one[:1] == "-"))


def _goes_with(word: str, blamed: str, arguments: list[str]) -> bool:
    """Whether an argument holds the blamed value, or is a value of the blamed long flag."""
    before = ["", *arguments][arguments.index(word)]
    is_last = word == arguments[-1] and len(_operands(arguments)) == 1
    return blamed in pieces(word) or (before == blamed and blamed[:2] == "--" and not is_last)


def _is_same_program(first: str, second: str) -> bool:
    """Whether they differ only as `python3` and `.venv/bin/python`, or `gsed` and `sed`, do."""
    first, second = (base_name(word).rstrip("0123456789.") for word in (first, second))
    return bool(second) and first in (second, f"g{second}")


def _are_alike(old: str, new: str) -> bool:
    """Whether a name has all of the old one, as `lint:all` has, or is it in another order."""
    letters = re.sub(r"[\W_]", "", old)
    words = re.split(r"[\W_]", new)
    reordered = "".join(word.removesuffix("s") for word in reversed(words))
    is_held = letters in "".join(words) or letters.removesuffix("s") in reordered
    return is_held and len(letters) >= _FEWEST_SHARED_LETTERS
