"""Settings from their three sources: flags win, then `BORDEX_*` variables, then the file."""

import os
import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from middleware.settings.errors import UserError
from middleware.settings.method import Method
from middleware.settings.model import SECRETS, Settings
from middleware.settings.profile import Profile

DEFAULT_FILE = Path("bordex.toml")


class _Variables(BaseSettings, Settings):
    """Tells pydantic-settings which variables to read."""

    model_config = SettingsConfigDict()


def load(config: Path | None = None, expand: Iterable[str] = (), **flags: object) -> Settings:
    """`expand` holds INDEX:FIELD[,FIELD] enrolments. A flag that is None or empty was not given."""
    values: dict[str, Any] = {}
    given = {key: value for key, value in flags.items() if value not in (None, [], ())}
    for source in (_from_file(config), _from_variables(), given):
        values |= _with_secret_files(source)
    enrolments = list(expand) or os.environ.get("BORDEX_EXPAND", "").split()
    if isinstance(profiles := values.setdefault("profiles", {}), dict):
        for index, fields in _enrolled(enrolments).items():
            profiles[index] = {**profiles.get(index, {}), "fields": fields}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # A misspelt key explains a missing one.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise UserError(_describe(first)) from None


def _from_file(config: Path | None) -> dict[str, Any]:
    path = config or Path(os.environ.get("BORDEX_CONFIG") or DEFAULT_FILE)
    if not config and path == DEFAULT_FILE and not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"can't read {path}: {error.strerror}") from None
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None


def _from_variables() -> dict[str, Any]:
    try:
        values = EnvSettingsSource(_Variables, env_prefix="BORDEX_", env_ignore_empty=True)()
    except SettingsError as error:
        raise UserError(f"a BORDEX_ variable must hold JSON: {error}") from None
    files = {f"{name}_file": os.environ.get(f"BORDEX_{name.upper()}_FILE") for name in SECRETS}
    return values | {key: path for key, path in files.items() if path}


def _with_secret_files(source: dict[str, Any]) -> dict[str, Any]:
    for name in SECRETS:
        if path := source.pop(f"{name}_file", None):
            try:
                source[name] = Path(str(path)).read_text(encoding="utf-8-sig").strip()
            except (OSError, ValueError) as error:
                raise UserError(f"{name}_file = {path!r}: can't read it ({type(error).__name__})") from None
    return source


def _enrolled(enrolments: list[str]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for enrolment in enrolments:
        index, _, names = enrolment.partition(":")
        if not index or not names or "," in index:
            raise UserError(
                f"--expand {enrolment!r}: write it as INDEX:FIELD[,FIELD], such as articles:title,body"
            )
        fields.setdefault(index, []).extend(name.strip() for name in names.split(","))
    return fields


def _describe(error: ErrorDetails) -> str:
    """The key, the value and the nearest valid one."""
    path = [part for part in error["loc"] if isinstance(part, str) and part != "[key]"]
    key, value = ".".join(path), error["input"]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        model = Settings if len(path) == 1 else Profile if len(path) == 3 else Method
        known = [*model.model_fields, *(f"{name}_file" for name in SECRETS if model is Settings)]
        nearest = get_close_matches(path[-1], known, n=1, cutoff=0)[0]
        # The value stays out: it may be a secret under a misspelt key.
        return f"{key} is not a setting; the nearest is {nearest}"
    if not path or error["type"] == "missing":
        return f"{key} is missing" if path else message
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']+)'", message)
        message += "".join(
            f"; the nearest is {x!r}" for x in get_close_matches(str(value).lower(), choices, 1, 0)
        )
    return f"{key}: {message}" if path[0] in SECRETS or "@" in str(value) else f"{key} = {value!r}: {message}"
