"""The index under test: its searches, reduced to ranked lists of document ids."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from bordex.formats import Query, Template
from middleware.cluster import ClusterError, Session
from middleware.cluster.session import path_of
from middleware.dsl import Search

_DISPLAY_ONLY = {"aggs", "aggregations", "highlight", "suggest", "explain", "profile", "from"}
_DISPLAY_ONLY |= {"fields", "docvalue_fields", "script_fields", "stored_fields"}
_NEEDED = "timed_out,_shards,hits.hits._id,hits.hits._score,hits.hits.fields"
_IDS_A_SEARCH = 1000


@dataclass(frozen=True)
class Target:
    session: Session
    index: str
    template: Template
    depth: int = 1000
    id_field: str = "_id"

    def search_for(self, query: Query) -> Search:
        return Search(self.index, {}, self.template.body_for(query))

    async def send(self, search: Search, **params: str) -> Any:
        path = path_of(search.target, "_search")
        return await self.session.call("POST", path, params={**search.params, **params}, body=search.body)

    async def ranking(self, search: Search) -> list[str]:
        return await self._ids(search, self.depth)

    async def present(self, documents: Collection[str]) -> set[str]:
        """Those of the documents that the index holds."""
        wanted, found = sorted(documents), set()
        for start in range(0, len(wanted), _IDS_A_SEARCH):
            query = {"terms": {self.id_field: wanted[start : start + _IDS_A_SEARCH]}}
            # One id can stand in several indices of an alias, so allow for more hits than ids.
            found.update(await self._ids(Search(self.index, {}, {"query": query}), 10 * _IDS_A_SEARCH))
        return found

    async def _ids(self, search: Search, size: int) -> list[str]:
        body = {key: value for key, value in search.body.items() if key not in _DISPLAY_ONLY}
        body |= {"size": size, "_source": False, "track_total_hits": False}
        if self.id_field != "_id":
            body["docvalue_fields"] = [self.id_field]
            if "inner_hits" not in str(search.body):  # which the engine refuses without stored fields
                body["stored_fields"] = "_none_"  # reading them is most of a deep search's cost
        answer = await self.send(Search(search.target, search.params, body), filter_path=_NEEDED)
        if answer.get("timed_out") or answer["_shards"]["successful"] < answer["_shards"]["total"]:
            raise ClusterError(500, "the results are partial: a shard failed or timed out")
        hits = answer.get("hits", {}).get("hits", [])
        if self.id_field == "_id":
            return list(dict.fromkeys(hit["_id"] for hit in hits))
        # A hit without the field still takes up its rank. Its score keeps it in the filtered answer.
        ids = (
            hit.get("fields", {}).get(self.id_field, [f"no-id-{rank}"])[0] for rank, hit in enumerate(hits, 1)
        )
        return list(dict.fromkeys(map(str, ids)))
