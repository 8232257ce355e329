"""Every global setting. The reference in the docs is generated from this file."""

import base64
import ipaddress
import re
import ssl
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import NoDecode

from middleware.settings.method import MethodName
from middleware.settings.patterns import covers
from middleware.settings.profile import Matching, Profile


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("write it as HOST:PORT, such as 127.0.0.1:9280")
    return host.strip("[]"), int(port)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _address(address: str) -> str:
    host_and_port(address)
    return address


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        raise ValueError("upstream is not a URL, such as http://127.0.0.1:9200") from None


def _node(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.port == 0:
        raise ValueError("write it as a URL, such as http://127.0.0.1:9200")
    return url.rstrip("/")


def _readable(path: Path) -> Path:
    if not path.is_file():
        raise ValueError("there is no such file")
    return path


def _trusted(path: Path) -> Path:
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        raise ValueError("the file holds no PEM certificate") from None
    return path


Address = Annotated[str, AfterValidator(_address)]
File = Annotated[Path, AfterValidator(_readable)]
Split = dict[MethodName, Annotated[float, Field(ge=0, le=100)]]
SECRETS = ("password", "api_key", "admin_token", "broker")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    upstream: Annotated[tuple[Annotated[str, AfterValidator(_node)], ...], NoDecode] = Field(
        (), description="The cluster's URL, with any path prefix, or a list of its nodes."
    )
    cloud_id: str | None = Field(None, description="An Elastic Cloud ID, in place of `upstream`.")
    ca_certs: Annotated[File, AfterValidator(_trusted)] | None = Field(
        None, description="The CA bundle that signed the cluster's certificate."
    )
    verify_certs: bool = Field(True, description="Check the cluster's certificate.")
    username: str | None = Field(
        None, description="For commands. The proxy only ever uses its caller's rights."
    )
    password: SecretStr | None = Field(None, description="Goes with `username`.")
    api_key: SecretStr | None = Field(None, description="An encoded API key, in place of `username`.")

    listen: Address = Field("127.0.0.1:9280", description="The proxy's address.")
    path_prefix: str = Field(
        "", pattern=r"^(/[^/?#]+)*$", description="A prefix that clients put before paths."
    )
    tls_cert: File | None = Field(
        None, description="A certificate chain for the proxy, and for an admin port beyond loopback."
    )
    tls_key: File | None = Field(None, description="Its key, if in a file of its own.")
    admin: Address = Field("127.0.0.1:9281", description="The admin port's address.")
    admin_token: SecretStr | None = Field(
        None, description="Guards the admin port. Needed for `/batches`, and for an address beyond loopback."
    )
    processes: int = Field(1, ge=1, le=256, description="Proxy processes. Each has its own caches.")
    max_connections: int = Field(4096, ge=1, description="Client connections for each process.")
    client_timeout: float = Field(
        75, gt=0, description="Seconds that a client may idle, or stall while it sends or receives."
    )
    drain_timeout: float = Field(25, ge=0, description="Seconds that requests get to finish after SIGTERM.")

    profiles: dict[str, Profile] = Field({}, description="The enrolled indices, by name or pattern.")
    enabled: bool = Field(True, description="`false` turns all expansion off.")
    shadow: bool = Field(False, description="Answer with the original, and record what would have changed.")
    method: MethodName = Field("bordex", description="The method.")
    matching: Matching = Field("keep", description="`keep` only reorders. `widen` also finds more documents.")
    split: Split = Field({}, description="Percentages of searches for other methods. The rest get `method`.")
    sticky_header: str = Field(
        "Bordex-Client",
        description="The header that keeps a client in one arm. Without it, the query's words do.",
    )

    deadline_ms: float = Field(1000, gt=0, description="The longest wait for an expansion.")
    max_expansions: int = Field(
        128, ge=1, description="Expansions under way in each process. Searches beyond that go unexpanded."
    )
    cache_mb: int = Field(
        256, ge=0, description="Each process's caches. 0 keeps no vector, statistic or rewrite."
    )
    statistics_age: float = Field(30, ge=0, description="Seconds until term statistics are checked again.")
    page_age: int = Field(600, ge=1, description="Seconds that a first page's decision is kept.")

    broker: SecretStr | None = Field(None, description="Redis, as `redis://…`, for workers and shared state.")
    worker_wait_ms: float = Field(
        100, gt=0, description="The longest wait for the workers, after which the proxy scores by itself."
    )

    semantic_model: str | None = Field(
        None,
        min_length=1,
        description="The sentence model: a folder, or NAME[@REVISION] on Hugging Face. "
        "Unset: Xenova/all-MiniLM-L6-v2. Setting it readies a proxy for `Bordex-Method: semantic`.",
    )
    semantic_file: str | None = Field(
        None, description="The model's ONNX file. Unset: `onnx/model.onnx`; the default model's is quantised."
    )
    semantic_tokens: int = Field(256, ge=16, le=2048, description="Tokens that the model reads of a text.")
    semantic_pooling: Literal["mean", "cls"] = Field("mean", description="As the model's card says.")
    semantic_query_prefix: str = Field("", description="For models that want one, such as E5's `query: `.")
    semantic_document_prefix: str = Field("", description="Likewise, such as E5's `passage: `.")
    semantic_documents: int = Field(
        250_000, ge=1000, description="Embeddings that are kept in Redis. Beyond that, the oldest go."
    )

    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`debug` logs every search's decision."
    )
    log_queries: bool = Field(False, description="Put the query's words and the added terms in logs.")

    @model_validator(mode="before")
    @classmethod
    def _unpack_upstream(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Credentials in a URL become settings, so that they are never printed or lent to callers."""
        values = dict(values)
        urls = values.get("upstream") or _cloud_url(values.get("cloud_id"))
        if isinstance(urls, str | list | tuple):
            values["upstream"] = []
            listed = urls if isinstance(urls, str) else ",".join(map(str, urls))
            for url in filter(None, re.split(r"\s*,\s*(?=https?://)", listed)):  # a password may hold a comma
                parts = _split(url.strip())
                if parts.username:
                    values |= {"username": unquote(parts.username), "password": unquote(parts.password or "")}
                values["upstream"].append(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
        return values

    @field_validator("broker")
    @classmethod
    def _redis_url(cls, broker: SecretStr | None) -> SecretStr | None:
        if broker and urlsplit(broker.get_secret_value()).scheme not in ("redis", "rediss"):
            raise ValueError("write it as a Redis URL, such as redis://127.0.0.1:6379/0")
        return broker

    @field_validator("split")
    @classmethod
    def _at_most_all(cls, split: Split) -> Split:
        if sum(split.values()) > 100:
            raise ValueError("the percentages add up to more than 100")
        return split

    @model_validator(mode="after")
    def _whole_pairs(self) -> Self:
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key needs tls_cert")
        if self.password and not self.username:
            raise ValueError("password needs username")
        return self

    @property
    def admin_is_open(self) -> bool:
        return not is_loopback(host_and_port(self.admin)[0])

    @property
    def admin_has_tls(self) -> bool:
        return bool(self.tls_cert) and self.admin_is_open

    def profile_for(self, name: str) -> Profile | None:
        """The profile whose pattern covers this name. Of several, the most specific."""
        if name in self.profiles:
            return self.profiles[name]
        covering = [pattern for pattern in self.profiles if covers(pattern, name)]
        return self.profiles[max(covering, key=len)] if covering else None


# These shape the processes, their connections or the loaded model, so a reload can't change them.
NEED_A_RESTART = (
    *("listen", "admin", "tls_cert", "tls_key", "processes", "max_connections", "client_timeout"),
    *("cache_mb", "broker", "ca_certs", "verify_certs"),
    *(key for key in Settings.model_fields if key.startswith("semantic_")),
)


def _cloud_url(cloud_id: object) -> list[str]:
    if not cloud_id:
        return []
    try:
        domain, cluster, *_ = base64.b64decode(str(cloud_id).rpartition(":")[2] + "==").decode().split("$")
    except ValueError:
        raise ValueError("cloud_id is not an Elastic Cloud ID; copy it again from the console") from None
    return [f"https://{cluster}.{domain}"]
