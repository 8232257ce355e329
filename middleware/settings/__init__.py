"""Settings and profiles."""

from middleware.settings.method import Method, MethodName
from middleware.settings.profile import Matching, Profile

__all__ = ["Matching", "Method", "MethodName", "Profile"]
