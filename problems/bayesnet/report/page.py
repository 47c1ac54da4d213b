"""One HTML page that needs nothing else: a graph that answers questions, and what is behind it."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from problems.bayesnet import drawing
from problems.bayesnet.edge_text import (
    ARROWS,
    COLOURS,
    MISFIT,
    meanings,
    printable,
    strongest_first,
)
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.report import History
from problems.bayesnet.report.cards import cards
from problems.bayesnet.report.convergence import convergence_chart
from problems.bayesnet.report.script_data import node_sizes, script_data

MAX_SHOWN_EDGES = 10_000
NOTEBOOK_EDGES = 10
SCREEN = (1000, 520)  # the graph's room on a laptop
SCORE_TITLES = {"bdeu": "BDeu", "sparse": "Sparse"}
# The files of each script, in the order in which they run.
ENGINE = "random terms variables exact chain tally sampling effects worker"
TABLE = "text edge_table"
VIEW = "text network marginals layouts viewport graph chart details asking edge_table controls"


def to_html(network: NetworkModel, history: History | None, notices: list[str]) -> str:
    if network.timeline:  # its lags have no joint distribution, so the page can answer nothing
        scene, scripts = drawing.arrange(network, notices), {"view": _script("view", TABLE)}
    else:
        scene = drawing.arrange(network, notices, node_sizes(network), SCREEN)
        scripts = {"engine": _script("engine", ENGINE), "view": _script("view", VIEW)}
    return _render(
        "report.html",
        network,
        scene,
        edges=strongest_first(network)[:MAX_SHOWN_EDGES],
        directions={edge.direction for edge in network.edge_details},
        cards=cards(network)[: len(network.variables)],
        convergence=None if history is None else convergence_chart(history),
        misfit=MISFIT,
        data=None if network.timeline else script_data(network, scene),
        **scripts,
    )


def notebook_view(network: NetworkModel) -> str:
    """The drawing and the strongest edges, with no script, and no style that reaches outside."""
    scene, edges = drawing.arrange(network, []), strongest_first(network)[:NOTEBOOK_EDGES]
    return _render("notebook.html", network, scene, edges=edges)


def _script(folder: str, names: str) -> Markup:
    paths = (Path(__file__).parent / "scripts" / folder / f"{name}.js" for name in names.split())
    return Markup("\n".join(path.read_text(encoding="utf-8") for path in paths))


def _render(template: str, network: NetworkModel, scene: drawing.Scene, **values: Any) -> str:
    findings, timeline = network.findings, network.timeline
    owners = [owner for owner, _ in timeline.sources] if timeline else range(len(network.names))
    return (
        templates()
        .get_template(template)
        .render(
            network=network,
            findings=findings,
            score_title=findings
            and SCORE_TITLES.get(findings.score_name, findings.score_name.upper()),
            picture=Markup(drawing.to_svg(scene)),
            index={name: position for position, name in enumerate(network.names)},
            card_of=dict(zip(network.names, owners, strict=False)),
            arrows=ARROWS,
            colours=COLOURS,
            meanings=meanings(network),
            **values,
        )
    )


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
