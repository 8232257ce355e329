"""One search on its way through the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from middleware.cluster import Session
from middleware.cluster.targets import Targets
from middleware.decision import Stopwatch
from middleware.dsl import Plan, Search, Skip, plan
from middleware.expansion import method_for
from middleware.settings import Method, MethodName, Profile, Settings


@dataclass(slots=True)
class Job:
    search: Search
    session: Session
    settings: Settings
    profile: Profile
    plan: Plan
    is_settled: bool  # False while only the cluster can say which profile applies
    asked_method: MethodName | None = None
    tuning: Method | None = None
    use_cache: bool = True
    # Told of a cached rewrite before the first pass confirms it, so that both can be under way at once.
    on_guess: Callable[[Search], None] | None = None
    watch: Stopwatch = field(default_factory=Stopwatch)

    @classmethod
    def of(cls, search: Search, session: Session, settings: Settings, targets: Targets) -> Self:
        """Raises `Skip` unless the search has a text query under some profile that may apply."""
        profiles, named = targets.likely_profiles(search)
        reason = "not_enrolled"
        for profile in profiles:
            try:
                return cls(search, session, settings, profile, _plan(search, profile, settings), named)
            except Skip as skip:
                reason = skip.reason if named or skip.reason != "no_text_query" else reason
        raise Skip(reason)

    def settle(self, profile: Profile) -> None:
        if profile is not self.profile:
            self.profile, self.plan = profile, _plan(self.search, profile, self.settings)
        self.is_settled = True

    @property
    def method_name(self) -> MethodName:
        return self.asked_method or self._own_method

    @property
    def _own_method(self) -> MethodName:
        return self.profile.method or self.settings.method

    def method(self, name: MethodName) -> Method:
        """A profile's tuning is for its own method only."""
        if name == "off":
            raise Skip("off")
        tuning = self.tuning if name == self.method_name else None
        return method_for(name, tuning or (self.profile.tuning if name == self._own_method else None))


def _plan(search: Search, profile: Profile, settings: Settings) -> Plan:
    return plan(search, profile, profile.matching or settings.matching)
