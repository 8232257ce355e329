"""The documents, the users and the search of the security tests."""

import hashlib
import json
import os
from base64 import b64encode
from uuid import uuid4

from bordex.stack import wait_for
from tests.support import basic, corpus, http

PASSWORD = "open-sesame-4711"
ADMIN = basic("elastic", PASSWORD)
PROFILE = '[profiles."test-*"]\nfields = ["text", "notes"]\n'
_TEXT = {"type": "text", "term_vector": "yes"}
MAPPINGS = {"properties": {"text": _TEXT, "notes": _TEXT, "tenant": {"type": "keyword"}}}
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


class Realm:
    """Users in the engine's files. The minimal build cannot create the index behind the user and key APIs."""

    def __init__(self, service):
        self.url, self.config, self.roles = service.url, service.folder / "config", {}
        salt = os.urandom(32)
        key = hashlib.pbkdf2_hmac("sha512", PASSWORD.encode(), salt, 10000, 32)
        self.hash = f"{{PBKDF2}}10000${b64encode(salt).decode()}${b64encode(key).decode()}"

    def put_user(self, name, whole=(), **limits):
        """A user with only `read`, under these limits except in the indices `whole`."""
        # The engine does not say when it has reloaded, so each version grants a name that can be asked about.
        version = f"version-{uuid4().hex}"
        grants = [{"names": ["test-*"], **limits}, {"names": [version, *whole]}]
        self.roles[name] = {"indices": [grant | {"privileges": ["read"]} for grant in grants]}
        self._write("roles.yml", (f"{user}: {json.dumps(role)}" for user, role in self.roles.items()))
        self._write("users_roles", (f"{user}:{user}" for user in self.roles))
        self._write("users", (f"{user}:{self.hash}" for user in self.roles))
        wait_for(lambda: version in self._privileges(name), f"the user {name}")

    def _privileges(self, name):
        # A role that is asked about while its file reloads can stay cached as empty for good.
        http("POST", f"{self.url}/_security/role/{name}/_clear_cache", headers=ADMIN)
        return http("GET", f"{self.url}/_security/user/_privileges", headers=login(name)).text

    def _write(self, name, lines):
        draft = self.config / "draft"
        draft.write_text("".join(f"{line}\n" for line in lines))
        draft.chmod(0o644)
        draft.replace(self.config / name)


def login(name):
    return basic(name, PASSWORD)


def search(url, index, headers, **more):
    return http("POST", f"{url}/{index}/_search", SEARCH | more, headers=headers)


def explain(url, index, headers):
    return http("POST", f"{url}/{index}/_bordex/explain", SEARCH, headers=headers)


def marks_in(response):
    """Whose marks appear anywhere in an answer."""
    return {owner for owner, word in MARKS.items() if word in response.text}
