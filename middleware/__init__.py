"""The proxy and the expansion pipeline."""
