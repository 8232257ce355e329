"""Embeddings of a query and its hits, for the method `semantic`. ONNX Runtime is imported only to load a model."""

from middleware.semantic.vectors import Embeddings, Unready

__all__ = ["Embeddings", "Unready"]
