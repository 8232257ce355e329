"""Expands many queries ahead of time, here or on the workers. docs/batches.md has an example."""

from bordex.batches.api import Batch, Batches, Result, open_batches
from bordex.batches.output import Summary
from workers.batch.spec import Pace

__all__ = ["Batch", "Batches", "Pace", "Result", "Summary", "open_batches"]
