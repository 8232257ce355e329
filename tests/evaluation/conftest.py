import csv

import pytest

from tests.support import TOPICS, corpus


@pytest.fixture(scope="session")
def rows():
    """Two one-word queries for each topic, to which all of the topic's documents are relevant."""
    return [
        (word, document["_id"], 1)
        for topic, words in TOPICS.items()
        for word in words[:2]
        for document in corpus()
        if document["topic"] == topic
    ]


@pytest.fixture(scope="session")
def sheet(tmp_path_factory):
    def write(rows):
        path = tmp_path_factory.mktemp("judgments") / "sheet.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("query", "doc_id", "rating"), *rows])
        return path

    return write
