"""One profile: the rights to its indices, each field, the default fields, and a real expansion."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from bordex.checks import fields
from bordex.checks.findings import MEANINGS, Finding, refusal, toml
from bordex.checks.mappings import Definitions, field_types, read_definitions
from bordex.checks.samples import Sample, sample_of
from middleware.cluster import ClusterError, Session
from middleware.cluster.view import View
from middleware.dsl import Search, Skip
from middleware.pipeline import Pipeline
from middleware.proxy.comparison import search_for
from middleware.settings import Profile, UserError

_TERMS_SHOWN = 8


async def view_of(pipeline: Pipeline, session: Session, name: str, profile: Profile) -> View | None:
    """The indices behind `name`, with this as the pipeline's only profile. None if it has no text field."""
    pipeline.configure(pipeline.settings.model_copy(update={"profiles": {name: profile}}))

    async def try_out(view: View) -> View:
        """A refusal here teaches the library that the caller has rights to an alias alone."""
        with suppress(Skip):
            await view.confirm(await view.first_pass(Search(name, {}, {"size": 1, "_source": False})))
        return view

    try:
        return await pipeline.library.visit(Search(name, {}, {}), session, try_out)
    except Skip:
        return None


async def check_profile(
    pipeline: Pipeline, session: Session, name: str, profile: Profile, query: str | None
) -> list[Finding]:
    findings: list[Finding] = []
    try:
        indices, types = await field_types(session, name, "*")
        if not indices:
            fix = "Correct the pattern, or grant the `read` privilege on its indices."
            return [Finding("problem", name, "it matches no index that this user can read", fix)]
        definitions = await read_definitions(session, name)
        findings += _about_indices(name, len(indices), profile, definitions)
        view = await view_of(pipeline, session, name, profile)
        samples: dict[str, Sample] = {}
        for field in profile.fields:
            if view is None or field not in view.target.fields:
                nearest = get_close_matches(field, [other for other in types if "text" in types[other]], 1, 0)
                findings.append(fields.unusable(f"{name}:{field}", types.get(field, {}), nearest))
                continue
            samples[field] = await sample_of(view, field)
            mapped = definitions.of(field, view.target.fields[field].source)
            findings += fields.inspect(view, field, samples[field], mapped)
        if view and (usable := {field: sample for field, sample in samples.items() if sample.terms}):
            findings.append(await _expand_once(pipeline, view, usable, query))
    except ClusterError as error:
        findings.append(refusal(name, error))
    except UserError as error:
        findings.append(Finding("problem", name, str(error)))
    except Skip as skip:
        findings.append(Finding("problem", name, MEANINGS[skip.reason], "Enrol a narrower pattern."))
    return findings


def _about_indices(name: str, count: int, profile: Profile, definitions: Definitions) -> Iterator[Finding]:
    yield Finding("ok", name, f"this user can read {count:,} {'index' if count == 1 else 'indices'}")
    if not definitions.mappings:
        text = "mappings and settings are hidden, so default_fields and the storing of vectors go unchecked"
        yield Finding(
            "note", name, text, "To check those too, run this as a user with `view_index_metadata`."
        )
    differing = {i: f for i, f in definitions.default_fields.items() if set(f) != set(profile.default_fields)}
    if differing:
        index, actual = next(iter(differing.items()))
        text = (
            f"index.query.default_field is {toml(actual)} in {index}, and default_fields is "
            f"{toml(profile.default_fields)}: a query that names no field would get terms in the wrong ones"
        )
        if len(set(map(frozenset, definitions.default_fields.values()))) > 1:
            yield Finding("warning", name, text, "The indices differ: give each kind a profile of its own.")
        else:
            lines = f"[profiles.{toml(name)}]", f"default_fields = {toml(actual)}"
            yield Finding("warning", name, text, "Add this to the profile:", lines)


async def _expand_once(
    pipeline: Pipeline, view: View, usable: dict[str, Sample], query: str | None
) -> Finding:
    target = view.target
    first = min(usable, key=lambda field: target.fields[field].nested or "")
    words, subject = query or usable[first].query, f"{target.name}, one expansion"
    search = search_for(target.name, [target.fields[field] for field in usable], words)
    decision = await pipeline.decide(search, view.session)
    if decision.rewrite is None:
        reason = decision.reason or ""
        text = f"{toml(words)} was not expanded ({reason}). {decision.detail or MEANINGS[reason]}"
        if decision.status == "fallback":
            return Finding("problem", subject, text, "`bordex explain` with these words repeats the attempt.")
        return Finding("warning", subject, text, "Try other words with --query.")
    answer = await view.session.search(decision.search)
    if answer.shards.failed:
        fix = "Lower tuning.terms if the cluster limits clauses; else look at its log."
        return Finding("problem", subject, "some shards refused the rewritten search", fix)
    terms = list(dict.fromkeys(term for _, term, _ in decision.rewrite.boosts))
    text = (
        f"{toml(words)} got {len(terms)} terms from {len(decision.feedback)} documents by {decision.method}"
    )
    return Finding(
        "ok", subject, f"{text}, and the cluster ran the rewrite: {', '.join(terms[:_TERMS_SHOWN])}"
    )
