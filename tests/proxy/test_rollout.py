"""Running it: shadow mode, arms, reloads, the admin port, and processes that come and go."""

import asyncio
import json
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.proxy.asking import EXPANDED, eventually, explain, match, metric, scored, search, verdict
from tests.proxy.tap import tap
from tests.support import bordex, http, serve
from tests.support.programs import alive

QUERY = match("aircraft wing")


def events(proxy, name):
    return [line for line in map(json.loads, proxy.log.read_text().splitlines()) if line["event"] == name]


def profile(index, *settings):
    return "\n".join([*settings, f"[profiles.{index}]", 'fields = ["text"]'])


def test_shadow_answers_with_the_original_and_records_the_change(engine, articles):
    with tap(engine) as wire, serve(wire.url, "--shadow", config=profile(articles)) as proxy:
        response = search(proxy, articles, QUERY)
        [event] = eventually(lambda: events(proxy, "shadow"))
        assert wire.seen[0].body == json.dumps(QUERY).encode()
        assert verdict(response) == ("shadow", "shadow")
        assert scored(response) == scored(search(engine, articles, QUERY))
        expanded = search(engine, articles, explain(proxy, articles, QUERY)["dsl"])
        assert (event["status"], event["top10_new"]) == (
            "expanded",
            len(set(expanded.ids) - set(response.ids)),
        )
        assert metric(proxy, "bordex_shadow_top10_new_sum") == event["top10_new"] > 0
        assert "aircraft" not in proxy.log.read_text()


def test_a_split_is_sticky_and_names_its_arm(engine, articles):
    with serve(engine, config=profile(articles, "split = { off = 50, rm3 = 20 }")) as proxy:

        def arm(client, words):
            response = search(
                proxy, articles, match(words), headers={"Bordex-Client": client} if client else {}
            )
            assert (verdict(response)[1] == "off") == (response.headers["Bordex-Arm"] == "off")
            return response.headers["Bordex-Arm"]

        arms = [arm(f"user{n}", "wing") for n in range(200)]
        assert Counter(arms) == pytest.approx({"off": 100, "rm3": 40, "bordex": 60}, abs=20)
        assert [arm(f"user{n}", "violin") for n in range(20)] == arms[:20]
        assert len({arm(None, "wing") for _ in range(5)}) == 1
        assert len({arm(None, f"wing {n}") for n in range(20)}) > 1


def test_a_reload_drops_no_request_and_a_bad_file_changes_nothing(engine, articles):
    with serve(engine, "--processes", 2, config=profile(articles)) as proxy, ThreadPoolExecutor(2) as pool:

        def reload(*settings):
            done = metric(proxy, "bordex_reloads_total")
            proxy.config.write_text(profile(articles, *settings))
            psutil.Process(proxy.pid).send_signal(signal.SIGHUP)
            eventually(lambda: metric(proxy, "bordex_reloads_total") == done + 2)
            return {verdict(search(proxy, articles, QUERY)) for _ in range(6)}

        traffic = pool.map(lambda _: search(proxy, articles, QUERY).status, range(150))
        assert reload("enabled = false") == {("skipped", "disabled")}
        assert reload('matching = "widne"') == {("skipped", "disabled")}
        [fault] = events(proxy, "the settings were not reloaded")
        assert "matching = 'widne'" in fault["cause"] and "the nearest is 'widen'" in fault["cause"]
        assert reload("cache_mb = 5", 'log_level = "debug"', "log_queries = true") == {EXPANDED}
        assert events(proxy, "the settings were reloaded")[-1]["need_a_restart"] == ["cache_mb"]
        assert events(proxy, "search")[-1]["query"] == "aircraft wing"
        assert set(traffic) == {200}


def test_a_crashed_process_is_replaced_and_sigterm_drains(engine, articles):
    async def slow(seen, _):
        if seen.is_rewrite:
            await asyncio.sleep(1)

    with (
        tap(engine) as wire,
        serve(wire.url, config=profile(articles)) as proxy,
        ThreadPoolExecutor(1) as pool,
    ):
        supervisor = psutil.Process(proxy.pid)
        [crashed] = supervisor.children()
        crashed.kill()
        eventually(lambda: not alive(crashed))
        assert verdict(search(proxy, articles, QUERY)) == EXPANDED
        [child] = supervisor.children()

        wire.seen.clear()
        wire.fault = slow
        pending = pool.submit(search, proxy, articles, QUERY)
        eventually(lambda: any(seen.is_rewrite for seen in wire.seen))
        supervisor.terminate()
        eventually(lambda: http("GET", f"{proxy.admin}/readyz").json["status"] == "draining")
        assert verdict(pending.result().ok()) == EXPANDED
        eventually(lambda: not alive(supervisor) and not alive(child))


def test_the_admin_port_is_guarded(engine, articles, proxy):
    metrics = f"{proxy.admin}/metrics"
    assert http("GET", f"{proxy.admin}/readyz").status == http("GET", metrics).status == 200
    for headers in (
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert http("GET", metrics, headers=headers).status == 403
    with serve(engine, config=profile(articles, 'admin_token = "sesame"')) as guarded:
        tries = [
            {},
            {"Bordex-Token": "sésame"},
            {"Bordex-Token": "sesame"},
            {"Authorization": "Bearer sesame"},
        ]
        assert [http("GET", f"{guarded.admin}/metrics", headers=h).status for h in tries] == [
            401,
            401,
            200,
            200,
        ]


def test_a_start_that_cant_work_is_one_clear_line(engine, proxy):
    enrolled = "--expand", "articles:text"
    for flags, hint in [
        ((), "--expand INDEX:FIELD"),
        (("--expand", "articles"), "articles:title,body"),
        ((*enrolled, "--listen", proxy.url.removeprefix("http://"), "--processes", 2), "already in use"),
        ((*enrolled, "--admin", "0.0.0.0:0"), "admin_token"),
        ((*enrolled, "--metod", "rm3"), "--method"),
    ]:
        done = bordex("serve", "--upstream", engine, *flags, timeout=60)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1) and hint in done.stderr
