"""An effect as a picture of its estimates, balance and overlap, and as a page around that."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edakit.storage import atomic_write, check_writable
from problems.bayesnet.effects.results import Summary, one_line
from problems.bayesnet.formats import FilePath
from problems.sheets import as_text

WRITTEN = (".html", ".svg", ".png")
MAX_LINES = 30  # in a panel
MAX_LABEL = 50  # characters
INK, MUTED = "0.1", "0.45"  # greys


class Effect(Summary):
    """What `effect` answers with. Printing it gives a summary in words.

    `estimate`, `error`, `interval`, `unadjusted` and `robustness` are those of its one contrast.
    If the treatment or the outcome has over two states, each is a dict by that state, and if both
    have, by pairs of them.
    """

    def save(self, path: FilePath) -> list[str]:
        """Write the estimate, the balance and the overlap as a .html page, or a .svg or .png.

        Returns:
            A notice for each thing that the format could not hold as it is.
        """
        from problems.bayesnet.report.page import templates  # slow to load

        check_page(path, self.source)
        kind, notices = Path(path).suffix.lower(), list[str]()
        content = _picture(self, "png", notices) if kind == ".png" else _picture(self, "svg", [])
        if kind == ".html":
            page = templates().get_template("effect.html")
            text = page.render(effect=self, picture=base64.b64encode(content).decode())
            content = text.encode(errors="backslashreplace")
        with atomic_write(path) as file:
            file.write(content)
        return notices


def check_page(path: FilePath, source: FilePath | None) -> None:
    if Path(path).suffix.lower() not in WRITTEN:
        raise ValueError(f"cannot write {path}: its extension must be one of {', '.join(WRITTEN)}")
    if source and Path(path).exists() and Path(source).exists() and Path(path).samefile(source):
        raise ValueError(f"cannot write {path}: it is the table")
    check_writable(path)


def _picture(effect: Effect, kind: str, notices: list[str]) -> bytes:
    from matplotlib.figure import Figure  # both are slow to load

    from problems.bayesnet.drawing.png import plain_style

    labels = [row[0] for row in effect.table()[1 : MAX_LINES + 1]]
    names = sorted(effect.balance, key=lambda name: -effect.balance[name][0])[:MAX_LINES]
    heights = [1 + 0.25 * len(labels), *([1 + 0.2 * len(names), 2.4] if names else [])]
    with plain_style("".join([effect.title, *labels, *names, *effect.overlap.shares]), notices):
        figure = Figure(figsize=(9, sum(heights) + 0.5), dpi=150, layout="constrained")
        first, *others = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        first.set_title(_short(effect.title, 2 * MAX_LABEL))
        _draw_estimates(first, effect, labels)
        if names:
            _draw_balance(others[0], effect, names)
            _draw_overlap(others[1], effect)
        content = io.BytesIO()
        figure.savefig(content, format=kind, metadata={"Date": None})
    return content.getvalue()


def _draw_estimates(axes: Any, effect: Effect, labels: Sequence[str]) -> None:
    shown = effect.contrasts[: len(labels)]
    axes.hlines(range(len(shown)), *np.transpose([each.interval for each in shown]), color=INK)
    _draw_pairs(axes, labels, [(each.unadjusted, each.estimate) for each in shown])
    axes.set_xlabel("Estimate, with its 95% interval")


def _draw_balance(axes: Any, effect: Effect, names: Sequence[str]) -> None:
    _draw_pairs(axes, names, [effect.balance[name] for name in names])
    is_dose = effect.baseline is None
    measure = "correlation with the dose" if is_dose else "difference in standard deviations"
    axes.set_xlabel(f"Balance: {measure}")


def _draw_pairs(axes: Any, labels: Sequence[str], pairs: Sequence[tuple[float, float]]) -> None:
    places, (before, after) = range(len(labels)), np.transpose(pairs)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.plot(before, places, "o", color=MUTED, markerfacecolor="white", label="unadjusted")
    axes.plot(after, places, "o", color=INK, label="adjusted")
    axes.set(yticks=places, yticklabels=[*map(_short, labels)], ylim=(len(labels) - 0.5, -0.5))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _draw_overlap(axes: Any, effect: Effect) -> None:
    edges, shares = effect.overlap
    arms = list(shares)[:10]  # as many as there are colours
    steps = [axes.stairs(shares[arm], edges, fill=True, alpha=0.45) for arm in arms]
    axes.legend(steps, map(_short, arms), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    others = [arm for arm in shares if arm != as_text(effect.baseline)]
    chance = f"chance of {_short(' or '.join(others))}"
    score = "expected dose" if effect.baseline is None else chance
    axes.set(xlabel=f"Overlap: {score}, given the covariates", ylabel="share of each arm")


def _short(text: str, most: int = MAX_LABEL) -> str:
    text = one_line(text)
    return text if len(text) <= most else text[: most - 1] + "…"
