"""`bordex tune`: find a profile's settings on judged queries."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from bordex.commands import evaluate as shared
from bordex.commands.options import (
    Config,
    Expand,
    Index,
    MatchingOption,
    MethodOption,
    Upstream,
    only_index,
)
from bordex.evaluation import require_extra
from middleware.settings import UserError


def tune(
    judgments: shared.Judgments,
    queries: shared.Queries = None,
    upstream: Upstream = None,
    expand: Expand = None,
    index: Index = None,
    method: MethodOption = None,
    matching: MatchingOption = None,
    metric: Annotated[Literal["MAP", "nDCG@10"], Option(case_sensitive=False, help="What to raise.")] = "MAP",
    folds: Annotated[int, Option(min=2, max=10, help="Folds of the cross-validation.")] = 5,
    template: shared.TemplateFile = None,
    topic_field: shared.TopicPart = "title",
    id_field: shared.IdField = "_id",
    min_grade: shared.MinGrade = 1,
    depth: shared.Depth = 100,
    out: Annotated[Path, Option(metavar="FOLDER", help="For the profile and the report.")] = Path(
        "bordex-tuning"
    ),
    force: shared.Force = False,
    json: shared.Json = False,
    config: Config = None,
) -> None:
    """Sweep a method's settings, measure the gain by cross-validation, and write a profile."""
    require_extra()
    import asyncio

    from bordex.evaluation import files, report, terminal, views
    from bordex.evaluation.study import Study
    from bordex.evaluation.sweep import Sweep, starting_profile, sweep
    from bordex.formats.judgments import read_judged

    settings = shared.study_settings(config, expand, upstream, matching)
    judged = read_judged(judgments, queries, topic_field)
    depth = 10 if metric == "nDCG@10" else depth
    study = Study(settings, only_index(settings, index), judged, template, depth, id_field, min_grade)
    methods = shared.method_names([method or study.method])
    if len(methods) != 1:
        raise UserError("name one method to tune, other than off, with --method")
    profile = starting_profile(study, methods[0])
    files.check_free((out / name for name in ("profile.toml", "tuning.json", "tuning.html")), force)

    async def search() -> Sweep:
        with terminal.progress_bar() as progress:
            async with study.open(methods) as (pipeline, target, audited):
                return await sweep(pipeline, target, audited, profile, methods[0], metric, folds, progress)

    found = asyncio.run(search())
    about, toml = study.about(len(found.baseline)), found.toml(study.pattern)
    results = files.as_json(about | views.sweep_summary(found))
    if json:
        print(results)
    else:
        terminal.say(views.caption(about))
        terminal.show_grids(views.sweep_grids(found))
        terminal.say(views.verdict(found))
    terminal.show_notes(found.notes)
    files.write(out / "profile.toml", toml)
    files.write(out / "tuning.json", results)
    files.write(out / "tuning.html", report.tuning_page(found, about, toml))
    terminal.say(f"Profile: {out / 'profile.toml'}. Plots: {out / 'tuning.html'}", stderr=True)
