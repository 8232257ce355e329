"""Writes the reference in docs/configuring.md from the settings: python scripts/settings_reference.py"""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from middleware.settings import Method, Profile, Settings
from middleware.settings.model import NEED_A_RESTART

PAGE = Path(__file__).parent.parent / "docs" / "configuring.md"
MARK = "<!-- The rest is written by scripts/settings_reference.py. -->\n"
SECTIONS = {"Global settings": Settings, "A profile": Profile, "A profile's tuning": Method}


def table(model: type[BaseModel]) -> str:
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key, field in model.model_fields.items():
        meaning = field.description or ""
        if get_origin(field.annotation) is Literal and len(choices := get_args(field.annotation)) < 6:
            meaning += " One of " + ", ".join(f"`{choice}`" for choice in choices) + "."
        if model is Settings and key in NEED_A_RESTART:
            meaning += " Needs a restart."
        is_empty = field.is_required() or field.default_factory or field.default in (None, (), {}, "")
        default = "" if is_empty else f"`{json.dumps(field.default)}`"
        rows.append(f"| `{key}` | {default} | {meaning.replace('|', '&#124;')} |")
    return "\n".join(rows)


def page() -> str:
    prose = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return prose + MARK + "".join(f"\n## {title}\n\n{table(model)}\n" for title, model in SECTIONS.items())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
