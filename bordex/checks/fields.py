"""One enrolled field: can the pipeline take terms from it, and will they be good ones?"""

from collections.abc import Iterator
from typing import Any

from bordex.checks.findings import Finding, Level, toml
from bordex.checks.mappings import Mapped
from bordex.checks.samples import Sample, is_named_as_look_up
from middleware.cluster.view import View
from middleware.expansion.language import is_english

_STORE = '"term_vector": "yes"'


def unusable(subject: str, types: dict[str, Any], nearest: list[str]) -> Finding:
    """For a field that the pipeline doesn't see as text."""
    hint = f" The nearest text field is {nearest[0]}." if nearest else ""
    if not types:
        text = "no index maps it, or it is hidden from this user"
        return Finding("problem", subject, text, f"Correct its name.{hint}")
    text = f"its type is {' and '.join(sorted(types))}, and only text can be expanded"
    return Finding("problem", subject, text, f"Take it out of the enrolment.{hint}")


def inspect(view: View, name: str, sample: Sample, mapped: list[Mapped]) -> Iterator[Finding]:
    subject, profile = f"{view.target.name}:{name}", view.target.profile
    analysis = view.corpus.analyses.get(name)

    def finding(level: Level, text: str, fix: str | None = None, *lines: str) -> Finding:
        return Finding(level, subject, text, fix, lines)

    if is_named_as_look_up(name):
        text = "its name suggests look-ups, and widening one would show other people's documents"
        yield finding("warning", text, "Enrol only fields that hold prose.")
    if path := next((m.definition["path"] for m in mapped if m.definition.get("type") == "alias"), None):
        text = f"it is an alias of {path}, and the engine gives no term vectors for an alias"
        yield finding("problem", text, f"Enrol {path}, and search that.")
    elif any(m.definition.get("index") is False for m in mapped):
        yield finding("problem", "it is not indexed", "Take it out of the enrolment.")
    elif not sample.documents:
        yield finding(
            "warning", "no document that this user can see has it", "Check again once there are some."
        )
    elif sample.evidence is None and (view.target.fields[name].nested or (analysis and analysis.ngrams)):
        text = "its analyzer makes n-grams, or other parts of words, which are no use as added terms"
        yield finding("problem", text, "Enrol a field or multi-field that holds whole words.")
    elif sample.evidence is None or not sample.terms or _lacks_copies(mapped, name in profile.text_from):
        yield finding("problem", *_why_empty(view, name, mapped))
    else:
        english = is_english(sample.terms, sample.evidence.stemmed)
        words = "English" if english else "not English, so WordNet won't filter"
        analyzer = "shingles, which are left out" if analysis and analysis.shingles else "whole words"
        analyzer = f"{analyzer}, stemmed" if analysis and analysis.stemmed else analyzer
        yield finding("ok", f"text; {analyzer}; {words}; {_vectors(mapped, name in profile.text_from)}")
        if profile.language not in ("auto", "english" if english else "other"):
            text = f"the profile says language = {toml(profile.language)}, and the documents don't look so"
            yield finding("warning", text, 'Set language = "auto".')
        if mapped and not all(m.has_vectors for m in mapped) and not view.target.fields[name].nested:
            text = (
                "the engine analyses each feedback document again, which slows searches that miss the cache"
            )
            yield finding("note", text, f"At the next reindex, map it with {_STORE}.")


def _vectors(mapped: list[Mapped], has_text_from: bool) -> str:
    if has_text_from:
        return "vectors made through text_from"
    if not mapped:
        return "vectors available"
    return "vectors stored" if all(m.has_vectors for m in mapped) else "vectors generated on request"


def _lacks_copies(mapped: list[Mapped], has_text_from: bool) -> bool:
    return not has_text_from and any(m.copied_from and not m.has_vectors for m in mapped)


def _why_empty(view: View, name: str, mapped: list[Mapped]) -> tuple[str, ...]:
    """The cause, the fix, and any settings that go with it."""
    target, empty = view.target, "its term vectors are empty"
    table = f"[profiles.{toml(target.name)}.text_from]"
    if target.fields[name].nested:
        fix = "Keep it in _source. If it stores vectors, give callers view_index_metadata too."
        return f"{empty}: inside `nested`, the engine only gives vectors that it makes from _source", fix
    if name in target.profile.text_from:
        sources = ", ".join(target.profile.text_from[name])
        return f"{empty}: text_from finds no words in {sources}", "Name fields that are in _source."
    if copied := sorted({source for m in mapped for source in m.copied_from}):
        text = "it is a copy_to target without stored vectors, so the engine's vectors lack the copied text"
        return text, "Name the fields that are copied to it:", table, f"{toml(name)} = {toml(copied)}"
    if not all(m.is_in_source for m in mapped):
        fix = f"Reindex with {_STORE}, or name a _source field that has the same text in text_from."
        return f"{empty}: it is left out of _source, and has no stored vectors", fix
    if mapped:
        return "its documents hold no words that could be added", "Enrol a field that holds prose."
    fix = f"For a copy_to target, name its sources as below. For an alias, enrol the real field. Else store {_STORE}."
    text = f"{empty}: it is a copy_to target, an alias, or left out of _source"
    return text, fix, table, f'{toml(name)} = ["FIELD", "FIELD"]'
