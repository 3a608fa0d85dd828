"""Every progress bar, on a real terminal: it appears, goes away, and leaves the results alone."""

import json
import os
import re
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

from mailbox_vault import MailboxError, Vault
from mailbox_vault.memory.search import semantic
from tests.cli.terminal import on_a_terminal
from tests.support import old_entry, put, unavailable

HIDE_CURSOR, SHOW_CURSOR, ERASE_LINE = "\x1b[?25l", "\x1b[?25h", "\x1b[2K"
MANY = 210
"""More files or parts than a bar needs to appear."""


def bars(shown):
    """The title of each bar that was shown. Each must have been erased, and the cursor put back."""
    titles = []
    for from_its_start in shown.split(HIDE_CURSOR)[1:]:
        drawn, cursor, afterwards = from_its_start.partition(SHOW_CURSOR)
        assert cursor and ERASE_LINE in afterwards, shown
        titles.append(re.search("Indexing|Importing", drawn)[0])
    return titles


def after_the_bars(shown):
    return shown.rpartition(ERASE_LINE)[2]


def put_notes(folder, count):
    """A file for each note."""
    for number in range(count):
        put(folder / f"2026-01-01_note{number}.md", f"# Note {number}\n\nGauge {number} reads low.")


def put_findings(folder, count):
    """One file for all of them."""
    entries = (old_entry(f"Gauge {number}", "09:00", "It reads low.") for number in range(count))
    put(folder / "2026-04-13_findings.md", "".join(entries))


def test_search_shows_a_bar_while_it_indexes_and_then_its_results(root):
    put_notes(root / "scout", MANY)
    shown = on_a_terminal("search", "gauge")
    assert bars(shown) == ["Indexing"] and "reads low" in after_the_bars(shown)


def test_a_few_files_get_no_bar(root):
    put_notes(root / "scout", 20)
    assert bars(on_a_terminal("search", "gauge")) == []


def test_the_projects_vault_and_the_users_each_get_a_bar(root):
    put_notes(root / "scout", MANY)
    put_notes(Vault(user=True).path / "all", MANY + 10)
    assert bars(on_a_terminal("search", "gauge")) == ["Indexing", "Indexing"]


def test_looking_up_an_id_shows_a_bar_and_then_the_error(root):
    put_notes(root / "scout", MANY)
    shown = on_a_terminal("show", "k3x9q2md", status=1)
    assert bars(shown) == ["Indexing"] and "k3x9q2md" in after_the_bars(shown)


def test_results_go_to_a_redirected_stdout_and_the_bar_does_not(root, tmp_path):
    put_notes(root / "scout", MANY)
    with open(tmp_path / "results", "w") as results:
        shown = on_a_terminal("search", "gauge", "--json", stdout=results)
    assert bars(shown) == ["Indexing"]
    assert len(json.loads((tmp_path / "results").read_text())) == 10


@pytest.mark.parametrize(
    ("title", "verb"), [("Indexing", ["search", "gauge"]), ("Importing", ["import", "notes"])]
)
def test_ctrl_c_takes_the_bar_away(project, root, title, verb):
    folder = {"Indexing": root / "scout", "Importing": project / "notes"}[title]
    put_notes(folder, 3000)
    assert bars(on_a_terminal(*verb, status=130, interrupt_at=title)) == [title]


@pytest.mark.parametrize(
    ("count", "options", "result"),
    [(3, [], "(3 files)"), (3, ["--dry-run"], "A dry run"), (0, [], "nothing")],
)
def test_import_shows_a_bar_and_then_its_result(project, count, options, result):
    (project / "notes").mkdir()
    put_notes(project / "notes", count)
    shown = on_a_terminal("import", "notes", *options)
    assert bars(shown) == ["Importing"] and result in after_the_bars(shown)


def test_import_that_fails_takes_its_bar_away_before_the_error(project):
    shown = on_a_terminal("import", "nowhere", status=1)
    assert bars(shown) == ["Importing"] and "nowhere" in after_the_bars(shown)


def test_import_shows_no_bar_in_a_pipe(mailbox, project):
    put_notes(project / "notes", 3)
    assert mailbox("import", "notes").stderr == ""


REPORTING = """
import json, sys
from mailbox_vault.cli.output import IndexProgress

with IndexProgress() as progress:
    for done, total in json.loads(sys.argv[1]):
        progress(done, total)
    print("The result")
"""


@pytest.mark.parametrize(
    ("reports", "count"),
    [
        pytest.param([(100, 300), (200, 300), (300, 300)], 1, id="in batches"),
        pytest.param([(300, 300)], 0, id="all at once"),
        pytest.param([(1, 300), (2, 300)], 1, id="cut short"),
        pytest.param([(1, 300), (2, 300), (1, 400), (400, 400)], 1, id="begun again"),
        pytest.param([(1, 300), (1, 5), (5, 5)], 1, id="begun again with little left"),
        pytest.param([(1, 300), (300, 300), (100, 500), (500, 500)], 2, id="two jobs"),
        pytest.param([(100, 300), (301, 300)], 1, id="more than expected"),
        pytest.param([(0, 0)], 0, id="nothing to do"),
    ],
)
def test_the_index_bar_takes_reports_in_any_order(tmp_path, reports, count):
    with open(tmp_path / "results", "w") as results:
        shown = on_a_terminal(
            "-c", REPORTING, json.dumps(reports), program=sys.executable, stdout=results
        )
    assert bars(shown) == ["Indexing"] * count
    assert (tmp_path / "results").read_text() == "The result\n"


@pytest.fixture
def model(vault, monkeypatch):
    """The real model's files by their names on the hub. Search by meaning is left off."""
    if not (find_spec("onnxruntime") and find_spec("tokenizers")):
        unavailable("the extra `semantic` is not installed")
    # So that it is fetched once, and not for each test.
    monkeypatch.setenv("HF_HOME", os.path.join(sys.prefix, "huggingface"))
    try:
        semantic.switch_on(vault.location, None)
    except MailboxError as error:
        if "cannot fetch" not in str(error):
            raise
        unavailable(str(error))
    chosen = vault.location.choices()["semantic"]
    semantic.switch_off(vault.location)
    return {"model_quantized.onnx": chosen["weights"], "tokenizer.json": chosen["tokenizer"]}


def test_init_shows_a_bar_while_it_embeds(model, root):
    put_findings(root / "scout", MANY)
    shown = on_a_terminal("init", "--semantic")
    assert bars(shown) == ["Indexing"] and "Search by meaning is on" in after_the_bars(shown)


def test_init_shows_one_bar_for_the_files_and_another_for_their_parts(model, root):
    put_notes(root / "scout", MANY)
    assert bars(on_a_terminal("init", "--semantic")) == ["Indexing", "Indexing"]


@pytest.fixture
def local_hub(model, tmp_path, monkeypatch):
    """A hub on this machine that serves the model, and an empty cache to fetch it into."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_headers()

        def do_GET(self):
            self.wfile.write(self.send_headers())

        def send_headers(self):
            file = model.get(self.path.rpartition("/")[2])
            content = Path(file).read_bytes() if file else b""
            self.send_response(200 if file else 404)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            return content

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
        server.shutdown()


def test_init_shows_the_hubs_own_bar_while_it_fetches_the_model(local_hub):
    shown = on_a_terminal("init", "--semantic", "--model", "some/model")
    assert re.search(r"model_quantized\.onnx.*100%", shown)
    assert "Search by meaning is on, with some/model" in shown.rpartition("100%")[2]
