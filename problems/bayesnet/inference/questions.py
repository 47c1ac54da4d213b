"""The methods by which a network is asked things."""

import math
import secrets
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, overload

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.table import Table
from problems.bayesnet.inference import together
from problems.bayesnet.inference.answers import Answer, AnswerWarning, RowChances
from problems.bayesnet.inference.asking import Asker
from problems.bayesnet.inference.dropped_edges import rake
from problems.bayesnet.inference.engine.solving import Engine
from problems.bayesnet.inference.evidence import EvidenceReader, read_for, read_rows
from problems.bayesnet.inference.extrapolation import DataRanges, warn_outside
from problems.bayesnet.inference.imputation.containers import impute
from problems.bayesnet.inference.imputation.files import Path, impute_file, predict_file
from problems.bayesnet.inference.influence import Influence, influences
from problems.bayesnet.inference.interventions import World, intervene, intervened
from problems.bayesnet.inference.skip_rules import check_skips
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.bayesnet.network.forecasts import check_past
from problems.bayesnet.network.model import CELLS_A_NUMBER, NetworkModel
from problems.bayesnet.network.probabilities import with_cells
from problems.sheets import counted

Evidence = Mapping[str, Any] | None
Cells = dict[int, float]


class QueryableModel(NetworkModel):
    """A network that answers questions: exactly where that is affordable, else by sampling."""

    def query(
        self,
        name: str | Sequence[str],
        given: Evidence = None,
        *,
        do: Evidence = None,
        seed: int = 0,
        effort: float = 1,
    ) -> Any:
        """Return the distribution of one variable, or of several together.

        Args:
            name: The variable to ask about, or a list of them.
            given: The evidence, as a value for each variable that is known. A dict in place of a
                value is soft evidence: each state's likelihood, or a `value` with its `sd`.
            do: Interventions, as a value for each variable that is set whatever its causes.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.

        Returns:
            `Chances` for a category, an `Estimate` for a measurement, and a `Joint` for a list.

        Raises:
            ImpossibleEvidence: The evidence has probability 0, or breaks a skip rule.
        """
        if isinstance(name, str) or not isinstance(name, Iterable):
            target = self._reader.place(self, name)
            return self._answers([target], given, do, self._asker(seed, effort))[target]
        targets = [self._reader.place(self, each) for each in name]
        if isinstance(name, set) or not 0 < len(targets) == len(set(targets)):
            raise ValueError(f"a joint query takes a list of different variables, not {name!r}")
        world = self._posed(targets, given, do, self._asker(seed, effort))
        answer = together.joint(world.asker, world.known, targets)
        if world.corrected:
            rake(answer, world.corrected, self)
        return answer

    def likeliest(
        self, given: Evidence = None, *, do: Evidence = None, seed: int = 0, effort: float = 1
    ) -> dict[str, Any]:
        """Return the most probable case, as a value for every variable. It takes what `query` does.

        The categories get their likeliest states together, over all values of the unknown
        measurements. Those are then filled as by `impute`, with NaN for one that does not apply.
        """
        asker, known, *_ = self._posed(range(len(self.names)), given, do, self._asker(seed, effort))
        warn_outside(asker.outside(known))
        cells = together.likeliest(asker, known).tolist()
        return dict(zip(self.names, map(self._value, range(len(cells)), cells), strict=True))

    def sample(
        self,
        rows: int,
        seed: int | None = None,
        *,
        given: Evidence = None,
        do: Evidence = None,
        effort: float = 1,
    ) -> Table:
        """Draw a table of so many independent rows. The same seed gives the same table.

        `given`, `do` and `effort` are those of `query`.
        """
        if given is None and do is None:
            return super().sample(rows, seed)
        self._check_rows(rows, CELLS_A_NUMBER * len(self.names))
        asker = self._asker(secrets.randbits(32) if seed is None else seed, effort)
        asker, known, _, moves = self._posed(range(len(self.names)), given, do, asker)
        warn_outside(asker.outside(known))
        cells, is_sampled = together.draw(asker, known, rows, moves)
        if is_sampled:
            text = "the rows follow the evidence only approximately: a higher effort is closer"
            warnings.warn(text, AnswerWarning, stacklevel=2)
        return with_cells(super().sample(1, 0), cells)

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
        target = self._reader.place(self, name)
        asker, known, _ = self._evidence(given, None, self._asker(seed, effort))
        if target in known:
            raise ValueError(f"{name!r} is given, so nothing can tell more about it")
        self.check_static("rank influences")
        code = None if state is None else int(self._reader.cell(self._category(name), state))
        return influences(asker, target, known, code)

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
        return [self._value(target, cell) for cell in found.best.tolist()]

    def impute(
        self,
        data: Any,
        *,
        times: int | None = None,
        seed: int = 0,
        effort: float = 1,
        **options: Any,
    ) -> Any:
        """Fill the gaps of each row with likely values that fit together.

        Args:
            data: A file, a data frame, a dict of columns, a `Table`, or a dict for one row.
            times: Draw so many imputations, whose analyses can be pooled by Rubin's rules.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.

        Returns:
            A copy of the data, of the same kind. A file gives a `Table`. With `times`, a list.
        """
        self.check_static("impute: predict one variable at a time")
        copies = impute(self._asker(seed, effort), data, options, times)
        return copies[0] if times is None else copies

    def save_imputed(
        self,
        path: Path,
        out: Path,
        *,
        times: int | None = None,
        seed: int = 0,
        effort: float = 1,
        **options: Any,
    ) -> int:
        """Write a file's table again, with its gaps filled and its other cells as they are.

        Args:
            path: The table to read.
            out: The file to write: .csv or .tsv, with .gz if wished.
            times: Write so many drawn imputations, numbered in a last column, `imputation`.
            seed: The seed of the draws, if an answer has to be sampled.
            effort: A factor on the number of those draws, up to 30.
            **options: Options of `Table.read`.

        Returns:
            The number of gaps that were filled.
        """
        self.check_static("impute: predict one variable at a time")
        return impute_file(self._asker(seed, effort), path, out, options, times)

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
        self.check_static("give the probability of whole rows: use check")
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
        asker, known, treated = self._evidence(given, do, asker)
        check_past(self, {*known, *treated}, targets)
        return intervene(asker, known, treated, targets) if treated else asker.ask(known, targets)

    def _posed(self, targets: Sequence[int], given: Evidence, do: Evidence, asker: Asker) -> World:
        """The network after any intervention, and all that is known or set."""
        asker, known, treated = self._evidence(given, do, asker)
        check_past(self, {*known, *treated}, targets)
        return intervened(asker, known, treated, targets) if treated else World(asker, known)

    def _evidence(self, given: Evidence, do: Evidence, asker: Asker) -> tuple[Asker, Cells, Cells]:
        """With the soft evidence in the asker; what is known; and what is set."""
        soft: dict[int, Mapping[Any, Any]] = {}
        known, treated = self._reader.read(self, given, soft), self._reader.read(self, do)
        for variable in soft.keys() & treated.keys():
            raise ValueError(f"{self.names[variable]!r} is both given and set: choose one")
        read = {at: self._reader.reading(at, own) for at, own in soft.items()}
        check_skips(self, known, treated, [at for at, (_, is_asked) in read.items() if is_asked])
        readings = {at: own for at, (own, _) in read.items()}
        return attrs.evolve(asker, readings=readings), known, treated

    def _value(self, variable: int, cell: float) -> Any:
        if self.sizes[variable]:
            return self.labels[variable][int(cell)]
        return math.nan if cell == NOT_APPLICABLE else cell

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
