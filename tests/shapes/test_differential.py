"""Generated requests, sent both to the engine and through the proxy."""

from collections import Counter
from contextlib import suppress

import pytest

from middleware.dsl import Search, Skip, plan
from middleware.settings import Profile
from tests.shapes.generator import Generator
from tests.shapes.site import ALL, Site, timeless, total, verdict

pytestmark = pytest.mark.contract


def compare(site, body, bound):
    direct, proxied = site.direct(body), site.proxied(body)
    assert proxied.status == direct.status
    if direct.status != 200:
        assert proxied.json["error"] == direct.json["error"]
        return "refused"
    if verdict(proxied) != "expanded":
        assert proxied.headers["Bordex-Status"] == "skipped", verdict(proxied)
        assert timeless(proxied) == timeless(direct)
        return "skipped"
    before, after = set(direct.ids), set(proxied.ids)
    if before == after and not site.widens:
        assert proxied.json.get("aggregations") == direct.json.get("aggregations")
        return "kept"
    assert site.widens
    assert before <= after <= site.matches({"bool": {"filter": [bound, body.get("post_filter", bound)]}})
    if "post_filter" not in body:
        assert site.proxied({"query": body["query"]}, "_count").json["count"] == total(proxied)
    return "kept" if before == after else "widened"


def test_the_proxy_agrees_with_the_engine(site):
    outcomes = Counter()
    for seed in range(150):
        body, bound = Generator(seed).request()
        try:
            outcomes[compare(site, body, bound)] += 1
        except AssertionError as error:
            error.add_note(f"seed {seed}: {body}")
            raise
    assert outcomes["refused"] >= 3
    assert min(outcomes["skipped"], outcomes["kept"], outcomes["widened" if site.widens else "kept"]) >= 15


def test_no_choice_of_terms_gets_past_a_condition(engine, noted):
    """Real feedback stays on its topic. These terms are in documents of every topic, tenant and year."""
    site = Site(engine, "", noted, "widen")
    profile = Profile(fields=("title", "text", "notes.body"))
    widened = 0
    for seed in range(1000, 1200):
        query, bound = Generator(seed).query(3)
        search = Search(noted, {}, {"query": query, "size": ALL, "_source": False})
        direct = site.direct(search.body)
        with suppress(Skip):
            found = plan(search, profile, "widen")
            terms = [
                (field, term, 0.1) for field in found.fields for term in ("report", "year", "plan", "bank")
            ]
            rewritten = site.direct(found.rewrite(0.4, terms).body)
            assert rewritten.status == direct.status, seed
            if direct.status == 200:
                before, after = set(direct.ids), set(rewritten.ids)
                assert set(site.direct(found.first_pass(ALL).body).ids) <= before <= after, seed
                assert after <= (site.matches(bound) if found.widens else before), seed
                widened += after != before
    assert widened >= 30
