"""The network that users hold: the model, with its files and displays as methods."""

import warnings
from typing import Any, Self

import attrs

from problems.bayesnet.edge_text import describe_edges
from problems.bayesnet.files import read_network, save_network
from problems.bayesnet.formats import FilePath, libraries
from problems.bayesnet.inference.evidence import read_rows
from problems.bayesnet.inference.questions import QueryableModel
from problems.bayesnet.network.findings.checks import Check, check
from problems.bayesnet.network.forecasts import forecast
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.random import random_network
from problems.bayesnet.network.tabulation import tabulate
from problems.bayesnet.report import History


class Network(QueryableModel):
    """A Bayesian network over named variables, which are categories or measurements.

    Get one from `learn`, `Network.fit` or `Network.read`. It answers questions about its
    variables, fills gaps in tables, draws samples, and saves itself in several formats.
    """

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Read a network from a file.

        Args:
            path: A .json, .bif, .net, .xdsl or .xmlbif file, which may be gzipped.

        Raises:
            ValueError: The file is faulty. The message names the line.
        """
        return cls._of(read_network(path))

    @classmethod
    def random(
        cls,
        variables: int,
        seed: int | None = None,
        *,
        max_parents: int = 3,
        states: int | tuple[int, int] = (2, 4),
    ) -> Self:
        """Make a random network of categories.

        Args:
            variables: The number of variables.
            seed: The seed of the draws. None gives another network each time.
            max_parents: The most parents that a variable may have.
            states: The number of states of each variable, or the least and the most.
        """
        return cls._of(random_network(variables, seed, max_parents, states))

    @classmethod
    def _of(cls, model: NetworkModel) -> Self:
        fields = attrs.fields(NetworkModel)
        return cls(**{field.alias: vars(model)[field.name] for field in fields if field.init})

    def save(self, path: FilePath, history: History | None = None) -> list[str]:
        """Write the network to a file, in the format that the extension names.

        Args:
            path: A .html report; a .json, .bif, .net, .xdsl or .xmlbif network; a .csv or .tsv
                list of edges; a .svg or .png drawing; or a .dot or .graphml graph. A further .gz
                compresses it.
            history: The `history` of the run that found the network. A report then shows how the
                search converged.

        Returns:
            A notice for each thing that the format could not hold as it is.
        """
        return save_network(self, path, history)

    def describe(self, most: int | None = None) -> str:
        """Return the edges as a text table, the strongest first.

        Args:
            most: How many edges to show. None shows all.
        """
        return describe_edges(self, most)

    def check(self, data: Any, **options: Any) -> Check:
        """Return how well each variable's distribution, and each edge's curve, fits some rows.

        Rows that the network was not learned from give the fairest figures.

        Args:
            data: A file, a data frame, a dict of columns or a `Table`.
            **options: Options of `Table.read`.
        """
        return check(self, read_rows(self, data, options))

    def forecast(
        self,
        data: Any,
        steps: int = 1,
        *,
        level: float = 0.9,
        seed: int = 0,
        effort: float = 1,
        **options: Any,
    ) -> dict[str, list[Any]]:
        """Forecast each variable for the steps after the last row of each subject.

        Args:
            data: The series so far: a file, a data frame or a dict of columns.
            steps: How many steps ahead.
            level: The probability within each interval.
            seed: The seed of the draws.
            effort: A factor on their number.
            **options: Options of `Table.read`.

        Returns:
            Columns for a data frame, with a row for each subject and step. A measurement has its
            mean, "NAME low" and "NAME high". A category has its likeliest state, and "NAME=STATE"
            for the probability of each.
        """
        asker = self._asker(seed, effort)  # which checks them
        return forecast(self, data, options, steps, level, asker.seed, asker.effort)

    def to_networkx(self) -> Any:
        """Return the graph as a `networkx.DiGraph`. This needs networkx."""
        return libraries.to_networkx(self)

    def tabulated(self) -> Self:
        """Return a network of categories, in which each measurement is cut into intervals."""
        return self._of(tabulate(self, []))

    def to_pgmpy(self) -> Any:
        """Return the network as a pgmpy `DiscreteBayesianNetwork`. This needs pgmpy.

        Measurements are cut into intervals, as `tabulated` does, with a warning.
        """
        notices: list[str] = []
        model = libraries.to_pgmpy(tabulate(self, notices))
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return model

    def _repr_html_(self) -> str:
        from problems.bayesnet.report.page import notebook_view  # slow to load

        return notebook_view(self)
