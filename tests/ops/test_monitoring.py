"""The dashboard and the alert rules, against promtool and against what a proxy really exposes."""

import json
import re
import shutil
import signal
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from bordex.stack import wait_for
from bordex.stack.cache import cached
from tests.support import QUERIES, http, serve

MONITORING = Path(__file__).parents[2] / "deploy/monitoring"
DASHBOARD = json.loads((MONITORING / "dashboard.json").read_text())
PANELS = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
ALERTS = [
    rule["expr"] for rule in yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
]


def exposed(proxy):
    """Each metric's label names."""
    labels = defaultdict(set)
    for family in text_string_to_metric_families(http("GET", f"{proxy.admin}/metrics").ok().text):
        for sample in family.samples:
            labels[sample.name] |= sample.labels.keys()
    return dict(labels)


def test_every_metric_and_label_that_they_name_is_exposed(engine, articles, broker):
    body = {"query": {"match": {"text": QUERIES["music"]}}}
    with serve(engine, "--expand", f"{articles}:text", "--broker", broker, config="") as proxy:
        http("POST", f"{proxy.url}/{articles}/_search", body).ok()
        proxy.config.write_text("shadow = true")
        proxy.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "bordex_reloads_total" in exposed(proxy), "the reload")
        http("POST", f"{proxy.url}/{articles}/_search", body).ok()
        late = {"bordex_shadow_searches_total", "bordex_queue_tasks"}
        wait_for(lambda: late <= exposed(proxy).keys(), "the shadow search")
        labels = exposed(proxy)

    for expression in PANELS + ALERTS:
        names = re.findall(r"\bbordex_\w+", expression)
        assert set(names) <= labels.keys(), expression
        known = {"job", "instance"}.union(*(labels[name] for name in names))
        grouped = ",".join(re.findall(r"\b(?:by|ignoring) \(([^)]*)\)", expression))
        assert {*re.findall(r'(\w+)[=!]=?~?"', expression), *re.findall(r"\w+", grouped)} <= known, expression
    shown = " ".join(PANELS)
    assert [name for name in labels if re.sub("_(bucket|count|sum)$", "", name) not in shown] == []


@pytest.fixture(scope="module")
def promtool():
    """The one on PATH, or Debian's, unpacked rather than installed: its package would start a server."""

    def unpack(folder):
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        for package in ("promtool", "prometheus"):  # Debian 13 and 12
            if subprocess.run(["apt-get", "download", "-qq", package], cwd=folder).returncode == 0:
                break
        subprocess.run(["dpkg-deb", "-x", *folder.glob("*.deb"), folder], check=True)

    if not shutil.which("promtool") and not shutil.which("apt-get"):
        pytest.skip("needs promtool on PATH")
    program = shutil.which("promtool") or cached("promtool", unpack) / "usr/bin/promtool"

    def run(*arguments):
        result = subprocess.run([program, *arguments], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return run


@pytest.mark.extended
def test_alerts_fire_on_their_faults_only(promtool):
    promtool("check", "rules", MONITORING / "alerts.yml")
    promtool("test", "rules", Path(__file__).with_name("alerts.test.yml"))


@pytest.mark.extended
def test_the_dashboards_queries_are_promql(promtool, tmp_path):
    rules = [
        {"record": f"panel:{n}", "expr": e.replace("$__rate_interval", "5m")} for n, e in enumerate(PANELS)
    ]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")
