"""An enrolment for a cluster that has none: the fields that hold prose, and that the pipeline can read."""

import re
import shlex
from collections import Counter

from bordex.checks import fields
from bordex.checks.enrolment import view_of
from bordex.checks.findings import Finding, refusal, toml
from bordex.checks.mappings import field_types, read_definitions
from bordex.checks.samples import is_named_as_look_up, is_prose, sample_of
from middleware.cluster import ClusterError, Session
from middleware.dsl import Skip
from middleware.pipeline import Pipeline
from middleware.settings import Profile

MAX_INDICES, MAX_FIELDS = 20, 40
_STREAM = re.compile(r"\.ds-(.+?)(-\d{4}\.\d\d\.\d\d)?-\d{6}")
_NUMBERED = re.compile(r"(?<=[-_.])v?\d[\d._-]*$")


async def propose(pipeline: Pipeline, session: Session, pattern: str) -> list[Finding]:
    try:
        indices, _ = await field_types(session, pattern, "_id")
    except ClusterError as error:
        return [refusal(pattern, error)]
    names = _names_for(indices) if "*" in pattern or "," in pattern else [pattern]
    findings, profiles = [], {}
    for name in names[:MAX_INDICES]:
        try:
            profile, left_out = await _profile_for(pipeline, session, name)
        except (ClusterError, Skip) as error:
            findings.append(Finding("note", name, f"left out: {error}"))
            continue
        if left_out:
            findings.append(Finding("note", name, f"left out: {', '.join(left_out)}"))
        if profile:
            profiles[name] = profile
    if len(names) > MAX_INDICES:
        text = f"only {MAX_INDICES} of {len(names):,} indices were looked at"
        findings.append(Finding("note", pattern, text, "Choose others with --index PATTERN."))
    if not profiles:
        fix = "Name the fields that people search in words: --expand INDEX:FIELD[,FIELD]."
        return [
            *findings,
            Finding("problem", "enrolment", "there is none, and no prose field was found", fix),
        ]
    fix = "These fields hold prose. Keep those that people search in words, as flags or in bordex.toml:"
    return [*findings, Finding("problem", "enrolment", "there is none", fix, _spelt(profiles))]


def _names_for(indices: list[str]) -> list[str]:
    """A data stream goes by its name, and numbered or dated indices by one pattern. System indices stay out."""
    names = {stream[1] if (stream := _STREAM.fullmatch(index)) else index for index in indices}
    patterns = {name: _NUMBERED.sub("*", name) for name in names if not name.startswith(".")}
    shared = Counter(patterns.values())
    return sorted({pattern if shared[pattern] > 1 else name for name, pattern in patterns.items()})


async def _profile_for(pipeline: Pipeline, session: Session, name: str) -> tuple[Profile | None, list[str]]:
    """The profile, and the text fields that it leaves out, each with the reason."""
    _, types = await field_types(session, name, "*")
    texts = sorted(f for f in types if any("text" in kind for kind in types[f]) and not set(f) & set("*^,"))
    why_not = dict.fromkeys(texts[MAX_FIELDS:], f"past the first {MAX_FIELDS} fields")
    view = (
        await view_of(pipeline, session, name, Profile(fields=tuple(texts[:MAX_FIELDS]))) if texts else None
    )
    if view is None:
        return None, []
    definitions = await read_definitions(session, name)
    catch_alls = {}
    for field, found in view.target.fields.items():
        mapped = definitions.of(field, found.source)
        if is_named_as_look_up(field) or is_named_as_look_up(found.source):
            why_not[field] = "a look-up"
        elif any(m.copied_from for m in mapped):
            catch_alls[field] = mapped
        elif not is_prose((sample := await sample_of(view, field)).texts):
            why_not[field] = "not prose" if sample.texts else "no text to judge by"
        elif any(finding.level == "problem" for finding in fields.inspect(view, field, sample, mapped)):
            why_not[field] = "no usable terms"

    prose, text_from = view.target.fields.keys() - why_not.keys() - catch_alls.keys(), {}
    for field, mapped in catch_alls.items():
        sources = sorted({source for m in mapped for source in m.copied_from})
        if others := [source for source in sources if source not in prose]:
            why_not[field] = f"it also holds {others[0]}"
        elif (await sample_of(view, field)).evidence is None:
            why_not[field] = "no usable terms"
        elif not all(m.has_vectors for m in mapped):
            text_from[field] = tuple(sources)
    chosen = tuple(field for field in view.target.fields if field not in why_not)
    defaults = set(definitions.default_fields.values())
    default_fields = defaults.pop() if len(defaults) == 1 else ("*",)
    profile = Profile(fields=chosen, text_from=text_from, default_fields=default_fields) if chosen else None
    return profile, [f"{field} ({reason})" for field, reason in sorted(why_not.items())]


def _spelt(profiles: dict[str, Profile]) -> tuple[str, ...]:
    """A flag can't carry `text_from`, so the flags leave out the fields that need it."""
    flags, lines = [], []
    for name, profile in profiles.items():
        plain = [field for field in profile.fields if field not in profile.text_from]
        flags += ["--expand", f"{name}:{','.join(plain)}"]
        lines += ["", f"[profiles.{toml(name)}]", f"fields = {toml(profile.fields)}"]
        if profile.default_fields != ("*",):
            lines.append(f"default_fields = {toml(profile.default_fields)}")
        lines += [
            f"text_from.{toml(field)} = {toml(sources)}" for field, sources in profile.text_from.items()
        ]
    return "", shlex.join(flags), *lines
