"""Which content each version of a document has, so that a search needn't read its hits' text again.

As with term vectors, the key is the sequence number that the caller's own first pass has just shown, and the
index's UUID. The search goes on to read term vectors, which checks that UUID and starts again if it has changed.
"""

from collections.abc import Hashable, Sequence

from middleware.cluster import Hit
from middleware.cluster.view import View
from middleware.semantic.model import Model
from middleware.semantic.texts import read_texts
from middleware.store.lru import ByteCache

_BYTES_PER_VERSION = 520


class Contents:
    def __init__(self, model: Model, capacity: int) -> None:
        self._model = model
        self._names: ByteCache[Hashable, str] = ByteCache(capacity)

    async def recall(self, view: View, hits: Sequence[Hit]) -> dict[Hit, str]:
        """The names of the embeddings of those hits whose text has been read."""
        # Nested documents are read without a check of the UUID.
        if any(field.nested for field in view.target.fields.values()) and not await view.confirm(hits):
            return {}
        scopes = dict.fromkeys((_scope(view, is_own=True), _scope(view, is_own=False)))
        names = {}
        for hit in hits:
            for scope in scopes:
                if (name := self._names.get(_key(view, scope, hit))) is not None:
                    names[hit] = name
        return names

    async def read(self, view: View, hits: Sequence[Hit]) -> tuple[dict[Hit, str], dict[str, str]]:
        """Each hit's name, and the text of each name. A document that has just changed is left out."""
        lasting = await view.confirm(hits)
        scopes = {is_own: _scope(view, is_own) for is_own in (True, False)}
        names, excerpts = {}, {}
        for hit, text in (await read_texts(view.session, view.target, hits)).items():
            excerpt = self._model.excerpt(text.words)
            name = names[hit] = self._model.name_of(excerpt)
            if excerpt:
                excerpts[name] = excerpt
            if lasting and hit.seq_no >= 0:
                self._names.put(_key(view, scopes[text.is_own], hit), name, _BYTES_PER_VERSION + len(hit.id))
        return names, excerpts


def _scope(view: View, is_own: bool) -> Hashable:
    """Who may share the text, and which fields it is made of."""
    target = view.target
    audience = target.audience if is_own else view.session.caller.identity
    return ascii((is_own, audience, target.fields, target.profile.text_from))  # a string keeps its hash


def _key(view: View, scope: Hashable, hit: Hit) -> Hashable:
    return scope, view.corpus.uuids.get(hit.index), hit.id, hit.routing, hit.seq_no, hit.primary_term
