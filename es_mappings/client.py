"""The one place that chooses between the two official clients, which have the same calls."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import elasticsearch
import elasticsearch.helpers
import opensearchpy
import opensearchpy.helpers
from yarl import URL


class LoadError(Exception):
    """Loading cannot go on. The message is one line for the user."""


@dataclass(frozen=True)
class Client:
    indices: Any
    streaming_bulk: Callable[..., Iterable[tuple[bool, dict[str, Any]]]]


@contextmanager
def connect(
    hosts: Sequence[str],
    authorization: str | None = None,
    ca_certs: str | None = None,
    verify_certs: bool = True,
) -> Iterator[Client]:
    """A client for this cluster. Its errors leave the block as `LoadError`."""
    options: dict[str, Any] = {"headers": {"Authorization": authorization} if authorization else {}}
    if any(host.startswith("https:") for host in hosts):
        options |= {"verify_certs": verify_certs, "ssl_show_warn": False}
        if ca_certs and verify_certs:
            options["ca_certs"] = ca_certs
    nodes = [_with_port(host) for host in hosts]
    try:
        with (
            warnings.catch_warnings(),
            elasticsearch.Elasticsearch(nodes, request_timeout=120, **options) as es,
        ):
            warnings.simplefilter("ignore", elasticsearch.ElasticsearchWarning)
            meta = es.transport.perform_request("HEAD", "/", headers=options["headers"]).meta
            if meta.status == 401:
                raise LoadError("the cluster answered 401: set username and password, or api_key")
            if "X-Elastic-Product" in meta.headers:
                yield Client(es.indices, lambda *a, **k: elasticsearch.helpers.streaming_bulk(es, *a, **k))
            else:
                with closing(opensearchpy.OpenSearch(nodes, timeout=120, **options)) as other:
                    bulk: Any = opensearchpy.helpers.streaming_bulk
                    yield Client(other.indices, lambda *a, **k: bulk(other, *a, **k))
    except (elasticsearch.TransportError, opensearchpy.ConnectionError) as error:
        raise LoadError(f"cannot reach the cluster at {', '.join(hosts)}: {error}") from error
    except elasticsearch.ApiError as error:
        raise LoadError(f"the cluster answered {error.status_code}: {reason(error.body)}") from error
    except opensearchpy.TransportError as error:
        raise LoadError(f"the cluster answered {error.status_code}: {reason(error.info)}") from error


def _with_port(host: str) -> str:
    """The clients want a port, or assume 9200, where a URL means its scheme's."""
    url = URL(host)
    return f"{url.scheme}://{url.host_subcomponent}:{url.port}{url.raw_path.rstrip('/')}"


def reason(answer: object) -> str:
    """The innermost cause in one of the engine's error bodies."""
    while isinstance(answer, dict) and (inner := answer.get("error") or answer.get("caused_by")):
        answer = inner
    text = answer.get("reason") or answer.get("type") if isinstance(answer, dict) else answer
    return " ".join(str(text or "no reason given").split())[:300]
