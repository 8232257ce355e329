import pytest

from middleware.semantic.files import find_files
from middleware.semantic.model import Model
from middleware.settings import Settings
from tests.semantic.world import documents
from tests.support import make_index


@pytest.fixture(scope="session")
def model():
    return Model(Settings())


@pytest.fixture(scope="package")
def jaguars(engine):
    return make_index(engine, documents())


@pytest.fixture
def folder(tmp_path):
    """The default model, as a folder of the user's own."""
    files = find_files(Settings())
    (tmp_path / "model.onnx").write_bytes(files.network.read_bytes())
    (tmp_path / "tokenizer.json").write_bytes(files.tokenizer.read_bytes())
    return tmp_path
