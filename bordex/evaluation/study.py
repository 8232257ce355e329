"""What `eval` and `tune` share: the checked inputs, and the open pipeline to run them on."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from bordex.evaluation.audit import audit
from bordex.evaluation.target import Target
from bordex.formats import Template
from bordex.formats.judged import Judged
from bordex.wiring import open_pipeline
from middleware.cluster import Caller
from middleware.pipeline import Pipeline
from middleware.settings import MethodName, Profile, Settings, UserError


@dataclass(frozen=True)
class Study:
    settings: Settings
    index: str
    judged: Judged
    template: Path | None
    depth: int
    id_field: str
    min_grade: float

    @property
    def profile(self) -> Profile:
        if profile := self.settings.profile_for(self.index):
            return profile
        raise UserError(f"{self.index} is not enrolled: add --expand {self.index}:FIELD")

    @property
    def pattern(self) -> str:
        return next(pattern for pattern, profile in self.settings.profiles.items() if profile is self.profile)

    @property
    def method(self) -> MethodName:
        return self.profile.method or self.settings.method

    def about(self, queries: int) -> dict[str, object]:
        return {
            "index": self.index,
            "fields": ", ".join(self.profile.fields),
            "matching": self.profile.matching or self.settings.matching,
            "queries": queries,
            "depth": self.depth,
        }

    @asynccontextmanager
    async def open(self, methods: Sequence[MethodName]) -> AsyncIterator[tuple[Pipeline, Target, Judged]]:
        """The pipeline, the index and those of the judgments that can be scored on it."""
        template = Template.load(self.template, self.profile.fields)
        if self.template and any(query.body is not None for query in self.judged.queries.values()):
            raise UserError("--template can't apply: these queries bring their own search bodies")
        async with open_pipeline(self.settings) as pipeline:
            session = pipeline.cluster.session(Caller.of(self.settings))
            target = Target(session, self.index, template, self.depth, self.id_field)
            yield pipeline, target, await audit(self.judged, target, self.min_grade)
