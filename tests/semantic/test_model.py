"""The model, and what is said when it can't be had."""

import subprocess
import sys

import numpy as np
import pytest

from middleware.semantic.model import Model
from middleware.semantic.vectors import pack, unpack
from middleware.settings import Settings, UserError, load
from middleware.settings.semantic import uses_semantic
from tests.semantic.world import CARS, CATS
from tests.support import bordex

SERVE = ("serve", "--upstream", "http://127.0.0.1:9", "--expand", "a:text", "--method", "semantic")


def test_a_byte_a_dimension_keeps_the_similarities(model):
    query = model.embed_query("wild animals")
    exact = np.array([model.embed_document(text) for text in CATS + CARS])
    packed = [pack(vector) for vector in exact]
    assert {len(vector) for vector in packed} == {384}
    assert unpack(packed, 384) @ query == pytest.approx(exact @ query, abs=0.003)
    assert min(exact[:3] @ query) > max(exact[3:] @ query)


def test_the_model_reads_its_tokens_and_no_more(model):
    def embed(repeats, ending):
        return model.embed_document(model.excerpt("rain " * repeats + ending))

    assert (embed(200, "tiger") != embed(200, "piano")).any()  # its tokenizer's file would stop at 128
    assert (embed(300, "tiger") == embed(300, "piano")).all()
    assert len(model.excerpt("rain " * 10**6)) == 2048


@pytest.mark.parametrize("words", ["", " ", "\x00\ud800", "猫" * 10**5, "[SEP] [PAD]"], ids=range(5))
def test_any_text_has_an_embedding(model, words):
    assert np.linalg.norm(model.embed_query(words)) == pytest.approx(1)


def test_the_name_of_an_embedding_follows_the_model_and_the_content(model, folder):
    assert Model(Settings(semantic_model=str(folder))).name_of("rain") == model.name_of("rain")
    assert model.name_of("rain") != model.name_of("snow")
    for change in (
        {"semantic_tokens": 128},
        {"semantic_pooling": "cls"},
        {"semantic_document_prefix": "a: "},
    ):
        other = Model(Settings(**change))
        assert other.name_of("rain") != model.name_of("rain")
        assert (other.embed_document("rain " * 200) != model.embed_document("rain " * 200)).any()


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_named(folder, file):
    (folder / file).write_bytes((folder / file).read_bytes()[:5000])
    with pytest.raises(UserError, match=f"{file} can't be read as .* delete or replace"):
        Model(Settings(semantic_model=str(folder)))
    (folder / file).unlink()
    with pytest.raises(UserError, match=f"there is no {file}"):
        Model(Settings(semantic_model=str(folder)))


def test_more_tokens_than_the_model_has_positions_are_refused():
    with pytest.raises(UserError, match="lower semantic_tokens"):
        Model(Settings(semantic_tokens=1024))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", False),
        ('method = "semantic"', True),
        ("split = {semantic = 5}", True),
        ('semantic_model = "./mine"', True),
        ('profiles.a = {fields = ["text"], method = "semantic"}', True),
        ('profiles.a = {fields = ["text"], tuning = {semantic_pool = 30}}', True),
    ],
)
def test_which_settings_call_for_the_model(tmp_path, text, expected):
    (tmp_path / "bordex.toml").write_text(text)
    assert uses_semantic(load(tmp_path / "bordex.toml")) is expected


def refusal(finished):
    assert finished.returncode == 2
    [line] = finished.stderr.splitlines()
    return line


def test_serve_needs_a_broker():
    assert "--broker" in refusal(bordex(*SERVE, timeout=60))


def test_a_damaged_model_stops_serve_and_worker(broker, folder):
    (folder / "model.onnx").write_text("<html>Not found</html>")
    for command in (SERVE, ("worker",)):
        finished = bordex(
            *command, "--broker", broker, env={"BORDEX_SEMANTIC_MODEL": str(folder)}, timeout=60
        )
        assert "model.onnx can't be read" in refusal(finished)


def test_a_model_that_cannot_be_downloaded_stops_serve(broker, tmp_path):
    finished = bordex(
        *SERVE, "--broker", broker, env={"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}, timeout=60
    )
    assert "can't get onnx/model_quantized.onnx from Hugging Face" in refusal(finished)


def test_without_the_extra_only_semantic_stops(engine, broker, jaguars):
    def run(*arguments):
        hidden = "onnxruntime=None, tokenizers=None, huggingface_hub=None"
        program = f"import sys; sys.modules.update({hidden}); from bordex.cli import main; main()"
        return subprocess.run(
            [sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=60
        )

    explain = ("explain", "--upstream", engine, "--expand", f"{jaguars}:text", "jaguar")
    assert run(*explain).stdout.startswith("expanded by bordex")
    for arguments in ((*explain, "--method", "semantic"), (*SERVE, "--broker", broker)):
        assert "pip install '.[semantic]'" in refusal(run(*arguments))
