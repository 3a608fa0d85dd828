"""Finding the mistake that a command's output complains of.

An error counts only if it blames a word that is in the command. So a failing test or compile is no
mistake, and nor is an error's text in a file that the command prints.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from mailbox_vault.core.shell import Stage, base_name, pieces, stages
from mailbox_vault.core.text import clip, printable
from mailbox_vault.hosts.events import Command
from mailbox_vault.memory.work import clues, mistakes
from mailbox_vault.memory.work.mistakes import Mistake

_LONGEST_LINE = 300
_LONGEST_REASON = 70
_QUOTES = "'\"`‘’“”"

# Complaints about an argument, besides those that are made of the two lists in `clues`.
_OF_AN_OPTION = (
    *("flag provided but not defined", "parameter cannot be found that matches parameter name"),
    "is unknown",
)
_OF_A_SUBCOMMAND = (
    *("is not a git command", "missing script", "no rule to make target", "no task"),
    *("does not contain recipe", "failed to spawn", "no module named"),
)
_NOUNS_OF_A_SUBCOMMAND = ("command", "choice")
_OF_A_PROGRAM = (
    *("command not found", "is not recognized", "not found", "no such file or directory"),
    "permission denied",
)
_SHELL_SAYS = r"\(eval\):|(?:\S*/)?(?:(?:ba|z|da)?sh|env|timeout|xargs|sudo|nohup):"
# A shell's complaint, and what a command must hold to show that the shell takes it after all.
_OF_SYNTAX = {
    "no matches found": [],
    "bad substitution": [],
    "read-only variable: status": [],
    "= not found": [],
    "'&&' is not a valid statement separator": ["&&"],
    "missing file specification after redirection operator": ["<<"],
}
# A complaint that holds for any use of a program or of its subcommand.
_OF_ANY_USE = {
    "externally-managed-environment": "pip",
    "cannot connect to the docker daemon": "docker",
    "gh auth login": "gh",
}
_OF_EDITING_IN_PLACE = r"sed: (?:\d+: \".*\": (\w+ \w+ \w+|\w+ \w+)|(can't read) [^/]*[/|#])"
_SOUNDS_LIKE_AN_ERROR = ("error", "fail", "cannot", "unable", "invalid", "denied", "not ", "needed")
_DEPENDS_ON_THE_MOMENT = (
    *("no such file", "is a directory", "not a directory", "pathspec", "does not exist in"),
    *("***", "warning"),
)
_TEST_RUNNERS = ("pytest", "unittest", "--test")


class Diagnosis:
    """A mistake, the number of the stage that made it, and the line that complains of it."""

    def __init__(self, mistake: Mistake, stage: int, line: str) -> None:
        self.mistake = mistake
        self.stage = stage
        self.line = line


def diagnose(command: Command) -> Diagnosis | None:
    """The first mistake that the output complains of, whatever the exit status was."""
    if not clues.may_show_a_mistake(command):
        return None
    output = printable(clues.ends(command.output))
    lines = dict.fromkeys(line.strip() for line in output.split("\n"))
    short_lines = [line for line in lines if 0 < len(line) <= _LONGEST_LINE]
    reader = _Reader(command)
    for rule in reader.rules():
        for line in short_lines:
            for stage, mistake in rule(line):
                mistake.shell = command.shell
                mistake.set_up = mistakes.set_up_for(mistake.kind, stage, reader.stages)
                if mistake.kind != mistakes.SYNTAX:
                    mistake.reason = _as_spelt_in(line, mistake.reason)
                return Diagnosis(mistake, reader.stages.index(stage), line)
    return None


_Blame = Iterator[tuple[Stage, Mistake]]


class _Reader:
    """Each rule gives what one line of the command's output may blame, the likeliest first."""

    def __init__(self, command: Command) -> None:
        self._command = command
        self.stages = stages(command.text)

    def rules(self) -> list[Callable[[str], _Blame]]:
        if not self.stages:
            return []
        return [self._syntax, self._program, self._any_use, self._argument, self._call]

    def _syntax(self, line: str) -> _Blame:
        for complaint, signs in _OF_SYNTAX.items():
            if complaint not in line.lower():
                continue
            if any(sign in self._command.text for sign in signs) or _is_the_shells(line):
                word = line.rpartition(": ")[2]
                holding = [stage for stage in self.stages if word in stage.words]
                yield (holding or self.stages)[0], Mistake(mistakes.SYNTAX, [], signs, complaint)

    def _program(self, line: str) -> _Blame:
        for complaint, words in _complaints(line, _OF_A_PROGRAM, reach=1):
            if complaint != "is not recognized" and not _is_the_shells(line):
                continue
            for word in words:
                is_speaker = _is_the_shells(line) and line.startswith(f"{word}:")
                for stage in self.stages:
                    is_called = word == stage.program or word in stage.wrappers
                    if is_called and word != "cd" and not is_speaker:
                        reason = complaint.removeprefix("is ")
                        yield stage, Mistake(mistakes.PROGRAM, [], [word], reason)

    def _any_use(self, line: str) -> _Blame:
        if line.startswith("sed: "):
            yield from self._editing_in_place(line)
        for complaint, program in _OF_ANY_USE.items():
            if complaint not in line.lower():
                continue
            for stage in self.stages:
                name = stage.name()
                if any(base_name(word).rstrip("3") == program for word in name):
                    words = ["install"] if "install" in stage.words and program == "pip" else []
                    name = name[:1] if name[1:2] != ["-m"] else name
                    yield stage, Mistake(mistakes.OPTION, name, words, complaint)

    def _editing_in_place(self, line: str) -> _Blame:
        """The `sed` of macOS and that of Linux misread each other's `-i`, and do not name it."""
        found = re.match(_OF_EDITING_IN_PLACE, line)
        if not found:
            return
        flag = "-i" if found[1] else "-i ''"
        for stage in self.stages:
            if stage.program == "sed" and stage.holds(flag):
                yield stage, Mistake(mistakes.OPTION, ["sed"], [flag], found[1] or found[2])

    def _argument(self, line: str) -> _Blame:
        lowered = line.lower()
        rejections = [word for word in clues.REJECTIONS if word in lowered]
        combined = [f"{word} {noun}" for word in rejections for noun in clues.ARGUMENTS]
        found = list(_complaints(line, [*combined, *_OF_AN_OPTION, *_OF_A_SUBCOMMAND], reach=2))
        if '" not found' in line:  # as in `error Command "lint" not found.`
            found.append(("no such command", line.split('"')[1:2]))
        speaker = base_name(line.partition(": ")[0])
        speaking = [stage for stage in self.stages if speaker in map(base_name, stage.name())]
        for complaint, words in found:
            for word in words:
                for stage in speaking or self.stages:
                    mistake = _rejected(stage, word, complaint, speaker)
                    if mistake:
                        yield stage, mistake
        yield from self._module(line)

    def _module(self, line: str) -> _Blame:
        if not line.startswith(("ModuleNotFoundError: ", "Error: Cannot find module '")):
            return
        reason = line.partition(": ")[2]
        module = reason.rpartition(" ")[2].strip(_QUOTES)
        for stage in self.stages:
            is_interpreter = base_name(stage.name()[-1]).startswith(("python", "node"))
            if not is_interpreter or any(word in _TEST_RUNNERS for word in stage.words):
                continue
            if mistakes.imports(self._command.text, module):
                yield stage, Mistake(mistakes.MODULE, stage.name(), [module], reason)
            else:
                yield from _failed_call(stage, reason)

    def _call(self, line: str) -> _Blame:
        speaker, _, message = line.partition(": ")
        lowered = message.lower()
        if any(words in lowered for words in _DEPENDS_ON_THE_MOMENT):
            return
        if speaker == "fatal":
            speaker = "git"
        elif not any(word in lowered for word in _SOUNDS_LIKE_AN_ERROR):
            return
        speaking = [stage for stage in self.stages if base_name(stage.program) == speaker]
        if len(speaking) != 1:  # nothing tells which of several it was
            return
        if self._command.has_failed or speaking[0] is not self.stages[-1]:
            yield from _failed_call(speaking[0], message)


