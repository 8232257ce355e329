"""What can go wrong between Bordex and the engine."""

from typing import Any

import msgspec


class ClusterError(Exception):
    """The cluster refused a request, or, with status 0, did not answer it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @classmethod
    def of_reply(cls, status: int, body: bytes) -> "ClusterError":
        try:
            return cls.of_error(msgspec.json.decode(body)["error"], status)
        except (msgspec.DecodeError, KeyError, TypeError):
            return cls(status, f"the cluster answered {status}")

    @classmethod
    def broken_off(cls, error: Exception) -> "ClusterError":
        return cls(0, f"the cluster's answer broke off ({type(error).__name__})")

    @classmethod
    def of_error(cls, error: Any, status: int | None = None) -> "ClusterError":
        """From the engine's error object. An item of a multi-request has no status, only a type."""
        cause = root_cause(error)
        kind = str(cause.get("type", "error"))
        implied = next((code for mark, code in _STATUSES.items() if mark in kind), 500)
        return cls(status or implied, f"{kind}: {cause.get('reason')}")


class Outdated(Exception):
    """What was remembered about an index no longer holds: it was recreated, or an alias moved."""


_STATUSES = {"security": 403, "index_not_found": 404, "rejected": 429, "circuit_breaking": 429, "pars": 400}


def root_cause(error: Any) -> dict[str, Any]:
    cause: dict[str, Any] = (
        (error.get("root_cause") or [error])[0] if isinstance(error, dict) else {"reason": error}
    )
    return cause
