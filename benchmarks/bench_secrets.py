"""The secret guard: what it catches beside detect-secrets, what it touches in vain, its speed."""

import json
import time

from benchmarks import held_out_secrets as held_out
from benchmarks import made_up_secrets as made_up
from mailbox_vault.core.secrets import find_secrets, guard

SAMPLES_OF_EACH = 5
SMALL_TEXT = 40_000
LARGE_TEXT = 10 * SMALL_TEXT
# Each is repeated to make a text that offers a pattern as many starts as can be.
STRAINS = (
    "password=", "token: ", "a://b:", "curl -", "mysql ", " login ", "eyJaB3-", "sk-aB3", "aB3_",
    "aB3.", "key", "Bearer ", "-----BEGIN PRIVATE KEY", "aB3dE6gH9kL2nP5rS8tU1 ",
    "cookie:", "auth:", "key:", "echo a|sudo -s", "mongo -p", "key aB3dE6gH9kL2",
)  # fmt: skip


def run(report, scratch, data):
    for name, (secrets, look_alikes) in made_up_sets().items():
        report_made_up_set(report, scratch, name, secrets, look_alikes)
    for name, texts in real_texts(data).items():
        report_real_texts(report, name, texts)
    report_strains(report)


def report_made_up_set(report, scratch, name, secrets, look_alikes):
    masked = [made_up.is_gone(piece, guard(text, "", redact=True)) for _, text, piece in secrets]
    report.figure(f"secrets masked, {name}", percent(masked), "%", at_least=95)
    reported = detect_secrets_hits([text for _, text, _ in secrets], scratch)
    report.figure("  detect-secrets reports", percent(reported), "%")

    touched = [find_secrets(text) for text in look_alikes]
    report.figure(f"look-alikes touched, {name}", percent(touched), "%")
    reported = detect_secrets_hits(look_alikes, scratch)
    report.figure("  detect-secrets reports", percent(reported), "%")


def report_real_texts(report, name, texts):
    start = time.process_time()
    touched = [find_secrets(text) for text in texts]
    speed = sum(map(len, texts)) / (time.process_time() - start) / 1e6
    report.figure(f"{len(texts):,} {name} touched", percent(touched), "%", at_most=0.5)
    report.figure("  read at", speed, "MB/s")


def report_strains(report):
    taken = [
        (seconds_to_scan(strain, SMALL_TEXT), seconds_to_scan(strain, LARGE_TEXT))
        for strain in STRAINS
    ]
    growth = max(large / small for small, large in taken)
    slowest = max(large for _, large in taken)
    report.figure("ten times the text, worst of the straining kinds", growth, "×", at_most=15)
    report.figure("  the slowest is read at", LARGE_TEXT / 1e6 / slowest, "MB/s")


def made_up_sets():
    """For each set, its secrets and its look-alikes."""
    harmless = [text for _, text, _ in made_up.samples("", made_up.HARMLESS, SAMPLES_OF_EACH)]
    seeds = range(SAMPLES_OF_EACH)
    return {
        "tuned on": (made_up.samples(made_up.TOKENS, made_up.NAMED, SAMPLES_OF_EACH), harmless),
        "once held out": (
            [secret for seed in seeds for secret in held_out.secrets(seed)],
            [text for seed in seeds for text in held_out.look_alikes(seed)],
        ),
    }


def percent(hits):
    return 100 * sum(map(bool, hits)) / len(hits)


def seconds_to_scan(strain, size):
    """The best of three times for a text of this size."""
    text = strain * (size // len(strain))
    taken = []
    for _ in range(3):
        start = time.process_time()
        find_secrets(text)
        taken.append(time.process_time() - start)
    return min(taken)


def detect_secrets_hits(texts, scratch):
    """Whether detect-secrets, as it comes but with no checks over the network, reports each."""
    from detect_secrets.core.scan import scan_file
    from detect_secrets.settings import default_settings

    file = scratch / "sample.md"
    hits = []
    with default_settings() as settings:
        settings.disable_filters(
            "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
        )
        for text in texts:
            file.write_text(text + "\n")
            hits.append(any(scan_file(str(file))))
    return hits


def real_texts(data):
    if not data:
        return {}
    findings = [
        finding for corpus in read_lines(data / "bugs.jsonl") for finding in corpus["findings"]
    ]
    turns = [turn for session in read_lines(data / "sessions.jsonl") for turn in session["turns"]]
    return {
        "bug reports": [f"{finding['subject']}\n{finding['body']}" for finding in findings],
        "answers": [turn["answer"] for turn in turns if turn.get("answer")],
    }


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
