"""The errors that lowgate reports as a message instead of a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that the user can mend. The message names the cause and the remedy."""


class DivergenceError(RuntimeError):
    """Training's numbers blew up."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """Word a complaint about a misspelt name, with the nearest valid one."""
    choices = list(valid)
    shown = str(name)[:80]
    nearest = difflib.get_close_matches(shown.lower(), choices, n=1, cutoff=0.4)
    hint = f"did you mean '{nearest[0]}'? " if nearest else ""
    return f"unknown {kind} {shown!r}; {hint}(valid: {', '.join(choices)})"
