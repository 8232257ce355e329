"""Programs and corpora, fetched once into a cache folder."""

import asyncio
import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from middleware.settings import UserError


def cache_folder() -> Path:
    # Root's engines run as `nobody`, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/cache/bordex")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bordex"


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, filled on first use. An interrupted fill starts again."""
    folder = cache_folder() / name
    complete = folder / ".complete"
    if complete.exists():
        return folder
    umask = os.umask(0o022)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (folder.parent / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print(f"Fetching {name} into {folder} (first use only)", file=sys.stderr, flush=True)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                complete.touch()
    except OSError as error:
        raise UserError(f"could not fetch {name} into {folder}: {error}") from error
    finally:
        os.umask(umask)
    return folder


def conda_prefix(name: str, *specs: str) -> Path:
    """A prefix with these conda-forge packages. It needs no conda."""
    return cached(name, lambda prefix: asyncio.run(_install(prefix, specs)))


async def _install(prefix: Path, specs: tuple[str, ...]) -> None:
    try:
        import rattler
    except ImportError as error:
        raise UserError('the local stack needs an extra: pip install ".[stack]" in the checkout') from error

    try:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=cache_folder() / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache_folder() / "packages", show_progress=False)
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())
        raise UserError(f"could not install {', '.join(specs)} from conda-forge: {cause}") from error
