"""Running the user's own program for a model: a job goes in, and a reply comes out."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO

from mailbox_vault import hosts
from mailbox_vault.core import command_line, system
from mailbox_vault.core.errors import InvalidError, MailboxError, reason
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.store.captured import cleaned

SECONDS = 300
_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1", "2>/dev/null"}
_PAUSE_SECONDS = 0.1
_MOST_BYTES_PRINTED = 16 << 20
_LONGEST_COMPLAINT = 200


class ProgramError(MailboxError):
    """The program gave no reply."""


class Model:
    """`command` is `claude`, `codex`, or any program with its arguments. No shell reads it."""

    def __init__(self, command: str) -> None:
        self.key = short_hash(command)
        self.host = hosts.named(command) if command in hosts.NAMES else None
        words = self.host.model_command() if self.host else _words_of(command)
        if not words:
            raise InvalidError(
                f"{command} cannot be called for this. Type /mailbox learn in it, "
                "or name claude, codex or another program."
            )
        self._words = words
        program = shutil.which(os.path.expanduser(self._words[0]))
        if not program:
            raise InvalidError(
                f"cannot find the program {one_line(self._words[0])}. "
                "Install it, or give its full path."
            )
        self._program = os.path.abspath(program)
        self.name = os.path.basename(program)

    def command_from_anywhere(self) -> str:
        """The command with a relative path to its program made absolute."""
        if self.host:
            return self.host.name
        program = self._program if os.path.dirname(self._words[0]) else self._words[0]
        return shlex.join([program, *self._words[1:]])

    def ask(self, job: str) -> str:
        # With files for pipes, a program that never reads, or leaves a child, holds up nothing.
        with (
            tempfile.TemporaryDirectory() as empty_folder,
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as printed,
            tempfile.TemporaryFile() as complained,
        ):
            given.write(job.encode())
            given.seek(0)
            # In the project, a client would add the project's instructions and settings to the job.
            status = self._run(empty_folder if self.host else ".", given, printed, complained)
            reply = _text_in(printed)
            if status:
                said = _last_line(_text_in(complained) or reply, job)
                raise ProgramError(f"{self.name} ended with status {status}{said}")
            return reply

    def _run(self, folder: str, given: IO[bytes], printed: IO[bytes], complained: IO[bytes]) -> int:
        environment = os.environ | {"MAILBOX_HOOKS": "off"}
        environment.pop("CLAUDECODE", None)  # with it, Claude Code refuses to start in a session
        try:
            process = subprocess.Popen(
                [self._program, *self._words[1:]],
                stdin=given,
                stdout=printed,
                stderr=complained,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ProgramError(f"{self.name} could not be started: {reason(error)}") from error
        deadline = time.monotonic() + SECONDS
        try:
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(_PAUSE_SECONDS)
                if _size(printed) + _size(complained) > _MOST_BYTES_PRINTED:
                    raise ProgramError(f"{self.name} printed far too much, and was ended")
            raise ProgramError(f"{self.name} gave no reply within {SECONDS} s")
        finally:
            if process.poll() is None:
                system.end_with_children(process.pid, gently=False)
                process.wait()


def _words_of(command: str) -> list[str]:
    try:
        words = command_line.typed_words(command)
    except ValueError as error:
        raise InvalidError(f"cannot read the command: {error}. Check its quotes.") from error
    if not words:
        raise InvalidError("the command is empty. Name claude, codex or a program, such as llm.")
    if _SHELL_WORDS.intersection(words):
        raise InvalidError(
            "no shell reads the command, so it cannot have a pipe or a redirection. "
            "Put those in a script, and name that."
        )
    return words


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_BYTES_PRINTED).decode("utf-8-sig", errors="replace")


def _last_line(complaint: str, job: str) -> str:
    """What the program said last, for a message. Some repeat the job, whose words must not stay."""
    for line in reversed(complaint.splitlines()):
        if line.strip() not in job:
            return f": {clip(one_line(cleaned(line)), _LONGEST_COMPLAINT)}"
    return ""
