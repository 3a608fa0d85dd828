"""A sentence model in ONNX. Only this module and `vectors` need the `semantic` extra."""

# The extra may not be installed where the types are checked.
# mypy: disable-error-code="import-not-found, import-untyped, no-any-return"

from __future__ import annotations

import os
from typing import TypeAlias

# onnxruntime reads this when it is imported. Without it, it writes a device id and looks up its
# maker's host, although nothing but `init --semantic` may use the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from mailbox_vault.core.ids import short_hash

Vectors: TypeAlias = NDArray[np.float32]

_MOST_TOKENS = 256
_MOST_THREADS = 4
_LOG_ONLY_FATAL_ERRORS = 4
_SAMPLE_LENGTH = 200
"""This many characters show whether the model can read a text."""
_MOSTLY_LATIN = 1.4
"""A text with fewer bytes than this for each character is mostly in Latin letters."""
_SPELLED_OUT = 0.36
"""With this many tokens for each byte, the model spells a text out letter by letter."""
_MARKER_TOKENS = 2
"""The tokenizer adds one at each end of a text."""
_UNRELATED = (
    "The linker cannot find the shared library.",
    "My aunt grows tomatoes on her balcony.",
    "Interest rates rose again in the spring.",
    "Which team won the final last night?",
    "The violin was tuned half a step too low.",
    "Take the second road on the left after the bridge.",
)


class Model:
    def __init__(self, weights: str, tokenizer_file: str) -> None:
        status = os.stat(weights)
        self.key = short_hash(os.path.realpath(weights), f"{status.st_size} {status.st_mtime_ns}")
        """Tells this model from any other, whose vectors would not compare with its own."""
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.truncation = Truncation(max_length=_MOST_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _LOG_ONLY_FATAL_ERRORS
        options.intra_op_num_threads = min(os.cpu_count() or 1, _MOST_THREADS)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, text: str) -> Vectors:
        """A text's unit vector. In a quantised model, other texts in a batch would change it."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        given = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        output = self._session.run(None, given)[0][0]
        if output.ndim == 2:  # a vector for each token
            output = output.mean(axis=0)
        return unit(output)

    def can_read(self, text: str) -> bool:
        """Whether the model knows the text's script. Texts in any other all seem alike to it."""
        sample = text[:_SAMPLE_LENGTH]
        size = len(sample.encode())
        if size < _MOSTLY_LATIN * len(sample):
            return True
        ids = self._tokenizer.encode(sample).ids
        knows_most_letters = len(self._tokenizer.decode(ids)) > len(sample) / 2
        return knows_most_letters and len(ids) - _MARKER_TOKENS < _SPELLED_OUT * size

    def chance(self) -> float:
        """The cosine of texts that have nothing in common. Models differ widely in it."""
        vectors = np.array([self.embed(text) for text in _UNRELATED])
        return float(np.mean((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]))


def unit(vector: Vectors) -> Vectors:
    """The vector scaled to a length of 1."""
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
