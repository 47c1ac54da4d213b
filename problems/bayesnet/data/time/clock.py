"""When each row was, and which rows are neighbours."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from problems.bayesnet.data.column import Column
from problems.bayesnet.data.time.dates import holds_dates, is_day_first, read_dates
from problems.sheets import LabelCells, Sheet

DAY = 86_400
EPOCH = datetime(1970, 1, 1)
MIN_WEEKDAYS = 10  # dates with no weekend among them, to show that weekends do not count
MIN_USUAL_SHARE = 0.2  # of the intervals, for the commonest to be the step


class Clock(NamedTuple):
    """The time of a row is `origin` plus a number of steps, in the `unit`."""

    column: str | None
    """None if the rows are in order."""
    subject: str | None
    unit: str = "number"
    """Or second, weekday or month, each counted from 1970."""
    origin: float = 0.0
    step: float = 1.0
    day_first: bool | None = None

    def __str__(self) -> str:
        if self.column is None:
            return "one row"
        units = {"day": DAY, "hour": 3600, "minute": 60} if self.unit == "second" else {}
        unit = next((name for name, size in units.items() if self.step >= size), self.unit)
        amount = f"{self.step / units.get(unit, 1):.4g}"
        return amount if unit == "number" else f"{amount} {unit}{'' if amount == '1' else 's'}"

    def label(self, tick: float) -> Any:
        """A time as users write it."""
        time = float(f"{self.origin + tick * self.step:.12g}")
        if self.unit == "month":
            return str(np.datetime64(round(time), "M"))
        if self.unit == "weekday":
            return str(np.busday_offset(EPOCH.date(), round(time)))
        if self.unit == "second":
            date = EPOCH + timedelta(seconds=time)
            return str(date.date() if self.step >= DAY else date)
        return int(time) if time.is_integer() else time


class Timing(NamedTuple):
    """Where each row stands in time."""

    clock: Clock
    ticks: Floats
    """The steps since the origin."""
    places: Integers
    """These differ by k where one row is k steps after another of its subject."""
    subjects: Integers
    labels: list[Any]
    """Of the subjects."""

    def take(self, rows: Flags) -> "Timing":
        ticks, places, subjects = self.ticks[rows], self.places[rows], self.subjects[rows]
        return self._replace(ticks=ticks, places=places, subjects=subjects)

    def before(self, lag: int) -> Integers:
        """For each row, the one so many steps earlier, or -1."""
        order = np.argsort(self.places)
        found = order[np.searchsorted(self.places[order], self.places - lag)]
        return np.where(self.places[found] == self.places - lag, found, -1)

    def earlier_means(self, values: Floats) -> Floats:
        """For each row, the mean of its subject's earlier values, or NaN if there are none."""
        order, means = np.argsort(self.places), np.empty(len(values))
        is_known, subjects = np.isfinite(values[order]), self.subjects[order]
        parts = np.array([np.where(is_known, values[order], 0), is_known])
        earlier = parts.cumsum(axis=1) - parts
        sums, counts = earlier - earlier[:, np.searchsorted(subjects, subjects)]
        means[order] = sums / np.where(counts, counts, np.nan)
        return means


def read_timing(
    sheet: Sheet, time: Column | None, subject: Column | None, known: Clock | None
) -> Timing:
    """Rows are neighbours unless their interval is nearer to two steps than to one."""
    for column in filter(None, (time, subject)):
        for row in np.flatnonzero(column.blanks)[:1].tolist():
            fault = "is blank, so the row has no place in a series"
            raise sheet.fault(row, sheet.header.index(column.name), fault)
    subjects = np.zeros(len(sheet.lines), np.int64)
    clock = known or Clock(time.name if time else None, subject.name if subject else None)
    subjects += 0 if subject is None else subject.positions
    if time is None:
        order, times = np.argsort(subjects, kind="stable"), np.empty(len(subjects))
        times[order] = np.arange(len(order)) - np.searchsorted(subjects[order], subjects[order])
    else:
        clock, times = _times(time, clock, known is None)
        order = np.lexsort((times, subjects))
    intervals, is_within = np.diff(times[order]), np.diff(subjects[order]) == 0
    for at in np.flatnonzero(is_within & (intervals == 0))[:1].tolist():
        advice = "for one subject" if subject else "and if there are several series, give subject"
        fault = f"repeats the time of {sheet.line_word} {sheet.lines[order[at]]}"
        fault += f": a series has one row for each time, {advice}"
        raise sheet.fault(order[at + 1], sheet.header.index(clock.column), fault)
    if known is None:
        if not is_within.any():
            raise ValueError(f"{sheet.source}: no series has two rows, so there are no lags")
        clock = clock._replace(origin=float(times.min()), step=_step(intervals[is_within]))
    steps = np.rint(intervals / clock.step).clip(1, len(order)).astype(np.int64)
    places = np.empty(len(order), np.int64)
    places[order] = np.append(0, np.where(is_within, steps, 2**31).cumsum())
    return Timing(clock, (times - clock.origin) / clock.step, places, subjects, _labels(subject))


def _labels(subject: Column | None) -> list[Any]:
    if subject is None:
        return [None]
    if isinstance(subject.cells, LabelCells):
        return [subject.cells.originals.get(label, label) for label in subject.labels]
    return [int(label) if subject.is_whole else float(label) for label in subject.labels]


def _times(column: Column, clock: Clock, is_new: bool) -> tuple[Clock, Floats]:
    if not (holds_dates(column) if is_new else clock.unit != "number"):
        return clock, column.sheet.numbers(column.sheet.header.index(column.name))
    clock = clock._replace(day_first=is_day_first(column, clock.day_first))
    dates = np.array(read_dates(column, clock.day_first), "datetime64[us]")
    days, months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]")
    if is_new:
        is_daily = len(np.unique(days)) == len(dates) >= MIN_WEEKDAYS and np.is_busday(days).all()
        is_daily = is_daily and np.median(np.diff(np.sort(days)).astype(int)) == 1
        is_monthly = len(np.unique(months)) == len(dates) > 1
        clock = clock._replace(unit="month" if is_monthly else "weekday" if is_daily else "second")
    times = {
        "month": months.astype(np.float64),
        "weekday": np.busday_count(EPOCH.date(), days).astype(np.float64),
        "second": dates.astype(np.float64) / 1e6,
    }
    return clock, times[clock.unit][column.positions]


def _step(intervals: Floats) -> float:
    """The shortest interval that is common, or else the median; each as a mean of those like it."""
    distinct, counts = np.unique(intervals, return_counts=True)
    common = distinct[counts >= max(MIN_USUAL_SHARE * len(intervals), 2)]
    usual = common[0] if len(common) else np.quantile(intervals, 0.5, method="lower")
    if np.mean(intervals % usual == 0) > 0.9:
        return float(usual)
    return float(intervals[abs(intervals / usual - 1) < 0.5].mean())
