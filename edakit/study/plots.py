"""Figures of a study. Each function draws on `axes`, or on a new figure, and returns the figure."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags
from edakit.files import atomic_write
from edakit.study.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours suit colour-blind readers; markers and dashes suit grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9", "#999999")
MARKERS = "os^Dv*P"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
CURVE_POINTS = 500


def new_axes(width: float = 6.4, height: float = 4.0) -> Axes:
    """Axes in the style of these plots, on a figure that needs no display."""
    from matplotlib.figure import Figure

    axes = Figure((width, height), dpi=110, layout="constrained").add_subplot()
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def save(figure: Figure, path: str | os.PathLike[str], *, dpi: float = 300) -> None:
    """Write a figure for print, in the format that the path's extension names."""
    from matplotlib import rc_context

    image = io.BytesIO()
    with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):  # publishers refuse Type 3 fonts
        figure.savefig(image, format=Path(path).suffix.lstrip(".") or "png", dpi=dpi)
    with atomic_write(path) as file:
        file.write(image.getvalue())


def success_ratio(results: Results, axes: Axes | None = None) -> Figure:
    """Success ratio against size, with 95% Wilson intervals."""
    axes = axes or new_axes()
    for style, sizes, groups in _by_size(results, axes):
        summaries = [group.summary(None)[0] for group in groups]
        ratio, low, high = (
            np.array([summary[f"success_{name}"] for summary in summaries])
            for name in ("ratio", "low", "high")
        )
        axes.errorbar(sizes, ratio, np.abs([ratio - low, high - ratio]), **style)
    axes.set_ylim(-0.03, 1.03)
    return _finish(axes, "Variables", "Success ratio (95% interval)")


def evaluations(results: Results, axes: Axes | None = None) -> Figure:
    """Mean evaluations of the successful runs against size, with their standard errors."""
    axes = axes or new_axes()
    for style, sizes, groups in _by_size(results, axes):
        samples = [[row["evaluations"] for row in runs.rows if row["success"]] for runs in groups]
        means = [np.mean(sample) if sample else np.nan for sample in samples]
        errors = [
            np.std(sample, ddof=1) / np.sqrt(len(sample)) if len(sample) > 1 else np.nan
            for sample in samples
        ]
        axes.errorbar(sizes, means, errors, **style)
    if any(results.column("success")):
        axes.set_yscale("log")
    return _finish(axes, "Variables", "Evaluations to succeed (mean ± s.e.)")


def convergence(
    results: Results, axes: Axes | None = None, *, clock: str = "evaluations"
) -> Figure:
    """The best value so far on one problem: each algorithm's median, in a band of its quartiles."""
    if len(problems := results.groups("problem")) != 1:
        raise ValueError(
            f"convergence curves show one problem, not {len(problems)}: "
            "choose it with results.where(problem=...)"
        )
    axes = axes or new_axes()
    end = max(results.column("generations" if clock == "generation" else "evaluations"))
    moments = np.unique(np.linspace(0, end, CURVE_POINTS + 1).round())
    worst = -np.inf if results.rows[0]["direction"] == "max" else np.inf
    for index, (name, runs) in enumerate(results.groups("algorithm").items()):
        # A run with nothing feasible yet counts as the worst, rather than being left out.
        values = runs.best_at(moments, clock)
        with np.errstate(invalid="ignore"):
            quartiles = np.percentile(np.where(np.isnan(values), worst, values), [25, 50, 75], 0)
        low, median, high = np.where(np.isfinite(quartiles), quartiles, np.nan)
        style = _line_style(index)
        axes.fill_between(moments, low, high, color=style["color"], alpha=0.18, linewidth=0)
        axes.plot(moments, median, label=_label(name), **style)
    return _finish(axes, clock.capitalize(), "Best value (median and quartiles)")


def convergence_level(history: Mapping[str, NDArray[Any]], axes: Axes | None = None) -> Figure:
    """One run's convergence level, with its spreads and each improvement of its best marked."""
    generation, level = history["generation"], history["convergence"]
    if np.isnan(level).all():
        raise ValueError("this run has no convergence level: its algorithm keeps no distribution")
    axes = axes or new_axes(8.0, 3.6)
    spread = np.diff(history["spreads"], prepend=0) > 0
    improved = improvements(history)
    axes.plot(generation, level, color=COLOURS[0], linewidth=1, label="Convergence level")
    axes.plot(generation[spread], level[spread], "v", color=COLOURS[2], label="Spread")
    axes.plot(generation[improved], level[improved], ".", color=COLOURS[1], label="New best")
    return _finish(axes, "Generation", "Convergence level S")


def improvements(history: Mapping[str, NDArray[Any]]) -> Flags:
    """The rows of a history in which the best value changed by more than a rounding error."""
    best = history["best"]
    same = np.isclose(best, np.r_[np.nan, best[:-1]], rtol=1e-13, atol=0)
    return cast(Flags, ~np.isnan(best) & ~same)


def _by_size(
    results: Results, axes: Axes
) -> Iterator[tuple[dict[str, Any], NDArray[Any], list[Results]]]:
    """For each algorithm: its style, its places along the size axis, and its runs at each."""
    if not results or None in results.column("target"):
        raise ValueError("this plot needs runs with a target: give each Case one")
    sizes = sorted(results.groups("size"))
    axes.set_xticks(sizes)
    gap = min(np.diff(sizes), default=1)
    if len(sizes) == 1:
        axes.set_xlim(sizes[0] - gap, sizes[0] + gap)
    algorithms = results.groups("algorithm")
    for index, (name, runs) in enumerate(algorithms.items()):
        groups = dict(sorted(runs.groups("size").items()))
        # Side by side, so that one interval does not hide another.
        shift = 0.2 * gap * (index - (len(algorithms) - 1) / 2) / len(algorithms)
        marks = {"marker": MARKERS[index % len(MARKERS)], "capsize": 2, "elinewidth": 0.8}
        style = {**_line_style(index), **marks, "label": _label(name)}
        yield style, np.array(list(groups)) + shift, list(groups.values())


def _line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def _label(name: str) -> str:
    """Matplotlib reads $...$ as a formula, and drops a label that starts with an underscore."""
    return " " * name.startswith("_") + name.replace("$", r"\$")


def _finish(axes: Axes, across: str, up: str) -> Figure:
    axes.set(xlabel=across, ylabel=up)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return cast("Figure", axes.figure)
