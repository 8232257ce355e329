"""The engines' patterns for index and field names, in which the star is the only wildcard."""


def covers(pattern: str, name: str) -> bool:
    """Not `fnmatch`: callers send patterns, and it compiles and keeps each one, however long."""
    first, star, rest = pattern.partition("*")
    if not star:
        return pattern == name
    middle, _, last = rest.rpartition("*")
    start, end = len(first), len(name) - len(last)
    if start > end or not name.startswith(first) or not name.endswith(last):
        return False
    for piece in filter(None, middle.split("*")):
        found = name.find(piece, start, end)
        if found < 0:
            return False
        start = found + len(piece)
    return True
