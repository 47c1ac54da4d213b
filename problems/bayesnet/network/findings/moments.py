"""Covariances that keep what a learned graph dropped, as summaries that hold no row."""

from typing import NamedTuple

import numpy as np
import scipy

from edakit.arrays import Flags, Floats, Integers
from edakit.dag import standardise
from edakit.parallel import one_blas_thread
from problems.bayesnet.data.skips import skipped_states
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.bayesnet.network.filling.imputation import first_fillings
from problems.bayesnet.network.findings.cross_tables import MIN_ROWS
from problems.bayesnet.network.findings.curves import expected_means
from problems.bayesnet.network.probabilities import Model, batches, cells_of

MAX_LINES = 300  # about 1 MB as JSON
MAX_CELLS = 10_000_000  # rows x lines; a longer table gives a random sample
MAX_LEVERAGE = 0.49  # each of two rows that some sum of columns singles out has a half
EM_ROUNDS = 10  # each cuts what the fillings hide to about the share that is blank
DECIMALS = 6


class Moments(NamedTuple):
    """A category has a line for each state but its first. A measurement has its standardised
    number, and a line for being skipped if it can be. A line's residual is what its variable's
    distribution leaves of it, among those who were asked."""

    rows: float
    """What the rows are worth."""
    means: Floats
    scales: Floats
    lines: Floats
    """Lines x lines: their covariances."""
    residuals: Floats
    """Residuals x lines: their covariances."""


def line_owners(network: Model) -> Integers:
    """The variable of each line."""
    widths = [
        size - 1 if size else 1 + network.distributions[at].can_skip
        for at, size in enumerate(network.sizes)
    ]
    return np.arange(len(widths)).repeat(widths)


def lines_of(network: Model, variable: int, cells: Floats) -> Floats:
    """Cells x lines, in the user's units. A skipped number is NaN."""
    if size := network.sizes[variable]:
        return np.asarray(cells[:, None] == np.arange(1, size), np.float64)
    is_skipped = cells == NOT_APPLICABLE
    lines = np.column_stack([np.where(is_skipped, np.nan, cells), is_skipped])
    return lines[:, : 1 + network.distributions[variable].can_skip]


