"""`edakit learn`: from a table to a network."""

import os
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import attrs
from cyclopts import Parameter

import edakit as ek
from edakit.checks import check_whole
from edakit.dag import SCORES
from problems.bayesnet import (
    Network,
    StructureLearning,
    Table,
    TableWarning,
    bootstrap,
    check_output,
    example_table,
    k2_ga,
    pbil_tm,
)
from problems.bayesnet.data.scoring import chosen_score, suited_to
from problems.bayesnet.edge_text import printable
from problems.bayesnet.learning.shortcut import check_exact, with_seed
from problems.cli.options import RunOptions, algorithm_named, notice
from problems.cli.table_flags import TableFlags, Texts, describe_decisions, split_commas
from problems.sheets import counted

ALGORITHMS: dict[str, Callable[[], ek.Algorithm]] = {"pbil-tm": pbil_tm, "k2-ga": k2_ga}
EDGES_SHOWN_BESIDE_FILES = 50


@Parameter(name="*", group="Constraints")
@dataclass(frozen=True, kw_only=True)
class ConstraintFlags:
    require: Annotated[Texts, Parameter(alias="--required")] = ()
    """An edge that the network must have: 'PARENT->CHILD', in quotes, or PARENT,CHILD."""
    forbid: Annotated[Texts, Parameter(alias="--forbidden")] = ()
    """An edge that it must not have."""
    tier: Annotated[Texts, Parameter(alias="--tiers")] = ()
    """The variables of one tier: A,B. Repeat, earliest first; no edge leads to an earlier tier.
    A lone tier comes before all other variables."""
    max_parents: int | None = None
    """The most parents of any variable."""
    start: Path | None = None
    """A network's file to start from."""

    def options(self, names: Collection[str]) -> dict[str, Any]:
        return {
            "required": [_edge(text, names) for text in self.require],
            "forbidden": [_edge(text, names) for text in self.forbid],
            "tiers": [[text] if text in names else split_commas(text) for text in self.tier],
            "max_parents": self.max_parents,
            "start": self.start,
        }


def _edge(text: str, names: Collection[str]) -> list[str]:
    """Names may hold arrows and commas too, so a split into two known names comes first."""
    splits = [
        [text[:place].strip(), text[place + len(mark) :].strip()]
        for mark in ("->", ",")
        for place in range(len(text))
        if text.startswith(mark, place)
    ]
    if not splits:
        raise ValueError(f"an edge is 'PARENT->CHILD', in quotes, or PARENT,CHILD, not {text!r}")
    return max(splits, key=lambda ends: sum(end in names for end in ends))