def _as_spelt_in(line: str, words: str) -> str:
    start = line.lower().find(words)
    return line[start : start + len(words)] if start >= 0 else words


def _is_the_shells(line: str) -> bool:
    return bool(re.match(_SHELL_SAYS, line))


def _complaints(line: str, known: Iterable[str], reach: int) -> Iterator[tuple[str, list[str]]]:
    """Each of these complaints that the line makes, with so many words from each side of it.

    One that stands inside quotes or brackets is somebody's code or test.
    """
    lowered = line.lower()
    for complaint in known:
        start = lowered.find(complaint)
        before = line[:start]
        if start < 0 or before.count('"') % 2 or before.count("(") > before.count(")"):
            continue
        rest = line[start + len(complaint) :].removeprefix("s")
        after = [word for word in rest.split() if word not in (":", "--")]
        neighbours = [*after[:reach], *reversed(before.split()[-reach:])]
        yield complaint, [word.rstrip(".,:;").strip(_QUOTES) for word in neighbours]


def _rejected(stage: Stage, word: str, complaint: str, speaker: str) -> Mistake | None:
    """The mistake, if the stage has the word that the complaint is about."""
    name = stage.name()
    if complaint in _OF_A_SUBCOMMAND or complaint.endswith(_NOUNS_OF_A_SUBCOMMAND):
        with_next = [*name, *mistakes.arguments(stage, name)[:1]]
        if word in with_next[1:]:
            before = with_next[: with_next.index(word, 1)]
            reason = complaint.removeprefix("is ")
            if reason.endswith(("named", "task")):
                reason += f" {word}"
            return Mistake(mistakes.SUBCOMMAND, before, [word], reason)
        if not complaint.endswith("choice"):
            return None
    spellings = [word.partition("=")[0]]
    if not word.startswith("-"):
        spellings = [f"-{word}", f"--{spellings[0]}", word]
    names = [base_name(one) for one in name]
    if speaker in names:  # the plain words after it are operands
        name = name[: names.index(speaker) + 1]
    for spelling in spellings:
        if spelling.strip("-") and spelling not in name and stage.holds(spelling):
            reason = complaint.partition(" that ")[0].replace("is unknown", "unknown option")
            return Mistake(mistakes.OPTION, name, _with_its_flag(stage, spelling), reason)
    return None


def _with_its_flag(stage: Stage, word: str) -> list[str]:
    """The word, after the flag whose value it is."""
    if word.startswith("-"):
        return [word]
    for before, argument in zip(stage.words, stage.words[1:], strict=False):
        if word in pieces(argument):
            flag = argument if argument.startswith("-") else before
            if flag.startswith("-"):
                return [flag.partition("=")[0], word]
    return [word]


def _failed_call(stage: Stage, message: str) -> _Blame:
    """The mistake, unless it lies in a script or a variable, which is another each time."""
    words = mistakes.shape(stage)
    if any(" " in word or "$" in word or len(word) > _LONGEST_REASON for word in words):
        return
    # A status such as `HTTP 404` is part of the reason. Other numbers are of the moment.
    reason = message if "HTTP " in message else mistakes.without_numbers(message)
    reason = clip(reason.removeprefix("error: ").rstrip("."), _LONGEST_REASON)
    yield stage, Mistake(mistakes.CALL, stage.name(), words, reason)
