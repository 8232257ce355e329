"""NLTK's corpora, read out of conda-forge's `nltk_data` package while it downloads.

The package has 495 MB and unpacks to 3.6 GB, so only the files that are wanted touch the disk.
"""

import bz2
import html
import json
import os
import tarfile
import urllib.request
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from bordex.stack.cache import cached

_PACKAGE = "https://conda.anaconda.org/conda-forge/linux-64/nltk_data-2022.05.27-ha770c72_0.tar.bz2"
_CORPORA = ("omw-1.4", "sentiwordnet", "stopwords", "wordnet", "wordnet_ic")
_TRAINING_STORIES = 7769


def nltk_data() -> Path:
    """A folder for `nltk.data.path` with WordNet and its companions. One in NLTK_DATA is used first."""
    for entry in filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep)):
        if all((Path(entry) / "corpora" / name).is_dir() for name in _CORPORA):
            return Path(entry)

    def extract(folder: Path) -> None:
        for path, content in _files(*_CORPORA):
            target = folder / "corpora" / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)

    return cached("nltk_data", extract)


def reuters() -> Path:
    """The training stories of Reuters-21578 (ApteMod), as JSON Lines.

    They lie at the start of the package, so the download stops after a few per cent.
    """

    def convert(folder: Path) -> None:
        stories = dict(islice(_files("reuters/training"), _TRAINING_STORIES))
        with (folder / "corpus.jsonl").open("w") as file:
            for path in sorted(stories, key=lambda path: int(path.name)):
                title, _, text = html.unescape(stories[path].decode("latin-1")).partition("\n")
                story = {"_id": path.name, "title": " ".join(title.split()), "text": " ".join(text.split())}
                print(json.dumps(story), file=file)

    return cached("reuters", convert) / "corpus.jsonl"


def _files(*folders: str) -> Iterator[tuple[PurePosixPath, bytes]]:
    prefixes = tuple(f"lib/nltk_data/corpora/{folder}/" for folder in folders)
    with (
        urllib.request.urlopen(_PACKAGE, timeout=60) as download,
        bz2.open(download) as unpacked,
        tarfile.open(fileobj=unpacked, mode="r|") as archive,
    ):
        for member in archive:
            wanted = member.isfile() and member.name.startswith(prefixes) and ".." not in member.name
            if wanted and (file := archive.extractfile(member)):
                yield PurePosixPath(member.name).relative_to("lib/nltk_data/corpora"), file.read()
