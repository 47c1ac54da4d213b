"""`edakit compare`: how one network differs from another."""

import json as json_format
from pathlib import Path
from typing import Annotated

import attrs
from cyclopts import Parameter

from problems import bayesnet
from problems.bayesnet.edge_text import edge_text


def compare(
    network: Path, reference: Path, /, *, json: Annotated[bool, Parameter(negative="")] = False
) -> None:
    """Compare two networks by their equivalence classes, and list the edges that differ.

    Parameters
    ----------
    network
        A network's file (.json, .bif, .net, .xdsl, .xmlbif), a graph in Tetrad's text, an
        adjacency matrix, or a sheet of edges with the columns parent and child.
    reference
        The network to judge it by, such as the true one.
    json
        Print one JSON object.
    """
    comparison = bayesnet.compare(network, reference)
    if json:
        measures = {
            "shd": comparison.shd,
            "precision": comparison.precision,
            "recall": comparison.recall,
            "directed_precision": comparison.directed_precision,
            "directed_recall": comparison.directed_recall,
        }
        print(json_format.dumps(measures | attrs.asdict(comparison, recurse=False)))
        return
    print(
        f"SHD {comparison.shd}: {len(comparison.extra)} extra, {len(comparison.missing)} missing, "
        f"{len(comparison.redirected)} directed differently; {len(comparison.same)} the same\n"
        f"ignoring direction: precision {comparison.precision:.3f}, "
        f"recall {comparison.recall:.3f}\n"
        f"with direction:     precision {comparison.directed_precision:.3f}, "
        f"recall {comparison.directed_recall:.3f}"
    )
    sections = {
        f"extra, only in {network}": [edge_text(*link) for link in comparison.extra],
        f"missing, only in {reference}": [edge_text(*link) for link in comparison.missing],
        "directed differently (-- has no direction)": [
            f"{edge_text(*ours)}  (reference: {edge_text(*theirs)})"
            for ours, theirs in comparison.redirected
        ],
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}:", *lines, sep="\n  ")
