"""What must hold for any documents, however few, empty or alike."""

import math
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from middleware.expansion import METHODS, SCORES, Scale, Table, Vector, expand, shortlist
from middleware.settings import Method
from tests.expansion.corpus import Field, expansion

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)

WORDS = ["the", "of", "7", "jet", "engine", "engines", "fuel", "sadness", "zorblax", "bread", "good", "été"]
texts = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)
corpora = st.lists(texts, min_size=1, max_size=20)
methods = st.sampled_from(list(METHODS.values())) | st.builds(
    Method,
    documents=st.integers(1, 15),
    terms=st.integers(1, 8),
    fusion=st.sampled_from(["borda", "condorcet", "reciprocal-rank", "intersection"]),
    cooccurrence=st.sampled_from(["jaccard", "dice", "cosine"]),
    similarity=st.sampled_from(["leacock-chodorow", "wu-palmer", "resnik"]),
    wordnet=st.sampled_from(["gentle", "strict"]),
    temperature=st.sampled_from([0.01, 100]),
    weight_power=st.sampled_from([0, 4]),
    sentiment=st.booleans(),
)


def assert_sound(result, method):
    assert 0 < result.original_boost <= 1
    assert len({boost[:2] for boost in result.boosts}) == len(result.boosts) <= method.terms
    assert all(math.isfinite(boost.weight) and boost.weight > 0 for boost in result.boosts)
    assert len(result.explain()["terms"]) == len(result.boosts)


@seeded
@given(corpora, texts, methods)
@example(["jet fuel"], "jet", Method())
@example(["jet fuel"] * 15, "jet", Method())
@example(["the 7", "the"], "the", Method())
@example([""], "", Method())
def test_boosts_are_finite_and_positive(corpus, query, method):
    titles = [" ".join(text.split()[:1]) for text in corpus]
    assert_sound(expansion(query, method, Field(corpus)), method)
    assert_sound(expansion(query, method, Field(titles, "title", boost=3), Field(corpus)), method)


@seeded
@given(corpora, texts, methods)
def test_nothing_depends_on_the_vocabularys_numbering(corpus, query, method):
    first, second = (expansion(query, method, Field(corpus, seed=seed)) for seed in (1, 2))
    assert first == second
    assert first.explain() == second.explain()


@seeded
@given(corpora, texts, methods)
def test_a_packed_table_gives_the_same_scores(corpus, query, method):
    weights = np.full(len(corpus), 1 / len(corpus))
    source = Field(corpus).candidates(query, range(len(corpus)), weights, method)
    copy = Table.unpack(source.table.pack())
    for field in fields(Table):
        assert np.array_equal(getattr(copy, field.name), getattr(source.table, field.name))
    for name, values in source.scores.items():
        assert np.array_equal(SCORES[name](copy, method), values)


@pytest.mark.parametrize("statistic", [0, 1, 10**12])
@pytest.mark.parametrize("documents", [0, 2, 10**10])
def test_stale_or_huge_statistics_give_finite_scores(statistic, documents):
    vectors = [
        Vector(np.array([4, 2]), np.array([70_000, 1]), 10**6),
        Vector(np.array([2]), np.array([1]), 1),
    ]
    listed = shortlist(vectors, vectors[1], np.array([0.5, 0.5]), Method())
    table = Table.unpack(Table.of(listed, [statistic] * 2, [statistic] * 2, documents, documents).pack())
    assert table.counts.max() == 70_000
    for score in SCORES.values():
        values = score(table, Method())
        assert np.isfinite(values).all()
        assert (values >= 0).all()


@pytest.mark.parametrize("name", ["bordex", "cooccurrence"])
def test_a_query_of_hundreds_of_words(name):
    words = [f"word{number}" for number in range(600)]
    corpus = [" ".join(words[start : start + 50]) + " jet fuel" for start in range(0, 600, 20)] + [
        "bread"
    ] * 50
    result = expansion(" ".join(words[:400]), METHODS[name], Field(corpus))
    assert_sound(result, METHODS[name])
    assert result.boosts


@pytest.mark.parametrize("observed", [0.0, 1e38, math.inf, math.nan])
def test_scores_that_give_no_scale_add_nothing(observed):
    result = expansion("jet engine", Method(), scale=lambda scores: Scale(np.full(len(scores), observed)))
    assert (result.original_boost, result.boosts) == (1, ())


def test_no_fields():
    assert expand([], Method(), Scale(np.ones(1))).boosts == ()
