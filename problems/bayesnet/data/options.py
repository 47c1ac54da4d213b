"""Overrides for how the columns of a table become variables."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Protocol

import attrs
import numpy as np

from edakit.checks import check_whole, whole
from problems.bayesnet.data.skips import Survey
from problems.bayesnet.data.time.timeline import Timeline
from problems.sheets import SheetOptions, as_text

MAX_STATES = 32_767  # codes are kept in 16 bits


class Variables(Survey, Protocol):
    """A table or a network. A measurement has no states."""

    @property
    def labels(self) -> tuple[tuple[Any, ...], ...]: ...

    @property
    def timeline(self) -> Timeline | None: ...


def _texts(values: Any) -> tuple[str, ...]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(as_text, values if several else [] if values is None else [values]))


def _optional_text(value: Any) -> str | None:
    return None if value is None else as_text(value)


def _time(value: Any) -> bool | str | None:
    return bool(value) or None if isinstance(value, bool | np.bool_) else _optional_text(value)


def _states(declared: Mapping[Any, Iterable[Any]] | None) -> dict[str, tuple[str, ...]]:
    if not isinstance(declared or {}, Mapping):
        raise TypeError("states must map each column's name to a list of its states")
    return {as_text(name): _texts(labels) for name, labels in (declared or {}).items()}


def _all_or_some(columns: Any) -> bool | tuple[str, ...]:
    return bool(columns) if isinstance(columns, bool | np.bool_) else _texts(columns)


def _bins(bins: Any) -> dict[str | None, int | tuple[float, ...]]:
    """The key None stands for every measurement that is not named."""
    rules: dict[str | None, int | tuple[float, ...]] = {}
    if bins is None:
        return rules
    for name, rule in (bins if isinstance(bins, Mapping) else {None: bins}).items():
        if name is not None and isinstance(rule, Iterable):
            cuts = list(rule)
            if not cuts or not all(
                isinstance(cut, Real) and abs(float(cut)) < 1e308 for cut in cuts
            ):
                raise ValueError(f"the cut points of {name!r} must be finite numbers, not {rule!r}")
            rules[as_text(name)] = tuple(sorted(set(map(float, cuts))))
        else:
            check_whole("bins", rule, 2)
            rules[_optional_text(name)] = min(int(rule), MAX_STATES)
    return rules


@attrs.frozen(kw_only=True)
class TableOptions(SheetOptions):
    """The options of `Table.read`; docs/networks/tables.md describes each."""

    names: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    columns: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    exclude: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    categorical: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    ordered: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    numeric: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    bins: dict[str | None, int | tuple[float, ...]] = attrs.field(default=None, converter=_bins)
    states: dict[str, tuple[str, ...]] = attrs.field(default=None, converter=_states)
    counts: str | None = attrs.field(default=None, converter=_optional_text)
    weights: str | None = attrs.field(default=None, converter=_optional_text)
    subject: str | None = attrs.field(default=None, converter=_optional_text)
    interventions: str | None = attrs.field(default=None, converter=_optional_text)
    time: bool | str | None = attrs.field(default=None, converter=_time)
    lags: int | None = attrs.field(default=None, validator=whole(1, optional=True))
    missing: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    keep_missing: bool | tuple[str, ...] = attrs.field(default=False, converter=_all_or_some)
    drop_missing: bool = False
    ignore_skips: bool | tuple[str, ...] = attrs.field(default=False, converter=_all_or_some)
    keep_spelling: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    merge_spelling: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    like: Variables | None = None
    unknown: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    optional: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    nearest: bool = False

    def __attrs_post_init__(self) -> None:
        named = self.named_columns()
        for first, second in _CONTRADICTIONS:
            for name in set(named[first]) & set(named[second]):
                raise ValueError(f"column {name!r} is named in both {first} and {second}")
        if self.lags and self.time is None:
            raise ValueError("lags goes with time")
        if self.time is not None and self.counts is not None:
            raise ValueError("a series has one row for each time, so counts cannot go with time")
        if self.like is None and (self.unknown or self.optional):
            raise ValueError(f"{'unknown' if self.unknown else 'optional'} goes with like")
        for option in ("exclude", *CHOOSING):
            if self.like is not None and named[option]:
                raise ValueError(
                    f"like settles the columns and states, so {option} cannot be given"
                )

    def keeps_missing(self, name: str) -> bool:
        """Whether the column's blanks are a state."""
        kept = self.keep_missing
        return kept if isinstance(kept, bool) else name in kept

    def finds_skips(self, name: str) -> bool:
        """Whether blanks that another column determines make this one not applicable."""
        ignored = self.ignore_skips
        is_ignored = ignored if isinstance(ignored, bool) else name in ignored
        return not (is_ignored or self.keeps_missing(name))

    def named_columns(self) -> dict[str, Sequence[str]]:
        """The columns that each option names."""
        return {
            "columns": self.columns,
            "exclude": self.exclude,
            "categorical": self.categorical,
            "ordered": self.ordered,
            "numeric": self.numeric,
            "keep_missing": () if isinstance(self.keep_missing, bool) else self.keep_missing,
            "ignore_skips": () if isinstance(self.ignore_skips, bool) else self.ignore_skips,
            "weights": [] if self.weights is None else [self.weights],
            "subject": [] if self.subject is None else [self.subject],
            "interventions": [] if self.interventions is None else [self.interventions],
            "time": [self.time] if isinstance(self.time, str) else [],
            "bins": [name for name in self.bins if name is not None],
            "states": list(self.states),
            "counts": [] if self.counts is None else [self.counts],
            "keep_spelling": self.keep_spelling,
            "merge_spelling": self.merge_spelling,
        }

    def known_columns(self) -> dict[str, tuple[str, ...]]:
        """The states of each column that a file's header is expected to name."""
        if self.like is None or self.names:
            return {}
        return dict(zip(_texts(self.like.names), map(_texts, self.like.states), strict=True))

    def for_files(self) -> dict[str, Any]:
        """The options given that `read_sheet` takes."""
        given = attrs.asdict(self, recurse=False)
        wanted = attrs.fields_dict(SheetOptions)
        return {name: given[name] for name in wanted if given[name] is not None}


CHOOSING = ("columns", "categorical", "ordered", "numeric", "bins", "states")
"""The options that make a column a variable, whatever it looks like."""

_CONTRADICTIONS = [
    *(("numeric", other) for other in ("categorical", "ordered", "bins", "states", "keep_missing")),
    ("categorical", "ordered"),
    ("counts", "weights"),
    *(("interventions", other) for other in ("counts", "weights", "subject", "keep_missing")),
    ("time", "subject"),
    ("bins", "categorical"),
    ("bins", "states"),
    ("keep_spelling", "merge_spelling"),
]
