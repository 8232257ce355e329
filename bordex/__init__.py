"""The command line: wiring, the local stack, evaluation and its report."""
