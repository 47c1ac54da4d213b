"""Which trends, seasons and levels a table shows, and how many lags pay.

Both are chosen by penalised least squares, on a line and a square of each column. That only settles
which columns the search is offered.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from edakit.arrays import Flags, Floats, Integers
from edakit.dag import signals_of
from problems.bayesnet.data.time.clock import DAY, Clock, Timing
from problems.bayesnet.data.time.timeline import ClockTerm, Timeline

MAX_LAGS = 7  # a week of days
ROWS_A_LAG, MAX_ROWS = 10, 5000
OWN_LAGS = 2  # given which a term must pay, or every walk would have a trend
MAX_ROUNDS = 24
USUAL_PERIODS = 4, 5, 7, 12, 24, 52
MAX_STATES, MIN_CYCLES = 168, 2  # of a season: the hours of a week
CHANCE = 0.02  # that a table gets a term, or a lag, that it does not need
MAX_SPAN = 2**20  # steps, over which a period is sought


def choose_timeline(
    columns: Floats, is_category: Flags, timing: Timing, lags: int | None
) -> Timeline:
    """`columns` is variables x rows, with NaN for blanks."""
    order = np.argsort(timing.places)
    changing = [
        at for at, own in enumerate(columns) if _changes(own[order], timing.subjects[order])
    ]
    earlier = np.array([timing.before(lag) for lag in range(1 + (lags or MAX_LAGS))])
    is_whole = np.logical_and.accumulate(earlier >= 0)
    counts = is_whole.sum(axis=1)
    if counts[lags or 1] < 2:
        raise ValueError(f"too few rows follow one another without a gap for lags={lags or 1}")
    is_enough = (2 * counts >= counts[1]) & (counts >= ROWS_A_LAG * np.arange(len(counts)))
    depth = lags or max(int(is_enough.sum()) - 1, 1)
    rows = np.random.default_rng(0).permutation(order[is_whole[depth][order]])[:MAX_ROWS]
    owners, signals = _signals(columns[changing][:, order], is_category[changing])
    terms: list[ClockTerm] = []
    shared = np.zeros(len(columns))
    if len(signals) and len(rows) >= ROWS_A_LAG:
        signals = signals[:, np.argsort(order)]
        history = signals[:, earlier[: depth + 1, rows]]  # signals x lags x rows
        own, owners = history[:, : OWN_LAGS + 1], np.take(changing, owners)
        terms, spanned = _terms(own, owners, ticks := timing.ticks[rows], timing.clock)
        synchrony = _synchrony(own, ticks, spanned)
        if timing.subjects.any():
            means = np.nan_to_num([timing.earlier_means(each) for each in signals])[:, rows]
            terms += _levels(history, means, owners, spanned)
        lags = lags or _deepest(history, spanned, 1 + _company(ticks) * synchrony**2)
        np.maximum.at(shared, owners, _company(timing.ticks) * synchrony**2)
    lagged = [(variable, lag) for lag in range(1, 1 + (lags or 1)) for variable in changing]
    return Timeline(
        timing.clock, len(columns), tuple(lagged), tuple(terms), tuple(shared.round(3).tolist())
    )


def _changes(column: Floats, subjects: Integers) -> bool:
    is_known = ~np.isnan(column)
    values = column[is_known]
    return bool(((values[1:] != values[:-1]) & (np.diff(subjects[is_known]) == 0)).any())


def _signals(columns: Floats, is_category: Flags) -> tuple[Integers, Floats]:
    """A blank takes the last known value. Numbers keep their own scale, but for outliers."""
    filled = np.zeros_like(columns)
    for own, column in zip(filled, columns, strict=True):
        if len(known := np.flatnonzero(np.isfinite(column))):
            own[:] = column[known[(np.isfinite(column).cumsum() - 1).clip(0)]]
    owners, signals = signals_of(filled, is_category)
    for at in np.flatnonzero(~is_category[owners]):
        scaled = filled[owners[at]] / abs(filled[owners[at]]).max()
        signals[at] = ((scaled - scaled.mean()) / scaled.std()).clip(-4, 4)
    return owners, signals


def _terms(
    history: Floats, owners: Integers, ticks: Floats, clock: Clock
) -> tuple[list[ClockTerm], Floats]:
    """By forward selection. With them comes an orthonormal basis of what they span."""
    terms, spanned = [], np.full((len(ticks), 1), len(ticks) ** -0.5)
    fixed = [_offer(term, ticks) for term in _usual_terms(clock, np.ptp(ticks))]
    cost = math.log(len(history) / CHANCE)
    for _ in range(MAX_ROUNDS):
        history = history - history @ spanned @ spanned.T
        found = [_offer(ClockTerm("sin", period), ticks) for period in _peaks(history, ticks)]
        best, choice = 0.0, None
        design_effects = 1 + _company(ticks) * _synchrony(history, ticks, spanned)
        for number, (term, basis) in enumerate(fixed + found):
            gains, width = _gains(history, basis, spanned)
            gains /= design_effects
            net = gains - width - cost - (math.log(len(ticks)) if number >= len(fixed) else 0)
            if (total := net.clip(0).sum()) > best and 4 * (width + len(spanned.T)) < len(ticks):
                # Well under the cost of an edge, which another series could earn in its place.
                shows = gains > width / 2 + math.sqrt(width) + 1
                children = tuple(np.unique(owners[shows]).tolist())
                best, choice = total, (term._replace(children=children), basis)
        if choice is None:
            break
        term, basis = choice
        terms += [term, term._replace(kind="cos")] if term.kind == "sin" else [term]
        spanned = scipy.linalg.orth(np.hstack([spanned, basis]), 1e-6)
    return terms, spanned


def _levels(history: Floats, means: Floats, owners: Integers, spanned: Floats) -> list[ClockTerm]:
    """For the variables whose earlier means add to their lags, as subjects differ in them.

    Within a subject, a parent acts by its distance from its level. So any variable that shows a
    hint of following that distance is a child of the level too.
    """
    both = np.concatenate([history[:, : OWN_LAGS + 1], means[:, None]], axis=1)
    both -= both @ spanned @ spanned.T
    products = both @ both.mT + 1e-6 * len(spanned) * np.eye(both.shape[1])
    ratios = np.linalg.inv(products)[:, 0, 0] / np.linalg.inv(products[:, :-1, :-1])[:, 0, 0]
    pays = len(spanned) / 2 * np.log(ratios) > math.log(len(history) / CHANCE)
    distances = history - means[:, None]
    distances -= distances @ spanned @ spanned.T
    distances /= np.linalg.norm(distances, axis=2, keepdims=True) + 1e-9
    hints = len(spanned) / 2 * ((distances @ distances[:, 0].T) ** 2).max(axis=1) > -math.log(
        CHANCE
    )
    levels = []
    for own in np.unique(owners[pays]).tolist():
        others = set(owners[hints[owners == own].any(axis=0)].tolist()) - {own}
        levels.append(ClockTerm("level", children=(own, *sorted(others))))
    return levels


def _company(ticks: Floats) -> float:
    """How many other rows have the time of a row, on average."""
    counts = np.unique_counts(ticks).counts
    return float(counts @ counts / len(ticks) - 1)


def _synchrony(history: Floats, ticks: Floats, spanned: Floats) -> Floats:
    """The correlation between subjects at one time, in what a signal's lags, a trend and the terms
    leave of it. It is 1 for a series that they all share, as shops share the weather."""
    if not (company := _company(ticks)):
        return np.zeros(len(history))
    basis = scipy.linalg.orth(np.hstack([spanned, _offer(ClockTerm("trend"), ticks)[1]]), 1e-6)
    errors, times = _errors(history - history @ basis @ basis.T), np.unique_inverse(ticks)[1]
    squares = np.array([np.sum(np.bincount(times, each) ** 2) for each in errors])
    return np.asarray((squares / len(ticks) - 1) / company).clip(0, 1)


def _errors(history: Floats) -> Floats:
    """What each signal's own lags leave of it, standardised."""
    past = history[:, 1:]
    slopes = np.linalg.pinv(past @ past.mT) @ past @ history[:, :1].mT
    errors = history[:, 0] - (slopes * past).sum(axis=1)
    return np.asarray(errors / (errors.std(axis=1, keepdims=True) + 1e-3))


