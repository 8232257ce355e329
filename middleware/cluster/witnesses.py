"""Whether an index is still the one that the caches know by its name.

Sequence numbers start again in a recreated index, so only its UUID tells. No API shows that to a user who may only
read, but a version conflict names it: so one hit of each index is asked for in a version that can't exist.
"""

from collections.abc import Iterable, Sequence

from middleware.cluster import items
from middleware.cluster.errors import ClusterError, Outdated, root_cause
from middleware.cluster.replies import Hit, TermVectors
from middleware.cluster.targets import Target

_NO_SUCH_VERSION = 2**62


class Witnesses:
    """Send `items` in an `_mtermvectors` request, and give their answers to `agree`."""

    def __init__(self, target: Target, hits: Iterable[Hit]) -> None:
        by_index = {hit.index: hit for hit in hits}
        self.indices = list(by_index)
        fields = [next(iter(target.fields))]
        self.items = [
            items.stored(target.address(index), hit, fields, version=_NO_SUCH_VERSION)
            for index, hit in by_index.items()
        ]

    def agree(self, known: dict[str, str], answers: Sequence[TermVectors]) -> bool:
        """Learns or checks the UUIDs. False if that can't be done, as when a witness has just been deleted."""
        uuids = [_uuid_in(answer) for answer in answers[: len(self.items)]]
        for index, uuid in zip(self.indices, uuids, strict=True):
            if uuid and known.setdefault(index, uuid) != uuid:
                raise Outdated
        return all(uuids)


def _uuid_in(answer: TermVectors) -> str | None:
    cause = root_cause(answer.error)
    if answer.error and cause.get("type") != "version_conflict_engine_exception":
        raise ClusterError.of_error(answer.error)
    return cause.get("index_uuid")
