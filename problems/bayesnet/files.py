"""A network's files. The extension chooses the format, and .gz after it compresses."""

import gzip
import os
from collections.abc import Iterable
from pathlib import Path

from edakit.storage import atomic_write, check_writable
from problems.bayesnet.formats import FilePath
from problems.bayesnet.formats.bif_reader import from_bif
from problems.bayesnet.formats.bif_writer import to_bif
from problems.bayesnet.formats.edge_list import write_edges
from problems.bayesnet.formats.json_file import from_json, to_json
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.tabulation import tabulate
from problems.bayesnet.report import History
from problems.sheets import read_text

WRITTEN = (".html", ".json", ".bif", ".csv", ".svg", ".png", ".dot", ".graphml")
ALIASES = {".htm": ".html", ".gv": ".dot", ".tsv": ".csv"}
READERS = {".json": from_json, ".bif": from_bif}


def format_of(path: FilePath) -> str:
    extension = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    return ALIASES.get(extension, extension)


def read_network(path: FilePath) -> NetworkModel:
    if format_of(path) not in READERS:
        raise ValueError(f"cannot read {path}: a network is read from a .bif or .json file")
    text = read_text(path)
    try:
        return READERS[format_of(path)](text)
    except ValueError as error:
        separator = "," if str(error).startswith("line ") else ":"
        raise ValueError(f"{path}{separator} {error}") from None


def check_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a path that a network cannot be saved to, or that is one of the `inputs`."""
    for source in inputs:
        if Path(path).exists() and Path(source).exists() and Path(path).samefile(source):
            raise ValueError(f"cannot write {path}: it is an input of this run")
    if format_of(path) not in WRITTEN:
        raise ValueError(f"cannot write {path}: its extension must be one of {', '.join(WRITTEN)}")
    check_writable(path)


def save_network(
    network: NetworkModel, path: FilePath, history: History | None = None
) -> list[str]:
    fitted = network.distributions
    source = fitted.data.source if isinstance(fitted, FittedDistributions) else None
    check_output(path, inputs=[source] if source else [])
    notices: list[str] = []
    if format_of(path) == ".csv":
        write_edges(network, path)
        return notices
    content = _render(network, format_of(path), history, notices)
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")  # lone surrogates, as JSON has them
    if os.fspath(path).lower().endswith(".gz"):
        content = gzip.compress(content, mtime=0)
    with atomic_write(path) as file:
        file.write(content)
    return notices


def _render(
    network: NetworkModel, kind: str, history: History | None, notices: list[str]
) -> str | bytes:
    # Imported late, as their libraries are slow to load.
    from problems.bayesnet import drawing
    from problems.bayesnet.formats import graphs
    from problems.bayesnet.report import page

    match kind:
        case ".json":
            return to_json(network)
        case ".bif":
            return to_bif(tabulate(network, notices), notices)
        case ".dot":
            return graphs.to_dot(network)
        case ".graphml":
            return graphs.to_graphml(network, notices)
        case ".svg":
            return drawing.to_svg(drawing.arrange(network, notices))
        case ".png":
            return drawing.to_png(drawing.arrange(network, notices), notices)
        case _:
            return page.to_html(network, history, notices)
