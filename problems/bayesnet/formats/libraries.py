"""A network as an object of another library, which the user has installed."""

from typing import Any

from problems.bayesnet.formats.graphs import edge_facts
from problems.bayesnet.network.model import NetworkModel


def to_networkx(network: NetworkModel) -> Any:
    """A DiGraph: nodes have their `states`, and edges what `edge_details` holds."""
    import networkx

    graph = networkx.DiGraph()
    for name, states in zip(network.names, network.states, strict=True):
        graph.add_node(name, states=states)
    for edge in network.edge_details:
        graph.add_edge(edge.parent, edge.child, **edge_facts(edge))
    return graph


def to_pgmpy(network: NetworkModel) -> Any:
    """A DiscreteBayesianNetwork with the same names and probabilities."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network.names)
    model.add_edges_from(network.named_arcs)
    for child, (family, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        distribution = TabularCPD(
            network.names[child],
            network.sizes[child],
            table.T,
            evidence=[network.names[parent] for parent in family],
            evidence_card=[network.sizes[parent] for parent in family],
            state_names={network.names[v]: list(network.states[v]) for v in (child, *family)},
        )
        model.add_cpds(distribution)
    return model
