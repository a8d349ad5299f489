"""What this process has done so far, which the command line shows while it waits."""

import threading
from collections import Counter

_done, _lock = Counter[str](), threading.Lock()


def count(things: str, number: int = 1) -> None:
    """`things` is a plural, such as "flights"."""
    with _lock:
        _done[things] += number


def counts() -> Counter[str]:
    with _lock:
        return _done.copy()
