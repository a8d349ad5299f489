"""Progress on standard error: live on a terminal, and as a few lines in a log or a pipe."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console

from lowgate.progress import counts

if TYPE_CHECKING:
    from lowgate import Progress

LINES_WITHOUT_TERMINAL = 10  # for work whose end is known
# In a log, the wait for the first line. Each later one is twice as long, up to the second.
FIRST_WAIT, LONGEST_WAIT = 3.0, 30.0  # s


@contextmanager
def _repeating(show: Callable[[], object], first: float, longest: float) -> Iterator[None]:
    """Call `show` from a thread while the block runs, after waits that double."""

    def watch(seconds: float) -> None:
        while not ended.wait(seconds):
            show()
            seconds = min(2 * seconds, longest)

    ended = threading.Event()
    threading.Thread(target=watch, args=[first], daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def working() -> Iterator[None]:
    """Show what has been done so far, and for how long."""
    console, before, began = Console(stderr=True), counts(), time.monotonic()

    def text() -> str:
        done = [
            f"{number:,} {things.removesuffix('s' * (number == 1))}"
            for things, number in (counts() - before).items()
        ]
        return f"{', '.join(done) or 'Working'}; {time.monotonic() - began:.0f} s"

    if console.is_terminal:
        with (
            console.status(text()) as status,
            _repeating(lambda: status.update(text()), 0.25, 0.25),
        ):
            yield
    else:
        with _repeating(lambda: console.out(text(), highlight=False), FIRST_WAIT, LONGEST_WAIT):
            yield


@contextmanager
def _bar() -> Iterator[Callable[[float, str], None]]:
    """In a log, it gives a line for each tenth of the work, and a sign of life before the first."""
    console = Console(stderr=True)
    bar = bars.Progress(
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.description}"),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        refresh_per_second=4,
        transient=True,
    )
    task, lines = bar.add_task("Preparing", total=None), 0

    def show(done: float, text: str) -> None:
        nonlocal lines
        if console.is_terminal:
            bar.update(task, description=text, completed=done, total=1)
        elif (due := int(done * LINES_WITHOUT_TERMINAL)) > lines:
            waiting.close()
            lines = due
            console.print(text, highlight=False)

    with ExitStack() as waiting:
        waiting.enter_context(bar if console.is_terminal else working())
        yield show


@contextmanager
def share_bar(work: str) -> Iterator[Callable[[float], None]]:
    with _bar() as show:
        yield lambda done: show(done, f"{done:.0%} of the {work}")


@contextmanager
def training_bar() -> Iterator[Callable[[Progress], None]]:
    def report(progress: Progress) -> None:
        rate = progress.success_rate
        text = f"{progress.step:,} of {progress.total_steps:,} decisions"
        if rate is not None:
            text += f", {rate:.1%} of training flights land"
        elif progress.return_mean is not None:
            text += f", training return {progress.return_mean:.0f}"
        show(progress.step / progress.total_steps, text)

    with _bar() as show:
        yield report
