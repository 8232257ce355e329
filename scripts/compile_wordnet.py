"""Compile what Bordex needs of NLTK's corpora into `middleware/expansion/data`.

    NLTK_DATA=/path/to/nltk_data python scripts/compile_wordnet.py

It reads `wordnet`, `wordnet_ic`, `sentiwordnet` and `stopwords`, and takes about a minute.
`middleware.expansion.wordnet` describes the arrays.
"""

import gzip
import json
import math
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from nltk.corpus import sentiwordnet, stopwords, wordnet, wordnet_ic
from nltk.corpus.reader.wordnet import information_content
from nltk.stem import PorterStemmer, SnowballStemmer

DATA = Path(__file__).parent.parent / "middleware" / "expansion" / "data"
KEY_BYTES = 24
STEP_BITS = 5
MAX_INFORMATION = 15  # above every counted synset; a few verbs have no count, which NLTK calls infinite
MIN_POLARITY = 0.5
RELATED_WORDS = 3

# Lucene's Porter stemmer follows Porter's own later code, not his paper.
STEMMERS = (PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS), SnowballStemmer("english"))


@cache
def stems(word):
    return sorted({stemmer.stem(word) for stemmer in STEMMERS})


def is_token(word):
    return word.isascii() and word.isalpha() and len(word) < KEY_BYTES


def irregular_forms(pos):
    name = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}[pos]
    with wordnet.open(f"{name}.exc") as lines:
        return [line.split() for line in lines]


def regular_forms(lemma, pos):
    """Every word that WordNet's suffix rules reduce to this lemma."""
    for suffix, ending in wordnet.MORPHOLOGICAL_SUBSTITUTIONS[pos]:
        if lemma.endswith(ending):
            yield lemma.removesuffix(ending) + suffix


def senses_by_key():
    """The noun and verb senses of every word and of every stem. Adjectives and adverbs are keys with none."""
    words, stemmed = {}, defaultdict(set)
    for pos in "nvar":
        senses = defaultdict(set)
        for synset in wordnet.all_synsets(pos):
            for name in synset.lemma_names():
                senses[name.lower()].update([synset] if pos in "nv" else [])
        lemmas = [lemma for lemma in senses if is_token(lemma)]
        listed = [(lemma, lemma) for lemma in lemmas]
        listed += [(form, base) for form, *bases in irregular_forms(pos) for base in bases if base in senses]
        for form, lemma in listed:
            if is_token(form):
                words.setdefault(form, set())
                for stem in stems(form):
                    stemmed[stem] |= senses[lemma]
        if pos in "nv":
            words |= {form: set() for lemma in lemmas for form in regular_forms(lemma, pos) if is_token(form)}
    for word, found in words.items():
        found.update(wordnet.synsets(word, "n"), wordnet.synsets(word, "v"))
    return words, stemmed


@cache
def ancestors(synset):
    steps = {synset: 0}
    for parent in synset.hypernyms() + synset.instance_hypernyms():
        for ancestor, distance in ancestors(parent).items():
            steps[ancestor] = min(distance + 1, steps.get(ancestor, math.inf))
    return steps


def links(senses, numbers):
    steps = {}
    for sense in senses:
        for ancestor, distance in ancestors(sense).items():
            steps[numbers[ancestor]] = min(distance, steps.get(numbers[ancestor], math.inf))
    # Synset 0 stands for "no sense", so that no entry is empty.
    return tuple(sorted(number << STEP_BITS | distance for number, distance in steps.items())) or (0,)


def compile_wordnet():
    synsets = [*wordnet.all_synsets("n"), *wordnet.all_synsets("v")]
    numbers = {synset: number for number, synset in enumerate(synsets, 1)}
    entries = {(0,): 0}
    arrays = {}
    for name, senses in zip(("words", "stems"), senses_by_key(), strict=True):
        keys = sorted(senses)
        arrays[name] = np.array(keys, dtype=f"S{KEY_BYTES}")
        found = [entries.setdefault(links(senses[key], numbers), len(entries)) for key in keys]
        arrays[f"{name}_entry"] = np.array(found, dtype=np.int32)
    counts = wordnet_ic.ic("ic-brown-add1.dat")
    information = [information_content(synset, counts) for synset in synsets]
    np.savez_compressed(
        DATA / "wordnet.npz",
        **arrays,
        links=np.array([link for entry in entries for link in entry], dtype=np.int32),
        sizes=np.array([len(entry) for entry in entries], dtype=np.int16),
        depth=np.array([0] + [synset.max_depth() + 1 for synset in synsets], dtype=np.int8),
        information=np.minimum([0, *information], MAX_INFORMATION).astype(np.float32),
    )


@cache
def polarity(word):
    """1, -1 or 0, by the word's senses in SentiWordNet, the k-th counting 1/k."""
    senses = [sense for sense in sentiwordnet.senti_synsets(word) if sense]
    total = sum((sense.pos_score() - sense.neg_score()) / k for k, sense in enumerate(senses, 1))
    mean = total / (sum(1 / k for k in range(1, len(senses) + 1)) or 1)
    return int(math.copysign(1, mean)) if abs(mean) >= MIN_POLARITY else 0


def related(word):
    """Synonyms and similar adjectives of the same polarity, the commonest first."""
    synsets = wordnet.synsets(word)
    synsets += [similar for synset in synsets for similar in sorted(synset.similar_tos())]
    lemmas = sorted(
        (lemma for synset in synsets for lemma in synset.lemmas()), key=lambda lemma: -lemma.count()
    )
    names = dict.fromkeys(lemma.name().lower() for lemma in lemmas)
    alike = [name for name in names if is_token(name) and polarity(name) == polarity(word)]
    return [name for name in alike if stems(name) != stems(word)][:RELATED_WORDS]


def compile_sentiment():
    polar = {
        name.lower()
        for sense in sentiwordnet.all_senti_synsets()
        if sense.pos_score() != sense.neg_score()
        for name in sense.synset.lemma_names()
    }
    words = {word: related(word) for word in sorted(polar) if is_token(word) and polarity(word)}
    words = {word: others for word, others in words.items() if others}
    stemmed = {}
    for word in sorted(words, key=len):  # the shortest word speaks for its stem
        for stem in stems(word):
            stemmed.setdefault(stem, list(dict.fromkeys(s for other in words[word] for s in stems(other))))
    text = json.dumps({"words": words, "stems": stemmed}, sort_keys=True)
    (DATA / "sentiment.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def compile_stop_words():
    english = stopwords.words("english")
    words = {*english, *(stem for word in english for stem in stems(word))}
    (DATA / "stopwords.txt").write_text("\n".join(sorted(words)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    compile_stop_words()
    compile_wordnet()
    compile_sentiment()
    (DATA / "LICENSE.wordnet").write_text(wordnet.license(), encoding="utf-8")
