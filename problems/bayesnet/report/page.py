"""One HTML page that needs nothing else: the graph, edges, tables, decisions and convergence."""

import io
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from problems.bayesnet import drawing
from problems.bayesnet.edge_text import (
    ARROWS,
    COLOURS,
    MEANINGS,
    printable,
    strongest_first,
)
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.report import History
from problems.bayesnet.report.cards import cards

MAX_SHOWN_EDGES = 10_000
NOTEBOOK_EDGES = 10
SCORE_TITLES = {"bdeu": "BDeu", "sparse": "Sparse"}


def to_html(network: NetworkModel, history: History | None, notices: list[str]) -> str:
    return _render(
        "report.html",
        network,
        notices,
        edges=strongest_first(network)[:MAX_SHOWN_EDGES],
        cards=cards(network),
        convergence=None if history is None else _convergence(history),
    )


def notebook_view(network: NetworkModel) -> str:
    """The drawing and the strongest edges, with no script, and no style that reaches outside."""
    return _render("notebook.html", network, [], edges=strongest_first(network)[:NOTEBOOK_EDGES])


def _render(template: str, network: NetworkModel, notices: list[str], **values: Any) -> str:
    findings = network.findings
    return (
        _templates()
        .get_template(template)
        .render(
            network=network,
            findings=findings,
            score_title=findings
            and SCORE_TITLES.get(findings.score_name, findings.score_name.upper()),
            picture=Markup(drawing.to_svg(drawing.arrange(network, notices))),
            index={name: position for position, name in enumerate(network.names)},
            arrows=ARROWS,
            colours=COLOURS,
            meanings=MEANINGS,
            **values,
        )
    )


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )


def _convergence(history: History) -> Markup | None:
    """The best and mean scores by generation, with the spreads marked, as SVG."""
    from matplotlib import style, ticker
    from matplotlib.figure import Figure

    generation = np.asarray(history["generation"])
    if not len(generation):
        return None
    best, marker = np.asarray(history["best"]), "." if len(generation) < 40 else ""
    spreads = np.flatnonzero(np.diff(history["spreads"], prepend=0))
    with style.context(["default", {"svg.fonttype": "none", "svg.hashsalt": "edakit"}]):
        figure = Figure(figsize=(9, 3), layout="constrained")
        axes = figure.add_subplot(xlabel="generation", ylabel="score")
        axes.plot(
            generation, history["mean"], color="#a9b6c6", lw=1, label="mean of the generation"
        )
        axes.plot(generation, best, color=COLOURS["supported"], marker=marker, label="best so far")
        if len(spreads):
            colour = COLOURS["arbitrary"]
            axes.plot(generation[spreads], best[spreads], "|", color=colour, label="search spread")
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside upper right", ncols=3, frameon=False)
        content = io.StringIO()
        figure.savefig(
            content, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return Markup("<svg" + content.getvalue().partition("<svg")[2])
