"""The flags that say how a table is read."""

import csv
import dataclasses
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from cyclopts import Parameter

from problems.sheets import Decision, counted, listed

Texts = Annotated[tuple[str, ...], Parameter(negative="", show_default=False)]
_COMMA_LISTS = (
    "names",
    "columns",
    "exclude",
    "categorical",
    "ordered",
    "numeric",
    "keep_missing_in",
    "missing",
    "keep_spelling",
    "merge_spelling",
)
_MAX_OF_A_KIND = 20


def split_commas(*texts: str) -> list[str]:
    """The items of comma-separated lists. An item that has a comma goes in double quotes."""
    try:
        rows = [next(csv.reader([text], skipinitialspace=True)) for text in texts]
    except csv.Error:
        raise ValueError(
            f"an item with a line break needs double quotes: {listed(texts)}"
        ) from None
    return [item.strip() for row in rows for item in row]


@Parameter(name="*", group="Table")
@dataclasses.dataclass(frozen=True, kw_only=True)
class TableFlags:
    columns: Texts = ()
    """Use only these columns: A,B,C."""
    exclude: Texts = ()
    """Leave these columns out."""
    categorical: Texts = ()
    """Give each value of these columns a state, in no order, and never leave them out."""
    ordered: Texts = ()
    """The same, with the states in order: of size, or as --states declares them."""
    numeric: Texts = ()
    """Take these columns as measurements, however few values they have."""
    bins: Texts = ()
    """Make measurements categories: N bins for each; COLUMN=N; or cut points, as in age=18,65."""
    states: Texts = ()
    """Declare a column's states, in order: COLUMN=low,middle,high."""
    counts: str | None = None
    """The column that says how many observations each row stands for."""
    weights: str | None = None
    """The column of survey weights, of which only the ratios matter."""
    subject: str | None = None
    """The column that says whom each row is about, if several rows are about the same."""
    interventions: str | None = None
    """The column that names the variables that an experiment set in each row, if any."""
    time: str | None = None
    """The column of dates or times, to learn a dynamic network; or True, for the rows' order."""
    lags: int | None = None
    """With --time: how many steps back a parent may be. By default the data decides."""
    missing: Annotated[Texts, Parameter(allow_leading_hyphen=True)] = ()
    """Markers of a missing value, besides the empty cell, NA, ? and the like: -99,refused."""
    keep_missing: Annotated[bool, Parameter(negative="", show_default=False)] = False
    """Make a blank a state of its own, and leave NA, ? and the like as labels."""
    keep_missing_in: Texts = ()
    """The same, in these columns only."""
    drop_missing: Annotated[bool, Parameter(negative="", show_default=False)] = False
    """Drop each row that has a missing value."""
    ignore_skips: Annotated[bool, Parameter(negative="", show_default=False)] = False
    """Take the blanks of skipped questions as unknown, and not as 'not applicable'."""
    keep_spelling: Texts = ()
    """In these columns, Yes and yes are two states."""
    merge_spelling: Texts = ()
    """In these columns, Aa and aa are one state."""
    sheet: str | None = None
    """The sheet of a workbook; by default the largest."""
    header_line: int | None = None
    """The line that names the columns, counting from 1; 0 if there is none."""
    first_line: int | None = None
    """The first line of data."""
    last_line: int | None = None
    """The last line of data."""
    names: Texts = ()
    """Names for all the columns, in place of the header's."""
    delimiter: str | None = None
    """The character between cells, or 'tab'."""
    decimal: str | None = None
    """The decimal mark: '.' or ','."""
    encoding: str | None = None
    """The file's encoding, such as cp1251 or shift_jis."""

    def options(self) -> dict[str, Any]:
        """The flags that were given, as options of `Table.read`."""
        given = {
            field.name: value
            for field in dataclasses.fields(self)
            if (value := vars(self)[field.name]) != field.default
        }
        for name in given.keys() & _COMMA_LISTS:
            given[name] = split_commas(*given[name])
        if some := given.pop("keep_missing_in", None):
            given.setdefault("keep_missing", some)
        if self.time in ("True", "true"):
            given["time"] = True
        if self.bins:
            given["bins"] = dict(map(_bin_rule, self.bins))
        if self.states:
            given["states"] = dict(map(_declared_states, self.states))
        return given


def _bin_rule(text: str) -> tuple[str | None, int | list[float]]:
    name, _, rule = text.rpartition("=")
    try:
        if name and not rule.strip().isdecimal():
            return name, [float(cut) for cut in rule.rstrip(", ").split(",")]
        return name or None, int(rule)
    except ValueError:
        raise ValueError(f"--bins takes N, COLUMN=N or COLUMN=CUT,CUT, not {text!r}") from None


def _declared_states(text: str) -> tuple[str, list[str]]:
    name, _, states = text.partition("=")
    if not states:
        raise ValueError(f"--states takes COLUMN=STATE,STATE, not {text!r}")
    return name, split_commas(states)


def describe_decisions(decisions: Iterable[Decision]) -> Iterator[str]:
    """A line for each decision, with the flag that overrides it. Long runs of a kind are folded."""
    by_kind: dict[str, list[Decision]] = {}
    for decision in decisions:
        by_kind.setdefault(decision.kind, []).append(decision)
    for kind, alike in by_kind.items():
        most = 3 if kind in ("constant", "ordered", "unknown") else _MAX_OF_A_KIND
        shown = alike if len(alike) <= most + 1 else alike[:most]
        for decision in shown:
            flag = decision.option and f" [--{decision.option.replace('_', '-')}]"
            if decision.option == "keep_missing" and decision.column:
                flag = " [--keep-missing-in]"
            yield f"{decision}{flag or ''}"
        if rest := [decision.column or "" for decision in alike[len(shown) :]]:
            yield f"likewise {counted(len(rest), 'more column')}: {listed(rest)} (--json has all)"
