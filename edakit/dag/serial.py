"""Rows that depend on their neighbours, as the readings of a series do.

Between two unrelated series, 1 + 2 sum(r_k s_k) rows count as one, where r and s are their
autocorrelations (Bartlett 1935). That is at most 1 + a b, where a² is 2 sum(r_k²): a design effect
of the form that clusters have. Two series whose innovations go together are not unrelated (Haugh
1976), and keep all their evidence.

Sorting makes neighbours alike too, without making any row worth less. So what the table's own
columns explain of its order is taken out first.
"""

import itertools

import numpy as np
import scipy

from edakit.arrays import Flags, Floats, Integers
from edakit.dag.clustered import Clusters
from edakit.dag.columns import Basis

CHANCE = 0.01  # that a table has a column which looks serial, or a pair linked, and is not
MIN_EFFECT = 1.5  # rows that count as one; the cost of an edge has that much to spare
FAINT = 0.2  # the least a, since noise may hide a trend that a clear one would bring out
STRETCHES, STRETCH_ROWS = 8, 500  # of a long table, for a first look
MAX_INDICATORS = 3  # of a category: those of its commonest states
MOSTLY = 0.75  # by chance, half of a coin's runs are like the one before
MAX_BATCHES, BATCH_ROWS = 30, 100
SPENT_ROWS, MIN_SPARE_ROWS = 3, 0.25  # a correlation has 3 fewer rows to spare than it rests on
BAND = 31  # frequencies, over which a spectrum is taken as level
MAX_AMPLITUDE = 3.5  # times the median of its band, which noise passes once in 5,000 times


def serial_clusters(columns: Floats, is_category: Flags) -> Clusters | None:
    """From variables x rows, with NaN for blanks. None if the rows are at most sorted."""
    (owners, signals), rows = signals_of(columns, is_category), columns.shape[1]
    if not _is_serial(signals).any():
        return None
    columns = np.nan_to_num(columns, nan=np.inf)
    groups, rising = _sorted_groups(columns, is_category)
    rest = _without_keys(signals, columns, groups, rising)
    is_left = rest.any(axis=1)
    owners, signals, rest = owners[is_left], signals[is_left], rest[is_left]
    if len(np.unique(owners)) < 2 or not _is_serial(rest).any() or _are_batches(signals):
        return None
    if rising is None and groups[-1] < 2 * rows // BATCH_ROWS:  # a family can take so few in whole
        signals = rest
    spare = np.maximum(rows / _effects(signals).clip(1) - SPENT_ROWS, MIN_SPARE_ROWS)
    alike, linked = np.zeros(len(columns)), np.eye(len(columns), dtype=np.bool_)
    np.maximum.at(alike, owners, np.sqrt(rows / spare - 1).clip(FAINT))
    is_linked = _joint_gains(_innovations(signals)) > np.log(len(signals) ** 2 / CHANCE)
    linked[tuple(owners[np.argwhere(is_linked).T])] = True
    return Clusters.of(alike, linked)


def first_look(rows: int) -> Integers:
    """Stretches of a table that show serial dependence if there is enough of it to matter."""
    starts = np.linspace(0, max(rows - STRETCH_ROWS, 0), STRETCHES, dtype=np.int64)
    return np.unique(starts[:, None] + np.arange(min(STRETCH_ROWS, rows)))


def signals_of(columns: Floats, is_category: Flags) -> tuple[Integers, Floats]:
    """Each number's normal scores and each category's indicators, centred and 0 in blanks; and
    whose they are."""
    owners, signals = [], []
    for variable, column in enumerate(columns):
        is_known = np.isfinite(column)
        _, levels, counts = np.unique(column[is_known], return_inverse=True, return_counts=True)
        if len(counts) < 2:
            continue
        functions = scipy.special.ndtri((counts.cumsum() - counts / 2) / counts.sum())[None]
        if is_category[variable]:
            commonest = np.argsort(-counts, kind="stable")[:-1][:MAX_INDICATORS]
            functions = commonest[:, None] == np.arange(len(counts))
        for function in functions:
            owners.append(variable)
            signals.append(np.zeros(len(column)))
            signals[-1][is_known] = function[levels] - function @ counts / counts.sum()
    return np.array(owners, np.int64), np.reshape(signals, (len(owners), columns.shape[1]))


