"""Telling a Python user what reading a table did to its data."""

import warnings

from problems.bayesnet.data.options import TableOptions
from problems.sheets import Decision

MAX_WARNED = 12  # decisions, so that the warning fits a screen
_HARMLESS = ("constant", "kept apart", "many states", "ordered", "time", "unit", "unknown")
"""Kinds of decision that change no data and leave none out."""


class TableWarning(UserWarning):
    """Reading a table changed some of its data, or left some out."""


def warn_of(decisions: list[Decision], settings: TableOptions) -> None:
    asked_for = ["binned"] * bool(settings.bins) + ["missing"] * bool(settings.keep_missing)
    lines = [str(each) for each in decisions if each.kind not in (*_HARMLESS, *asked_for)]
    if len(lines) > MAX_WARNED:
        lines[MAX_WARNED:] = [f"and {len(lines) - MAX_WARNED:,} more, in the table's decisions"]
    if lines:
        warnings.warn("\n  ".join(["in reading the table:", *lines]), TableWarning, stacklevel=3)
