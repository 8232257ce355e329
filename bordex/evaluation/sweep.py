"""Tuning a profile's method against the cluster."""

from dataclasses import dataclass
from typing import Any

import tomli_w

from bordex.evaluation.experiment import run_notes
from bordex.evaluation.metrics import Floats, score
from bordex.evaluation.runs import Progress, System, expanding, run, unexpanded
from bordex.evaluation.study import Study
from bordex.evaluation.target import Target
from bordex.evaluation.tuning import MIN_QUERIES, Setting, Tuning, axes_for, tune
from bordex.formats.judged import Judged, Notes
from middleware.expansion import method_for
from middleware.pipeline import Pipeline
from middleware.settings import Method, MethodName, Profile, UserError


@dataclass(frozen=True)
class Sweep:
    method: MethodName
    metric: str
    baseline: Floats
    tuning: Tuning
    notes: Notes
    profile: Profile
    """The profile to use: the tuned one if it wins, else the one that was given."""

    def toml(self, pattern: str) -> str:
        profile = self.profile.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        return tomli_w.dumps({"profiles": {pattern: profile}})


def starting_profile(study: Study, method: MethodName) -> Profile:
    """The index's profile, with all that the result depends on spelt out."""
    profile = study.profile
    given = profile.model_dump(exclude_unset=True, exclude=None if method == study.method else {"tuning"})
    return Profile(**given | {"method": method, "matching": profile.matching or study.settings.matching})


async def sweep(
    pipeline: Pipeline,
    target: Target,
    judged: Judged,
    profile: Profile,
    method: MethodName,
    metric: str,
    folds: int,
    progress: Progress,
) -> Sweep:
    if len(judged.queries) < MIN_QUERIES:
        raise UserError(
            f"tuning needs {MIN_QUERIES} queries with a relevant document, not {len(judged.queries)}"
        )
    notes = dict(judged.notes)

    def changed(setting: Setting) -> Method:
        values: dict[str, Any] = profile.tuning.model_dump(exclude_unset=True) | setting
        return Method(**values)

    async def measure(name: str, system: System) -> Floats:
        answers = await run(system, target, judged.queries, progress(name, len(judged.queries)))
        for id, answer in answers.items():
            if answer.status in ("failed", "fallback"):  # would count against a setting that isn't to blame
                raise UserError(
                    f"tuning stopped at query {id} under {name}: {answer.status} ({answer.reason})"
                )
        if system is not unexpanded:
            if not any(answer.status == "expanded" for answer in answers.values()):
                raise UserError(
                    f"no query was expanded ({next(iter(answers.values())).reason}): nothing to tune"
                )
            for kind, names in run_notes({method: answers}).items():
                notes.setdefault(kind, names)
        return score(judged.qrels, {id: answer.ranking for id, answer in answers.items()})[metric]

    async def measure_setting(setting: Setting) -> Floats:
        return await measure(describe(setting), expanding(pipeline, method, changed(setting)))

    current = method_for(method, profile.tuning)
    axes = axes_for(current)
    baseline = await measure("off", unexpanded)
    tuning = await tune(measure_setting, {axis: getattr(current, axis) for axis in axes}, axes, folds)
    best = profile.model_copy(update={"tuning": changed(tuning.best)}) if tuning.wins else profile
    return Sweep(method, metric, baseline, tuning, notes, best)


def describe(setting: Setting) -> str:
    return ", ".join(f"{axis} {value:g}" for axis, value in setting.items())