def _usual_terms(clock: Clock, span: float) -> Iterator[ClockTerm]:
    yield ClockTerm("trend")
    calendar: dict[str, list[float]] = {
        "second": [DAY, 7 * DAY, 365.25 * DAY],
        "weekday": [5, 260.9],
        "month": [12],
    }
    periods = [each / clock.step for each in calendar.get(clock.unit, [])]
    for period in sorted({*periods, *(() if clock.unit == "month" else USUAL_PERIODS)}):
        if 2 <= period <= span / MIN_CYCLES:
            if period % 1 == 0 and period <= MAX_STATES:
                yield ClockTerm("season", float(period))
            if period > 7:
                yield ClockTerm("sin", float(period))


def _offer(term: ClockTerm, ticks: Floats) -> tuple[ClockTerm, Floats]:
    """With an orthonormal basis of it. The search may bend a trend, so that is a cubic."""
    values = term.at(ticks)
    if term.kind == "trend":
        basis = np.vander((values - values.mean()) / (values.std() or 1), 4)
    elif term.kind == "sin":
        basis = np.column_stack([values, term._replace(kind="cos").at(ticks)])
    else:
        states, counts = np.unique_counts(values)
        return term, (values[:, None] == states) / np.sqrt(counts)
    return term, scipy.linalg.orth(basis, 1e-6)


