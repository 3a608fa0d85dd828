"""Whether the needed fact reaches the agent, how often we speak out of turn, and Recall@10.

The hook's own code answers each event, in this process. docs/reference/figures.md has the method.
"""

import io
import json
import re
import subprocess
import sys
from datetime import datetime
from itertools import count, groupby
from statistics import mean
from unittest.mock import patch

from benchmarks.harness import new_project
from mailbox_vault import Vault
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import VAULT_PATH
from mailbox_vault.core.secrets import find_secrets
from mailbox_vault.hooks import quiet
from mailbox_vault.memory.formats.entries import render_entry

RECALL_AT_10 = {"dialogues": 76.7, "bugs": 84.8}
CITING_COMMITS = 200
FOREIGN_PROMPTS = 100
_numbers = count()


def run(report, scratch, data):
    if not data:
        print("skipped: give --data FOLDER")
        return
    project = after_sessions(scratch / "sessions", data)
    stored = plain(" ".join(f.read_text("utf-8") for f in (project / VAULT_PATH).rglob("*.md")))
    share = mean(plain(fact["key"]) in stored for fact in load(data, "facts"))
    report.figure("sessions: facts stored", 100 * share, "%", at_least=95)
    reach(report, "sessions", facts_told(project, data), at_least=24, within=4000)
    noise(report, "sessions", project, data)
    project = with_files(scratch / "history", load(data, "history"))
    reach(report, "history", citations_told(project, data), at_least=70, within=12_000)
    noise(report, "history", project, data)
    searches(report, scratch, data)


class Claude:
    """A session of Claude Code. What the hook adds to its context collects in `told`."""

    def __init__(self, project):
        self.project = project
        self.id = f"session-{next(_numbers)}"
        self.told = []
        self.transcripts = project.parent / "transcripts"

    def __enter__(self):
        self.send("SessionStart", source="startup")
        return self

    def __exit__(self, *_):
        self.send("SessionEnd", reason="other")

    def send(self, name, **fields):
        fields |= {"hook_event_name": name, "session_id": self.id, "cwd": str(self.project)}
        fields["transcript_path"] = str(self.transcripts / f"{self.id}.jsonl")
        given = io.TextIOWrapper(io.BytesIO(json.dumps(fields).encode()))
        with patch.object(sys, "stdin", given), patch.object(sys, "stdout", io.StringIO()) as out:
            quiet.answer(["--host", "claude"])
        added = json.loads(out.getvalue() or "{}").get("hookSpecificOutput", {})
        self.told.append(added.get("additionalContext", ""))
        return self.told[-1]

    def ask(self, prompt):
        return self.send("UserPromptSubmit", prompt=prompt)

    def read(self, file):
        call = {"tool_name": "Read", "tool_input": {"file_path": str(self.project / file)}}
        self.send("PostToolBatch", tool_calls=[call])

    def take_turn(self, turn):
        if not turn["agent"]:
            self.ask(turn["prompt"])
            self.send("Stop", last_assistant_message=turn["answer"])
            return
        who = {"agent_id": f"a{next(_numbers)}", "agent_type": turn["agent"]}
        self.send("SubagentStart", **who)
        transcript = self.transcripts / self.id / f"subagents/agent-{who['agent_id']}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        task = {"type": "user", "message": {"role": "user", "content": turn["prompt"]}}
        transcript.write_text(json.dumps(task) + "\n")
        self.send("PostToolBatch", tool_calls=[], **who)
        ending = {
            "last_assistant_message": turn["answer"],
            "agent_transcript_path": str(transcript),
        }
        self.send("SubagentStop", **ending, **who)


