"""Importing loky without disturbing joblib."""

import multiprocessing.context
from functools import cache
from typing import Any


@cache
def import_loky() -> Any:
    """loky registers itself under the name by which joblib looks up its own copy of loky."""
    contexts = multiprocessing.context._concrete_contexts  # type: ignore[attr-defined]
    earlier = dict(contexts)
    import loky

    contexts.update(earlier)
    return loky
