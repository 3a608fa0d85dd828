"""Search by meaning, with the real model."""

import importlib
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

from mailbox_vault import MailboxError
from mailbox_vault.memory.search import semantic
from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store.snapshot import Snapshot
from tests.hooks.hurried import send
from tests.support import capture, old_entry, put, unavailable

CACHE = os.path.join(sys.prefix, "huggingface")
SYMPTOM = "customers complain that they get billed twice"
NOTES = {
    "Payments are charged double": "The webhook is delivered again and has no idempotency key.",
    "Fonts load late": "The stylesheet blocks rendering.",
    "Миграция базы данных упала": "Не хватило места на диске.",
}


@pytest.fixture
def notes(vault, root, monkeypatch):
    try:
        # Through our module, which switches onnxruntime's telemetry off.
        importlib.import_module("mailbox_vault.memory.search.model")
    except ImportError:
        unavailable("the extra `semantic` is not installed")
    monkeypatch.setenv("HF_HOME", CACHE)  # so that it is fetched once, and not for each test
    put(
        root / "lead/2026-04-13_findings.md",
        "".join(old_entry(s, "09:00", b) for s, b in NOTES.items()),
    )
    try:
        semantic._from_hub(semantic.MODEL)
    except MailboxError as error:
        if "cannot fetch" not in str(error):
            raise
        unavailable(str(error))
    return vault


@pytest.fixture
def on(notes):
    semantic.switch_on(notes.location, None)
    return notes


@pytest.fixture
def folder(on, tmp_path):
    """A copy of the model, which is now the one in use."""
    (path := tmp_path / "model").mkdir()
    chosen = on.location.choices()["semantic"]
    shutil.copy(chosen["weights"], path / "model.onnx")
    shutil.copy(chosen["tokenizer"], path)
    semantic.switch_on(on.location, str(path))
    return path


def told(vault, prompt, **options):
    found = Finder(Snapshot(vault.location), "lead", **options).for_prompt(prompt)
    return [match.record.subject for match in found]


def embedded(vault):
    db = sqlite3.connect(vault.location.state("vectors.sqlite"))
    (parts,) = db.execute("SELECT total(done) FROM vectors").fetchone()
    db.close()
    return parts


def test_a_symptom_in_other_words_finds_its_cause_only_while_it_is_on(notes):
    assert told(notes, SYMPTOM) == notes.search(SYMPTOM) == []
    semantic.switch_on(notes.location, None)
    assert told(notes, SYMPTOM) == [hit.subject for hit in notes.search(SYMPTOM)] == [*NOTES][:1]
    assert notes.search(SYMPTOM, agent="scout") == []
    semantic.switch_off(notes.location)
    assert told(notes, SYMPTOM) == []


def test_other_topics_and_scripts_that_the_model_cannot_read_bring_nothing(on):
    assert told(on, "Where did the children go camping last summer?") == []
    assert told(on, "Какая погода будет завтра вечером?") == []
    assert told(on, "почему миграции падают на диске") == [*NOTES][2:]


def test_forget_takes_a_findings_vectors_at_once_and_no_others(on):
    on.forget(on.search("webhook")[0].id)
    assert embedded(on) == len(NOTES) - 1


def test_new_text_is_embedded_and_corrections_hold(on):
    wrong = on.search("webhook")[0]
    on.write("lead", "Solved in the gateway", "See its log.", supersedes=wrong.id)
    assert told(on, SYMPTOM) == ["Solved in the gateway"]
    capture(on, "lead", "run", "The server runs out of memory and is killed during big uploads.")
    assert "out of memory" in told(on, "process crashes from RAM exhaustion on large files")[0]


def test_a_finding_in_other_words_is_very_like_the_first(on):
    new = "Customers are billed two times", "The webhook is sent twice and is not idempotent."
    found = Finder(Snapshot(on.location)).alike(*new)
    assert [match.record.subject for match in found] == [*NOTES][:1]


def test_embedding_is_resumed_within_a_text_and_words_find_it_meanwhile(on, monkeypatch):
    capture(
        on,
        "lead",
        "run",
        "\n\n".join(f"## Step {n}\n{'The zebra gauge reads low. ' * 9}" for n in range(4)),
    )
    ticks = iter(range(10_000))
    monkeypatch.setattr(semantic, "_EMBEDDING_SECONDS", 1.5)
    monkeypatch.setattr("time.monotonic", lambda: next(ticks))
    counts = []
    for _ in range(4):
        assert told(on, "what does the zebra gauge read?")
        counts.append(embedded(on) - len(NOTES))
    assert 0 < counts[0] < counts[1] < counts[-1] == 4


@pytest.mark.parametrize("harm", [os.unlink, lambda path: path.write_bytes(b"junk")])
def test_a_missing_or_damaged_model_falls_back_to_words_and_says_why(on, folder, harm):
    assert semantic.trouble(on.location) is None
    harm(folder / "model.onnx")
    assert told(on, "the webhook is delivered again") == [*NOTES][:1]
    assert "model.onnx" in semantic.trouble(on.location)[0]
    with pytest.raises(MailboxError, match="cannot use the model"):
        semantic.switch_on(on.location, None)