def _lagged_products(signals: Floats) -> Floats:
    """Signals x lags, from 0: the sum of each value times the one so many rows before it."""
    rows = signals.shape[1]
    length = scipy.fft.next_fast_len(2 * rows, real=True)
    return np.asarray(scipy.fft.irfft(abs(scipy.fft.rfft(signals, length)) ** 2, length)[:, :rows])


def _effects(signals: Floats) -> Floats:
    """How many rows count as one between each signal and another like it, erring upwards."""
    products = _lagged_products(signals)
    return np.asarray(2 * ((products[:, 1:] / (products[:, :1] + 1e-9)) ** 2).sum(axis=1))


def _is_serial(signals: Floats) -> Flags:
    """Whether each signal depends on its neighbours beyond chance, and enough to matter."""
    # A sum's variance is at least that of its own terms, or two rare states would be enough.
    sums, squares = _lagged_products(signals), _lagged_products(signals**2)[:, 1:]
    sums, squares = sums[:, 1:], np.maximum(squares, sums[:, :1] ** 2 / signals.shape[1])
    limits = 2 * np.log(np.arange(1, signals.shape[1]) ** 2 * max(len(signals), 1) / CHANCE)
    is_echoed = (sums**2 > limits * (squares + 1e-9)).any(axis=1)
    # A weak trend or season shows better as a peak of the spectrum (Fisher 1929).
    powers = abs(scipy.fft.rfft(signals)) ** 2
    has_peak = powers.max(axis=1) > np.log((signals.size + 1) / CHANCE) * (signals**2).sum(axis=1)
    found: Flags = is_echoed | has_peak
    found[found] = _effects(signals[found]) > MIN_EFFECT
    return found


def _less_means(signals: Floats, groups: Integers) -> Floats:
    means = np.array([np.bincount(groups, each) for each in signals]) / np.bincount(groups)
    return np.asarray(signals - means[:, groups])


def _without_keys(
    signals: Floats, columns: Floats, groups: Integers, rising: Floats | None
) -> Floats:
    """What the columns that set the rows' order leave of the signals; nothing of their own."""
    rest = signals
    cycles = [np.unique_inverse(each).inverse_indices for each in columns if _is_cycle(each)]
    for labels in (*cycles, groups) * (3 if cycles else 1):
        rest = _less_means(rest, labels)
    # Residuals in a group add up to 0, so that neighbours would seem opposed. This undoes it.
    sizes, rng = np.bincount(groups), np.random.default_rng(0)
    variances = np.array([np.bincount(groups, each**2) for each in rest]) / (sizes - 1).clip(1)
    offsets = np.sqrt(variances / sizes) * rng.normal(size=variances.shape)
    if rising is not None:
        basis = Basis.of(ranks := 1.0 * np.unique_inverse(rising).inverse_indices)
        curves = _less_means(basis.at(ranks, basis.curves).T, groups)
        rest = rest - np.linalg.lstsq(curves.T, rest.T)[0].T @ curves
        steps = np.diff(rising.clip(-1e300, 1e300))[np.diff(groups) == 0]
        is_clock = np.isclose(steps, np.median(steps), 0.2, 0).mean() > MOSTLY
        # Unless it is a clock, or one of many smooth series, the rest is the misfit of its curve.
        is_smooth = 2 * (rest[:, 1:] * rest[:, :-1]).sum(axis=1) > (rest**2).sum(axis=1)
        rest *= is_clock or (is_smooth.mean() > MOSTLY and not groups.any())
    is_left = (rest**2).sum(axis=1) > 1e-3 * (signals**2).sum(axis=1)
    return np.asarray((rest + offsets[:, groups]) * is_left[:, None])


