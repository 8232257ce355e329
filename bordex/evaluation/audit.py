"""Judgments against the index: what can't be scored is named and left out."""

from bordex.evaluation.target import Target
from bordex.formats.judged import Judged
from middleware.cluster import ClusterError
from middleware.settings import UserError


async def audit(judged: Judged, target: Target, min_grade: float = 1) -> Judged:
    """Keep the relevant documents that the index holds, and the queries that have one."""
    named = {document for grades in judged.qrels.values() for document in grades}
    try:
        present = await target.present(named)
    except ClusterError as error:
        raise UserError(f"cannot look up the judged documents in {target.index}: {error}") from error
    if not present:
        raise UserError(
            f"none of the {len(named)} judged documents, such as {min(named)!r}, is in {target.index} "
            f"by {target.id_field}; if their ids are in another field, name it with --id-field"
        )
    qrels = {
        query: {
            document: grade
            for document, grade in grades.items()
            if grade >= min_grade and document in present
        }
        for query, grades in judged.qrels.items()
    }
    notes = {
        "Judged documents that the index lacks, left out": sorted(named - present),
        "Queries with no relevant document in the index, left out": [id for id in qrels if not qrels[id]],
    }
    qrels = {query: grades for query, grades in qrels.items() if grades}
    if not qrels:
        raise UserError(f"no document in {target.index} has a grade of {min_grade:g} or more (--min-grade)")
    queries = {id: judged.queries[id] for id in qrels}
    return Judged(queries, qrels, judged.notes | {kind: names for kind, names in notes.items() if names})
