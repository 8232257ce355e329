"""The compiled table against NLTK, and the filter built on it."""

import math
import random
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from nltk.stem import PorterStemmer, SnowballStemmer

from middleware.expansion import is_candidate, load_wordnet
from middleware.expansion.language import is_english
from middleware.expansion.screening import Verdict, judge
from middleware.expansion.wordnet import INCOMPARABLE, UNKNOWN
from middleware.settings import Method

STEMMERS = PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS), SnowballStemmer("english")


@pytest.fixture(scope="module")
def reference(nltk_data):
    from nltk.corpus import wordnet

    return wordnet


@pytest.fixture(scope="module")
def lemmas(reference):
    names = {name for pos in "nv" for name in reference.all_lemma_names(pos)}
    return sorted(name for name in names if name.isalpha() and len(name) < 24)


@pytest.fixture(scope="module")
def pairs(lemmas):
    words = [
        *random.Random(0).sample(lemmas, 300),
        "mice",
        "ran",
        "studies",
        "boxes",
        "wolves",
        "heating",
        "geese",
    ]
    return [*pairwise(words), ("car", "automobile"), ("car", "truck"), ("sing", "dog")]


def compiled(first, second, measure, stemmed=False):
    table = load_wordnet()
    one, other = (table.look_up([word], stemmed) for word in (first, second))
    return table.similarity(one, [other], measure)[0, 0]


def sense_pairs(reference, first, second):
    return [
        (one, other)
        for pos in "nv"
        for one in reference.synsets(first, pos)
        for other in reference.synsets(second, pos)
        if one.common_hypernyms(other)
    ]


def leacock_chodorow(senses):
    paths = [one.shortest_path_distance(other) for one, other in senses]
    return max(0, -math.log((min(paths) + 1) / 25)) if paths else INCOMPARABLE


def test_leacock_chodorow_agrees_with_nltk(reference, pairs):
    for pair in pairs:
        expected = leacock_chodorow(sense_pairs(reference, *pair))
        assert compiled(*pair, "leacock-chodorow") == pytest.approx(expected), pair


def test_resnik_agrees_with_nltk(reference, pairs):
    from nltk.corpus import wordnet_ic

    counts = wordnet_ic.ic("ic-brown-add1.dat")
    for pair in pairs:
        values = [one.res_similarity(other, counts) for one, other in sense_pairs(reference, *pair)]
        assert compiled(*pair, "resnik") == pytest.approx(max(values, default=INCOMPARABLE), abs=1e-5), pair


def test_wu_palmer_agrees_with_nltk(reference, pairs):
    """Where a synset has several parents, NLTK may pick another shared ancestor or another path to it."""
    equal = 0
    for pair in pairs:
        senses = sense_pairs(reference, *pair)
        expected = max((a.wup_similarity(b, simulate_root=False) for a, b in senses), default=INCOMPARABLE)
        found = compiled(*pair, "wu-palmer")
        assert found == pytest.approx(expected, abs=0.15), pair
        equal += math.isclose(found, expected)
    assert equal > 0.95 * len(pairs)


def test_a_stem_has_the_senses_of_all_its_lemmas(reference, lemmas):
    @cache
    def sharing(stem):
        near = (lemma for lemma in lemmas if lemma.startswith(stem[:4]))
        return [lemma for lemma in near if any(stemmer.stem(lemma) == stem for stemmer in STEMMERS)]

    for first, second in [("aerodynam", "turbul"), ("univers", "colleg"), ("univers", "galaxi")]:
        senses = [s for a in sharing(first) for b in sharing(second) for s in sense_pairs(reference, a, b)]
        assert compiled(first, second, "leacock-chodorow", stemmed=True) == pytest.approx(
            leacock_chodorow(senses)
        )


def test_every_lemma_is_found_and_its_stems_too(lemmas):
    table = load_wordnet()
    assert (table.look_up(lemmas, stemmed=False) > 0).all()
    stems = [stemmer.stem(lemma) for lemma in lemmas[::20] for stemmer in STEMMERS]
    assert (table.look_up(stems, stemmed=True) > 0).all()


def test_no_two_keys_share_a_hash():
    for index in load_wordnet().words, load_wordnet().stems:
        assert len(np.unique(index.hashes)) == len(index.hashes)


def test_odd_terms_are_unknown():
    terms = ["", "zorblax", "ü" * 40, "dog" + "s" * 300, "\ud800", "日本"]
    assert (load_wordnet().look_up(terms, stemmed=False) == UNKNOWN).all()


def test_stop_words_are_nltks_and_their_stems(nltk_data):
    from nltk.corpus import stopwords

    words = stopwords.words("english")
    assert not any(map(is_candidate, words + [stemmer.stem(word) for word in words for stemmer in STEMMERS]))


@pytest.mark.parametrize("term", ["x", "1984", "b2", "3.5", "jet engine", "The", ""])
def test_not_candidates(term):
    assert not is_candidate(term)


@pytest.mark.parametrize("term", ["ox", "co2", "u.s", "über", "東京"])
def test_candidates(term):
    assert is_candidate(term)


def test_verdicts():
    verdicts, _ = judge(["motor", "sadness", "zorblax", "quickly"], ["turbine"], False, Method())
    assert verdicts.tolist() == [Verdict.RELATED, Verdict.UNRELATED, Verdict.UNKNOWN, Verdict.INCOMPARABLE]


def test_gentle_takes_the_best_query_word_and_strict_the_mean():
    query = ["turbine", "sadness"]
    each = [compiled("motor", word, "leacock-chodorow") for word in query]
    assert judge(["motor"], query, False, Method())[1] == pytest.approx([max(each)])
    assert judge(["motor"], query, False, Method(wordnet="strict"))[1] == pytest.approx([sum(each) / 2])


@pytest.mark.parametrize(
    ("english", "text"),
    [
        (
            True,
            "the kinase mtor phosphorylates s6k1 in murine hepatocytes and insulin raises glucose uptake in cells",
        ),
        (
            True,
            "kubectl drains the node while pods restart and the ingress controller reloads its nginx config file",
        ),
        (False, "die stadt liegt am rhein und hat einen großen hafen mit vielen schiffen aus ganz europa"),
        (
            False,
            "la commission de la nation a un plan important pour les transports et la construction en france",
        ),
        (False, "el hospital central de la capital tiene un plan general para los animales del sector rural"),
        (False, "stadt lieg rhein gross haf schiff europa bruck kirch strass"),
    ],
)
def test_language(english, text):
    assert is_english(list(dict.fromkeys(filter(is_candidate, text.split()))), stemmed=False) is english
