"""Indices and requests in the shapes that popular frameworks use. None of the frameworks is run."""

from collections.abc import Callable
from dataclasses import dataclass, field

TEXT = {"type": "text"}
KEYWORD = {"type": "keyword"}
FACETS = {"tenant": {"terms": {"field": "tenant"}}}
RECENT = {"range": {"year": {"gte": 2017}}}
EDGES = {"type": "edge_ngram", "min_gram": 1, "max_gram": 15}


@dataclass
class Framework:
    pattern: str  # its profile in docs/requests.md
    properties: dict
    document: Callable
    request: Callable
    widens: bool
    analysis: dict = field(default_factory=dict)
    params: dict = field(default_factory=dict)


def chain(*filters):
    return {"tokenizer": "standard", "filter": ["lowercase", *filters]}


def searchkick_request(words):
    def clauses(name, weight):
        exact = {"query": words, "operator": "and", "boost": 10 * weight}
        fuzzy = exact | {"boost": weight, "fuzziness": 1, "prefix_length": 0, "max_expansions": 3}
        analyzers = ("searchkick_search", "searchkick_search2")
        return [
            {"match": {name: one | {"analyzer": analyzer}}}
            for one in (exact, fuzzy)
            for analyzer in analyzers
        ]

    text = {"dis_max": {"queries": clauses("name.analyzed", 3) + clauses("description.analyzed", 1)}}
    counted = {
        "query": {"match": {"conversions.query": words}},
        "field_value_factor": {"field": "conversions.count"},
    }
    converted = {"function_score": counted | {"boost_mode": "replace"}}
    conversions = {"nested": {"path": "conversions", "score_mode": "sum", "query": converted}}
    query = {"bool": {"must": {"bool": {"should": [text]}}, "should": [conversions]}}
    boosted = {"query": query, "functions": [{"filter": {"term": {"tenant": "acme"}}, "weight": 2}]}
    return {
        "query": {"bool": {"must": {"function_score": boosted | {"score_mode": "sum"}}, "filter": [RECENT]}},
        "highlight": {"fields": {"name.analyzed": {}}, "fragment_size": 0},
        "timeout": "11s",
        "_source": False,
    }


def elasticpress_request(words):
    fields = ["post_title^2", "post_excerpt^1", "post_content^1", "terms.category.name^1"]
    shared = {"query": words, "fields": fields}
    clauses = [
        shared | {"type": "phrase", "boost": 3},
        shared | {"operator": "and", "boost": 1, "fuzziness": "auto"},
        shared | {"type": "cross_fields", "operator": "and", "analyzer": "standard", "tie_breaker": 0.5},
    ]
    text = {"bool": {"should": [{"multi_match": clause} for clause in clauses]}}
    kinds = [
        {"bool": {"must": [text], "filter": [{"match": {"post_type.raw": kind}}]}}
        for kind in ("post", "page")
    ]
    decay = {
        "exp": {"post_date_gmt": {"origin": "2025-01-01", "scale": "900d", "decay": 0.25, "offset": "7d"}}
    }
    scored = {
        "query": {"bool": {"should": kinds}},
        "functions": [decay, {"weight": 0.001}],
        "score_mode": "sum",
    }
    return {
        "sort": [{"_score": {"order": "desc"}}],
        "query": {"function_score": scored | {"boost_mode": "multiply"}},
        "post_filter": {"bool": {"must": [{"terms": {"post_status": ["publish"]}}]}},
    }


def wagtail_request(words):
    text = {"multi_match": {"query": words, "fields": ["_all_text", "_all_text_boost_2_0^2.0"]}}
    return {
        "query": {"bool": {"must": text, "filter": [{"match": {"content_type": "blog.BlogPage"}}, RECENT]}}
    }


def django_haystack_request(words):
    options = {
        "default_field": "text",
        "default_operator": "AND",
        "analyze_wildcard": True,
        "fuzziness": "AUTO",
    }
    narrowed = [{"terms": {"django_ct": ["notes.note"]}}, {"query_string": {"query": "year:[2016 TO *]"}}]
    text = {"query_string": {"query": f"({words})", **options}}
    return {
        "query": {"bool": {"must": text, "filter": {"bool": {"must": narrowed}}}},
        "highlight": {"fields": {"text": {}}},
        "suggest": {"suggest": {"text": words, "term": {"field": "text"}}},
    }


def deepset_haystack_request(words):
    text = {"multi_match": {"query": words, "fuzziness": "AUTO", "type": "most_fields", "operator": "OR"}}
    return {"query": {"bool": {"must": [text], "filter": {"bool": {"must": RECENT}}}}}


def searchkit_request(words):
    def clause(weight, **options):
        return {"multi_match": {"query": words, "fields": [f"title^{3 * weight}", "plot"], **options}}

    loose = {"bool": {"should": [clause(1, fuzziness="AUTO:4,8"), clause(0.5, type="bool_prefix")]}}
    return {
        "query": {
            "bool": {"filter": [RECENT], "must": {"bool": {"should": [loose, clause(2, type="phrase")]}}}
        },
        "_source": {"includes": ["title"]},
        "highlight": {
            "pre_tags": ["<em>"],
            "post_tags": ["</em>"],
            "fields": {"title": {"number_of_fragments": 0}},
        },
    }


