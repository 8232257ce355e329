"""The queues' names. Each kind of work has its own, so that a search never waits behind a batch."""

SEARCH = "bordex.search"
BATCH = "bordex.batch"
EMBED = "bordex.embed"
QUEUES = {"search": SEARCH, "batch": BATCH, "embed": EMBED}
