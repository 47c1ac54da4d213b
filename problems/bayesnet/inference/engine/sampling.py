"""A group's answer from independent runs of the sampler, whose differences give its error."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import streams
from edakit.parallel import thread_map
from problems.bayesnet.inference.engine.groups import Rows
from problems.bayesnet.inference.engine.mixtures import Mixture, summarise
from problems.bayesnet.inference.engine.moves import MEMBER, Chain
from problems.bayesnet.inference.engine.plausible import choose_fillings
from problems.bayesnet.inference.engine.tempering import POINTS_A_PARTICLE, complete, temper
from problems.bayesnet.network.compiled.flat import FIGURES, FlatNetwork

MIN_PARTICLES = 32
MAX_STAGES, MIN_STAGES = 1000, 8
MAX_STAGED_FACTORS = 60_000  # factors times stages, so that a huge group gets fewer stages
MAX_KEPT_CELLS = 20_000_000  # in the points of all runs


class Effort(NamedTuple):
    """Limits on the work for one group."""

    cells: float
    """Of all cliques, in elimination."""
    evaluations: float
    """Of factors, in integration."""
    points: int
    """Of a grid."""
    runs: int
    """Of the sampler."""
    first_cells: float
    """Particles times factors, in each of the first runs."""
    tolerance: float
    """If their error is above this, in sds or nats, they are repeated with more particles."""
    work: float
    """For that repeat, as `Chain.work` counts it."""

    def times(self, factor: float) -> "Effort":
        return self._replace(
            first_cells=self.first_cells * factor,
            tolerance=self.tolerance / factor**0.5,
            work=self.work * factor,
        )


class Sampled(NamedTuple):
    log: float
    """NaN if no run found a possible filling."""
    log_error: float
    answers: Floats
    errors: Floats
    """The standard error of each of `answers`."""
    mixture: Mixture


def sample_group(
    net: FlatNetwork,
    rows: Rows,
    row: int,
    members: Integers,
    informs: Flags,
    effort: Effort,
    seed: int,
) -> Sampled:
    """`informs` marks what is known or has a known descendant. Other rows have no effect."""
    is_blank, is_wanted = rows.is_blank[row], np.zeros(len(informs), np.bool_)
    is_wanted[members] = rows.is_wanted[row, members]
    known = np.nan_to_num(rows.states[row, : len(informs)][~is_blank])
    rng = np.random.default_rng([seed, zlib.crc32(known.tobytes()), zlib.crc32(members.tobytes())])
    runs = _Runs(net, rows, row, members[informs[members]], members[~informs[members]], is_wanted)

    particles = max(MIN_PARTICLES, int(effort.first_cells / len(members)))
    sampled, work = runs.pool(particles, streams(rng, effort.runs))
    room = MAX_KEPT_CELLS / (effort.runs * POINTS_A_PARTICLE * particles * len(members))
    needed = (_relative_error(net, sampled, is_wanted) / effort.tolerance) ** 2
    if (growth := min(needed, effort.work / work, room)) >= 2:
        sampled, _ = runs.pool(int(growth * particles), streams(rng, effort.runs))
    if len(rows.guesses):
        choose_fillings(net, sampled.mixture, is_wanted, rows.guesses[row], sampled.answers)
    return sampled


class _Runs(NamedTuple):
    net: FlatNetwork
    rows: Rows
    row: int
    core: Integers
    barren: Integers
    """The blanks with no known descendant, which are drawn last."""
    is_wanted: Flags

    def pool(self, particles: int, own_streams: Words) -> tuple[Sampled, int]:
        """With the work that it took."""
        net, rows, row, core, barren, is_wanted = self
        members, place_of = np.zeros(len(core), MEMBER), np.full(len(is_wanted), -1)
        members["variable"], members["is_blank"] = core, rows.is_blank[row, core]
        place_of[core] = range(len(core))
        is_averaged = (
            is_wanted & (net.nodes["states"] > 0) & ((place_of < 0) | (is_wanted.sum() == 1))
        )
        blanks, options = np.flatnonzero(is_wanted & ~is_averaged), net.options
        stages = min(MAX_STAGES, max(MIN_STAGES, MAX_STAGED_FACTORS // max(len(core), 1)))
        runs = len(own_streams)
        logs, answers = np.zeros(runs), np.zeros((runs, rows.answers.shape[1]))
        lags = np.zeros(runs, np.bool_)

        def sample(run: int) -> tuple[Mixture, int]:
            state, stream, work = (
                rows.states[row].copy(),
                own_streams[run].copy(),
                np.ones(1, np.int64),
            )
            pending = np.zeros(len(core) // 64 + 1, np.uint64)
            chain = Chain(members.copy(), place_of, pending, state, np.zeros(options), stream, work)
            points, weights, logs[run], lags[run] = temper(net, chain, particles, stages)
            mixture = complete(
                net, chain, points, weights, barren, is_averaged, answers[run], blanks
            )
            summarise(net, mixture, is_wanted, answers[run])
            return mixture, int(work[0])

        mixtures, works = zip(*thread_map(sample, range(runs)), strict=True)
        if logs.max() == -np.inf:
            return Sampled(np.nan, np.inf, answers[0], answers[0], mixtures[0]), sum(works)
        sampled = _pooled(net, logs, answers, mixtures, is_wanted)
        if lags.mean() > 0.5:  # runs that agree say nothing of how far they all have to go
            sampled = sampled._replace(log_error=np.inf, errors=np.full(answers.shape[1], np.inf))
        return sampled, sum(works)


def _relative_error(net: FlatNetwork, sampled: Sampled, is_wanted: Flags) -> float:
    """The largest, in sds of what is averaged; or with nothing wanted, that of the logarithm."""
    if not is_wanted.any() or sampled.log_error == np.inf:
        return sampled.log_error
    largest = 0.0
    for states, column in net.nodes[["states", "column"]][is_wanted].tolist():
        errors = sampled.errors[column : column + (states or FIGURES)]
        largest = max(largest, (errors.max() if states else errors[-1]) / 0.5)
        if not states and errors[0] > 0:
            largest = max(largest, errors[0] / max(errors[0], sampled.answers[column + 1]))
    return largest


def _pooled(
    net: FlatNetwork, logs: Floats, answers: Floats, mixtures: Sequence[Mixture], is_wanted: Flags
) -> Sampled:
    """Each run counts by its estimate of the probability of what is known. The errors are the
    jackknife's, and so are large if one run outweighs the rest."""
    runs, total = len(logs), np.logaddexp.reduce(logs)
    shares = np.exp(logs - total)
    weights = np.concatenate(
        [share * own.weights for share, own in zip(shares, mixtures, strict=True)]
    )
    latents = np.concatenate([own.latents for own in mixtures])
    mixture, pooled = (
        Mixture(mixtures[0].blanks, weights, latents, latents[:0], 0.0),
        shares @ answers,
    )
    summarise(net, mixture, is_wanted, pooled)

    others = np.where(np.eye(runs, dtype=bool), -np.inf, logs)
    totals = np.logaddexp.reduce(others, axis=1)
    if totals.min() == -np.inf:  # one run alone found anything
        return Sampled(total - np.log(runs), np.inf, pooled, np.full(len(pooled), np.inf), mixture)
    applies = np.ones(answers.shape)  # a mean is among those to whom the measurement applies
    means = net.nodes["column"][is_wanted & (net.nodes["states"] == 0)]
    applies[:, means] -= answers[:, means + FIGURES - 1]
    without_each = np.exp(others - totals[:, None])
    with np.errstate(invalid="ignore"):
        estimates = without_each @ (applies * np.nan_to_num(answers)) / (without_each @ applies)
    errors = np.sqrt(runs - 1) * estimates.std(axis=0)
    errors[np.isnan(errors)] = np.inf
    errors[np.isnan(pooled)] = 0
    return Sampled(total - np.log(runs), np.sqrt(runs - 1) * totals.std(), pooled, errors, mixture)
