"""Running a command on a real pseudo-terminal."""

import os
import signal
import subprocess

from tests.support import MAILBOX, skip_on_windows


def on_a_terminal(*arguments, program=MAILBOX, status=0, stdout=None, interrupt_at=None):
    """Run the command, check its exit status, and give all that it wrote to the terminal.

    `stdout` is a file that takes the standard output instead. With `interrupt_at`, the command
    gets Ctrl-C's signal as soon as it has shown that text.
    """
    skip_on_windows("pseudo-terminals")
    import pty
    import termios

    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, 80))
    with subprocess.Popen(
        [program, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=stdout or writer,
        stderr=writer,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": ""},
        # A job in the background ignores the signal, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(writer)
        shown = b""
        while chunk := _read(reader):
            shown += chunk
            if interrupt_at and interrupt_at.encode() in shown:
                process.send_signal(signal.SIGINT)
                interrupt_at = None
    os.close(reader)
    assert process.returncode == status, shown
    return shown.decode()


def _read(reader):
    try:
        return os.read(reader, 65536)
    except OSError:  # how Linux says that the command has closed the terminal
        return b""
