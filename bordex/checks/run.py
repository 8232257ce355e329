"""All the checks, in the order in which they depend on each other."""

from pathlib import Path

from bordex.checks.broker import check_broker
from bordex.checks.connection import check_nodes
from bordex.checks.coverage import check_captures
from bordex.checks.enrolment import check_profile
from bordex.checks.findings import Finding
from bordex.checks.proposal import propose
from bordex.model_check import check_model
from bordex.servable import check_servable, server_tls
from bordex.wiring import open_pipeline
from middleware.cluster import Caller
from middleware.settings import Settings, UserError
from middleware.settings.semantic import uses_semantic


async def run_checks(
    settings: Settings, index: str | None, query: str | None, captures: Path | None
) -> list[Finding]:
    model = _check_model(settings)  # it forks, so it comes before anything that starts a thread
    findings, nodes = await check_nodes(settings)
    coverage = []
    if nodes:
        async with open_pipeline(settings.model_copy(update={"upstream": nodes})) as pipeline:
            session = pipeline.cluster.session(Caller.of(settings), grouped=False)
            if captures:  # first: the other checks narrow the pipeline to one profile at a time
                only = next(iter(settings.profiles)) if len(settings.profiles) == 1 else None
                coverage = await check_captures(pipeline, session, captures, index or only)
            for name, profile in settings.profiles.items():
                findings += await check_profile(pipeline, session, name, profile, query)
            if not settings.profiles:
                findings += await propose(pipeline, session, index or "*")
    if not settings.enabled or settings.shadow:
        switch = "shadow = true" if settings.enabled else "enabled = false"
        findings.append(
            Finding("note", "settings", f"with {switch}, the proxy answers with the original search")
        )
    return [*findings, *_check_start(settings), *model, *await check_broker(settings), *coverage]


def _check_start(settings: Settings) -> list[Finding]:
    try:
        check_servable(settings)
        server_tls(settings)
    except UserError as error:
        return [Finding("problem", "settings", f"`bordex serve` would not start: {error}")]
    return []


def _check_model(settings: Settings) -> list[Finding]:
    if not uses_semantic(settings):
        return []
    try:
        check_model(settings)
    except UserError as error:
        return [Finding("problem", "sentence model", str(error), "Correct that, or use another method.")]
    return [Finding("ok", "sentence model", "it loads")]