MEAN = '{"pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true, "include_prompt": true}'
PROMPTS = "config_sentence_transformers.json"


def test_a_model_whose_settings_ask_for_more_than_we_do_is_refused(on, folder):
    semantic.switch_on(on.location, semantic.MODEL)
    before = on.location.choices()
    for file, text, cause in [
        ("1_Pooling/config.json", '{"pooling_mode_cls_token": true}', '"cls_token" pooling'),
        ("1_Pooling/config.json", '{"pooling_mode": "lasttoken"}', '"lasttoken" pooling'),
        ("1_Pooling/config.json", MEAN[:-1], "1_Pooling/config.json is not JSON"),
        (PROMPTS, '{"prompts": {"query": "query: "}}', 'the prefix "query:"'),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense"}]', 'the step "Dense"'),
        ("modules.json", "{}", "modules.json is not as"),
    ]:
        put(folder / file, text)
        with pytest.raises(MailboxError, match=f"{cause}.*--model {semantic.MODEL}"):
            semantic.switch_on(on.location, str(folder))
        assert on.location.choices() == before
        (folder / file).unlink()


def test_the_settings_of_a_model_on_the_hub_are_fetched_with_it(on, folder, monkeypatch):
    def download(repo, file, **options):
        if file == "1_Pooling/config.json":
            put(folder / file, '{"pooling_mode_max_tokens": true}')
        return (folder / file).resolve(strict=True)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(MailboxError, match='some/model does not suit: it needs "max_tokens"'):
        semantic.switch_on(on.location, "some/model")


def test_a_model_whose_settings_ask_for_what_we_do_is_taken(on, folder):
    put(folder / "1_Pooling/config.json", "\ufeff" + MEAN)
    put(folder / PROMPTS, '{"prompts": {"query": "", "clustering": "Group: "}}')
    put(folder / "modules.json", '[{"type": "sentence_transformers.models.Normalize"}]')
    assert semantic.switch_on(on.location, str(folder)) == str(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda vector: vector[:1], "cross-encoder"), (lambda vector: vector + 0.08, "as 0.7. alike")],
)
def test_a_model_without_settings_is_judged_by_what_it_gives(notes, monkeypatch, change, cause):
    from mailbox_vault.memory.search.model import Model, unit

    embed = Model.embed
    monkeypatch.setattr(Model, "embed", lambda model, text: unit(change(embed(model, text))))
    with pytest.raises(MailboxError, match=cause):
        semantic.switch_on(notes.location, None)
    assert "semantic" not in notes.location.choices()


def test_an_unsuitable_model_that_was_chosen_earlier_works_on_and_is_reported(on, folder, mailbox):
    put(folder / "1_Pooling/config.json", '{"pooling_mode_cls_token": true}')
    assert told(on, SYMPTOM) == [*NOTES][:1]
    assert '"cls_token" pooling' in semantic.trouble(on.location)[0]
    assert '"cls_token" pooling' in mailbox("init").stdout


def test_a_missing_extra_or_a_time_out_falls_back_to_words_and_says_why(on, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "mailbox_vault.memory.search.model", None)
        assert on.search("webhook") and "extra `semantic`" in semantic.trouble(on.location)[0]
    setup = """if True:
        import time
        from mailbox_vault.memory.search import semantic
        semantic._HURRIED_LOADING_SECONDS = 0.1
        semantic._load = lambda _: time.sleep(30)
    """
    prompt = "the webhook is delivered again"
    context, _ = send("UserPromptSubmit", setup, agent_type="scout", prompt=prompt)
    assert "Payments are charged double" in context.partition("From earlier sessions:")[2]
    assert "took over" in semantic.trouble(on.location)[0]
    assert told(on, SYMPTOM) and semantic.trouble(on.location) is None


@pytest.mark.parametrize("kept", [0, 4096])
def test_damaged_vectors_are_made_again(on, root, kept):
    path = root / ".vault/vectors.sqlite"
    path.write_bytes(path.read_bytes()[:kept] + b"\xff" * 20_000)
    assert on.search("webhook") and told(on, SYMPTOM) == [*NOTES][:1]


def test_a_load_a_file_an_error_and_small_talk_never_import_the_model(on):
    program = """if True:
        import sys
        from mailbox_vault import Vault
        from mailbox_vault.memory.search.finder import Finder
        Vault().load("lead")
        finder = Finder(Vault()._snapshot())
        [*finder.for_file("a.py"), *finder.for_prompt("yes")]
        assert [*finder.for_error("Error: the stylesheet blocks rendering")]
        assert not {"numpy", "onnxruntime"} & {*sys.modules}
        assert [*finder.for_prompt("billed twice by the webhook")] and "onnxruntime" in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_model_starts_no_telemetry(on, tmp_path):
    """onnxruntime's telemetry would write a device id under HOME, and later use the network."""
    (home := tmp_path / "empty home").mkdir()
    command = [sys.executable, "-m", "mailbox_vault", "search", SYMPTOM]
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    printed = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    assert "Payments are charged double" in printed
    assert list(home.rglob("*")) == []