def learn(
    table: Path | None = None,
    /,
    *,
    example: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    score: Annotated[str, Parameter(help=f"What to maximise: {', '.join(SCORES)}.")] = "sparse",
    penalty: float = 1.0,
    equivalent_sample_size: float = 1.0,
    flexible: Annotated[bool | None, Parameter(show_default=False)] = None,
    exact: Annotated[bool | None, Parameter(show_default=False)] = None,
    out: Annotated[tuple[Path, ...], Parameter(negative="", show_default=False)] = (),
    resamples: Annotated[int | None, Parameter(name="--bootstrap")] = None,
    consensus: float | None = None,
    run: RunOptions | None = None,
    constraints: ConstraintFlags | None = None,
    reading: TableFlags | None = None,
) -> None:
    """Learn a Bayesian network from a table.

    Parameters
    ----------
    table
        A CSV or TSV file, gzipped or not, or a workbook.
    example
        Learn from the shipped example, in place of TABLE.
    penalty
        Multiplies the penalty of sparse, bic or aic; higher gives fewer edges.
    equivalent_sample_size
        The weight of BDeu's prior and, unless the score is sparse, of the tables' smoothing.
    flexible
        Allow curves, interactions and any shape, or only straight lines and plain tables.
        For sparse, bic and aic; by default only sparse is flexible.
    exact
        Prove the network optimal even if that is slow, for up to 20 variables; or never try.
        By default it is proven where that is quick.
    out
        Save as .html, .json, .bif, .net, .xdsl, .xmlbif, .csv, .svg, .png, .dot or .graphml.
        May be repeated.
    resamples
        Learn again from so many resamples, and take confidences from those. Limits apply to each.
    consensus
        With --bootstrap: answer with the edges of at least this confidence, such as 0.5.
    """
    run = run or RunOptions()
    constraints, reading = constraints or ConstraintFlags(), reading or TableFlags()
    if example == (table is not None):
        raise ValueError("give either a table to learn from, or --example")
    _check_bootstrap(resamples, consensus)
    _check_outputs(out, [path for path in (table, constraints.start) if path], run.checkpoint)
    algorithm = None if run.algorithm is None else algorithm_named(run.algorithm, ALGORITHMS)
    check_exact(exact, algorithm)

    # A slip is told before a large table is read.
    criterion = chosen_score(score, flexible, penalty=penalty)
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # all are listed below
        data = Table.read(example_table() if table is None else table, **reading.options())
        data = suited_to(criterion, data)
    own = data.states[: data.timeline and data.timeline.present]
    size = f"{counted(data.rows, 'row')}, {counted(len(own), 'variable')}"
    if measured := own.count(()):
        size += f" ({counted(measured, 'measurement')})"
    if data.weights is not None:
        size += f"; with their weights, the rows are worth {data.sample_size:,.0f}"
    if data.subjects is not None:
        size += f"; the rows are of {counted(len(set(data.subjects.tolist())), 'subject')}"
    notice(f"{table or 'example'}: {size}")
    for line in describe_decisions(data.decisions):
        notice("  " + printable(" ".join(line.splitlines())))
    problem = StructureLearning(
        data,
        score,
        penalty=penalty,
        equivalent_sample_size=equivalent_sample_size,
        flexible=flexible,
        exact=exact,
        **constraints.options(set(data.names)),
    )

    result, failure = run.optimize(problem, ALGORITHMS)
    network, value = result.best, result.value
    if resamples and failure is None:
        try:
            network = _resampled(problem, algorithm, result, run, resamples, consensus)
        except KeyboardInterrupt as interrupt:
            notice("the bootstrap was interrupted, so the confidences are not its own")
            result, failure = attrs.evolve(result, stop_reason="interrupted"), interrupt
    if network.parents != result.best.parents:
        value = problem.scorer.graph(network.parents)
    network = with_seed(network, result.seed)

    failures = _save(network, out, result)
    title = "score" if score == "sparse" else score.upper()
    heading = f"{title} {value:.2f}, {counted(len(network.edges), 'edge')}"
    assert network.findings is not None
    if network.findings.is_proven or exact:
        heading += f" ({network.findings.standing})"
    edges = "" if run.json else network.describe(EDGES_SHOWN_BESIDE_FILES if out else None)
    fields = _fields(network, problem, value) if run.json else {}
    run.report(result, fields, f"{heading}\n{edges}", failure)
    if failures:
        raise ValueError(f"could not write {', '.join(map(str, failures))}")


def _check_bootstrap(resamples: int | None, consensus: float | None) -> None:
    if resamples is not None:
        check_whole("--bootstrap", resamples)
    if consensus is not None and resamples is None:
        raise ValueError("--consensus needs --bootstrap N")
    if consensus is not None and not 0 < consensus <= 1:
        raise ValueError(f"--consensus must be above 0 and at most 1, not {consensus}")


def _check_outputs(paths: Sequence[Path], inputs: list[Path], checkpoint: Path | None) -> None:
    for path in paths:
        check_output(path, inputs)
        if checkpoint and os.path.realpath(path) == os.path.realpath(checkpoint):
            raise ValueError(f"cannot write {path}: it is the checkpoint")


def _resampled(
    problem: StructureLearning,
    algorithm: ek.Algorithm | None,
    result: ek.Result,
    run: RunOptions,
    resamples: int,
    consensus: float | None,
) -> Network:
    votes = bootstrap(
        problem,
        resamples,
        algorithm,
        seed=result.seed,
        evaluations=run.evaluations,
        generations=run.generations,
        seconds=run.seconds,
        workers=run.threads,
    )
    return votes.annotate(result.best) if consensus is None else votes.consensus(consensus)


def _save(network: Network, paths: Sequence[Path], result: ek.Result) -> list[Path]:
    """Return the paths that failed: one must not cost the other files, or the printed answer."""
    failures = []
    for path in dict.fromkeys(paths):
        try:
            remarks = network.save(path, history=result.history)
        except (ValueError, OSError) as error:
            notice(f"{path}: {error}")
            failures.append(path)
        else:
            notice("\n  ".join([f"wrote {path}", *remarks]))
    return failures


def _fields(network: Network, problem: StructureLearning, score: float) -> dict[str, Any]:
    assert network.findings is not None
    return {
        "score": score,
        "score_name": problem.criterion.name,
        "proven": network.findings.is_proven,
        "filled_blanks": network.findings.has_filled_blanks,
        "edges": network.edges,
        "edge_details": [edge._asdict() for edge in network.edge_details],
        "likely_edges": [edge._asdict() for edge in network.findings.likely_edges],
        "misfit": network.findings.misfit,
        "cut_short": network.findings.cut_short,
        "rows": problem.table.rows,
        "variables": dict(zip(network.names, network.states, strict=True)),
        "decisions": [attrs.asdict(decision) for decision in problem.table.decisions],
    }
