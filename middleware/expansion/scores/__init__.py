"""The term scores. Each is a pure function from a table to one finite number ≥ 0 for each candidate.

To add one, write a module here with a function `score`, and put its name in `ScoreName`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import get_args

from middleware.expansion.arrays import Floats
from middleware.expansion.table import Table
from middleware.settings.method import Method, ScoreName

SCORES: dict[str, Callable[[Table, Method], Floats]] = {
    name: import_module(f"{__name__}.{name}").score for name in get_args(ScoreName)
}
