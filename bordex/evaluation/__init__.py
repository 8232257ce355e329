"""Comparing and tuning methods on judged queries. Its modules need the `eval` extra."""

from importlib.util import find_spec

from middleware.settings import UserError


def require_extra() -> None:
    if not all(find_spec(module) for module in ("ir_measures", "jinja2", "scipy", "tomli_w")):
        raise UserError(
            "this command needs the evaluation extra: in Bordex's folder, run pip install '.[eval]'"
        )
