"""The deployment files, each put to its own tool. No container is started."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bordex.stack.cache import conda_prefix
from bordex.stack.services import clean_environment
from middleware.settings import load
from tests.support import bordex

pytestmark = pytest.mark.extended
ROOT = Path(__file__).parents[2]


def compose(*flags, **variables):
    [program, *_] = conda_prefix("compose", "docker-compose").glob("**/docker-compose")
    command = [program, *flags, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=clean_environment(variables)))[
        "services"
    ]


def settings_of(service, monkeypatch):
    for name, value in service["environment"].items():
        monkeypatch.setenv(name, value)
    return load()


def assert_bordex_takes(arguments):
    """The options are parsed before --help is shown, so an unknown one fails."""
    result = bordex(*arguments, "--help")
    assert result.returncode == 0, result.stderr


def test_compose_is_pinned_checked_and_on_loopback():
    services = compose()
    assert set(services) == {"elasticsearch", "redis", "worker", "proxy"}
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        if "build" in service:
            assert_bordex_takes(service["command"])
        else:
            assert service["image"].rpartition(":")[2].count(".") == 2


def test_compose_opens_the_admin_port_only_with_a_token(monkeypatch):
    assert settings_of(compose()["proxy"], monkeypatch).admin == "127.0.0.1:9281"
    assert settings_of(compose(BORDEX_ADMIN_TOKEN="secret")["proxy"], monkeypatch).admin == "0.0.0.0:9281"


def test_compose_for_an_existing_cluster(monkeypatch):
    services = compose("--profile", "existing", BORDEX_UPSTREAM="https://search.example", BORDEX_EXPAND="a:b")
    assert set(services) == {"redis", "worker", "proxy-existing"}
    settings = settings_of(services["proxy-existing"], monkeypatch)
    assert (settings.upstream, settings.profiles["a"].fields) == (("https://search.example",), ("b",))


def test_kubernetes_manifests_build_and_fit_the_schema(tmp_path):
    kubectl = conda_prefix("kubectl", "kubernetes-client") / "bin/kubectl"
    built = tmp_path / "all.yaml"
    built.write_bytes(subprocess.check_output([kubectl, "kustomize", ROOT / "deploy/kubernetes"]))
    validator = Path(sys.executable).with_name("kubernetes-validate")
    report = subprocess.check_output([validator, "--strict", built], text=True)

    resources = list(yaml.safe_load_all(built.read_text()))
    assert report.count(" passed for resource ") == len(resources)
    for resource in resources:
        if resource["kind"] == "Deployment" and resource["metadata"]["name"] != "bordex-redis":
            assert_bordex_takes(resource["spec"]["template"]["spec"]["containers"][0]["args"])
    assert load(ROOT / "deploy/kubernetes/bordex.toml").profiles


def test_redis_keeps_batch_jobs_on_a_volume():
    claim, deployment, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes/redis.yaml").read_text())
    pod = deployment["spec"]["template"]["spec"]
    [volume], [container], composed = pod["volumes"], pod["containers"], compose()["redis"]
    assert volume["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
    assert container["volumeMounts"] == [{"name": volume["name"], "mountPath": "/data"}]
    assert [mount["target"] for mount in composed["volumes"]] == ["/data"]
    for flags in (container["args"], composed["command"]):
        assert flags[flags.index("--appendonly") + 1] == "yes"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
@pytest.mark.parametrize("name", ["bordex.service", "bordex-worker.service"])
def test_systemd_units_verify(name, tmp_path):
    text = (ROOT / "deploy/systemd" / name).read_text()
    (tmp_path / name).write_text(text.replace("/opt/bordex", sys.prefix))  # the program must exist
    result = subprocess.run(["systemd-analyze", "verify", tmp_path / name], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert name not in result.stderr  # an unknown key is only a warning
    [start] = [line for line in text.splitlines() if line.startswith("ExecStart=")]
    assert_bordex_takes(start.split()[1:])
