"""Why a search is relayed as it came, and the limits past which it is."""

MAX_JSON_DEPTH = 100
MAX_QUERY_DEPTH = 30
MAX_CLAUSES = 1024
MAX_WORDS = 512
MAX_CHARACTERS = 8192

REASONS = {
    "malformed": "The body is not one strict JSON object, or it repeats a key.",
    "too_deep": f"The JSON nests over {MAX_JSON_DEPTH} levels, or the query over {MAX_QUERY_DEPTH}.",
    "too_many_clauses": f"The query has over {MAX_CLAUSES:,} scoring clauses.",
    "too_many_words": f"The text has over {MAX_WORDS} words or {MAX_CHARACTERS:,} characters.",
    "no_text_query": "No scoring clause searches an enrolled field for words.",
    "empty_query": "The text has no letters or digits.",
    "ambiguous": "Clauses on enrolled fields carry different words, or `q` comes with a query in the body.",
    "query_syntax": "The query string uses operators, wildcards, quotes or several fields.",
    "search_as_you_type": "The words are only searched as a prefix.",
    "never_expand": "The text has a word or phrase from the profile's `never_expand`.",
    "not_ranked": "A count, `size: 0` or a field sort, with a query that isn't widened.",
    "sampled": "A sampler aggregation picks documents by score, so new scores would change its buckets.",
    "min_score": "New scores would change which documents pass `min_score`.",
    "terminate_after": "The request stops early, with `terminate_after`.",
    "scroll": "The request is a scroll, or a slice of an export.",
    "hybrid": "Vector search, a retriever or a search pipeline takes part in the ranking.",
    "unsupported": "The request has a form that can't be rewritten exactly, such as `?source=`.",
}


class Skip(Exception):
    """The search goes to the cluster untouched. `reason` is the code for `Bordex-Reason`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
