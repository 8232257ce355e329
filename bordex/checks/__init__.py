"""`bordex check`: a configuration, put to the real cluster, Redis and workers."""
