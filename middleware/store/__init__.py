"""Bounded caches, in the process and in Redis."""
