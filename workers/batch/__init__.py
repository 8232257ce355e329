"""Batch jobs: chunks of queries go through an `Expander`, in the command's own process or on the workers."""
