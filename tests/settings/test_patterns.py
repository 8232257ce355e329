from fnmatch import fnmatchcase

from hypothesis import given, settings
from hypothesis import strategies as st

from middleware.settings import covers


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
@given(st.text("ab*", max_size=7), st.text("ab", max_size=7))
def test_a_star_stands_for_any_characters(pattern, name):
    assert covers(pattern, name) == fnmatchcase(name, pattern)


def test_nothing_else_is_a_wildcard():
    assert covers("logs[1]*", "logs[1]-2027")
    assert not covers("logs[1]*", "logs1")
    assert not covers("titl?*", "title")
