"""One description of a conditional space, from which each optimiser's own form is derived."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import edakit as ek


class Number(NamedTuple):
    """Whole if its bounds are."""

    low: float
    high: float
    log: bool = False

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


Description = Mapping[str, "Number | list[Any] | Mapping[str, Description]"]
"""From each name to a number, a list of labels, or a choice: each option with its own settings.

No name occurs twice.
"""

Settings = dict[str, Any]
"""The values of the names that apply, at whatever depth."""


def suggested(trial: Any, description: Description) -> Settings:
    """By Optuna's define-by-run calls."""
    settings: Settings = {}
    for name, part in description.items():
        if isinstance(part, Number):
            suggest = trial.suggest_int if part.is_whole else trial.suggest_float
            settings[name] = suggest(name, part.low, part.high, log=part.log)
        else:
            settings[name] = trial.suggest_categorical(name, list(part))
            if isinstance(part, Mapping):
                settings |= suggested(trial, part[settings[name]])
    return settings


def variables(description: Description) -> dict[str, Any]:
    """The argument of `ek.Mixed`."""
    parts: dict[str, Any] = {}
    for name, part in description.items():
        if isinstance(part, Number):
            parts[name] = (ek.Integer if part.is_whole else ek.Real)(
                part.low, part.high, log=part.log
            )
        elif isinstance(part, Mapping):
            parts[name] = ek.Choice({option: variables(own) for option, own in part.items()})
        else:
            parts[name] = part
    return parts
