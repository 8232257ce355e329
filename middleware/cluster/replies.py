"""The parts of the engine's answers that Bordex reads."""

from typing import Any

from msgspec import Raw, Struct, field


class Hit(Struct, frozen=True, gc=False):
    index: str = field(name="_index")
    id: str = field(name="_id")
    score: float = field(name="_score", default=0.0)
    routing: str | None = field(name="_routing", default=None)
    version: int = field(name="_version", default=-1)
    seq_no: int = field(name="_seq_no", default=-1)
    primary_term: int = field(name="_primary_term", default=-1)


class Shards(Struct):
    total: int = 0
    successful: int = 0
    failed: int = 0


class Hits(Struct):
    hits: tuple[Hit, ...] = ()


class Found(Struct):
    """A search's answer, alone or as an item of `_msearch`."""

    shards: Shards = field(name="_shards", default_factory=Shards)
    timed_out: bool = False
    hits: Hits = field(default_factory=Hits)
    error: Any = None
    status: int | None = None


class ManyFound(Struct):
    responses: list[Found]


class Token(Struct, gc=False):
    position: int = -1
    start_offset: int = 0
    end_offset: int = 0


class Term(Struct, gc=False):
    term_freq: int = 1
    doc_freq: int = 0
    ttf: int = 0
    tokens: tuple[Token, ...] = ()


class FieldStatistics(Struct, frozen=True):
    doc_count: int = 0
    sum_ttf: int = 0
    sum_doc_freq: int = 0


class FieldVector(Struct):
    terms: dict[str, Term] = {}
    field_statistics: FieldStatistics = FieldStatistics()


class TermVectors(Struct):
    """One item of `_mtermvectors`. Its vectors are decoded when read, as they can be megabytes."""

    version: int = field(name="_version", default=-1)
    found: bool = False
    term_vectors: dict[str, Raw] = {}
    error: Any = None


class ManyTermVectors(Struct):
    docs: list[TermVectors]
