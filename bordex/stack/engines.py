"""One-node OpenSearch (from conda-forge) and Elasticsearch (Elastic's minimal build on Maven Central)."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import urllib.request
import zipfile
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bordex.stack.cache import cached, conda_prefix
from bordex.stack.process import Service, answers, as_nobody, free_port, give_to_nobody, scratch
from middleware.settings import UserError

FLAVOURS = {
    "opensearch-3": "3.5.0",
    "opensearch-2": "2.19.1",
    "elasticsearch-8": "8.19.21",
    "elasticsearch-9": "9.1.5",
}
_ZIPS = "https://repo.maven.apache.org/maven2/org/elasticsearch/distribution/integ-test-zip/elasticsearch"
_SHA256 = {
    "8.19.21": "215d5f3dbf0609a149f6218a9e47b6ae2df34ebbff3c5754e35f15a5e5393c8a",
    "9.1.5": "44d43090e4e17147500ed1601c1f5688ba9a4806c8111e2367f2953235335dd9",
}
_JDK = "openjdk=21"  # the one release that every flavour supports


@contextmanager
def engine(
    flavour: str = "opensearch-3",
    *,
    heap: str = "1g",
    password: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Iterator[Service]:
    """An empty engine. A `password` turns Elasticsearch's security on, for the user `elastic`."""
    if flavour not in FLAVOURS:
        raise UserError(f"no engine is called {flavour!r}: choose from {', '.join(FLAVOURS)}")
    product, version = flavour.partition("-")[0], FLAVOURS[flavour]
    elastic = product == "elasticsearch"
    if password and not elastic:
        raise UserError("conda-forge's OpenSearch has no security plugin: choose an Elasticsearch")
    home, java = _elasticsearch(version) if elastic else _opensearch(version)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    login = {"Authorization": "Basic " + b64encode(f"elastic:{password}".encode()).decode()}

    with scratch(flavour) as folder:
        node = _node_settings(folder, port) | (_security(bool(password)) if elastic else {})
        _configure(home, folder, f"{product}.yml", node | dict(settings or {}), heap)
        prefix = "ES" if elastic else "OPENSEARCH"
        env = {
            "PATH": os.defpath,
            f"{prefix}_JAVA_HOME": str(java),
            f"{prefix}_PATH_CONF": str(folder / "config"),
            f"{prefix}_TMPDIR": str(folder / "tmp"),
        }
        if password:
            add = [str(home / "bin/elasticsearch-keystore"), "add", "-xf", "bootstrap.password"]
            subprocess.run(add, input=password.encode(), env=env, cwd=folder, check=True, **as_nobody())
        health = f"{url}/_cluster/health?wait_for_status=yellow&timeout=1s"
        with Service(
            name=flavour,
            command=[home / "bin" / product],
            folder=folder,
            ready=lambda: answers(health, login if password else None),
            url=url,
            env=env,
            unprivileged=True,  # both engines refuse to run as root
        ).running() as service:
            yield service


def _opensearch(version: str) -> tuple[Path, Path]:
    prefix = conda_prefix(f"opensearch-{version}", f"opensearch={version}", _JDK)
    home = prefix / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)
    (home / "plugins").chmod(0o755)
    return home, prefix / "lib/jvm"


def _elasticsearch(version: str) -> tuple[Path, Path]:
    def unpack(folder: Path) -> None:
        url = f"{_ZIPS}/{version}/elasticsearch-{version}.zip"
        with urllib.request.urlopen(url, timeout=60) as response:
            archive = response.read()
        if hashlib.sha256(archive).hexdigest() != _SHA256[version]:
            raise UserError(f"{url} does not have the expected checksum")
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
        for program in folder.glob("*/bin/*"):
            program.chmod(0o755)

    name = f"elasticsearch-{version}"
    return cached(name, unpack) / name, conda_prefix("openjdk-21", _JDK) / "lib/jvm"


def _node_settings(folder: Path, port: int) -> dict[str, object]:
    return {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "path.data": str(folder / "data"),
        "path.logs": str(folder / "logs"),
        "cluster.routing.allocation.disk.threshold_enabled": False,
    }


def _security(enabled: bool) -> dict[str, object]:
    # Document- and field-level security need the trial licence.
    licence = "trial" if enabled else "basic"
    return {"xpack.security.enabled": enabled, "xpack.license.self_generated.type": licence}


def _configure(home: Path, folder: Path, file: str, settings: Mapping[str, object], heap: str) -> None:
    config = folder / "config"
    shutil.copytree(home / "config", config)
    (config / file).write_text(json.dumps(settings, indent=1))  # JSON is YAML
    # The stock options write logs and dumps into the home, which is shared and read-only.
    stock = (config / "jvm.options").read_text().splitlines()
    options = [
        line for line in stock if not any(part in line for part in ("gc.log", "logs/", "HeapDump", "-Xm"))
    ]
    (config / "jvm.options").write_text("\n".join([*options, f"-Xms{heap}", f"-Xmx{heap}", ""]))
    for name in ("data", "logs", "tmp"):
        (folder / name).mkdir()
    give_to_nobody(folder)
