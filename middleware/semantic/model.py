"""The sentence model: from text to a unit vector, on one core."""

import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from middleware.expansion import Floats
from middleware.semantic.files import ModelFiles, find_files
from middleware.semantic.vectors import NO_TEXT, unit
from middleware.settings import Settings, UserError

_EXTRA = ("onnxruntime", "tokenizers", "huggingface_hub")
# Text is cut before it is tokenized, hashed or queued. English has under five characters to a token.
_CHARACTERS_PER_TOKEN = 8


class Model:
    """Loading takes a moment and may download. It raises `UserError` with the remedy. Threads can share one."""

    def __init__(self, settings: Settings) -> None:
        if not all(map(find_spec, _EXTRA)):
            raise UserError(
                "the method semantic needs its extra: in Bordex's folder, run pip install '.[semantic]'"
            )
        files = find_files(settings)
        self._settings = settings
        self._tokenizer = _tokenizer(files.tokenizer, settings.semantic_tokens)
        self._network = _network(files.network)
        self._inputs = [given.name for given in self._network.get_inputs()]
        self.fingerprint = _fingerprint(files, settings)
        try:
            [self.dimensions] = self._embed("a " * settings.semantic_tokens).shape
        except Exception:
            raise UserError(
                f"{files.network} can't embed {settings.semantic_tokens} tokens: "
                "lower semantic_tokens, or set semantic_model to a sentence model"
            ) from None

    def excerpt(self, text: str) -> str:
        """As much of a text as the model can read."""
        length = self._settings.semantic_tokens * _CHARACTERS_PER_TOKEN
        return " ".join(text[: 4 * length].split())[:length].encode(errors="replace").decode()

    def name_of(self, excerpt: str) -> str:
        """What an embedding is kept under: the model, and the content."""
        digest = hashlib.blake2b(excerpt.encode(), digest_size=16).hexdigest()
        return f"{self.fingerprint}:{digest}" if excerpt else NO_TEXT

    def embed_query(self, words: str) -> Floats:
        return self._embed(self._settings.semantic_query_prefix + self.excerpt(words))

    def embed_document(self, excerpt: str) -> Floats:
        return self._embed(self._settings.semantic_document_prefix + excerpt)

    def _embed(self, text: str) -> Floats:
        # One text a run: a quantised model scales by the whole batch, so neighbours would change the result.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._network.run(None, {name: known[name] for name in self._inputs})[0][0]
        if output.ndim == 2:  # a row for each token: the model leaves pooling to us
            output = output[0] if self._settings.semantic_pooling == "cls" else output.mean(axis=0)
        return unit(output.astype(np.float64))


def _tokenizer(path: Path, tokens: int) -> Any:
    from tokenizers import Tokenizer, Truncation

    try:
        tokenizer = Tokenizer.from_file(str(path))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=tokens)
        return tokenizer.compile()
    except (OSError, ValueError):
        raise _damaged(path, "a tokenizer") from None


def _network(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # it would print errors that we report ourselves
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception:  # its errors share no narrower class
        raise _damaged(path, "an ONNX model") from None


def _damaged(path: Path, kind: str) -> UserError:
    return UserError(
        f"{path} can't be read as {kind}: delete or replace {path.resolve()}, or set semantic_model to another"
    )


def _fingerprint(files: ModelFiles, settings: Settings) -> str:
    """Covers all that decides a document's embedding, so that those of two models are never compared."""
    usage = settings.semantic_tokens, settings.semantic_pooling, settings.semantic_document_prefix
    digest = hashlib.sha256(ascii(usage).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
