"""A Bayesian network behind scikit-learn's interface for classifiers."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Protocol, Self, runtime_checkable

import narwhals.stable.v2 as nw
import numpy as np

from edakit.arrays import Floats
from edakit.checks import check_whole
from edakit.parallel import thread_count, using_threads
from problems.bayesnet.classifier import reading
from problems.bayesnet.classifier.structure import STRUCTURES, classifying_network
from problems.sheets import Sheet, as_text, frame_sheet, suggestion

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "NetworkClassifier needs scikit-learn 1.6 or later: pip install -U scikit-learn"
    ) from error


@runtime_checkable
class _Named(Protocol):
    """Such as a series of pandas or polars."""

    name: Any


Columns = Iterable[str | int] | str | int | None


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that takes labels and numbers, with gaps anywhere.

    Args:
        structure: "conditional" makes the target a child of the features that help to predict it.
            "generative" learns it as any other variable. "auto" takes the better predictor.
        categorical: Names or positions of columns that hold labels, whatever they look like.
        numeric: Names or positions of columns that hold measurements.
        keep_missing: Whether a blank is a state of its own: in all columns, in none, in those
            listed, or with "auto" in those that are not blank at random.
        generations: The limit on each search for a graph. None lets a search end by itself.
        random_state: The seed of the searches.
        n_jobs: The number of threads. None and -1 mean all that the process may use, which in a
            worker of joblib is its share of the cores. -2 means all but one.

    Attributes:
        network_: The fitted `Network`, of the features and the target.
        target_: The target's name in it.
        structure_: "conditional" or "generative".

    >>> weather = [["rain", 9.5], ["sun", 21.0], [None, 8.0], ["sun", None]] * 10
    >>> classifier = NetworkClassifier().fit(weather, ["coat", "shirt"] * 20)
    >>> classifier.predict([["sun", None], ["hail", 9.0]]).tolist()
    ['shirt', 'coat']
    """

    def __init__(
        self,
        structure: str = "auto",
        *,
        categorical: Columns = None,
        numeric: Columns = None,
        keep_missing: bool | Columns = "auto",
        generations: int | None = 5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.structure = structure
        self.categorical = categorical
        self.numeric = numeric
        self.keep_missing = keep_missing
        self.generations = generations
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the network, and return the classifier.

        Args:
            X: The features, as a data frame, an array or a list of rows.
            y: The class of each row.
            sample_weight: A weight for each row. If all are whole numbers, each counts its row
                so many times. Otherwise only their ratios matter, as in a survey."""
        if self.structure not in STRUCTURES:
            raise ValueError(f"structure must be one of {STRUCTURES}, not {self.structure!r}")
        if self.generations is not None:
            check_whole("generations", self.generations)
        features = self._sheet(X, reset=True)
        classes, codes = _classes_and_codes(y)
        weights = _weights(sample_weight, len(codes))
        check_consistent_length(features.lines, codes)
        name = as_text(y.name) if isinstance(y, _Named) else ""
        target = reading.unused_name(name or "target", features.header)
        categorical = _names("categorical", self.categorical, features)
        table = reading.training_table(
            features,
            target,
            classes.tolist(),
            codes,
            weights,
            categorical,
            _names("numeric", self.numeric, features),
        )
        if isinstance(self.keep_missing, bool | np.bool_):
            kept = list(features.header) if self.keep_missing else []
        elif isinstance(self.keep_missing, str) and self.keep_missing == "auto":
            kept = reading.telling_blanks(table)
        else:
            kept = _names("keep_missing", self.keep_missing, features)
        with using_threads(_threads(self.n_jobs)):
            self.network_, self.structure_ = classifying_network(
                reading.with_blanks_as_states(table, kept),
                self.structure,
                generations=self.generations,
                seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            )
        self.classes_, self.target_, self._header = classes, target, features.header
        self._categorical = categorical
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of `classes_`, for each row of `X`."""
        check_is_fitted(self, "network_")
        rows = reading.new_rows(self._sheet(X, reset=False), self.network_, self._categorical)
        with using_threads(_threads(self.n_jobs)):
            return np.array(self.network_.predict_probabilities(self.target_, rows))

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Any:
        """Return the likeliest class for each row of `X`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _sheet(self, X: Any, reset: bool) -> Sheet:
        """A frame keeps the type of each column, and a list that of each cell."""
        if not nw.dependencies.is_into_dataframe(X):
            kind = object if isinstance(X, list | tuple) else None
            if np.ma.isMaskedArray(X):
                X = np.where(np.ma.getmaskarray(X), np.array(None), X.data)
            X = check_array(X, dtype=kind, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return frame_sheet(X, () if reset else self._header, "X")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _threads(n_jobs: Any) -> int | None:
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    count = int(n_jobs)
    return count if count > 0 else max(thread_count() + 1 + count, 1)


def _classes_and_codes(y: Any) -> tuple[Any, Any]:
    if y is None:
        raise ValueError("NetworkClassifier requires y to be passed, but the target y is None")
    labels = column_or_1d(np.asarray(y), warn=True)
    if labels.dtype == object or isinstance(y, list | tuple):
        cells = np.asarray(y, object).ravel().tolist()
        for row, label in enumerate(cells, 1):
            if not isinstance(label, str) and not as_text(label):
                raise ValueError(f"y has no class in row {row}: drop the rows that have none")
        if not all(isinstance(label, str) for label in cells):
            if any(isinstance(label, str) for label in cells):
                raise ValueError("y mixes text with other labels: give them all one type")
            labels = np.array(cells)
    check_classification_targets(labels)
    return np.unique(labels, return_inverse=True)


def _weights(sample_weight: Any, rows: int) -> Floats:
    weights = np.ones(rows) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must have a number, 0 or more, for each of {rows:,} rows")
    if rows and not weights.any():
        raise ValueError("every sample weight is zero")
    return weights


def _names(option: str, columns: Columns, features: Sheet) -> list[str]:
    header, names = features.header, []
    for column in (
        [columns] if isinstance(columns, str | int) else () if columns is None else columns
    ):
        is_position = isinstance(column, Integral) and not isinstance(column, bool)
        name = header[int(column)] if is_position and 0 <= int(column) < len(header) else column
        if name not in header:
            hint = suggestion(as_text(name), header)
            raise ValueError(f"X has no column {column!r} (named in {option}): {hint}")
        names.append(str(name))
    return names
