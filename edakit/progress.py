"""A progress bar, and notices, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

REFRESH_SECONDS = 0.1


def notice(text: str) -> None:
    """A closed stream must not end a run."""
    with suppress(OSError, ValueError):
        print(f"edakit: {text}", file=sys.stderr)


class Bar:
    """Call it with the amount done, and a note to show beside it."""

    def __init__(self, display: Any = None) -> None:
        self.display = display
        self.shown = 0.0

    def is_due(self) -> bool:
        """Whether an update would be seen, and so is worth preparing."""
        return self.display is not None and time.monotonic() - self.shown >= REFRESH_SECONDS

    def __call__(self, done: float, note: str = "") -> None:
        if self.display is not None:
            self.shown = time.monotonic()
            self.display.update(self.display.task_ids[0], completed=done, note=note)


@contextmanager
def progress_bar(label: str, total: float | None, show: bool | None = None) -> Iterator[Bar]:
    """By default it shows only on a terminal. With no total, it pulses."""
    if not (show or (show is None and sys.stderr is not None and sys.stderr.isatty())):
        yield Bar()
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
    ) as display:
        display.add_task(label, total=total, note="")
        yield Bar(display)
