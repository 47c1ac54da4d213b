"""Scores of Bayesian networks, one file each.

A score is plain Python. It turns the size of a table into a `Rule`: the prior of the fit, and what
a parameter and an edge cost. To add one, write a class like `BIC` and pass an object of it as
`score=`. Listing it in `SCORES` gives it a name, in Python and on the command line.

A score of a form that no `Rule` expresses, or one for another kind of column, needs a compiled
scorer: see `edakit.dag.scorer`.
"""

from collections.abc import Callable

from edakit.dag.scores.aic import AIC
from edakit.dag.scores.base import Rule, Score, is_flexible
from edakit.dag.scores.bdeu import BDeu
from edakit.dag.scores.bic import BIC
from edakit.dag.scores.k2 import K2
from edakit.dag.scores.sparse import Sparse

__all__ = [
    "AIC",
    "BIC",
    "K2",
    "SCORES",
    "BDeu",
    "Rule",
    "Score",
    "Sparse",
    "as_score",
    "is_flexible",
]

SCORES: dict[str, Callable[[float, float], Score]] = {
    "sparse": lambda penalty, equivalent_sample_size: Sparse(penalty),
    "bic": lambda penalty, equivalent_sample_size: BIC(penalty),
    "aic": lambda penalty, equivalent_sample_size: AIC(penalty),
    "bdeu": lambda penalty, equivalent_sample_size: BDeu(equivalent_sample_size),
    "k2": lambda penalty, equivalent_sample_size: K2(),
}


def as_score(
    score: str | Score, *, penalty: float = 1.0, equivalent_sample_size: float = 1.0
) -> Score:
    """The score of this name, with these settings; or the object itself."""
    if isinstance(score, str) and score in SCORES:
        made = SCORES[score](penalty, equivalent_sample_size)
        takes_penalty = made != SCORES[score](1.0, equivalent_sample_size)
    elif isinstance(score, Score) and not isinstance(score, type):
        made, takes_penalty = score, False
    else:
        raise ValueError(
            f"score must be one of {', '.join(SCORES)}, or an object with a name and a rule, "
            f"not {score!r}"
        )
    if penalty != 1 and not takes_penalty:
        raise ValueError(f"penalty does not apply to the score {made.name}")
    return made
