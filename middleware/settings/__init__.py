"""Settings and profiles."""

from middleware.settings.errors import UserError
from middleware.settings.loading import load
from middleware.settings.method import Method, MethodName
from middleware.settings.model import Settings, host_and_port, is_loopback
from middleware.settings.patterns import covers
from middleware.settings.profile import Matching, Profile

__all__ = [
    "Matching",
    "Method",
    "MethodName",
    "Profile",
    "Settings",
    "UserError",
    "covers",
    "host_and_port",
    "is_loopback",
    "load",
]
