"""Forecasts: a dynamic network's distributions, drawn from step by step."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.checks import check_whole
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.distributions import Measurement
from problems.bayesnet.network.findings.moments import line_owners, lines_of
from problems.bayesnet.network.model import NetworkModel
from problems.sheets import listed

PATHS = 2000  # the end of a 90% interval is then right to 0.05 standard deviations
SUBJECTS_AT_ONCE = 20
REACH = 3  # in deviations: a slope's error counts no further, so that it cannot make a path explode
MAX_CATCHING_UP = 30  # steps, from the last row that has all its lags


def check_past(network: NetworkModel, known: Set[int], targets: Iterable[int]) -> None:
    """A dynamic network models the present given the past, so a question must give that past."""
    if network.timeline:
        relevant = {*targets, *known}
        for variable in reversed(network.order):
            relevant.update(network.parents[variable] if variable in relevant else ())
        families = [{each, *network.parents[each]} - known for each in relevant]
        needed = {*targets} - known
        while more := set().union(*(each for each in families if each & needed)) - needed:
            needed |= more
        if missing := sorted(each for each in needed if each >= network.timeline.present):
            names = listed((network.names[each] for each in missing), 8)
            raise ValueError(f"the answer depends on the past: give {names} too, or use forecast")


def forecast(
    network: NetworkModel,
    data: Any,
    options: Mapping[str, Any],
    steps: int,
    level: float,
    seed: int,
    effort: float,
) -> dict[str, list[Any]]:
    if (timeline := network.timeline) is None:
        raise ValueError("only a network that was learned with time= (--time) can forecast")
    check_whole("steps", steps)
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.9, not {level!r}")
    if isinstance(data, Table):
        raise ValueError("a Table does not keep its times: forecast from the file or the frame")
    table = Table.read(data, like=network, **options)
    timing, clock, cells = table.timing, timeline.clock, table.columns()
    assert timing is not None
    order, rng = np.argsort(timing.places), np.random.default_rng(seed)
    lasts = order[np.append(np.diff(timing.subjects[order]) != 0, True)]
    parts: dict[str, list[Any]] = defaultdict(list)
    earlier = np.array([*map(timing.before, range(MAX_CATCHING_UP))])
    for start in range(0, len(lasts), SUBJECTS_AT_ONCE):
        rows = lasts[start : start + SUBJECTS_AT_ONCE]
        paths = _paths(
            network, cells, earlier[:, rows], timing.ticks[rows], math.ceil(effort * PATHS), rng
        )
        for step, drawn in zip(range(1, steps + 1), paths, strict=False):
            found: dict[str, Any] = {}
            if clock.subject:
                found[clock.subject] = [timing.labels[each] for each in timing.subjects[rows]]
            times = [
                clock.label(tick + step) if clock.column else step for tick in timing.ticks[rows]
            ]
            found[clock.column or "step"] = times
            for name, values in (found | dict(_summaries(network, drawn, level))).items():
                parts[name] += [((row, step), value) for row, value in enumerate(values, start)]
    return {name: [value for _, value in sorted(own)] for name, own in parts.items()}


def _paths(
    network: NetworkModel,
    cells: Floats,
    past: Integers,
    ticks: Floats,
    paths: int,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Variables x subjects x paths, for each step after the last rows, which are `past[0]`.

    Blanks and gaps in the last rows are drawn too, from the rows before them.
    """
    timeline, distributions = network.timeline, list(network.distributions)
    assert timeline is not None
    sources = timeline.sources
    known = np.where(past >= 0, cells[: len(sources), past], np.nan)  # columns x lags x subjects
    is_whole = ~np.isnan(known).any(axis=0)
    oldest = len(past) - 1 - (past[::-1] >= 0).argmax(axis=0)
    behind = np.where(is_whole.any(axis=0), is_whole.argmax(axis=0), oldest)
    earlier = [sources.index((variable, lag - 1)) for variable, lag in timeline.lagged]
    state = np.full((len(network.names), len(ticks), paths), np.nan)
    misfits = [_misfit(network, child, paths, rng) for child in range(len(network.names))]
    for step in count(-behind.max()):
        state[timeline.present : len(sources)] = state[earlier]
        state[[variable for variable, _ in timeline.lagged]] = np.nan
        for place, term in enumerate(timeline.terms, len(sources)):
            values = cells[place, past[0]] if term.kind == "level" else term.at(ticks + step)
            state[place] = values[:, None]
        if step <= 0:
            seen = known[:, -step, :, None]
            np.copyto(state[: len(sources)], seen, where=~np.isnan(seen))
        for child in network.order:
            if (is_blank := np.isnan(state[child]) & (step >= -behind[:, None])).any():
                own, given = distributions[child], state[list(network.parents[child])][:, is_blank]
                drawn = own.draw(rng.random(given.shape[1]), given.T)
                if isinstance(own, Measurement):
                    errors = misfits[child](given, is_blank.nonzero()[1])
                    moved = own.rounded((drawn + errors).clip(own.floor, own.ceiling))
                    drawn = np.where(np.isin(drawn, own.specials), drawn, moved)
                state[child, is_blank] = drawn
        if step > 0:
            yield state[: timeline.present]


def _misfit(
    network: NetworkModel, child: int, paths: int, rng: np.random.Generator
) -> Callable[[Floats, Integers], Floats]:
    """From the parents' cells and their paths, how far a fitted mean is off.

    Each path has errors of its own in the coefficients, as least squares would leave them.
    """
    moments, family = network.moments, network.parents[child]
    if moments is None or network.sizes[child]:
        return lambda _, own: np.zeros(len(own))
    owners = line_owners(network)
    line = np.searchsorted(owners, child)
    lines = np.array([at for parent in family for at in np.flatnonzero(owners == parent)], np.int64)
    size = moments.scales[line] * math.sqrt(max(moments.residuals[line, line], 0) / moments.rows)
    errors = size * rng.normal(size=(1 + len(lines), paths))
    variances, axes = np.linalg.eigh(moments.lines[np.ix_(lines, lines)])
    slopes = axes / np.sqrt(variances.clip(0) + 1 / moments.rows) @ errors[1:]

    def at(given: Floats, own: Integers) -> Floats:
        values = np.hstack([given.T[:, :0], *map(partial(lines_of, network), family, given)])
        standard = np.nan_to_num((values - moments.means[lines]) / moments.scales[lines])
        return np.asarray(errors[0, own] + np.vecdot(standard.clip(-REACH, REACH), slopes.T[own]))

    return at


def _summaries(network: NetworkModel, drawn: Floats, level: float) -> Iterator[tuple[str, Any]]:
    for name, labels, paths in zip(network.names, network.labels, drawn, strict=False):
        if labels:
            shares = np.array([(paths == code).mean(axis=1) for code in range(len(labels))])
            yield name, [labels[code] for code in shares.argmax(axis=0)]
            yield from zip((f"{name}={label}" for label in labels), shares.tolist(), strict=True)
        else:
            asked = [own[np.isfinite(own)] if np.isfinite(own).any() else [np.nan] for own in paths]
            yield name, [float(np.mean(own)) for own in asked]
            for end, share in ("low", (1 - level) / 2), ("high", (1 + level) / 2):
                yield f"{name} {end}", [float(np.quantile(own, share)) for own in asked]
