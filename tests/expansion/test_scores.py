"""Each equation against an example worked out in plain arithmetic.

Three feedback documents of 10, 20 and 10 tokens, in an index of 100 documents and 2,000 tokens.
"""

from math import exp, log, log2, log10, sqrt

import numpy as np
import pytest
from pytest import approx

from middleware.expansion import METHODS, SCORES, Table, choose_feedback
from middleware.expansion.fusion import FUSIONS, UNLISTED
from middleware.settings import Method

QUERY_A, QUERY_B, TERM, COMMON = range(4)
COUNTS = [[1, 1, 2, 0], [2, 0, 0, 1], [0, 1, 1, 0]]
DF, TTF = [10, 20, 5, 90], [30, 20, 8, 400]
PAPER = METHODS["borda"]
WEIGHTS = (0.5, 0.3, 0.2)


def table(weights=(1 / 3,) * 3):
    arrays = map(np.array, (COUNTS, [10, 20, 10], weights, [1, 1]))
    return Table(*arrays, 2, np.array(DF), np.array(TTF), 100, 2000)


def entropy(*counts):
    return -sum(count / sum(counts) * log2(count / sum(counts)) for count in counts)


def bm25(tf, length, df):
    return log(1 + (100 - df + 0.5) / (df + 0.5)) * tf / (tf + 1.2 * (0.25 + 0.75 * length / 20))


def test_kld():
    assert SCORES["kld"](table(), PAPER)[TERM] == approx(3 / 40 * log((3 / 40) / (8 / 2000)))
    share = 0.5 * 2 / 10 + 0.2 * 1 / 10
    assert SCORES["kld"](table(WEIGHTS), Method())[TERM] == approx(share * log(share / (8 / 2000)))


@pytest.mark.parametrize(
    ("coefficient", "with_a"), [("jaccard", 1 / (2 + 1 - 1)), ("dice", 2 / (2 + 1)), ("cosine", 1 / sqrt(2))]
)
def test_cooccurrence(coefficient, with_a):
    scores = SCORES["cooccurrence"](table(), PAPER.model_copy(update={"cooccurrence": coefficient}))
    assert scores[COMMON] == approx((0.1 + log10(1 + with_a) * log10(100 / 90) / log10(3)) * 0.1)


def test_weighted_cooccurrence_takes_the_geometric_mean():
    with_a, with_b = (0.1 + log10(1 + jaccard) * log10(100 / 5) / log10(3) for jaccard in (0.5, 1))
    assert SCORES["cooccurrence"](table(WEIGHTS), Method())[TERM] == approx(sqrt(with_a * with_b))


def test_information_gain():
    expected = entropy(3, 97) - 0.05 * entropy(2, 3) - 0.95 * entropy(1, 94)
    assert SCORES["ig"](table(), PAPER)[TERM] == approx(expected)


def test_rsv():
    first, third = bm25(2, 10, 5), bm25(1, 10, 5)
    assert SCORES["rsv"](table(), PAPER)[TERM] == approx((first + third) * (2 / 3 - 3 / 97))
    weighted = 3 * (0.5 * first + 0.2 * third) * (0.7 - 3 / 97)
    assert SCORES["rsv"](table(WEIGHTS), Method())[TERM] == approx(weighted)


@pytest.mark.parametrize("name", ["kld", "ig", "rsv"])
def test_a_term_that_is_rarer_in_the_feedback_scores_nothing(name):
    assert SCORES[name](table(), PAPER)[COMMON] == 0


def test_bo1():
    assert SCORES["bo1"](table(), METHODS["bo1"])[TERM] == approx(3 * log2(1.08 / 0.08) + log2(1.08))


def test_rm3_leaves_common_terms_out_of_the_document_models():
    expected = [0.5 * 1 / 3 + 0.3 * 2 / 2, 0, 0.5 * 2 / 3 + 0.2 * 1 / 1, 0]
    assert SCORES["rm3"](table(WEIGHTS), METHODS["rm3"]) == approx(expected)


def test_importance():
    a, b = (32 / 12) * (32 / 12 - 0.95) ** 0.35, 0.05**0.35
    assert table().importance == approx([a / (a + b), b / (a + b)])


def points(fusion):
    ballots = ["PQRS", "QPSR", "RQPS", "RQS", "RQ"]
    places = np.array(
        [[ballot.find(name) if name in ballot else UNLISTED for name in "PQRS"] for ballot in ballots]
    )
    return dict(zip("PQRS", FUSIONS[fusion](places).sum(axis=0), strict=True))


def test_borda():
    assert points("borda") == {"Q": 16, "R": 15, "P": 11.5, "S": 7.5}


def test_condorcet_prefers_the_winner_of_every_duel():
    assert points("condorcet") == approx({"R": 3.5, "Q": 2.5, "P": 1.5, "S": 0.5})


def test_reciprocal_rank():
    assert points("reciprocal-rank")["P"] == approx(1 / 61 + 1 / 62 + 1 / 63)


def test_intersection():
    assert points("intersection") == {"Q": 16, "R": 15, "P": 0, "S": 0}


@pytest.mark.parametrize(("rule", "second"), [("softmax", exp(-0.25 / 0.5)), ("score", 0.75), ("equal", 1)])
def test_feedback_weights(rule, second):
    rows, weights = choose_feedback(
        np.array([8, 6, 1.0]), Method(documents=2, temperature=0.5, feedback_weights=rule)
    )
    assert rows.tolist() == [0, 1]
    assert weights == approx([1 / (1 + second), second / (1 + second)])


def test_meaning_outweighs_a_small_lead_in_bm25():
    method = Method(temperature=0.5, semantic_weight=10)
    rows, weights = choose_feedback(np.array([8, 6.0]), method, np.array([0.3, 0.5]))
    assert rows.tolist() == [1, 0]
    assert weights[0] / weights[1] == approx(exp(10 * 0.2 - 0.25 / 0.5))


def test_a_document_like_all_the_others_counts_less():
    embeddings = np.array([[1.0, 0], [1, 0], [0, 1]])
    rows, weights = choose_feedback(np.ones(3), Method(hub_penalty=3), np.full(3, 0.5), embeddings)
    assert rows.tolist() == [2, 0, 1]
    assert weights[0] / weights[1] == approx(exp(3 * (2 / 3 - 1 / 3)))


@pytest.mark.parametrize("scores", [[], [0.0], [0.0, 0.0]])
def test_feedback_without_scores(scores):
    rows, weights = choose_feedback(np.array(scores), Method())
    assert len(rows) == len(scores)
    assert weights.sum() == (1 if scores else 0)
