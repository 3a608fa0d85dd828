"""Search by meaning: switching it on, and falling back to words whenever it cannot be had."""

# `model`, `vectors` and huggingface_hub need the extra, so they are imported where they are used.
# So is `model_fitness`, which no hook needs.

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.files import read_text
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import clip, one_line, well_formed
from mailbox_vault.memory.search.index import (
    SEMANTIC,
    VECTORS,
    Index,
    Progress,
    remove_state_files,
)
from mailbox_vault.memory.store.snapshot import Snapshot

if TYPE_CHECKING:
    from mailbox_vault.memory.search.model import Model
    from mailbox_vault.memory.search.vectors import Meaning, VectorStore

MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_NO_EXTRA = "the extra `semantic` is not installed"
_INSTALL = "Install mailbox-vault again with it, as in: pipx install '.[semantic]' --force"
_RUN_INIT_AGAIN = "Run: mailbox init --semantic"
_CHOOSE_ANOTHER = (
    "Choose a sentence model with mean pooling and no prefixes, such as ours: "
    f"mailbox init --semantic --model {MODEL}"
)
_LAST_FAILURE = "semantic-failure.txt"
"""In the vault's state: why the last question was answered by words alone."""
_LONGEST_REASON = 300
_CHUNK_BYTES = 1 << 20

_HURRIED_LOADING_SECONDS = 2.5
"""A hook or a write, which is hurried, does without a model that takes longer than this to load."""
_HURRIED_EMBEDDING_SECONDS = 0.4
"""How long it spends on embedding new text."""
_EMBEDDING_SECONDS = 3.0
"""How long a search spends on that."""

_loaded_models: dict[tuple[str, int], Model] = {}
"""By the path and time of their weights, so that a server loads a model once."""


class _ModelFiles(NamedTuple):
    weights: str
    tokenizer: str


class SemanticSearch:
    """Gives the meanings of texts for one index. After a failure it notes why, and gives none."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._location = index.snapshot.location
        self._settings = _settings(self._location)
        self._has_failed = False
        self._store: VectorStore | None = None

    def meaning(self, text: str) -> Meaning | None:
        """The text's meaning. Call it outside `Index.ask`: it may embed new findings first."""
        if self._has_failed or not self._settings or not self._location.exists():
            return None
        try:
            store = self._store or self._open_store()
            from mailbox_vault.memory.search.vectors import LONGEST_EMBEDDED, Meaning

            text = well_formed(text[:LONGEST_EMBEDDED])
            if text.strip() and store.model.can_read(text):
                return Meaning(store, text, self._settings["chance"], self._fail)
        except Exception as error:  # onnxruntime's errors have no other base
            self._fail(error)
        return None

    def _open_store(self) -> VectorStore:
        hurried = self._index.hurried
        files = _chosen_files(self._settings)
        model = _load_in_time(files) if hurried else _load(files)
        from mailbox_vault.memory.search.vectors import VectorStore

        self._store = VectorStore(self._index, model)
        try:
            self._store.catch_up(_HURRIED_EMBEDDING_SECONDS if hurried else _EMBEDDING_SECONDS)
        except sqlite3.OperationalError:
            self._store.roll_back()  # another process is writing, or the vault is read-only
        _forget_failure(self._location)
        return self._store

    def _fail(self, error: Exception) -> None:
        self._has_failed = True
        _note_failure(self._location, _reason(error))
        # Not their subclasses, which also mean a busy or read-only file.
        is_damage = type(error) in (sqlite3.DatabaseError, ValueError)
        if self._store and is_damage:
            self._store.discard()


def switch_on(location: Location, name: str | None, progress: Progress | None = None) -> str:
    """Fetch the model, or take it from a folder, and embed what is there. It can be resumed.

    Without a name it is the model that was chosen before, or else ours. Gives the model's name.
    """
    name = name or _settings(location).get("model") or MODEL
    try:
        from mailbox_vault.memory.search.vectors import VectorStore

        if os.path.isdir(os.path.expanduser(name)):
            name = os.path.abspath(os.path.expanduser(name))
            files = _from_folder(name)
        else:
            files = _from_hub(name)
    except ImportError as error:
        raise MailboxError(f"cannot search by meaning: {_NO_EXTRA}. {_INSTALL}") from error
    model = _load(files)
    flaw = _flaw(files)
    if flaw:
        raise MailboxError(f"{one_line(name)} does not suit: {flaw}. {_CHOOSE_ANOTHER}")
    settings = {
        "model": name,
        "weights": files.weights,
        "tokenizer": files.tokenizer,
        "chance": model.chance(),
    }
    location.prepare()
    location.record_choices(**{SEMANTIC: settings})
    try:
        index = Index(Snapshot(location), None, progress)
        VectorStore(index, model).catch_up(float("inf"), progress)
    except sqlite3.Error as error:
        raise MailboxError(f"cannot store the vectors: {error}. {_RUN_INIT_AGAIN}") from error
    _forget_failure(location)
    return name


def switch_off(location: Location) -> None:
    if _settings(location):
        location.record_choices(**{SEMANTIC: None})
        remove_state_files(location, VECTORS, _LAST_FAILURE)


