"""The methods by which a network is asked things."""

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.inference.answers import Answer, AnswerWarning, RowChances
from problems.bayesnet.inference.asking import Asker
from problems.bayesnet.inference.engine.solving import Engine
from problems.bayesnet.inference.evidence import EvidenceReader, read_for, read_rows
from problems.bayesnet.inference.extrapolation import DataRanges
from problems.bayesnet.inference.imputation.containers import impute
from problems.bayesnet.inference.imputation.files import Path, impute_file, predict_file
from problems.bayesnet.inference.influence import Influence, influences
from problems.bayesnet.inference.interventions import intervene
from problems.bayesnet.inference.skip_rules import check_skips
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.bayesnet.network.model import NetworkModel
from problems.sheets import counted

Evidence = Mapping[str, Any] | None


class QueryableModel(NetworkModel):
    """A network that answers questions: exactly where that is affordable, else by sampling."""

    def query(
        self,
        name: str,
        given: Evidence = None,
        *,
        do: Evidence = None,
        seed: int = 0,
        effort: float = 1,
    ) -> Any:
        """Return the distribution of one variable.

        Args:
            name: The variable to ask about.
            given: The evidence, as a value for each variable that is known.
            do: Interventions, as a value for each variable that is set whatever its causes.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.

        Returns:
            `Chances` for a category, and an `Estimate` for a measurement.

        Raises:
            ImpossibleEvidence: The evidence has probability 0, or breaks a skip rule.
        """
        if isinstance(name, list | tuple | set):
            raise TypeError(
                f"query takes one variable, not {name!r}. For a joint probability, multiply "
                "query(a)[x] by query(b, {a: x})[y]. marginals() answers for each variable alone"
            )
        target = self._reader.place(self, name)
        return self._answers([target], given, do, self._asker(seed, effort))[target]

    def marginals(
        self, given: Evidence = None, *, do: Evidence = None, seed: int = 0, effort: float = 1
    ) -> dict[str, Any]:
        """Return what `query` gives for every variable, by name.

        Args:
            given: The evidence, as a value for each variable that is known.
            do: Interventions, as a value for each variable that is set whatever its causes.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
        """
        answers = self._answers(range(len(self.names)), given, do, self._asker(seed, effort))
        return dict(zip(self.names, answers.values(), strict=True))

    def influences(
        self,
        name: str,
        given: Evidence = None,
        *,
        state: Any = None,
        seed: int = 0,
        effort: float = 1,
    ) -> list[Influence]:
        """List the variables that would tell more about an outcome, the most informative first.

        Args:
            name: The outcome.
            given: The evidence, as a value for each variable that is known.
            state: The state of a category whose probability is reported. By default it is the
                state that moves most.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
        """
        target, known = self._reader.place(self, name), self._reader.read(self, given)
        if target in known:
            raise ValueError(f"{name!r} is given, so nothing can tell more about it")
        check_skips(self, known, {})
        code = None if state is None else int(self._reader.cell(self._category(name), state))
        return influences(self._asker(seed, effort), target, known, code)

    def predict_probabilities(
        self, name: str, data: Any, *, seed: int = 0, effort: float = 1, **options: Any
    ) -> RowChances:
        """Give the probability of each state of a category in each row, from its other cells.

        Args:
            name: The category to predict. Its own column is ignored.
            data: A file, a data frame, a dict of columns, a `Table`, or a dict for one row.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.

        Returns:
            An array of rows by states. Its `labels` name the states, `of(label)` gives one column,
            `errors` has each row's standard error, and `outside` marks rows beyond the data.
        """
        target, asker = self._category(name), self._asker(seed, effort)
        table = read_for(self, target, data, options)
        found = asker.ask_rows(table, target)
        outside = np.asarray(self._ranges.in_table(table, target).any(axis=1))
        return RowChances(found.spread, self.labels[target], found.errors, outside)

    def predict(
        self, name: str, data: Any, *, seed: int = 0, effort: float = 1, **options: Any
    ) -> list[Any]:
        """Predict a variable in each row, from the row's other cells.

        Args:
            name: The variable to predict. Its own column is ignored.
            data: A file, a data frame, a dict of columns, a `Table`, or a dict for one row.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.

        Returns:
            For each row, a category's likeliest label or a measurement's mean. That is NaN where
            the measurement more likely does not apply.
        """
        target, asker = self._reader.place(self, name), self._asker(seed, effort)
        table = read_for(self, target, data, options)
        found = asker.ask_rows(table, target)
        asker.warn_of_sampling({target: found})
        self._ranges.warn(table, target)
        labels, best = self.labels[target], found.best.tolist()
        return (
            [labels[code] for code in best]
            if labels
            else [math.nan if mean == NOT_APPLICABLE else mean for mean in best]
        )

    def impute(self, data: Any, *, seed: int = 0, effort: float = 1, **options: Any) -> Any:
        """Fill the gaps of each row with likely values that fit together.

        Args:
            data: A file, a data frame, a dict of columns, a `Table`, or a dict for one row.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.

        Returns:
            A copy of the data, of the same kind. A file gives a `Table`.
        """
        return impute(self._asker(seed, effort), data, options)

    def save_imputed(
        self, path: Path, out: Path, *, seed: int = 0, effort: float = 1, **options: Any
    ) -> int:
        """Write a file's table again, with its gaps filled and its other cells as they are.

        Args:
            path: The table to read.
            out: The file to write: .csv or .tsv, with .gz if wished.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.

        Returns:
            The number of gaps that were filled.
        """
        return impute_file(self._asker(seed, effort), path, out, options)

    def save_predicted(
        self, name: str, path: Path, out: Path, *, seed: int = 0, effort: float = 1, **options: Any
    ) -> int:
        """Write a file's table again, with predictions in further columns.

        Args:
            name: The variable to predict.
            path: The table to read.
            out: The file to write: .csv or .tsv, with .gz if wished.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.

        Returns:
            The number of rows that got a prediction.
        """
        target = self._reader.place(self, name)
        return predict_file(self._asker(seed, effort), target, path, out, options)

    @overload
    def log_likelihood(self, data: Any, *, per_row: Literal[True], **options: Any) -> Floats: ...

    @overload
    def log_likelihood(self, data: Any, **options: Any) -> float: ...

    def log_likelihood(
        self, data: Any, *, per_row: bool = False, seed: int = 0, effort: float = 1, **options: Any
    ) -> float | Floats:
        """Return the log-probability of a table's known cells, in nats.

        A measurement contributes its density, in its own units.

        Args:
            data: A file, a data frame, a dict of columns, a `Table`, or a dict for one row.
            per_row: Return an array with each row's own value, without its count or weight.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.
        """
        asker, table = self._asker(seed, effort), read_rows(self, data, options)
        logs, errors = asker.log_likelihoods(table)
        if len(sampled := errors[errors > 0]):
            warnings.warn(
                f"estimated the log-likelihood of {counted(len(sampled), 'row')} by sampling, "
                f"with a typical standard error of {np.median(sampled):.2g} "
                f"(at most {sampled.max():.2g})",
                AnswerWarning,
                stacklevel=2,
            )
        if per_row:
            return logs
        weights = table.row_weights
        if table.weights is not None:
            weights = weights * table.rows / table.sample_size
        return float(logs[weights > 0] @ weights[weights > 0])

    def _answers(
        self, targets: Sequence[int], given: Evidence, do: Evidence, asker: Asker
    ) -> dict[int, Answer]:
        known, treated = self._reader.read(self, given), self._reader.read(self, do)
        check_skips(self, known, treated)
        return intervene(asker, known, treated, targets) if treated else asker.ask(known, targets)

    def _asker(self, seed: int, effort: float) -> Asker:
        return Asker(self, self._engine, self._ranges, seed, effort)

    @cached_property
    def _engine(self) -> Engine:
        return Engine.of(self.sizes, self.parents, self.distributions)

    @cached_property
    def _ranges(self) -> DataRanges:
        return DataRanges.of(self)

    @cached_property
    def _reader(self) -> EvidenceReader:
        return EvidenceReader(self)
