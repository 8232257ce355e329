"""The result file. It grows under a hidden name beside a checkpoint, and gets its own name only when whole."""

import fcntl
import gzip
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from middleware.settings import UserError
from workers.batch.records import Chunk
from workers.batch.spool import write_all, writing

_VERSION = 1
_ERRORS_SHOWN = 5
_SECONDS_BETWEEN_CHECKPOINTS = 0.5


class Summary(msgspec.Struct):
    lines: int = 0
    expanded: int = 0
    skipped: int = 0
    errors: int = 0
    first_errors: list[tuple[int, str]] = []
    """The line and the cause of the first few."""

    def add(self, chunk: Chunk) -> None:
        self.lines += len(chunk[0])
        for record, outcome in zip(*chunk, strict=True):
            if outcome.status == "expanded":
                self.expanded += 1
            elif outcome.status == "skipped":
                self.skipped += 1
            else:
                self.errors += 1
                if self.errors <= _ERRORS_SHOWN:
                    self.first_errors.append((record.line, outcome.reason or ""))


class _Checkpoint(msgspec.Struct):
    fingerprint: str = ""
    version: int = _VERSION
    chunks: int = 0
    size: int = 0
    summary: Summary = msgspec.field(default_factory=Summary)


class Output:
    """Standard output, which can't be resumed or taken back."""

    folder: Path | None = None

    def __init__(self) -> None:
        self.at = _Checkpoint()

    def begin(self, fingerprint: str, header: bytes) -> None:
        """Afterwards `at` says what an earlier run with this fingerprint has done."""
        self._write(header)

    def add(self, chunk: Chunk, rendered: bytes) -> None:
        self._write(rendered)
        self.at.chunks += 1
        self.at.summary.add(chunk)

    def _write(self, data: bytes) -> None:
        with writing("standard output"):
            write_all(sys.stdout.fileno(), data)


class _File(Output):
    def __init__(self, path: Path, force: bool) -> None:
        super().__init__()
        self.folder = path.parent
        self._path, self._force = path, force
        self._partial = path.with_name(f".{path.name}.partial")
        self._checkpoint = path.with_name(f".{path.name}.checkpoint")
        self._saved_at = time.monotonic()
        self._check_free()
        with writing(path):
            self._file = os.open(self._partial, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o666)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Another run may have published this very file since it was opened.
            is_ours = os.path.samestat(os.fstat(self._file), self._partial.stat())
        except (BlockingIOError, FileNotFoundError):
            is_ours = False
        if not is_ours:
            os.close(self._file)
            raise UserError(f"another batch is writing {path}")

    def begin(self, fingerprint: str, header: bytes) -> None:
        saved = _Checkpoint()
        with suppress(FileNotFoundError, msgspec.DecodeError):
            saved = msgspec.json.decode(self._checkpoint.read_bytes(), type=_Checkpoint)
        is_usable = saved.chunks and saved.size <= os.fstat(self._file).st_size
        is_same = (saved.fingerprint, saved.version) == (fingerprint, _VERSION)
        if is_usable and not is_same and not self._force:
            raise UserError(
                f"{self._path} is part-way through a batch with other queries or settings; "
                "run that command again, or add --force to start afresh"
            )
        self.at = saved if is_usable and is_same else _Checkpoint(fingerprint)
        with writing(self._path):
            if not self.at.chunks:
                self._checkpoint.unlink(missing_ok=True)
            os.ftruncate(self._file, self.at.size)
        if not self.at.chunks:
            self._write(header)

    def add(self, chunk: Chunk, rendered: bytes) -> None:
        super().add(chunk, rendered)
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            self._save()

    def publish(self) -> None:
        with writing(self._path):
            os.fsync(self._file)
            if not self._force:
                self._save()  # so that nothing is lost if the name has been taken meanwhile
            self._check_free()
            self._partial.replace(self._path)
            self._checkpoint.unlink(missing_ok=True)
            folder = os.open(self._path.parent, os.O_RDONLY)
            with suppress(OSError):  # some file systems can't sync a folder
                os.fsync(folder)
            os.close(folder)

    def set_aside(self) -> None:
        with suppress(UserError, OSError):
            if self.at.chunks:
                os.ftruncate(self._file, self.at.size)  # on a full disk, that makes room for the checkpoint
                self._save()
            elif not self._checkpoint.exists():
                self._partial.unlink()

    def close(self) -> None:
        os.close(self._file)

    def _write(self, data: bytes) -> None:
        if self._path.suffix.lower() == ".gz":
            data = gzip.compress(data, 1, mtime=0)  # members can be joined, and cut apart again
        with writing(self._path):
            write_all(self._file, data)
        self.at.size += len(data)

    def _save(self) -> None:
        """The lines reach the disk before the checkpoint that counts them."""
        draft = self._checkpoint.with_suffix(".draft")
        with writing(self._path):
            os.fsync(self._file)
            try:
                with draft.open("wb") as file:
                    file.write(msgspec.json.encode(self.at))
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self._checkpoint)
            finally:
                draft.unlink(missing_ok=True)
        self._saved_at = time.monotonic()

    def _check_free(self) -> None:
        with writing(self._path):
            if self._path.exists() and not self._path.is_file():
                raise UserError(f"{self._path} is not a regular file; name one, or - for standard output")
            if self._path.exists() and not self._force:
                raise UserError(f"{self._path} exists; choose another --out, or add --force")


@contextmanager
def open_output(path: Path, force: bool) -> Iterator[Output]:
    if str(path) == "-":
        yield Output()
        return
    file = _File(Path(os.path.realpath(path)), force)
    try:
        yield file
        file.publish()
    except BaseException:
        file.set_aside()
        raise
    finally:
        file.close()
