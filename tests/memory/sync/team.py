"""Clones of one bare repository on this disk."""

import re
import zlib

from mailbox_vault import Vault
from mailbox_vault.install.git import exclude_vault
from mailbox_vault.memory.backup import tracking
from mailbox_vault.memory.backup.auto_restore import repair
from tests.support import git, put, snapshot

INSIDE = "ψ/memory/mailbox"
REF = "refs/mailbox/v1"


class Clone(Vault):
    def __init__(self, folder):
        self.folder, self.notices = folder, []
        super().__init__(folder / INSIDE, on_notice=self.notices.append)

    def git(self, *arguments, **options):
        return git(*arguments, cwd=self.folder, **options)

    def untrack(self):
        """What `init` does, without the hosts and the fetch."""
        tracking.untrack(self.location, self.notices.append)
        exclude_vault(self.location, wanted=True)
        return self

    def start(self):
        """What happens to the files when an agent starts."""
        return repair(self.location, self.notices.append)

    def commit(self, *forced):
        self.git("add", "-A", *(["-f", *forced] if forced else []))
        self.git("commit", "--allow-empty", "-m", "save")

    def files(self):
        return {f: data for f, data in snapshot(self.path).items() if "/." not in f"/{f}"}

    def subjects(self):
        """Of the findings that stand."""
        found = (f for box in self.read_all(limit=None) for f in box.findings)
        return sorted(f.subject for f in found if f.status == "current")

    def edit(self, file, old, new):
        text = (self.path / file).read_text()
        assert old in text
        put(self.path / file, text.replace(old, new))

    def holds(self, words):
        """The files of the vault, its state and its safety copies in which the words stand."""
        places = (self.path, self.folder / ".git/mailbox-vault")
        files = (path for place in places for path in place.rglob("*") if path.is_file())
        return [path for path in files if re.search(words.encode(), _unpacked(path))]

    def tells(self, word):
        """Whether a search, any agent's block or its newest findings have the word."""
        texts = [f"{f.subject} {f.body} {f.snippet}" for f in self.search(word)]
        for box in self.read_all(limit=1000):
            texts += [f"{f.subject} {f.body}" for f in box.findings]
            texts.append(self.load(box.agent, task=word))
        return word in "\n".join(texts)


def _unpacked(path):
    try:
        return zlib.decompress(path.read_bytes())
    except zlib.error:
        return path.read_bytes()


class Team:
    def __init__(self, folder):
        self.folder, self.remote = folder, folder / "remote.git"
        git("init", "--bare", "--template=", self.remote)
        start = self.git("commit-tree", "-m", "start", self.git("mktree", input=""))
        self.git("update-ref", "refs/heads/main", start)

    def git(self, *arguments, **options):
        return git(*arguments, cwd=self.remote, **options)

    def clone(self, name, *options, untracked=True):
        git("clone", "--template=", *options, self.remote.as_uri(), self.folder / name)
        clone = Clone(self.folder / name)
        return clone.untrack() if untracked else clone

    def files(self, ref=REF):
        listed = self.git("ls-tree", "-rz", "--name-only", ref).split("\0")
        return [file for file in listed if file and file[0] != "."]

    def holds(self, words):
        """Whether the ref's tip has the words."""
        return bool(self.git("grep", "-l", words, REF, check=False))

    def ever_held(self, words):
        return words in self.git("log", "-p", REF, check=False)

    def hook(self, name, script):
        path = put(self.remote / "hooks" / name, f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path


def sync_all(*clones):
    """Until each has what all the others had, and check that they end identical."""
    for clone in (*clones, *clones[:-1]):
        clone.sync()
    for clone in clones:
        assert clone.files() == clones[0].files()
