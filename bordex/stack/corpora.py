"""NLTK's corpora, read out of conda-forge's `nltk_data` package while it downloads."""

import os
import shutil
import tarfile
import urllib.request
from functools import partial
from pathlib import Path, PurePosixPath

from bordex.stack.cache import cached

_PACKAGE = "https://conda.anaconda.org/conda-forge/linux-64/nltk_data-2022.05.27-ha770c72_0.tar.bz2"
CORPORA = ("omw-1.4", "reuters", "sentiwordnet", "stopwords", "wordnet", "wordnet_ic")


def nltk_data(*corpora: str) -> Path:
    """A folder for `nltk.data.path` with these corpora, or all of `CORPORA`. One in NLTK_DATA is used first."""
    corpora = corpora or CORPORA
    for entry in filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep)):
        if all((Path(entry) / "corpora" / name).is_dir() for name in corpora):
            return Path(entry)
    return cached("nltk_data", partial(_extract, CORPORA))


def _extract(corpora: tuple[str, ...], folder: Path) -> None:
    with (
        urllib.request.urlopen(_PACKAGE, timeout=60) as download,
        tarfile.open(fileobj=download, mode="r|bz2") as archive,
    ):
        for member in archive:
            parts = PurePosixPath(member.name.partition("nltk_data/corpora/")[2]).parts
            wanted = member.isfile() and parts and parts[0] in corpora and ".." not in parts
            if wanted and (source := archive.extractfile(member)):
                target = folder.joinpath("corpora", *parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(source, file)
