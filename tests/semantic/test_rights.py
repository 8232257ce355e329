"""A similarity tells of a document's text, so it too is made only of what the caller may read."""

import pytest
from redis import Redis

from middleware.semantic.model import Model
from middleware.settings import Settings
from tests.security.conftest import realm, secured  # noqa: F401
from tests.security.world import ADMIN, PASSWORD, login
from tests.semantic.world import WORDS, documents, embedded, query, similarities
from tests.support import make_index, serve

pytestmark = [pytest.mark.contract, pytest.mark.extended]

TEXT = {"type": "text", "term_vector": "yes"}
COPIED = TEXT | {"copy_to": "content"}
MAPPINGS = {"properties": {"text": COPIED, "notes": COPIED, "content": TEXT}}
NOTE = "A secret about pianos"


@pytest.mark.parametrize("fields", ["text,notes", "content"])
def test_a_hidden_field_is_not_in_the_embedding(secured, broker, worker, fields):  # noqa: F811
    model, noted = Model(Settings()), [document | {"notes": NOTE} for document in documents()]
    index, body = make_index(secured, noted, MAPPINGS, headers=ADMIN), query(field=fields.split(",")[0])
    texts = {"reader": f"{NOTE} {noted[0]['text']}", "no-notes": noted[0]["text"]}
    with serve(secured, "--broker", broker, "--method", "semantic", "--expand", f"{index}:{fields}") as proxy:
        for user in [*texts, *texts]:  # each after the other has warmed the caches
            cosine = model.embed_document(texts[user]) @ model.embed_query(WORDS)
            found = similarities(embedded(proxy, index, body, **login(user)))
            assert found["cat0"] == pytest.approx(cosine, abs=0.003), user
    with Redis.from_url(broker) as redis:
        kept = b"".join(key + (redis.get(key) or b"") for key in redis.keys("bordex:[et]*:*"))
    assert kept and NOTE.encode() not in kept and PASSWORD.encode() not in kept
