"""`_msearch`: each item is decided alone, and those that aren't rewritten keep their bytes."""

from collections.abc import Mapping
from typing import Any

import msgspec

from middleware.cluster import ClusterError
from middleware.cluster.replies import Shards
from middleware.decision import Decision
from middleware.dsl import Search, Skip, dump, parse
from middleware.proxy.policy import Policy, Visit
from middleware.proxy.relay import Answer, Exchange

MAX_ITEMS = 256


class _Item(msgspec.Struct):
    error: Any = None
    shards: Shards = msgspec.field(name="_shards", default_factory=Shards)


class _Items(msgspec.Struct):
    responses: list[_Item] = []


def read_items(
    body: bytes, target: str, params: Mapping[str, str]
) -> tuple[list[bytes], list[Search | Skip]]:
    """The body's lines, and a search for each pair of them."""
    lines = body.split(b"\n", 2 * MAX_ITEMS + 1)
    if b"\n" in lines[-1]:
        raise Skip("too_large")
    # Engines disagree on whether an empty first line is a header.
    if len(lines) < 3 or lines[-1] or not lines[0] or "source" in params:
        raise Skip("malformed")
    return lines, [
        _search(header, item, target, params)
        for header, item in zip(lines[:-1:2], lines[1:-1:2], strict=False)
    ]


def _search(header: bytes, body: bytes, target: str, params: Mapping[str, str]) -> Search | Skip:
    try:
        options = {**params, **{name: _text(value) for name, value in parse(header.strip()).items()}}
        return Search(options.pop("indices", options.pop("index", target)), options, parse(body))
    except Skip as skip:
        return skip


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return value if isinstance(value, str) else dump(value).decode()


async def answer_msearch(
    exchange: Exchange, lines: list[bytes], searches: list[Search | Skip], visit: Visit, policy: Policy
) -> tuple[list[Decision], Answer]:
    """An item whose rewrite fails gets its original, and all are sent again. After that, all get theirs."""
    decisions = await policy.decide(searches, visit)
    for is_last in (False, True):
        rewritten = [place for place, decision in enumerate(decisions) if decision.status == "expanded"]
        if not rewritten:
            break
        sent = list(lines)
        for place in rewritten:
            sent[2 * place + 1] = dump(decisions[place].search.body)
        try:
            answer = await exchange.send_instead(b"\n".join(sent))
            await answer.finish()
            refused = _refused(answer, rewritten, len(searches))
        except ClusterError:
            refused = rewritten
        if not refused:
            return decisions, answer
        for place in rewritten if is_last else refused:
            job = visit.jobs[place]
            decisions[place] = Decision.unexpanded(job.search, "rewrite_refused", decisions[place].method)
            policy.remember(job, visit, decisions[place])
    return decisions, await exchange.send(repeatable=True)


def _refused(answer: Answer, rewritten: list[int], total: int) -> list[int]:
    if not answer.response.ok:
        return rewritten
    try:
        items = msgspec.json.decode(answer.unpacked(), type=_Items).responses
    except msgspec.DecodeError:
        return []  # the caller asked for YAML or CBOR
    if len(items) != total:  # `filter_path` has dropped items: those with nothing but an error, or no hits
        return rewritten if any(item.error for item in items) else []
    return [place for place in rewritten if items[place].error or items[place].shards.failed]
