"""Search by meaning: switching it on, and falling back to words whenever it cannot be had."""

from __future__ import annotations

import os
import sqlite3
import time

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.text import clip, one_line, well_formed
from mailbox_vault.memory.search.index import SEMANTIC, VECTORS, Index, remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mailbox_vault.core.location import Location
    from mailbox_vault.memory.search.index import Progress
    from mailbox_vault.memory.search.model import Model
    from mailbox_vault.memory.search.vectors import Meaning, Store

MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_NO_EXTRA = "the extra `semantic` is not installed"
_INSTALL = "Install mailbox-vault again with it, as in: pipx install '.[semantic]' --force"
_AGAIN = "Run: mailbox init --semantic"
_LAST_FAILURE = "semantic-failure.txt"
# Seconds. A hook or a write is hurried; a search is not.
_LOADING_WHEN_HURRIED = 2.5
_EMBEDDING_WHEN_HURRIED, _EMBEDDING = 0.4, 3.0

_models: dict[tuple[str, int], Model] = {}


class Source:
    """The meanings of texts, for one index."""

    def __init__(self, index: Index) -> None:
        self._index, self._location = index, index.snapshot.location
        self._choice = _choice(self._location)
        self._store: Store | None = None

    def of(self, text: str) -> Meaning | None:
        """Call it outside `Index.ask`: it may embed new text first."""
        if not self._choice or not self._location.exists():
            return None
        try:
            self._store = self._store or self._open()
            from mailbox_vault.memory.search.vectors import Meaning

            text = well_formed(text[:2000])
            if text.strip() and self._store.model.can_read(text):
                return Meaning(self._store, text, self._choice["chance"], self._fail)
        except Exception as error:  # onnxruntime's errors have no other base
            self._fail(error)
        return None

    def _open(self) -> Store:
        started, hurried = time.monotonic(), self._index.hurried
        model = _load(self._choice)
        if hurried and time.monotonic() > started + _LOADING_WHEN_HURRIED:
            raise TimeoutError(f"loading the model took over {_LOADING_WHEN_HURRIED:g} s")
        from mailbox_vault.memory.search.vectors import Store

        self._store = store = Store(self._index, model)
        try:
            store.catch_up(_EMBEDDING_WHEN_HURRIED if hurried else _EMBEDDING)
        except sqlite3.OperationalError:
            store.give_up_writing()  # another process is at it, or the vault is read-only
        _note_failure(self._location, "")
        return store

    def _fail(self, error: Exception) -> None:
        self._choice = {}
        _note_failure(self._location, _reason(error))
        is_damage = type(error) in (sqlite3.DatabaseError, ValueError)
        if self._store and is_damage:
            self._store.discard()


def switch_on(location: Location, name: str | None, progress: Progress | None = None) -> str:
    """Fetch the model, or take it from a folder, and embed what is there. It can be resumed.

    Without a name it is the model that was chosen before, or else ours. Gives the model's name.
    """
    from mailbox_vault.memory.store.snapshot import Snapshot

    name = name or _choice(location).get("model") or MODEL
    is_folder = os.path.isdir(os.path.expanduser(name))
    name = os.path.abspath(os.path.expanduser(name)) if is_folder else name
    try:
        from mailbox_vault.memory.search.vectors import Store

        choice, model = _from_folder(name) if is_folder else _from_hub(name)
    except ImportError as error:
        raise MailboxError(f"cannot search by meaning: {_NO_EXTRA}. {_INSTALL}") from error
    location.prepare()
    location.record_choices(**{SEMANTIC: {"model": name, **choice, "chance": model.chance()}})
    try:
        Store(Index(Snapshot(location), None, progress), model).catch_up(float("inf"), progress)
    except sqlite3.Error as error:
        raise MailboxError(f"cannot store the vectors: {error}. {_AGAIN}") from error
    _note_failure(location, "")
    return name


def switch_off(location: Location) -> None:

    if _choice(location):
        location.record_choices(**{SEMANTIC: None})
        remove(location, VECTORS, _LAST_FAILURE)


def trouble(location: Location) -> tuple[str, str] | None:
    """For `doctor`: why search by meaning is on but words alone are used, and the way out."""
    if not (choice := _choice(location)):
        return None
    from mailbox_vault.core.files import read_text

    try:
        _load(choice).embed("a trial")
        why = one_line(read_text(location.state(_LAST_FAILURE)))
    except Exception as error:
        why = _reason(error)
    return (
        (f"search by meaning fell back to words: {why}", _INSTALL if why == _NO_EXTRA else _AGAIN)
        if why
        else None
    )


def _choice(location: Location) -> dict[str, Any]:
    choice = location.choices().get(SEMANTIC)
    return choice if isinstance(choice, dict) else {}


def _load(choice: dict[str, Any]) -> Model:
    """A server loads it once."""
    from mailbox_vault.memory.search.model import Model

    files = choice["weights"], choice["tokenizer"]
    if missing := next((file for file in files if not os.path.isfile(file)), None):
        raise FileNotFoundError(f"{missing} is missing")
    if (key := (files[0], os.stat(files[0]).st_mtime_ns)) not in _models:
        _models[key] = Model(*files)
    return _models[key]


def _tried(weights: str, tokenizer: str) -> tuple[dict[str, str], Model]:
    choice = {"weights": weights, "tokenizer": tokenizer}
    try:
        (model := _load(choice)).embed("a trial")
    except Exception as error:
        raise MailboxError(
            f"cannot use the model {weights}: {_reason(error)}. Name a sentence model in ONNX."
        ) from error
    return choice, model


def _from_folder(folder: str) -> tuple[dict[str, str], Model]:
    paths = [os.path.join(folder, file) for file in _WEIGHTS]
    return _tried(next(filter(os.path.isfile, paths), paths[-1]), os.path.join(folder, _TOKENIZER))


def _from_hub(name: str) -> tuple[dict[str, str], Model]:
    """`name` may end in `@REVISION`. A copy that is damaged is fetched again."""
    from huggingface_hub import hf_hub_download  # type: ignore[import-not-found, unused-ignore]

    repo, _, revision = name.partition("@")
    revision = revision or (_REVISION if repo == MODEL else "main")

    def fetch(files: tuple[str, ...], *, anew: bool) -> str:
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

    tokenizer = fetch((_TOKENIZER,), anew=False)
    weights = fetch(_WEIGHTS, anew=False)
    try:
        return _tried(weights, tokenizer)
    except MailboxError:
        return _tried(fetch(_WEIGHTS, anew=True), fetch((_TOKENIZER,), anew=True))


def _reason(error: Exception) -> str:
    return _NO_EXTRA if isinstance(error, ImportError) else clip(one_line(str(error)), 300)


def _note_failure(location: Location, why: str) -> None:
    path = location.state(_LAST_FAILURE)
    try:
        if why:
            with open(path, "w", encoding="utf-8") as file:
                file.write(why)
        else:
            os.unlink(path)
    except OSError:
        pass
