"""From a sheet to a table's variables: which columns, which rows, and their codes."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Integers
from problems.bayesnet.data.columns import (
    MISSING,
    Coding,
    Column,
    code_column,
    declared,
    reason_to_leave_out,
)
from problems.bayesnet.data.options import TableOptions, Variables, as_text
from problems.sheets import Decision, Sheet, counted, suggestion

MAX_OBSERVATIONS = 10**12


class Encoded(NamedTuple):
    names: Sequence[str]
    states: Sequence[Sequence[str]]
    codes: NDArray[np.int16]
    counts: Integers | None
    decisions: Sequence[Decision]


class Encoder:
    """Applies the options to a sheet. `categorical` holds the indexes of columns typed so."""

    def __init__(
        self,
        sheet: Sheet,
        options: TableOptions,
        categorical: Collection[int] = (),
        counts: Integers | None = None,
    ) -> None:
        self.sheet = sheet
        self.options = options
        self.categorical = categorical
        self.counts = counts
        self.places = {name: place for place, name in enumerate(sheet.header)}
        self.markers = {"", MISSING, *options.missing}
        self.decisions = list(sheet.decisions)

    def encode(self) -> Encoded:
        options = self.options
        for option, names in options.named_columns().items():
            self.check_present(names, f" (named in {option})")
        if options.counts is not None:
            self.counts = self.read_counts(self.places[options.counts])
        if self.counts is not None:
            self.keep_rows(self.counts > 0, "every count is 0")
        if options.like is not None:
            return self.encode_like(options.like)
        columns = self.chosen_columns()
        if options.drop_missing:
            names = [column.name for column in columns]
            self.drop_incomplete_rows(names)
            columns = map(self.column, names)
        states, codes = {}, []
        for column in columns:
            coding = code_column(column, options)
            states[column.name] = coding.states
            codes.append(self.apply(coding, column))
        if not states:
            raise ValueError(
                f"{self.sheet.source}: no column is left, as each is excluded or an identifier"
            )
        return Encoded(
            list(states), list(states.values()), np.stack(codes).T, self.counts, self.decisions
        )

    def encode_like(self, like: Variables) -> Encoded:
        names = list(map(as_text, like.names))
        known = [name for name in names if name not in self.options.unknown]
        self.check_present(known)
        if self.options.drop_missing:
            self.drop_incomplete_rows(known)
        codes = np.zeros((len(self.sheet.cells), len(names)), np.int16, order="F")
        for index, (name, states) in enumerate(zip(names, like.states, strict=True)):
            if name not in self.options.unknown:
                column = self.column(name)
                labels = [as_text(state) or MISSING for state in states]
                codes[:, index] = self.apply(declared(column, labels), column)
        return Encoded(like.names, like.states, codes, self.counts, self.decisions)

    def apply(self, coding: Coding, column: Column) -> NDArray[np.int16]:
        self.decisions += coding.decisions
        return np.array(coding.codes, np.int16)[column.positions]

    def check_present(self, names: Sequence[str], why: str = "") -> None:
        for name in names:
            if name not in self.places:
                hint = suggestion(name, self.places)
                raise ValueError(f"{self.sheet.source} has no column {name!r}{why}: {hint}")

    def column(self, name: str) -> Column:
        place = self.places[name]
        labels, positions = self.sheet.column(place)
        if not self.markers.isdisjoint(labels):
            merged: dict[str, int] = {}
            named = (MISSING if label in self.markers else label for label in labels)
            moves = [merged.setdefault(label, len(merged)) for label in named]
            labels, positions = list(merged), np.array(moves, np.int32)[positions]
        weights = np.bincount(positions, self.counts).astype(np.float64)
        return Column(self.sheet, name, labels, positions, weights, place in self.categorical)

    def chosen_columns(self) -> Iterator[Column]:
        options = self.options
        named = options.named_columns()
        wanted = {
            name for key in ("columns", "categorical", "bins", "states") for name in named[key]
        }
        unwanted = {*options.exclude, options.counts}
        for name in dict.fromkeys(options.columns or self.sheet.header):
            if name in unwanted:
                continue
            column = self.column(name)
            if name not in wanted and (reason := reason_to_leave_out(column)):
                self.decisions.append(Decision("identifier", reason, name, "categorical"))
            else:
                yield column

    def read_counts(self, place: int) -> Integers:
        name, numbers = self.sheet.header[place], self.sheet.numbers(place)
        for row in np.flatnonzero(~((numbers >= 0) & (numbers % 1 == 0)))[:1]:
            text = self.sheet.texts[self.sheet.cells[row, place]]
            raise ValueError(
                f"{self.sheet.where(row)}: a count in column {name!r} must be a whole number, "
                f"0 or more, not {text!r}"
            )
        if numbers.sum() > MAX_OBSERVATIONS:
            raise ValueError(f"the counts in {name!r} add up to over {MAX_OBSERVATIONS:,}")
        return numbers.astype(np.int64) * (1 if self.counts is None else self.counts)

    def drop_incomplete_rows(self, names: Sequence[str]) -> None:
        incomplete = np.zeros(len(self.sheet.cells), bool)
        missing = {}
        for column in map(self.column, names):
            if column.missing:
                missing[column.name] = column.missing
                incomplete |= column.positions == column.labels.index(MISSING)
        if missing:
            worst = max(missing, key=missing.__getitem__)
            most = f"most often in {worst!r}"
            self.keep_rows(~incomplete, f"every row has a missing value, {most}")
            text = f"dropped {counted(int(incomplete.sum()), 'row')} with a missing value, {most}"
            self.decisions.append(Decision("dropped rows", text))

    def keep_rows(self, kept: Flags, if_none: str) -> None:
        if not kept.any():
            raise ValueError(f"{self.sheet.source}: no rows are left, as {if_none}")
        if not kept.all():
            sheet = self.sheet
            self.sheet = attrs.evolve(sheet, cells=sheet.cells[kept], lines=sheet.lines[kept])
            self.counts = None if self.counts is None else self.counts[kept]
