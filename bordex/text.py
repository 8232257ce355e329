"""Users' text, made safe for a terminal."""


def printable(text: str) -> str:
    """On one line, with control characters spelt out."""
    return "".join(
        letter if letter.isprintable() else " " if letter.isspace() else ascii(letter)[1:-1]
        for letter in text
    )
