"""A progress bar that appears only when a person is kept waiting."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BEFORE_SHOWING = 1.0
SECONDS_BETWEEN_DRAWS = 0.1


@contextmanager
def progress(total: int, stream: TextIO) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each file."""
    bar: Progress | None = None
    done, next_draw = 0, time.monotonic() + SECONDS_BEFORE_SHOWING

    def advance() -> None:
        nonlocal bar, done, next_draw
        done += 1
        if done < total and time.monotonic() >= next_draw and stream.isatty():
            bar = bar or _start_bar(total, stream)
            bar.update(bar.task_ids[0], completed=done, refresh=True)
            next_draw = time.monotonic() + SECONDS_BETWEEN_DRAWS

    try:
        yield advance
    finally:
        if bar:
            bar.stop()


def _start_bar(total: int, stream: TextIO) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    bar = Progress(
        "Checking",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(file=stream),
        auto_refresh=False,  # a thread would make it unsafe to fork a new worker
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=total)
    bar.start()
    return bar
