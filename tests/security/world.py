"""The documents, the users and the search of the security tests."""

from tests.support import basic, corpus, http

PASSWORD = "open-sesame-4711"
ADMIN = basic("elastic", PASSWORD)
PROFILE = '[profiles."test-*"]\nfields = ["text", "notes"]\n'
SEARCH = {"query": {"multi_match": {"query": "aircraft wing", "fields": ["text", "notes"]}}}

# Words that feedback is sure to find: one for each tenant's documents, and one for the field `notes`.
MARKS = {"acme": "airship", "globex": "biplane", "initech": "seaplane", "notes": "parachute"}

USERS = {
    "reader": {},
    "acme": {"query": {"term": {"tenant": "acme"}}},
    "globex": {"query": {"term": {"tenant": "globex"}}},
    "no-notes": {"field_security": {"grant": ["*"], "except": ["notes"]}},
}


def documents():
    for document in corpus():
        notes = document["title"]
        if document["topic"] == "aviation":
            document["text"] += f" {MARKS[document['tenant']]}" * 5
            notes += " aircraft" + f" {MARKS['notes']}" * 3
        yield {key: document[key] for key in ("_id", "text", "tenant")} | {"notes": notes}


def put_user(engine, name, **limits):
    """A user with the `read` privilege and nothing else."""
    role = {"indices": [{"names": ["test-*"], "privileges": ["read"], **limits}]}
    http("PUT", f"{engine}/_security/role/{name}", role, headers=ADMIN).ok()
    http(
        "PUT", f"{engine}/_security/user/{name}", {"password": PASSWORD, "roles": [name]}, headers=ADMIN
    ).ok()


def login(name):
    return basic(name, PASSWORD)


def search(url, index, headers, **more):
    return http("POST", f"{url}/{index}/_search", SEARCH | more, headers=headers)


def explain(url, index, headers):
    return http("POST", f"{url}/{index}/_bordex/explain", SEARCH, headers=headers)


def marks_in(response):
    """Whose marks appear anywhere in an answer."""
    return {owner for owner, word in MARKS.items() if word in response.text}
