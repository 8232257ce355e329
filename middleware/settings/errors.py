"""The one error that is shown to users as a line, with no traceback."""


class UserError(Exception):
    """Bad input or settings. The message names the cause and, where there is one, the remedy."""
