"""Starting and stopping the real `mailbox serve` on a free port."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support import IS_WINDOWS, MAILBOX, kill


class Served:
    """A running server: `url`, `token`, its start-up line `started`, and `http` with the token."""

    def __init__(self, *arguments, cwd=None, env=None):
        self._errors = tempfile.TemporaryFile("a+", encoding="utf-8")  # noqa: SIM115
        self.process = subprocess.Popen(
            [MAILBOX, "serve", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            encoding="utf-8",
            cwd=cwd,
            env={**os.environ, **(env or {})},
        )
        line = self.process.stdout.readline()
        assert line, self.stderr()
        self.started = json.loads(line)
        self.url, self.port = self.started["url"], self.started["port"]
        self.token = Path(self.started["tokenFile"]).read_text()
        self.http = self.client(f"Bearer {self.token}")

    def client(self, authorization=None):
        headers = {"Authorization": authorization} if authorization else {}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=30, trust_env=False, verify=False
        )

    def stderr(self):
        self._errors.seek(0)
        return self._errors.read()

    def kill(self):
        kill(self.process)
        self.stop()

    def stop(self, how=signal.SIGTERM):
        """End the server, and give the rest of its stdout."""
        if self.process.stdout.closed:
            return ""
        if IS_WINDOWS:  # where no signal can be sent
            kill(self.process)
        else:
            self.process.send_signal(how)
        try:
            return self.process.communicate(timeout=30)[0]
        finally:
            self.process.kill()
            self.http.close()


@contextmanager
def serving(*arguments, cwd=None, env=None):
    """`mailbox serve` in the current folder, or in `cwd`. It must leave no traceback."""
    served = Served(*arguments, cwd=cwd, env=env)
    try:
        yield served
    finally:
        served.stop()
    assert "Traceback" not in served.stderr(), served.stderr()
