"""A client that sniffs asks the cluster for its nodes' addresses. It is given the proxy's, so that it stays."""

import msgspec
from aiohttp import web

from middleware.dsl import dump
from middleware.proxy.relay import Exchange


async def answer_nodes(exchange: Exchange) -> web.StreamResponse:
    answer = await exchange.send(repeatable=True)
    await answer.finish()
    try:
        listing = msgspec.json.decode(answer.unpacked())
        addresses = [node["http"] for node in listing["nodes"].values() if "http" in node]
    except (msgspec.DecodeError, KeyError, TypeError):
        return await exchange.respond(answer)
    url = exchange.request.url  # as the client called us, which is right behind a load balancer too
    here = f"{url.host_subcomponent}:{url.port}"
    for http in addresses:
        http |= {"publish_address": here, "bound_address": [here]}
    return await exchange.respond(answer, body=dump(listing))
