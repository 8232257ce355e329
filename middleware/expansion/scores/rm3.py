import numpy as np

from middleware.expansion.arrays import Floats, best_first
from middleware.expansion.table import Table
from middleware.settings import Method


def score(table: Table, method: Method) -> Floats:
    """The relevance model: Σ p · P(t | d).

    As in Anserini, a document's model P(t | d) is made of its `terms` most frequent terms, leaving out
    those in more than `max_document_share` of the index.

    Lavrenko and Croft, "Relevance-based language models", 2001.
    """
    tf = table.tf * (table.df <= method.max_document_share * table.documents)
    np.put_along_axis(tf, best_first(tf)[:, method.terms :], 0, axis=1)
    return table.mean(tf / np.maximum(tf.sum(axis=1, keepdims=True), 1))
