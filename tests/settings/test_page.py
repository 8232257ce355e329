import re
import runpy
from pathlib import Path

from middleware.settings import load

ROOT = Path(__file__).parents[2]


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/settings_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run scripts/settings_reference.py"


def test_every_example_in_the_docs_loads(tmp_path):
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    examples = [
        text for page in pages for text in re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    assert examples
    for example in examples:
        (tmp_path / "bordex.toml").write_text(example, encoding="utf-8")
        assert load(tmp_path / "bordex.toml").model_fields_set
