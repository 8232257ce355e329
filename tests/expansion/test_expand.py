"""The steps together: weights, filters, fields and explanations."""

import json
from typing import get_args

import numpy as np
import pytest
from pydantic import ValidationError
from pytest import approx

from middleware.expansion import METHODS, Scale, method_for
from middleware.settings import Method, MethodName
from tests.expansion.corpus import TEXTS, Field, expansion, feedback, weights_of

TITLES = [" ".join(text.split()[:4]) for text in TEXTS]


def test_the_defaults_weights_are_pinned():
    result = expansion("jet engine", Method(terms=6))
    assert result.original_boost == 0.1897
    assert weights_of(result) == {
        "engine": 0.5204,
        "jet": 0.3428,
        "turbine": 0.2088,
        "compressor": 0.1816,
        "fuel": 0.153,
        "drives": 0.1498,
    }


def test_the_papers_weights_are_rocchios_on_the_borda_points():
    result = expansion("jet engine", METHODS["borda"])
    terms = result.explain()["terms"]
    assert not {"jet", "engine"} & set(weights_of(result))
    for term in terms:
        assert term["borda"] == sum(term["votes"].values())
        assert term["weight"] / result.original_boost == approx(
            0.1 * term["borda"] / terms[0]["borda"], rel=2e-3
        )


def test_rm3_gives_half_the_query_to_the_terms():
    result = expansion("jet engine", method_for("rm3", Method(max_document_share=1, terms=5)))
    assert sum(weights_of(result).values()) / result.original_boost == approx(2, rel=2e-3)


def test_aguera_araujo_keeps_what_both_scores_list():
    def chosen(name):
        return set(weights_of(expansion("jet engine", method_for(name, Method(terms=8, ballot=8)))))

    assert set() < chosen("aguera-araujo") == chosen("kld") & chosen("cooccurrence") < chosen("kld")


@pytest.mark.parametrize("gain", [1, 2.2])
def test_the_feedback_documents_keep_their_mean_score(gain):
    method, query = Method(refocus=0), "jet engine"
    fields = {"title": Field(TITLES, "title", boost=3), "text": Field()}
    rows, weights, observed = feedback(query, method, list(fields.values()))
    result = expansion(query, method, *fields.values(), scale=lambda scores: Scale(scores * gain, gain))
    added = sum(weight * gain * fields[field].bm25(term)[rows] for field, term, weight in result.boosts)
    assert weights @ (result.original_boost * observed * gain + added) == approx(
        weights @ observed * gain, rel=2e-3
    )


def test_a_plain_match_is_scaled_by_its_boost_alone():
    plain = weights_of(expansion("jet engine", Method(), scale=lambda scores: Scale(scores * 7, 2.2, 3)))
    assert plain == approx(
        {term: 3 * w for term, w in weights_of(expansion("jet engine", Method())).items()}, rel=2e-3
    )


def test_fields_share_the_places():
    result = expansion("jet engine", Method(terms=12), Field(TITLES, "title"), Field())
    assert len(result.boosts) == 12
    assert {boost.field for boost in result.boosts} == {"title", "text"}


def test_a_field_with_no_boost_gets_no_terms():
    result = expansion("jet engine", Method(), Field(TITLES, "title", boost=0), Field())
    assert {boost.field for boost in result.boosts} == {"text"}


def dropped(result):
    return {
        entry["term"]: (entry["reason"], entry["wordnet"]["verdict"]) for entry in result.explain()["dropped"]
    }


def test_the_gentle_filter_keeps_names():
    result = expansion("turbine", Method())
    assert dropped(result)["sadness"] == ("wordnet", "unrelated")
    assert {"turbine", "zorblax"} <= set(weights_of(result)) - set(dropped(result))


def test_the_strict_filter_drops_names_and_the_next_term_moves_up():
    unfiltered = expansion("nozzle engine", method_for("borda", Method(terms=10)))
    result = expansion("nozzle engine", method_for("borda-wordnet", Method(terms=10)))
    assert len(result.boosts) == 10
    assert set() < set(weights_of(unfiltered)) - set(weights_of(result)) <= set(dropped(result))
    assert dropped(expansion("turbine", METHODS["borda-wordnet"]))["zorblax"] == ("wordnet", "unknown")


def test_other_languages_are_not_filtered():
    result = expansion("turbine", Method(), Field(language="other"))
    assert "sadness" in weights_of(result)
    assert {term["wordnet"]["verdict"] for term in result.explain()["terms"]} == {"not_english"}


def test_a_query_that_wordnet_lacks_filters_nothing():
    assert not dropped(expansion("zorblax", METHODS["borda-wordnet"]))


def test_never_add():
    result = expansion("jet engine", Method(), Field(never_add=frozenset({"fuel"})))
    assert "fuel" not in weights_of(result)
    assert dropped(result)["fuel"][0] == "never_add"


def test_a_form_of_a_query_word_weighs_more():
    plain, boosted = (weights_of(expansion("jet engine", Method(variant_boost=boost))) for boost in (1, 2))
    assert boosted["engines"] / boosted["fuel"] == approx(2 * plain["engines"] / plain["fuel"], rel=2e-3)


def test_sentiment_words_gain_their_like():
    plain = weights_of(expansion("sadness", Method()))
    result = expansion("sadness", Method(sentiment=True))
    assert set(weights_of(result)) - set(plain) == {"sorrow", "sorrowfulness", "unhappiness"}
    assert result.explain()["terms"][-1]["wordnet"]["verdict"] == "sentiment"


@pytest.mark.parametrize("name", METHODS)
def test_the_explanation_is_json_and_matches_the_boosts(name):
    result = expansion("jet engine", METHODS[name])
    terms = json.loads(json.dumps(result.explain(), allow_nan=False))["terms"]
    assert [(term["field"], term["term"], term["weight"]) for term in terms] == list(result.boosts) != []
    assert all(tuple(term["scores"]) == tuple(term["votes"]) == METHODS[name].scores for term in terms)


def test_the_shortlist_is_capped_but_holds_the_query():
    terms = Field().candidates("harbour jet", [0, 1, 2], np.full(3, 1 / 3), Method(candidates=10)).terms
    assert (terms[:4], len(terms)) == (["harbour", "jet", "engine", "turbine"], 12)


def test_every_name_has_a_method():
    assert set(METHODS) == set(get_args(MethodName)) - {"off"}


def test_tuning_changes_only_what_it_sets():
    tuned = method_for("borda", Method(terms=10, wordnet="gentle"))
    assert (tuned.terms, tuned.wordnet, tuned.weighting) == (10, "gentle", "rocchio")


@pytest.mark.parametrize(
    "setting", [{"scores": ["kdl"]}, {"scores": []}, {"expansion_weight": 1}, {"term": 5}]
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(ValidationError):
        Method(**setting)


def test_every_setting_is_described():
    assert all(field.description for field in Method.model_fields.values())
