"""Knapsacks from files: a user's table of items, or a benchmark file."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from edakit.checks import check_whole
from problems.knapsack.formats.added_rules import split_rules, with_rules
from problems.knapsack.formats.benchmarks import holds_instances, read_instances
from problems.knapsack.formats.table.doubts import without_doubts
from problems.knapsack.formats.table.item_table import read_items
from problems.knapsack.instance import Origin
from problems.sheets import Sheet, read_sheet


def read_fields(
    path: str | os.PathLike[str], index: int, layout: str | None = None, **options: Any
) -> dict[str, Any]:
    """The arguments of a knapsack, from a file of either kind."""
    check_whole("index", index, 0)
    # The options are read more than once.
    options = {key: [*own] if isinstance(own, Iterator) else own for key, own in options.items()}
    if layout == "table" or (layout is None and not holds_instances(path)):
        given = options | ({"layout": layout} if layout else {})
        sheet_with = _remembering(path)
        instances = [without_doubts(partial(_table, sheet_with, str(path)), str(path), given)]
    else:
        if others := split_rules(options)[1]:
            raise ValueError(f"{path} is no table of items, so it takes no {', '.join(others)}")
        origin = {"origin": Origin(str(path))}
        instances = [numbers._asdict() | origin for numbers in read_instances(path, layout)]
    if index >= len(instances):
        raise ValueError(f"{path} has no index {index}: its last is {len(instances) - 1}")
    return with_rules(instances[index], split_rules(options)[0])


def _remembering(path: str | os.PathLike[str]) -> Callable[..., Sheet]:
    """A reader of the file, which reads it again only with other options."""
    sheets: dict[str, Sheet] = {}

    def sheet_with(**options: Any) -> Sheet:
        if repr(options) not in sheets:
            sheets[repr(options)] = read_sheet(path, **options)
        return sheets[repr(options)]

    return sheet_with


def _table(sheet_with: Callable[..., Sheet], path: str, options: dict[str, Any]) -> dict[str, Any]:
    rules, others = split_rules(options)
    others.pop("layout", None)
    return read_items(sheet_with, path, rules, **others)
