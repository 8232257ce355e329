"""Finds a sentence model's two files, in a folder or on Hugging Face."""

import logging
from pathlib import Path
from typing import NamedTuple

from middleware.settings import Settings, UserError
from middleware.settings.semantic import DEFAULT_MODEL

TOKENIZER = "tokenizer.json"
_QUANTISED, _PLAIN = "onnx/model_quantized.onnx", "onnx/model.onnx"
_IN_A_FOLDER = (_QUANTISED, "model_quantized.onnx", _PLAIN, "model.onnx")


class ModelFiles(NamedTuple):
    network: Path
    tokenizer: Path


def find_files(settings: Settings) -> ModelFiles:
    name, file = settings.semantic_model or DEFAULT_MODEL, settings.semantic_file
    if name.startswith(("/", ".", "~")) or Path(name).is_dir():
        folder = Path(name).expanduser()
        return ModelFiles(_local(folder, (file,) if file else _IN_A_FOLDER), _local(folder, (TOKENIZER,)))
    file = file or (_QUANTISED if name.partition("@")[0] == DEFAULT_MODEL else _PLAIN)
    return ModelFiles(_from_hub(name, file), _from_hub(name, TOKENIZER))


def _local(folder: Path, names: tuple[str, ...]) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise UserError(
        f"semantic_model = '{folder}': there is no {names[-1]} there. "
        f"Name a folder with an ONNX model and its {TOKENIZER}, or a model on Hugging Face"
    )


def _from_hub(name: str, file: str) -> Path:
    """A file that was downloaded once is used without asking again: starts work offline, and stay on one model."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    repository, _, revision = name.partition("@")
    try:
        cached = try_to_load_from_cache(repository, file, revision=revision or None)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, file, revision=revision or None))
    except Exception as error:  # the hub's client raises those of whichever HTTP library it uses
        raise UserError(
            f"semantic_model = {name!r}: can't get {file} from Hugging Face ({type(error).__name__}). "
            "Check the name, semantic_file and the network, or name a folder that holds the model"
        ) from None
