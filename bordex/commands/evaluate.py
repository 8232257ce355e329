"""`bordex eval`: compare methods on judged queries."""

from pathlib import Path
from typing import Annotated, Literal, cast, get_args

import typer
from typer import Argument, Option

from bordex.commands.options import Config, Expand, Index, MatchingOption, Upstream, only_index, settings_from
from bordex.evaluation import require_extra
from middleware.settings import MethodName, Settings, UserError

Judgments = Annotated[
    Path, Argument(help="TREC qrels, a BEIR folder, a CSV file, a Quepid export or a _rank_eval body.")
]
Queries = Annotated[Path | None, Option(metavar="FILE", help="The queries, if the judgments only have ids.")]
TopicPart = Annotated[
    Literal["title", "desc", "narr"], Option(help="The part of a TREC topic to search for.")
]
TemplateFile = Annotated[
    Path | None, Option(metavar="FILE", help='Your search body, with "{{query}}" in it.')
]
IdField = Annotated[str, Option(metavar="FIELD", help="The keyword or number field with the judged ids.")]
MinGrade = Annotated[float, Option(min=0.01, help="The lowest grade that is relevant.")]
Depth = Annotated[int, Option(min=50, max=10_000, help="Results to fetch for each query.")]
Out = Annotated[Path | None, Option(metavar="FOLDER", help="Where to write the report and the results.")]
Force = Annotated[bool, Option("--force", help="Replace the files of an earlier run.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]


def evaluate(
    judgments: Judgments,
    queries: Queries = None,
    upstream: Upstream = None,
    expand: Expand = None,
    index: Index = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A method to compare with off; repeats. `all` is all but semantic."),
    ] = None,
    matching: MatchingOption = None,
    template: TemplateFile = None,
    topic_field: TopicPart = "title",
    id_field: IdField = "_id",
    min_grade: MinGrade = 1,
    depth: Depth = 1000,
    timed: Annotated[int, Option(min=0, help="Queries to time for each method.")] = 50,
    out: Out = None,
    force: Force = False,
    json: Json = False,
    config: Config = None,
) -> None:
    """Compare methods on your judged queries. Exits 1 if a search failed or fell back."""
    require_extra()
    import asyncio

    from bordex.evaluation import files, report, terminal, views
    from bordex.evaluation.experiment import Table, experiment
    from bordex.evaluation.runs import expanding, unexpanded
    from bordex.evaluation.study import Study
    from bordex.formats.judgments import read_judged

    settings = study_settings(config, expand, upstream, matching)
    judged = read_judged(judgments, queries, topic_field)
    study = Study(settings, only_index(settings, index), judged, template, depth, id_field, min_grade)
    methods = method_names(method or [study.method])
    if out:
        names = ["report.html", "results.json", *(f"{name}.run" for name in ("off", *methods))]
        files.check_free((out / name for name in names), force)

    async def compare() -> Table:
        with terminal.progress_bar() as progress:
            async with study.open(methods) as (pipeline, target, audited):
                systems = {"off": unexpanded, **{str(name): expanding(pipeline, name) for name in methods}}
                return await experiment(systems, target, audited, timed, progress)

    table = asyncio.run(compare())
    about = study.about(len(table.judged.queries))
    results = files.as_json(about | views.summary(table))
    if json:
        print(results)
    else:
        terminal.say(views.caption(about))
        terminal.show_grids(views.grids(table))
        terminal.say(views.LEGEND)
    terminal.show_notes(table.judged.notes)
    if out:
        files.write(out / "results.json", results)
        for row in table.rows:
            files.write(out / f"{row.name}.run", files.trec_run(row.name, row.run))
        files.write(out / "report.html", report.evaluation_page(table, about))
    terminal.say(
        f"Report: {out / 'report.html'}" if out else "--out FOLDER writes the full report.", stderr=True
    )
    raise typer.Exit(int(table.faulty))


def study_settings(
    config: Path | None, expand: list[str] | None, upstream: list[str] | None, matching: str | None
) -> Settings:
    """The settings, with `--matching` put above the profiles' own: it says what to measure."""
    settings = settings_from(config, expand, enrolled=True, upstream=upstream, matching=matching)
    override = {"matching": settings.matching} if matching else {}
    profiles = {
        pattern: profile.model_copy(update=override) for pattern, profile in settings.profiles.items()
    }
    return settings.model_copy(update={"profiles": profiles})


def method_names(given: list[str]) -> list[MethodName]:
    """The methods that were named, once each and without the baseline."""
    known = get_args(MethodName)
    names = [name.strip() for listed in given for name in listed.split(",")]
    if unknown := [name for name in names if name not in (*known, "all")]:
        raise UserError(f"--method {unknown[0]!r}: choose from {', '.join(known)}")
    if "all" in names:
        names += [name for name in known if name != "semantic"]
    return [cast("MethodName", name) for name in dict.fromkeys(names) if name not in ("off", "all")]