def _gains(history: Floats, basis: Floats, spanned: Floats) -> tuple[Floats, int]:
    """What a basis adds to each signal's own lags, in nats, and how many coefficients it adds."""
    shared = basis.T @ spanned
    novelties, axes = np.linalg.eigh(np.eye(len(shared)) - shared @ shared.T)
    along = history @ basis @ (axes[:, novelties > 1e-3] / np.sqrt(novelties[novelties > 1e-3]))
    rows = history.shape[2]
    before = history @ history.mT + 1e-6 * rows * np.eye(history.shape[1])
    ratios = np.linalg.inv(before - along @ along.mT)[:, 0, 0] / np.linalg.inv(before)[:, 0, 0]
    return (rows - len(spanned.T) - along.shape[2]) / 2 * np.log(ratios), along.shape[2]


def _peaks(history: Floats, ticks: Floats) -> Iterator[float]:
    """The period of the highest peak in any spectrum, once given one lag and once given all."""
    places = np.rint(ticks - ticks.min()).astype(np.int64)
    if not 4 * MIN_CYCLES < (span := int(places.max()) + 1) < MAX_SPAN:
        return
    length = scipy.fft.next_fast_len(2 * span, real=True)
    lowest = math.ceil((MIN_CYCLES + 1) * length / span)
    for errors in _errors(history[:, :2]), _errors(history):
        spectra = abs(scipy.fft.rfft([np.bincount(places, each) for each in errors], length))
        signal, peak = np.unravel_index(spectra[:, lowest:].argmax(), spectra[:, lowest:].shape)
        rates = (lowest + peak + np.linspace(-0.6, 0.6, 49)) / length
        heights = abs(np.exp(2j * np.pi * np.outer(rates, ticks)) @ errors[signal])
        yield float(1 / rates[heights.argmax()])


def _deepest(history: Floats, spanned: Floats, design_effects: Floats) -> int:
    """The longest lag that any signal keeps, in a forward selection among all the lags."""
    count, depth, rows = history[:, 1:].shape
    features = np.vstack([history[:, 1:], history[:, 1:] ** 2]).reshape(-1, rows)
    features, targets = (each - each @ spanned @ spanned.T for each in (features, history[:, 0]))
    cost, deepest = math.log(len(features) * count / (10 * CHANCE)), 1
    shares, norms = -np.expm1(-2 * cost * design_effects / rows), (features**2).sum(axis=1)
    for target, covariances, least in zip(targets, targets @ features.T, shares, strict=True):
        left, variances, factor = target @ target, norms + 1e-6 * rows, np.empty((0, len(norms)))
        chosen: list[int] = []
        while len(chosen) < rows / ROWS_A_LAG and left > 1e-4 * rows:
            gains = covariances**2 / variances
            if gains[best := int(gains.argmax())] < least * left:
                break
            row = (features @ features[best] - factor[:, best] @ factor) / variances[best] ** 0.5
            covariances = covariances - row * covariances[best] / variances[best] ** 0.5
            left, variances = left - gains[best], np.maximum(variances - row**2, 1e-6 * rows)
            factor, chosen = np.vstack([factor, row]), [*chosen, best]
        inverse = np.linalg.pinv(features[chosen] @ features[chosen].T)
        losses = (inverse @ features[chosen] @ target) ** 2 / inverse.diagonal()
        kept = np.array(chosen, np.int64)[losses > least * left]  # an early one may be a stand-in
        deepest = max(deepest, 1 + int((kept % depth).max(initial=0)))
    return deepest
