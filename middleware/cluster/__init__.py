"""The one way to the engine: requests as the caller, term vectors and statistics."""

from middleware.cluster.caller import Caller
from middleware.cluster.errors import ClusterError
from middleware.cluster.replies import Hit
from middleware.cluster.session import Cluster, Session

__all__ = ["Caller", "Cluster", "ClusterError", "Hit", "Session"]
