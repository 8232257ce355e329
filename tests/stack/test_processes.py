"""Services restart in place, and never outlive the program that started them."""

import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from redis import Redis

from bordex import stack
from middleware.settings import UserError
from tests.support.programs import alive

PARENT = """
import signal
from bordex.stack import Service
from bordex.stack.process import scratch
signal.signal(signal.SIGINT, signal.default_int_handler)
with scratch("test") as folder:
    command = ["sh", "-c", "trap '' TERM; sleep 300 & touch up; wait"]  # a stubborn child with its own child
    with Service(name="sleep", command=command, folder=folder, ready=(folder / "up").exists).running():
        print(folder, flush=True)
        signal.pause()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_nothing_outlives_the_parent(number):
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE, text=True) as parent:
        folder = Path(parent.stdout.readline().strip())
        family = psutil.Process(parent.pid).children(recursive=True)
        assert len(family) >= 2
        parent.send_signal(number)
    stack.wait_for(lambda: not any(map(alive, family)) and not folder.exists(), "the clean-up", 20)


def test_a_service_restarts_on_the_same_port_and_data():
    with stack.redis() as server:
        Redis.from_url(server.url).set("kept", 1)
        first = server.pid
        server.signal(signal.SIGSTOP)
        server.stop()
        assert not psutil.pid_exists(first)
        server.start()
        assert Redis.from_url(server.url).get("kept") == b"1"


def test_a_proxy_leaves_no_temporary_folder(engine):
    with stack.proxy(engine, "--expand", "test-*:text") as proxy:
        [process] = psutil.Process(proxy.pid).children()
        [socket] = {Path(each.laddr) for each in process.net_connections("unix") if each.laddr}
        assert socket.exists()
    assert not socket.parent.exists()


def test_a_failed_start_shows_the_log():
    with (
        pytest.raises(UserError, match=r"(?s)Redis did not start.*no-such-option"),
        stack.redis("--no-such-option"),
    ):
        pass
