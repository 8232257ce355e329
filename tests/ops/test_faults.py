"""The fault run's short form. Its limits are generous, so that a busy machine can't fail it."""

import subprocess
import sys
from pathlib import Path

from benchmarks import faults
from tests.support import corpus, http, make_index


def test_no_search_fails_or_is_wrong_under_any_fault(engine):
    flags = "--searches 600 --clients 4 --untimed --deadline-ms 10000 --worker-wait-ms 500".split()  # noqa: SIM905
    command = [sys.executable, "-m", "benchmarks.faults", "--upstream", engine, *flags]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    for outcome in ("workers", "proxy", "cache", "as its first page"):
        assert f"expanded ({outcome})" in result.stdout


async def test_the_run_notices_a_wrong_result(engine):
    index = make_index(engine, [{"content": doc["text"]} for doc in corpus(60)], mappings={})
    original = faults.hash_of(http("POST", f"{engine}/{index}/_search", faults.body_of("wheat", 0)).json)
    traffic = faults.Traffic("", [])
    traffic.seen.update(
        faults.Seen("wheat", 0, status, original) for status in ("fallback", "expanded", "skipped")
    )
    await faults.verify(engine, index, traffic)
    assert sorted(wrong.rpartition(" ")[2] for wrong in traffic.violations) == ["expanded", "skipped"]


def test_a_soak_notices_growth_but_not_a_cache_that_fills():
    samples = [[min(100 + 10 * second, 300), 80, 40 + second, 20] for second in range(100)]
    assert [fault.partition(" grew")[0] for fault in faults.growth_in(samples)] == ["proxy descriptors"]
