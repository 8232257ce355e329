"""Elasticsearch with security on, and users who see different documents and fields."""

import os

import pytest

from bordex import stack
from tests.security.world import ADMIN, MAPPINGS, PASSWORD, PROFILE, USERS, Realm, documents
from tests.support import make_index, serve


@pytest.fixture(scope="package")
def realm():
    choice = os.environ.get("BORDEX_TEST_ENGINE", "")
    flavour = choice if choice.startswith("elasticsearch-") else "elasticsearch-8"
    with stack.engine(
        flavour, password=PASSWORD, settings={"resource.reload.interval.high": "100ms"}
    ) as service:
        realm = Realm(service)
        for name, limits in USERS.items():
            realm.put_user(name, **limits)
        yield realm


@pytest.fixture(scope="package")
def secured(realm):
    return realm.url


@pytest.fixture(scope="package")
def index(secured):
    return make_index(secured, documents(), MAPPINGS, shards=2, headers=ADMIN)


@pytest.fixture(scope="package")
def proxy(secured, broker, worker):
    """It holds the superuser's credentials, for commands, and must never lend them to a caller."""
    env = {"BORDEX_LOG_LEVEL": "debug", "BORDEX_USERNAME": "elastic", "BORDEX_PASSWORD": PASSWORD}
    with serve(
        secured, "--broker", broker, config=PROFILE, env=env | {"BORDEX_WORKER_WAIT_MS": "5000"}
    ) as service:
        yield service