def moments_of(network: Model, table: Table, completed: Table) -> Moments | None:
    """None if the table is too wide."""
    if not 0 < len(owners := line_owners(network)) <= MAX_LINES:
        return None
    rows = np.random.default_rng(0).permutation(len(table.codes))[: MAX_CELLS // len(owners)]
    filled, table = completed.take(first_fillings(table)[rows]), table.take(rows)
    variables = range(len(network.sizes))
    cells = cells_of(filled, variables)
    lines = np.hstack([lines_of(network, at, cells[:, at]) for at in variables])
    residuals = np.hstack([_residuals(network, filled, at, cells) for at in variables])
    with one_blas_thread():
        if (weights := _safe_weights(table, np.hstack([lines, residuals]))) is None:
            return None
        (lines, means), shares = _centred(lines, weights), weights / weights.sum()
        is_number = (table.sizes[owners] == 0) & (np.diff(owners, prepend=-1) > 0)
        scales = standardise(lines, shares)[1]
        scales = np.where(is_number & (scales > 0), scales, 1)
        lines, residuals = lines / scales, _centred(residuals, weights)[0] / scales
        own, crossed = (lines.T * shares) @ lines, (residuals.T * shares) @ lines
        if not table.is_complete:  # the fillings follow the graph, and so hide what it dropped
            slopes = np.linalg.solve(own + np.eye(len(own)) / weights.sum(), crossed.T).T
            change = _covariances_by_em(lines, (table.codes == UNKNOWN)[:, owners], weights) - own
            own, crossed = own + change, crossed + slopes @ change
    return Moments(
        float(weights.sum()), means, scales, own.round(DECIMALS), crossed.round(DECIMALS)
    )


def _residuals(network: Model, table: Table, child: int, cells: Floats) -> Floats:
    """They are 0 where the variable was skipped or set."""
    rows = table.applies[:, child] & table.is_natural[:, child]
    own, given = network.distributions[child], cells[:, list(network.parents[child])][rows]
    residuals = np.where(rows[:, None], lines_of(network, child, cells[:, child]), 0)
    if rows.any() and network.sizes[child]:
        chances = own.probabilities(given) * ~skipped_states(table, child)
        residuals[rows] -= chances[:, 1:] / chances.sum(axis=1, keepdims=True)
    elif rows.any():
        residuals[rows, 0] -= expected_means(own, given)
    return residuals


def _centred(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """With 0 for a skipped number; and the means."""
    is_known = ~np.isnan(values)
    means = weights @ np.where(is_known, values, 0) / (weights @ is_known).clip(1e-300)
    return np.where(is_known, values - means, 0), means


def _covariances_by_em(lines: Floats, is_blank: Flags, weights: Floats) -> Floats:
    """Those of a normal model (Dempster, Laird and Rubin 1977). `lines` has a first filling."""
    width, counts, total = lines.shape[1], is_blank.sum(axis=1), weights.sum()
    covariances = (lines.T * weights) @ lines / total
    for _ in range(EM_ROUNDS):
        precision = np.linalg.inv(covariances + np.eye(width) / total)
        lines, slopes, unknown = lines.copy(), lines @ precision, np.zeros((width, width))
        for count in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == count)
            for rows in (alike[batch] for batch in batches(len(alike), count**2)):
                blanks = is_blank[rows].nonzero()[1].reshape(-1, count)
                pairs, cells = (blanks[:, :, None], blanks[:, None]), (rows[:, None], blanks)
                spreads = np.linalg.inv(precision[pairs])
                lines[cells] -= np.vecdot(spreads, slopes[cells][:, None])
                np.add.at(unknown, pairs, spreads * weights[rows, None, None])
        lines -= weights @ lines / total
        covariances = ((lines.T * weights) @ lines + unknown) / total
    return np.asarray(covariances)


def _safe_weights(table: Table, columns: Floats) -> Floats | None:
    """The rows' weights, with none for those that covariances would give away; None if most go.

    The covariances of a rare state are the means of its few rows, in every column. So are those
    of any sum of columns that singles a person out, which their leverage shows.
    """
    rows, kept = np.arange(len(columns)), table.row_weights.copy()
    people = rows if table.subjects is None else table.subjects
    copies = table.row_counts.clip(1) if table.subjects is None else np.ones(people.max() + 1)
    states = table.codes + 1 + ((table.sizes == 0) & ~table.applies)  # 0 for a blank
    while kept.sum() >= max(table.sample_size / 2, MIN_ROWS):
        sums = scipy.sparse.csr_array((kept, (people, rows)))
        is_rare = np.zeros(len(rows), np.bool_)
        for column in states.T:
            counts = copies @ (scipy.sparse.csr_array((kept, (people, column))) > 0)
            is_rare |= (counts < MIN_ROWS)[column] & (column > 0)
        whitened = _whitened(columns, kept)
        is_rare |= kept * (whitened**2).sum(axis=1) > MAX_LEVERAGE * table.row_counts
        squares = ((sums @ whitened) ** 2).sum(axis=1)
        is_rare |= (squares > MAX_LEVERAGE * copies * sums.sum(axis=1))[people]
        if kept[is_rare].any():
            kept[is_rare] = 0
            continue
        if (kept < table.row_weights).any():  # more go, or the network's means would show the rest
            others = np.random.default_rng(0).permutation(np.unique(people[kept > 0]))[:MIN_ROWS]
            kept *= 1 - np.isin(people, others) / copies[people]
        return kept
    return None


def _whitened(columns: Floats, weights: Floats) -> Floats:
    """Uncorrelated sums of the columns and a constant, whose weighted squares each add up to 1."""
    standard = standardise(_centred(columns, weights)[0], weights / weights.sum())[0]
    standard = np.column_stack([np.ones(len(weights)), standard])
    squares, axes = np.linalg.eigh((standard.T * weights) @ standard)
    is_real = squares > 1e-9 * weights.sum()
    return np.asarray(standard @ (axes[:, is_real] / np.sqrt(squares[is_real])))
