"""docs/requests.md says what the code does."""

import re
from pathlib import Path

from middleware import decision, dsl
from middleware.dsl import reasons

PAGE = (Path(__file__).parents[2] / "docs" / "requests.md").read_text(encoding="utf-8")


def test_the_reason_codes_are_listed_with_their_meanings():
    listed = set(re.findall(r"^\| `.*", PAGE.partition("## Reason codes")[2], re.MULTILINE))
    assert listed == {
        f"| `{code}` | {meaning} |" for code, meaning in (dsl.REASONS | decision.REASONS).items()
    }


def test_the_limits_are_stated():
    stated = re.findall(r"^\| [^|]+ \| ([\d,]+) \|", PAGE, re.MULTILINE)
    limits = [value for name, value in vars(reasons).items() if name.startswith("MAX_")]
    assert stated == [f"{limit:,}" for limit in limits]
