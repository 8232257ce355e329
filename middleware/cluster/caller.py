"""Who is asking: the headers and URL parameters that Bordex's own requests must carry."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from middleware.settings import Settings

# These describe one request's body or connection, and say nothing true about another request.
_NOT_PASSED_ON = re.compile(
    r"accept.*|content-.*|bordex-.*|host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect"
    r"|proxy-connection|proxy-authorization|range|if-.*"
)
# A gateway may carry identity in any header, so only those known not to are left out of it.
_NOT_IDENTITY = re.compile(
    r"user-agent|referer|origin|via|date|cache-control|pragma|priority|dnt|sec-.*|x-opaque-id|x-elastic-client-meta"
    r"|x-forwarded-(host|port|proto)|trace(parent|state)|baggage|b3|x-b3-.*|x-datadog-.*|x-envoy-(expected|attempt).*"
    r"|newrelic|sentry-trace|elastic-apm-traceparent|x-cloud-trace-context|.*(request|correlation|trace)-?id"
)
# The engines' own search parameters. Any other, such as a JWT, may be a credential.
_SEARCH_PARAMETERS = frozenset(
    """_source _source_excludes _source_includes allow_no_indices allow_partial_search_results analyze_wildcard
    analyzer batched_reduce_size cancel_after_time_interval ccs_minimize_roundtrips default_operator df
    docvalue_fields error_trace expand_wildcards explain filter_path force_synthetic_source format from human
    ignore_throttled ignore_unavailable include_named_queries_score index lenient max_concurrent_searches
    max_concurrent_shard_requests min_compatible_shard_node min_score phase_took pre_filter_shard_size preference
    pretty q request_cache rest_total_hits_as_int routing scroll search_pipeline search_type seq_no_primary_term size
    sort source source_content_type stats stored_fields suggest_field suggest_mode suggest_size suggest_text
    terminate_after timeout track_scores track_total_hits typed_keys verbose_pipeline version""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Caller:
    """`identity` is a digest of whatever may be a credential, and empty if there is none."""

    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    params: Mapping[str, str] = field(default_factory=dict, repr=False)
    identity: bytes = field(default=b"", repr=False)

    @classmethod
    def of_request(cls, headers: Iterable[tuple[str, str]], params: Mapping[str, str]) -> "Caller":
        passed = tuple(header for header in headers if _role(header[0]))
        foreign = {name: value for name, value in params.items() if name not in _SEARCH_PARAMETERS}
        marks = [(name.lower(), value) for name, value in passed if _role(name) == "identity"]
        if not marks and not foreign:
            return cls(passed)
        marks.sort(key=lambda mark: mark[0])
        return cls(
            passed, foreign, hashlib.blake2b(ascii((marks, foreign)).encode(), digest_size=32).digest()
        )

    @classmethod
    def of(cls, settings: Settings) -> "Caller":
        """The person who runs a command. The proxy never calls this."""
        if settings.api_key:
            return cls.of_request([("Authorization", f"ApiKey {settings.api_key.get_secret_value()}")], {})
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else ""
            basic = base64.b64encode(f"{settings.username}:{password}".encode()).decode()
            return cls.of_request([("Authorization", f"Basic {basic}")], {})
        return cls()


@lru_cache(maxsize=256)
def _role(header: str) -> str:
    name = header.lower()
    return (
        "" if _NOT_PASSED_ON.fullmatch(name) else "context" if _NOT_IDENTITY.fullmatch(name) else "identity"
    )
