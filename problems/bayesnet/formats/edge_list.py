"""A sheet with a row for each edge."""

import sys

from problems.bayesnet.edge_text import strongest_first
from problems.bayesnet.formats import FilePath
from problems.bayesnet.network.findings import Edge
from problems.bayesnet.network.model import NetworkModel
from problems.sheets import read_sheet, write_sheet

ENDS = [("parent", "child"), ("from", "to"), ("source", "target")]


def write_edges(network: NetworkModel, path: FilePath) -> None:
    known = [True, True, True, bool(network.findings), *[bool(network.confidences)] * 2]
    header = [field for field, wanted in zip(Edge._fields, known, strict=True) if wanted]
    rows = [
        [edge[field] for field in header] for edge in map(Edge._asdict, strongest_first(network))
    ]
    write_sheet(path, header, rows)


def read_edges(path: FilePath) -> list[tuple[str, str]]:
    """The (parent, child) names in a sheet that has a column for each."""
    sheet = read_sheet(path, first_line=1, last_line=sys.maxsize)  # "Total" may be a variable
    header = [title.casefold() for title in sheet.header]
    columns = next((list(map(header.index, ends)) for ends in ENDS if {*ends} <= {*header}), None)
    if columns is None:
        raise ValueError(f"{path}: a list of edges needs the columns parent and child")
    edges = [(row[columns[0]], row[columns[1]]) for row in sheet.rows]
    for row, edge in enumerate(edges):
        if not all(edge):
            raise ValueError(f"{sheet.where(row)}: an edge needs both a parent and a child")
    return list(dict.fromkeys(edges))
