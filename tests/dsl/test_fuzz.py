"""Any JSON gives a plan or a documented skip, and is never changed."""

import json
import random

from middleware.dsl import REASONS, Search, Skip, dump, parse, plan
from middleware.settings import Profile
from tests.shapes.generator import Generator

PROFILE = Profile(fields=("title", "text", "notes.body"), never_expand=("sku*",))
KEYS = """query bool must should filter must_not minimum_should_match boost fields type operator path nested
    match title inner_hits highlight collapse field aggs top_hits sort
    _score order size from pit flags default_field"""
ODD = [
    None,
    True,
    0,
    -1,
    2.5,
    1e300,
    10**400,
    "",
    "nan",
    "*^x",
    "\\",
    "a:(",
    [],
    {},
    [[]],
    [None],
    [{}],
    {"": {}},
]
PARAMS = ["q", "df", "size", "from", "sort", "lenient", "routing"]


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


def damage(rng, body):
    target = rng.choice(list(containers(body)))
    value = json.loads(json.dumps(rng.choice(ODD + list(containers(body))[:8])))
    if isinstance(target, list):
        target.insert(0, value)
    else:
        target[rng.choice(list(target) if target and rng.random() < 0.6 else KEYS.split())] = value


def test_damaged_requests():
    rng = random.Random(3)
    plans = 0
    for seed in range(6000):
        body = Generator(seed).request()[0]
        for _ in range(rng.randint(1, 3)):
            damage(rng, body)
        params = {rng.choice(PARAMS): str(rng.choice(ODD))} if rng.random() < 0.2 else {}
        search = Search("articles", params, parse(json.dumps(body).encode()), counting=rng.random() < 0.1)
        before = dump([search.params, search.body])
        try:
            found = plan(search, PROFILE, rng.choice(["keep", "widen"]))
        except Skip as skip:
            assert skip.reason in REASONS
        else:
            plans += 1
            dump(found.first_pass(15).body)
            dump(found.rewrite(0.4, [(field, "flap", 0.1) for field in found.fields]).body)
        assert dump([search.params, search.body]) == before
    assert plans > 1000