def load(data, name):
    with open(data / f"{name}.jsonl", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def plain(text):
    """The text's words in lower case, so that marks and spacing do not hide a match."""
    return " ".join(re.sub(r"[\W_]+", " ", text.lower()).split())


def with_files(folder, changes):
    """A project with an empty vault, and every file that these turns or commits touched."""
    project = new_project(folder / "project")
    names = {name for change in changes for name in change["files"] if ".." not in name}
    for name in names:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
    for name in names:
        (project / name).touch()
    subprocess.run(["git", "add", "-Af"], cwd=project, check=True, capture_output=True)
    (project / VAULT_PATH / "lead").mkdir(parents=True)
    return project


def after_sessions(folder, data, after_end=None):
    """A project whose vault holds what the hooks kept of the recorded sessions.

    `after_end` is called with the project and each session that has ended.
    """
    sessions = load(data, "sessions")
    project = with_files(folder, [turn for session in sessions for turn in session["turns"]])
    for session in sessions:
        with Claude(project) as claude:
            for turn in session["turns"]:
                claude.take_turn(turn)
        if after_end:
            after_end(project, session)
    return project


def facts_told(project, data):
    """For each task in a new session: whether its fact was told, and how much was."""
    for fact in load(data, "facts"):
        with Claude(project) as claude:
            claude.ask(fact["task"])
        yield plain(fact["key"]) in plain(" ".join(claude.told)), sum(map(len, claude.told))


def citations_told(project, data, prepare=None):
    """For each commit as a task: the share told of those that it needs, and how much was told.

    The vault holds only the commits before it. `prepare` is called once the first are written.
    """
    commits = load(data, "history")
    citing = [number for number, commit in enumerate(commits) if commit["needs"]]
    written = 0
    for number in citing[-CITING_COMMITS:]:
        write_commits(project, commits[written:number])
        if prepare and not written:
            prepare(project)
        written = number
        commit = commits[number]
        with Claude(project) as claude:
            claude.ask(commit["subject"])
            for file in commit["files"][:3]:
                claude.read(file)
        told = plain(" ".join(claude.told))
        needed = (plain(commits[earlier]["subject"])[:60] for earlier in commit["needs"])
        yield mean(subject in told for subject in needed), sum(map(len, claude.told))


def write_commits(project, commits):
    """Store commits as another tool would: without our fields, and with files named in prose."""
    for day, same_day in groupby(commits, key=lambda commit: commit["time"][:10]):
        with open(project / VAULT_PATH / f"lead/{day}_findings.md", "a", encoding="utf-8") as file:
            for commit in same_day:
                body = f"{commit['body']}\n\nFiles: {', '.join(commit['files'])}"
                file.write(
                    f"\n## {commit['subject']}\n**Time**: {commit['time']}\n\n{body}\n\n---\n"
                )
    Vault(project / VAULT_PATH).search("index")


def reach(report, name, outcomes, *, at_least=None, within):
    """Report the share of needed facts that were told, and give it as a percentage."""
    reached, sizes = zip(*outcomes, strict=True)
    report.figure(f"{name}: reach", 100 * mean(reached), "%", at_least=at_least)
    halves = sorted(100 * mean(reached[first::2]) for first in (0, 1))
    report.figure(f"{name}: reach on the worse half of the tasks", halves[0], "%")
    report.figure(f"{name}: characters told", mean(sizes), at_most=within)
    return 100 * mean(reached)


def noise(report, name, project, data, foreign_at_most=10):
    """Report how often a prompt that needs no memory is given some."""
    small = (data / "small-prompts.txt").read_text("utf-8").splitlines()
    foreign = [query["text"] for query in load(data, "dialogues")[0]["queries"][:FOREIGN_PROMPTS]]
    for kind, prompts, most in (("small", small, 10), ("foreign", foreign, foreign_at_most)):
        answered = 0
        for prompt in prompts:
            with Claude(project) as claude:
                if "\n- [" in claude.ask(prompt):
                    answered += 1
        share = 100 * answered / len(prompts)
        report.figure(f"{name}: noise on {kind} prompts", share, "%", at_most=most)


def searches(report, scratch, data, prepare=None):
    """Report Recall@10 of `search`. `prepare` is called with the path of each vault."""
    for name, target in RECALL_AT_10.items():
        corpora = load(data, name)
        shares = []
        for number, corpus in enumerate(corpora):
            vault = store(scratch / f"{name}-{number}", corpus)
            if prepare:
                prepare(vault.path)
            shares += recalls(vault, corpus)
        label = f"Recall@10, {name} ({len(shares)} queries)"
        report.figure(label, 100 * mean(shares), "%", at_least=target)
        if name == "bugs" and not prepare:
            texts = [f"{f['subject']}\n{f['body']}" for c in corpora for f in c["findings"]]
            refused = 100 * mean(bool(find_secrets(text)) for text in texts)
            report.figure(
                f"bug reports refused as secrets (of {len(texts)})", refused, "%", at_most=0.5
            )


def store(root, corpus):
    """A vault with the corpus's findings, whose ids follow from their numbers."""
    (root / "scout").mkdir(parents=True)
    for number, finding in enumerate(corpus["findings"]):
        time = datetime.fromisoformat(finding["time"])
        fields = {"id": short_hash(str(number))}
        with open(root / "scout" / f"{time:%Y-%m-%d}_findings.md", "a", encoding="utf-8") as file:
            file.write(render_entry(finding["subject"], time, finding["body"], fields))
    return Vault(root)


def recalls(vault, corpus):
    """For each query, the share of its relevant findings that are among the first ten hits."""
    for query in corpus["queries"]:
        until = datetime.fromisoformat(query["until"]) if query["until"] else None
        found = {hit.id for hit in vault.search(query["text"], "scout", 10, until)}
        yield mean(short_hash(str(number)) in found for number in query["relevant"])
