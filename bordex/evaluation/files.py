"""Result files. Each appears whole or not at all, and replaces another only on request."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from bordex.evaluation.runs import Run
from middleware.settings import UserError
from workers.batch.rendering import trec_lines


def check_free(paths: Iterable[Path], force: bool) -> None:
    """Called before the work, so that a long run doesn't end in a refusal."""
    for path in paths:
        if path.is_dir() or (path.exists() and not force):
            raise UserError(
                f"{path} exists; choose another --out" + ("" if path.is_dir() else ", or add --force")
            )
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UserError(f"cannot write {path}: {folder} is not a writable folder")


def write(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_text(text, encoding="utf-8")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


def as_json(results: object) -> str:
    return json.dumps(results, indent=2, allow_nan=False)


def trec_run(name: str, run: Run) -> str:
    return "".join(trec_lines(id, answer.ranking, name) for id, answer in run.items())