def _are_batches(signals: Floats) -> bool:
    """Whether the rows are grouped by a column that the table lacks: a few steps account for
    nearly all of their dependence, and fit better than a smooth curve of twice their freedom."""
    rows, rest, cuts = signals.shape[1], signals / signals.std(axis=1)[:, None], np.empty(0, int)
    smooth = (scipy.fft.dct(rest, norm="ortho") ** 2).sum(axis=0).cumsum()
    places = np.arange(1, rows)
    for count in range(1, min(MAX_BATCHES, rows // BATCH_ROWS)):  # by binary segmentation
        ends, batch = np.array([0, *cuts, rows]), np.searchsorted(cuts, places)
        before, after = places - ends[batch], ends[batch + 1] - places
        gains = (rest.cumsum(axis=1)[:, :-1] ** 2).sum(axis=0) * (1 / before + 1 / after.clip(1))
        cuts = np.union1d(cuts, places[gains.argmax()])
        rest = _less_means(rest, np.searchsorted(cuts, np.arange(rows), "right"))
        is_stepped = rest.size - (rest**2).sum() > smooth[2 * count]
        if is_stepped and np.median(_effects(rest)) < MIN_EFFECT:
            return True
    return False


def _sorted_groups(columns: Floats, is_category: Flags) -> tuple[Integers, Floats | None]:
    """Each row's group, by the columns that the table is sorted by; and a last such column, if
    that has too few ties to make groups."""
    is_tied = np.ones(columns.shape[1] - 1, np.bool_)
    rises, falls = columns[:, 1:] > columns[:, :-1], columns[:, 1:] < columns[:, :-1]
    for depth in itertools.count():
        groups = np.append(0, np.cumsum(~is_tied))
        ups, downs = (np.count_nonzero(each & is_tied, axis=1) for each in (rises, falls))
        changes = ups + downs
        for key in np.argsort(changes, kind="stable")[np.count_nonzero(changes == 0) :]:
            is_monotone = not (ups[key] and downs[key])
            is_fine = 2 * changes[key] > is_tied.sum() and not is_category[key]
            if is_fine and is_monotone:
                return groups, columns[key]
            is_kept = is_tied & ~(rises[key] | falls[key])
            starts = np.append(True, ~is_kept)
            runs = set(zip(groups[starts].tolist(), columns[key, starts].tolist(), strict=True))
            if not is_fine and len(runs) == starts.sum():
                if depth == 1 and not is_kept.any():  # months in years: a clock, not groups of one
                    return groups, None
                is_tied = is_kept
                break
        else:
            break
    return groups, None


def _is_cycle(column: Floats) -> bool:
    """Whether each value stays as long, and is followed by the same, as the time before: as the
    hours of a day are, or the settings in an experiment's plan."""
    starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
    runs = np.column_stack([column[starts[:-1]], column[starts[1:]], np.diff(starts)])
    runs = runs[np.argsort(runs[:, 0], kind="stable")]
    is_again = runs[1:, 0] == runs[:-1, 0]
    is_same = (runs[1:] == runs[:-1]).all(axis=1)
    return bool(is_same.sum() > MOSTLY * max(is_again.sum(), len(runs) / 2))


def _innovations(signals: Floats) -> Floats:
    """The signals with a level spectrum, and without its lines, which are seasons and trends."""
    rows = signals.shape[1]
    taper = np.sin(np.pi / 2 * (5 - abs(np.linspace(-5, 5, rows))).clip(0, 1)) ** 2  # Tukey's
    spectra = scipy.fft.rfft(signals * taper)
    spectra /= [scipy.ndimage.median_filter(abs(each), BAND) + 1e-9 for each in spectra]
    is_noise = scipy.ndimage.maximum_filter1d(abs(spectra), 5) < MAX_AMPLITUDE  # lines leak
    return np.asarray(scipy.fft.irfft(spectra * is_noise, rows))


def _joint_gains(innovations: Floats) -> Floats:
    """For each pair, in nats: half the square of a score test that holds for any tails."""
    squares = innovations**2
    return np.asarray((innovations @ innovations.T) ** 2 / (2 * squares @ squares.T + 1e-9))
