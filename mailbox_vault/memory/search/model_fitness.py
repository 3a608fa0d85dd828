"""Whether a model suits us. We average its tokens' vectors, and put no prefix before a text.

Its own settings say so where it has them. A copy in ONNX often has none, so it is also tried.
"""

from __future__ import annotations

import json
import os
from typing import Any

from mailbox_vault.core.errors import MailboxError, reason
from mailbox_vault.core.files import read_bytes
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.memory.search.model import Model

_MODULES = "modules.json"
_POOLING = "1_Pooling/config.json"
_PROMPTS = "config_sentence_transformers.json"
SETTINGS_FILES = (_MODULES, _POOLING, _PROMPTS)
"""The files in which sentence-transformers says how a model is to be used."""

_OUR_STEPS = ("Transformer", "Pooling", "Normalize")
_MODE_FLAG = "pooling_mode_"
_OUR_POOLING = ("mean", "mean_tokens", "mean_sqrt_len_tokens")  # these differ only in length
_SEARCH_PROMPTS = ("query", "document", "passage", "corpus")
_LONGEST_QUOTE = 60
_FEWEST_DIMENSIONS = 16
_HIGHEST_CHANCE = 0.3
"""Four MiniLM sentence models give at most 0.08, plain BERT gives 0.50, and E5 gives 0.72."""


def flaw(model: Model, folder: str) -> str | None:
    """Why the model, whose files are in the folder, would rank badly. None if it suits."""
    try:
        return _other_pooling(folder) or _other_step(folder) or _prefix(folder) or _on_trial(model)
    except MailboxError as error:
        return str(error)


def _other_pooling(folder: str) -> str | None:
    settings = _read(folder, _POOLING, dict)
    flags = [name for name, is_on in settings.items() if is_on and name.startswith(_MODE_FLAG)]
    modes = [flag.removeprefix(_MODE_FLAG) for flag in flags]
    if settings.get("pooling_mode"):
        modes = [str(settings["pooling_mode"])]
    for mode in modes:
        if mode not in _OUR_POOLING:
            return f"it needs {_quoted(mode)} pooling ({_POOLING}), and we take the mean"
    return None


def _other_step(folder: str) -> str | None:
    for module in _read(folder, _MODULES, list):
        if not isinstance(module, dict) or not isinstance(module.get("type"), str):
            raise MailboxError(f'a step in its {_MODULES} has no "type"')
        step = module["type"].rpartition(".")[2]
        if step not in _OUR_STEPS:
            return f"it needs the step {_quoted(step)} ({_MODULES}), which we do not run"
    return None


def _prefix(folder: str) -> str | None:
    settings = _read(folder, _PROMPTS, dict)
    prompts = settings.get("prompts") or {}
    if not isinstance(prompts, dict):
        raise MailboxError(f'"prompts" in its {_PROMPTS} is not an object')
    for name, prefix in prompts.items():
        is_for_search = any(word in name.lower() for word in _SEARCH_PROMPTS)
        if prefix and (is_for_search or name == settings.get("default_prompt_name")):
            return f"it needs the prefix {_quoted(str(prefix))} ({_PROMPTS}), and we add none"
    return None


def _on_trial(model: Model) -> str | None:
    if model.embed("a trial").size < _FEWEST_DIMENSIONS:
        return "it gives scores and not a vector for a text, as a cross-encoder or classifier does"
    chance = model.chance()
    if chance > _HIGHEST_CHANCE:
        return (
            f"it rates unrelated sentences as {chance:.2f} alike, and we need at most "
            f"{_HIGHEST_CHANCE}. That is usual for a model that needs prefixes or other pooling, "
            "or that was not trained on sentences"
        )
    return None


def _read(folder: str, file: str, kind: type) -> Any:
    """The list or object in a settings file; an empty one if the model has no such file."""
    try:
        value = json.loads(read_bytes(os.path.join(folder, file)))
    except (FileNotFoundError, NotADirectoryError):
        return kind()
    except OSError as error:
        raise MailboxError(f"its {file} cannot be read ({reason(error)})") from error
    except (ValueError, RecursionError) as error:
        raise MailboxError(f"its {file} is not JSON ({error})") from error
    if not isinstance(value, kind):
        raise MailboxError(f"its {file} is not as sentence-transformers writes it")
    return value


def _quoted(text: str) -> str:
    return f'"{clip(one_line(text), _LONGEST_QUOTE)}"'