def trouble(location: Location) -> tuple[str, str] | None:
    """For `doctor`: why search by meaning is on but unused or poor, and the way out."""
    settings = _settings(location)
    if not settings:
        return None
    try:
        _load(_chosen_files(settings)).embed("a trial")
        flaw = _flaw(_chosen_files(settings))  # earlier releases took any model
        if flaw:
            name = one_line(settings["model"])
            return f"search by meaning uses {name}, which does not suit: {flaw}", _CHOOSE_ANOTHER
        reason = one_line(read_text(location.state(_LAST_FAILURE)))
    except Exception as error:
        reason = _reason(error)
    if not reason:
        return None
    way_out = _INSTALL if reason == _NO_EXTRA else _RUN_INIT_AGAIN
    return f"search by meaning fell back to words: {reason}", way_out


def _settings(location: Location) -> dict[str, Any]:
    """What `switch_on` recorded. It is empty while search by meaning is off."""
    settings = location.choices().get(SEMANTIC)
    return settings if isinstance(settings, dict) else {}


def _chosen_files(settings: dict[str, Any]) -> _ModelFiles:
    return _ModelFiles(settings["weights"], settings["tokenizer"])


def _load(files: _ModelFiles) -> Model:
    from mailbox_vault.memory.search.model import Model

    for file in files:
        if not os.path.isfile(file):
            raise FileNotFoundError(f"{file} is missing")
    key = files.weights, os.stat(files.weights).st_mtime_ns
    if key not in _loaded_models:
        for file in files:
            _read_through(file)
        _loaded_models[key] = Model(files.weights, files.tokenizer)
    return _loaded_models[key]


def _load_in_time(files: _ModelFiles) -> Model:
    """Load the model in a thread, and raise `TimeoutError` as soon as that has taken too long."""
    from concurrent.futures import ThreadPoolExecutor, wait

    loader = ThreadPoolExecutor(1)
    loading = loader.submit(_load, files)
    loader.shutdown(wait=False)
    if not wait([loading], _HURRIED_LOADING_SECONDS).done:
        raise TimeoutError(f"loading the model took over {_HURRIED_LOADING_SECONDS:g} s")
    return loading.result()


def _read_through(path: str) -> None:
    """Get a file into the system's cache. No other thread can run while onnxruntime reads it."""
    with open(path, "rb", buffering=0) as file:
        while file.read(_CHUNK_BYTES):
            pass


def _check_usable(files: _ModelFiles) -> None:
    try:
        _load(files).embed("a trial")
    except Exception as error:
        raise MailboxError(
            f"cannot use the model {files.weights}: {_reason(error)}. "
            "Name a sentence model in ONNX."
        ) from error


def _flaw(files: _ModelFiles) -> str | None:
    from mailbox_vault.memory.search.model_fitness import flaw

    return flaw(_load(files), os.path.dirname(files.tokenizer))


def _from_folder(folder: str) -> _ModelFiles:
    paths = [os.path.join(folder, file) for file in _WEIGHTS]
    weights = next(filter(os.path.isfile, paths), paths[-1])
    files = _ModelFiles(weights, os.path.join(folder, _TOKENIZER))
    _check_usable(files)
    return files


def _from_hub(name: str) -> _ModelFiles:
    """Fetch a model, whose name may end in `@REVISION`. A copy that is damaged is fetched again."""
    from huggingface_hub import hf_hub_download  # type: ignore[import-not-found, unused-ignore]

    from mailbox_vault.memory.search.model_fitness import SETTINGS_FILES

    repo, _, revision = name.partition("@")
    if not revision:
        revision = _REVISION if repo == MODEL else "main"

    def fetch_first(files: tuple[str, ...], *, anew: bool) -> str:
        errors = []
        for file in files:
            try:
                return str(hf_hub_download(repo, file, revision=revision, force_download=anew))
            except Exception as error:
                errors.append(error)
        raise MailboxError(
            f"cannot fetch {files[0]} of {one_line(name)}: {_reason(errors[0])} Check the name and "
            f"the network, or name a folder that holds model.onnx and {_TOKENIZER}."
        ) from errors[0]

    tokenizer = fetch_first((_TOKENIZER,), anew=False)
    files = _ModelFiles(fetch_first(_WEIGHTS, anew=False), tokenizer)
    try:
        _check_usable(files)
    except MailboxError:
        files = _ModelFiles(fetch_first(_WEIGHTS, anew=True), fetch_first((_TOKENIZER,), anew=True))
        _check_usable(files)
    if repo != MODEL:  # ours has none
        for file in SETTINGS_FILES:
            with suppress(MailboxError):  # many models lack them
                fetch_first((file,), anew=False)
    return files


def _reason(error: Exception) -> str:
    if isinstance(error, ImportError):
        return _NO_EXTRA
    return clip(one_line(str(error)), _LONGEST_REASON)


def _note_failure(location: Location, reason: str) -> None:
    with suppress(OSError), open(location.state(_LAST_FAILURE), "w", encoding="utf-8") as file:
        file.write(reason)


def _forget_failure(location: Location) -> None:
    with suppress(OSError):
        os.unlink(location.state(_LAST_FAILURE))