def langchain_request(words):
    return {"query": {"bool": {"must": [{"match": {"text": {"query": words}}}], "filter": []}}}


SEARCHKICK_FIELD = KEYWORD | {
    "ignore_above": 30000,
    "fields": {
        "analyzed": TEXT | {"analyzer": "searchkick_index"},
        "word_start": TEXT | {"analyzer": "searchkick_word_start_index"},
    },
}
WORDPRESS_FIELD = TEXT | {"fields": {"raw": KEYWORD}}

FRAMEWORKS = {
    "Searchkick": Framework(
        "products_*",
        {
            "name": SEARCHKICK_FIELD,
            "description": SEARCHKICK_FIELD,
            "conversions": {"type": "nested", "properties": {"query": KEYWORD, "count": {"type": "integer"}}},
        },
        lambda doc: {
            "name": doc["title"],
            "description": doc["text"],
            "conversions": [{"query": doc["title"].lower(), "count": 3}],
        },
        searchkick_request,
        widens=False,
        analysis={
            "analyzer": {
                "searchkick_index": chain("asciifolding", "glued_pairs", "stems"),
                "searchkick_search": chain("asciifolding", "only_glued_pairs", "stems"),
                "searchkick_search2": chain("asciifolding", "stems"),
                "searchkick_word_start_index": chain("edges"),
            },
            "filter": {
                "glued_pairs": {"type": "shingle", "token_separator": ""},
                "only_glued_pairs": {
                    "type": "shingle",
                    "token_separator": "",
                    "output_unigrams": False,
                    "output_unigrams_if_no_shingles": True,
                },
                "stems": {"type": "snowball", "language": "English"},
                "edges": EDGES,
            },
        },
    ),
    "ElasticPress": Framework(
        "*-post-*",
        {
            "post_title": WORDPRESS_FIELD,
            "post_excerpt": TEXT,
            "post_content": TEXT,
            "post_type": WORDPRESS_FIELD,
            "post_status": KEYWORD,
            "post_date_gmt": {"type": "date"},
        },
        lambda doc: {
            "post_title": doc["title"],
            "post_excerpt": "",
            "post_content": f"<p>{doc['text']}</p>",
            "post_type": "page" if doc["year"] % 3 == 0 else "post",
            "post_status": "publish",
            "post_date_gmt": f"{doc['year']}-06-01",
            "terms": {"category": [{"name": doc["topic"]}]},
        },
        elasticpress_request,
        widens=False,
        analysis={
            "analyzer": {"default": chain("parts", "stop", "stems") | {"char_filter": ["html_strip"]}},
            "filter": {
                "parts": {"type": "word_delimiter", "preserve_original": True},
                "stems": {"type": "snowball", "language": "english"},
            },
        },
    ),
    "Wagtail": Framework(
        "wagtail__wagtailcore_page*",
        {
            "pk": KEYWORD | {"store": True},
            "content_type": KEYWORD,
            "title": TEXT | {"copy_to": ["_all_text", "_all_text_boost_2_0"]},
            "blog_blogpage__body": TEXT | {"copy_to": "_all_text"},
            "_all_text": TEXT,
            "_all_text_boost_2_0": TEXT,
            "_edgengrams": TEXT | {"analyzer": "edges", "search_analyzer": "standard"},
        },
        lambda doc: {
            "pk": doc["_id"],
            "content_type": ["blog.BlogPage", "wagtailcore.Page"],
            "title": doc["title"],
            "blog_blogpage__body": doc["text"].split(". "),
            "_edgengrams": [doc["title"]],
        },
        wagtail_request,
        widens=True,
        analysis={"analyzer": {"edges": chain("edges")}, "filter": {"edges": EDGES}},
        params={"_source": "false", "stored_fields": "pk"},
    ),
    "Django Haystack": Framework(
        "haystack",
        {"text": TEXT | {"analyzer": "snowball"}, "django_ct": KEYWORD},
        lambda doc: {"text": f"{doc['title']}\n{doc['text']}", "django_ct": "notes.note"},
        django_haystack_request,
        widens=False,
        params={"_source": "true"},
    ),
    "deepset Haystack": Framework(
        "default",
        {"id": KEYWORD, "content": TEXT},
        lambda doc: {"id": doc["_id"], "content": doc["text"], "blob": None, "score": None},
        deepset_haystack_request,
        widens=True,
    ),
    "Searchkit": Framework(
        "movies",
        {"title": TEXT | {"fields": {"keyword": KEYWORD}}, "plot": TEXT},
        lambda doc: {"title": doc["title"], "plot": doc["text"]},
        searchkit_request,
        widens=True,
    ),
    "LangChain": Framework(
        "langchain*",
        {"text": TEXT},
        lambda doc: {"text": doc["text"], "metadata": {"source": doc["title"]}},
        langchain_request,
        widens=True,
        params={"_source_includes": "metadata,text"},
    ),
}
