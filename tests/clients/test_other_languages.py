"""Elastic's JavaScript and Java clients, unmodified, with the proxy's URL."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from bordex.stack.cache import conda_prefix
from tests.support import unique_name

pytestmark = [pytest.mark.contract, pytest.mark.extended, pytest.mark.usefixtures("elastic")]

# For each language: conda-forge's packages if the tools are not on PATH, the install, and the program.
LANGUAGES = {
    "javascript": (
        ["nodejs=22"],
        "npm install --no-audit --no-fund --ignore-scripts --prefer-offline",
        "node search.js",
    ),
    "java": (
        ["maven", "openjdk=21"],
        "mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies",
        "java -cp target/dependency/* Search.java",
    ),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_client(language, engine, proxy, articles, search, expanded_ids, tmp_path):
    packages, install, program = LANGUAGES[language]
    env = dict(os.environ)
    if not shutil.which(install.split()[0]):
        env["PATH"] = f"{conda_prefix(language, *packages) / 'bin'}{os.pathsep}{env['PATH']}"
    folder = shutil.copytree(Path(__file__).parent / language, tmp_path / language)
    subprocess.run(install.split(), cwd=folder, env=env, check=True)

    arguments = [proxy.url, articles, search["query"]["match"]["text"], unique_name(engine)]
    output = subprocess.check_output([*program.split(), *arguments], cwd=folder, env=env, timeout=120)

    assert json.loads(output) == {
        "search": expanded_ids,
        "msearch": expanded_ids,
        "sniffed": expanded_ids,
        "written": 2,
        "error": "index_not_found_exception",
    }
