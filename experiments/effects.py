"""`effect` beside DoubleML with boosted trees and beside plain regression; and `do` on networks.

python experiments/effects.py --data DIR [--parts real,simulated,do,tuning]
    [--samples 500] [--tree-samples 500]
"""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from structure_common import parse, parser, show
from threadpoolctl import threadpool_limits

from problems.bayesnet import Effect, Network, effect, example_network, learn

SMALL_TREES = {"learning_rate": 0.05, "num_leaves": 8}  # LightGBM's own overfit so few rows
Estimate = tuple[float, float, float]
"""With the ends of its 95% interval."""
Method = Callable[["Sample"], Estimate]


class Sample(NamedTuple):
    frame: pd.DataFrame
    """The treatment t, the outcome y, perhaps a subject, and covariates."""
    truth: float
    on: str = "all"

    @property
    def covariates(self) -> list[str]:
        return [name for name in self.frame if name not in ("t", "y", "subject")]

    def is_binary(self, name: str) -> bool:
        return self.frame[name].nunique() == 2


def sample_of(x: Any, t: Any, y: Any, truth: float, on: str = "all", **more: Any) -> Sample:
    return Sample(pd.DataFrame(x).add_prefix("x").assign(t=t, y=y, **more), truth, on)


def coin(rng: np.random.Generator, log_odds: Any) -> Any:
    return (rng.random(len(log_odds)) < expit(log_odds)).astype(int)


def trial(rng: np.random.Generator, n: int = 500) -> Sample:
    x = np.column_stack([rng.normal(50, 10, n), rng.integers(0, 2, n), rng.normal(25, 4, n)])
    t = rng.integers(0, 2, n)
    return sample_of(x, t, 3 * t + 0.3 * x[:, 0] + rng.normal(0, 10, n), 3)


def weak_confounders(rng: np.random.Generator, n: int = 1000) -> Sample:
    x = rng.normal(size=(n, 15))
    return sample_of(x, coin(rng, 0.3 * x.sum(1)), 0.08 * x.sum(1) + rng.normal(size=n), 0)


def curved_confounding(rng: np.random.Generator, n: int = 1000) -> Sample:
    a, b, c, *_ = (x := rng.normal(size=(n, 5))).T
    t = coin(rng, 0.6 * (a**2 - 1) + np.sin(2 * b) + 0.4 * b * c)
    return sample_of(x, t, t + a**2 + 1.5 * np.sin(2 * b) + 0.7 * b * c + rng.normal(size=n), 1)


def binary_outcome(rng: np.random.Generator, n: int = 1000) -> Sample:
    x = rng.normal(size=(n, 5))
    t, risk = coin(rng, x @ [0.6, -0.4, 0.3, 0, 0] - 0.3), x @ [0.8, -0.5, 0, 0.4, 0] - 1
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    risks = nodes * np.sqrt(0.8**2 + 0.5**2 + 0.4**2) - 1
    truth = np.average(expit(risks + 0.7) - expit(risks), weights=weights)
    return sample_of(x, t, coin(rng, risk + 0.7 * t), truth)


def dose(rng: np.random.Generator, n: int = 500) -> Sample:
    x = rng.normal(size=(n, 5))
    t = 5 + x @ [0.7, 0.4, -0.3, 0, 0] + rng.normal(size=n)
    return sample_of(x, t, 0.5 * t + x @ [1, 0.5, 0, 0.5, 0] + rng.normal(size=n), 0.5)


def panel(rng: np.random.Generator, subjects: int = 100, waves: int = 6) -> Sample:
    """Each subject has a hidden level, which confounds, and noise that lasts from wave to wave."""
    subject, n = np.arange(subjects).repeat(waves), subjects * waves
    level, x = rng.normal(size=subjects)[subject], rng.normal(size=(n, 3))
    t = coin(rng, level + x @ [0.6, -0.4, 0])
    noise = rng.normal(size=(subjects, waves)).cumsum(axis=1).ravel() / 2 + rng.normal(size=n)
    return sample_of(x, t, t + 2 * level + x @ [1, 0, 0.5] + noise, 1, subject=subject)


def rare_treatment(rng: np.random.Generator, n: int = 800) -> Sample:
    x = rng.normal(size=(n, 8))
    t = coin(rng, 0.35 * x.sum(1) - 1.6)
    return sample_of(x, t, 2 * t + 0.3 * x.sum(1) + rng.normal(size=n), 2)


def faint_modifiers(rng: np.random.Generator, n: int = 800) -> Sample:
    x = rng.normal(size=(n, 8))
    t = coin(rng, 0.35 * x.sum(1) - 1.2)
    return sample_of(x, t, t * (1 + 0.1 * x.sum(1)) + x[:, 0] + rng.normal(size=n), 1)


def many_modifiers(rng: np.random.Generator, n: int = 800) -> Sample:
    x = rng.normal(size=(n, 20))
    t = coin(rng, 0.2 * x.sum(1) - 1.2)
    return sample_of(x, t, t * (1 + 0.5 * x.sum(1)) + x[:, 0] + rng.normal(size=n), 1)


def small_trial(rng: np.random.Generator, n: int = 80) -> Sample:
    x, t = rng.normal(size=(n, 6)), rng.integers(0, 2, n)
    return sample_of(x, t, t + x[:, 0] + rng.standard_t(5, n) * (1 + t / 2), 1)


def curved_index(rng: np.random.Generator, n: int = 800) -> Sample:
    """The outcome bends along a sum of many covariates, which no few products can follow."""
    index = (x := rng.normal(size=(n, 12))).sum(1) / np.sqrt(12)
    t = coin(rng, index - 1)
    return sample_of(x, t, t + np.exp(0.6 * index) + rng.normal(size=n), 1)


def far_controls(rng: np.random.Generator, n: int = 2000) -> Sample:
    t = (np.arange(n) < 150).astype(int)
    x = rng.normal(size=(n, 6)) * (1 - 0.3 * t[:, None]) - 0.8 * t[:, None]
    y = t + np.logaddexp(0, x.sum(1) + 2) + rng.normal(size=n)
    return sample_of(x, t, y, 1, "treated")


def skewed_dose(rng: np.random.Generator, n: int = 600) -> Sample:
    x = rng.uniform(-1, 1, size=(n, 4))
    t = rng.gamma(3, np.exp(0.5 * x[:, 0] + 0.3 * x[:, 1]))
    return sample_of(x, t, t * (0.3 + 0.04 * x[:, 0]) + x[:, 0] ** 2 + rng.normal(size=n), 0.3)


REPORTED = trial, weak_confounders, curved_confounding, binary_outcome, dose, panel
TUNING = (
    rare_treatment,
    faint_modifiers,
    many_modifiers,
    small_trial,
    curved_index,
    far_controls,
    skewed_dose,
)


def effect_of(sample: Sample) -> Effect:
    subject = "subject" if "subject" in sample.frame else None
    return effect(sample.frame, "t", "y", adjust=sample.covariates, on=sample.on, subject=subject)


def ours(sample: Sample) -> Estimate:
    found = effect_of(sample)
    return found.estimate, *found.interval


def regression(sample: Sample) -> Estimate:
    """Least squares with robust errors, with fixed effects for a panel; or a logistic model."""
    import statsmodels.api as sm

    frame, names = sample.frame, ["t", *sample.covariates]
    if sample.is_binary("y"):
        logit = sm.Logit(frame.y, sm.add_constant(frame[names])).fit(disp=False)
        margins = logit.get_margeff(dummy=True)
        return margins.margeff[0], *margins.conf_int()[0]
    errors: dict[str, Any] = {"cov_type": "HC2"}
    if "subject" in frame:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame.subject}}
        frame = frame - frame.groupby("subject").transform("mean")
    fit = sm.OLS(frame.y, sm.add_constant(frame[names])).fit(**errors)
    return fit.params["t"], *fit.conf_int().loc["t"]


def double_ml(sample: Sample, is_partially_linear: bool, settings: Any) -> Estimate:
    """With five folds. Its partially linear model takes a panel less each subject's means."""
    import doubleml
    from lightgbm import LGBMClassifier, LGBMRegressor

    frame, clusters = sample.frame, None
    if "subject" in frame:
        centred = frame - frame.groupby("subject").transform("mean")
        frame, clusters = centred.assign(subject=frame.subject), "subject"

    def trees(name: str) -> Any:
        kind = LGBMClassifier if frame[name].nunique() == 2 else LGBMRegressor
        return kind(**settings, n_jobs=1, verbose=-1)

    data = doubleml.DoubleMLData(frame, "y", "t", sample.covariates, cluster_cols=clusters)
    if is_partially_linear:
        model = doubleml.DoubleMLPLR(data, trees("y"), trees("t"))
    else:
        score = "ATTE" if sample.on == "treated" else "ATE"
        model = doubleml.DoubleMLIRM(data, trees("y"), trees("t"), score=score)
    return model.fit().coef[0], *model.confint().iloc[0]


def methods_for(sample: Sample, settings: Any = SMALL_TREES) -> dict[str, Method]:
    methods: dict[str, Method] = {"effect": ours, "regression": regression}
    methods["DoubleML PLR"] = lambda own: double_ml(own, True, settings)
    if sample.is_binary("t") and "subject" not in sample.frame:
        methods["DoubleML IRM"] = lambda own: double_ml(own, False, settings)
    return methods


def compared(
    name: str, samples: list[Sample], tree_count: int, settings: Any = SMALL_TREES
) -> Iterator[dict[str, Any]]:
    """DoubleML gets the first so many samples. A ratio is of the samples that both methods had."""
    methods = methods_for(samples[0], settings)
    found: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    np.random.seed(0)  # noqa: NPY002  (DoubleML draws its folds from it)
    for number, sample in enumerate(samples):  # by turns, so that all bear the same load
        for label, method in list(methods.items())[: None if number < tree_count else 2]:
            if not number:
                method(sample)  # its imports are not timed
            start = time.process_time()
            figures = np.subtract(method(sample), sample.truth)
            found[label].append((*figures, time.process_time() - start))
    for label, rows in found.items():
        errors, lows, highs, seconds = np.transpose(rows)
        own_errors, *_, own_seconds = np.transpose(found["effect"][: len(rows)])
        yield {
            "table": name,
            "method": label,
            "samples": len(rows),
            "bias": f"{errors.mean():.4f}",
            "mean error": f"{abs(errors).mean():.4f}",
            "RMSE": f"{np.sqrt(np.mean(errors**2)):.4f}",
            "effect's RMSE over it": f"{np.linalg.norm(own_errors) / np.linalg.norm(errors):.2f}",
            "covered": f"{np.mean((lows <= 0) & (highs >= 0)):.1%}",
            "CPU ms": f"{1000 * seconds.mean():.0f}",
            "over effect's": f"{seconds.sum() / own_seconds.sum():.1f}",
        }


def drawn(generator: Any, count: int) -> list[Sample]:
    return [generator(np.random.default_rng(seed)) for seed in range(count)]


def simulated(
    generators: Any, count: int, tree_count: int, settings: Any = SMALL_TREES
) -> list[dict[str, Any]]:
    return [
        row
        for each in generators
        for row in compared(each.__name__, drawn(each, count), tree_count, settings)
    ]


NHEFS = "sex race age education smokeintensity smokeyrs exercise active wt71"


def study_samples(folder: Path) -> dict[str, Sample]:
    lalonde = pd.read_csv(folder / "lalonde.csv.gz").rename(columns={"treat": "t", "re78": "y"})
    samples = {}
    for source in "nsw", "cps", "psid":
        rows = lalonde[(lalonde["sample"] == source) | (lalonde.t == 1)].drop(columns="sample")
        samples[f"LaLonde, {source}"] = Sample(rows, 1794, "all" if source == "nsw" else "treated")
    nhefs = pd.read_csv(folder / "nhefs.csv.gz").rename(columns={"qsmk": "t", "wt82_71": "y"})
    samples["NHEFS"] = Sample(nhefs[[*NHEFS.split(), "t", "y"]].dropna(), 3.4)
    return samples


def studies(folder: Path) -> Iterator[dict[str, Any]]:
    for name, sample in study_samples(folder).items():
        for label, method in methods_for(sample).items():
            np.random.seed(0)  # noqa: NPY002
            estimate, low, high = method(sample)
            figures = {"estimate": estimate, "from": low, "to": high}
            row = {"table": name, "method": label} | {k: f"{v:.2f}" for k, v in figures.items()}
            yield row | {"error": f"{effect_of(sample).error:.2f}" if method is ours else ""}


def ihdp(folder: Path) -> Iterator[dict[str, Any]]:
    samples = [
        sample_of(own.filter(regex="^x"), own.treatment, own.y_factual, (own.mu1 - own.mu0).mean())
        for _, own in pd.read_csv(folder / "ihdp.csv.gz").groupby("replication")
    ]
    return compared("IHDP", samples, len(samples))


def graph_alone(network: Network) -> Network:
    return Network(network.names, network.states, network.parents, list(network.distributions))


def differences(sample: Sample) -> list[float]:
    """By `do` on a learned network, by its graph alone, and by `effect`."""
    network = learn(sample.frame, tiers=[sample.covariates, "t", "y"], seed=1, threads=1)
    low, high = (0, 1) if sample.is_binary("t") else sample.frame.t.mean() + np.array([-0.5, 0.5])

    def mean(own: Network, value: float) -> float:
        answer = own.query("y", do={"t": value})
        return [*answer.values()][1] if sample.is_binary("y") else answer.mean

    asked = [mean(own, high) - mean(own, low) for own in (network, graph_alone(network))]
    return [*asked, ours(sample)[0]]


def agreement(generators: Any, count: int) -> Iterator[dict[str, Any]]:
    for generator in generators:
        errors = np.array([np.subtract(differences(s), s.truth) for s in drawn(generator, count)])
        figures = np.sqrt(np.mean(np.square([*errors.T, errors[:, 0] - errors[:, 2]]), axis=1))
        labels = "RMSE of do", "of the graph alone", "of effect", "do from effect"
        row = {label: f"{figure:.3f}" for label, figure in zip(labels, figures, strict=True)}
        yield {"table": generator.__name__, "bias of do": f"{errors[:, 0].mean():.3f}"} | row


def agreement_on_studies(folder: Path) -> Iterator[dict[str, Any]]:
    for name, sample in study_samples(folder).items():
        if sample.on == "all":
            figures = zip(("do", "graph alone", "effect"), differences(sample), strict=True)
            yield {"table": name} | {label: f"{figure:.2f}" for label, figure in figures}


def interventions(name: str, truth: Network, rows: int, count: int) -> Iterator[dict[str, Any]]:
    """The distance of answers to `do` from the truth, beside that of the learned graph alone."""
    table, rng = truth.sample(rows, seed=1), np.random.default_rng(1)
    causes = rng.integers(len(truth.names), size=count).tolist()
    states = table.codes[rng.integers(rows, size=count), causes]
    settings = [
        {truth.names[at]: truth.states[at][own]} for at, own in zip(causes, states, strict=True)
    ]

    def distances(network: Network) -> Any:
        return np.array(
            [
                sum(abs(answers[target][state] - share) for state, share in right[target].items())
                / 2
                for do in settings
                for answers, right in [(network.marginals(do=do), truth.marginals(do=do))]
                for target in right.keys() - do.keys()
            ]
        )

    for label, tiers in ("none", None), ("true order", [truth.names[at] for at in truth.order]):
        network = learn(table, tiers=tiers, seed=1, threads=1)
        row: dict[str, Any] = {"network": name, "rows": rows, "tiers": label}
        for kind, own in ("graph alone", graph_alone(network)), ("do", network):
            row[kind] = f"{distances(own).mean():.4f}"
        yield row


def networks(folder: Path) -> Iterator[dict[str, Any]]:
    for name in "alarm", "child":
        for rows in 1000, 10_000:
            yield from interventions(name, Network.read(folder / f"{name}.bif.gz"), rows, 10)


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser(__doc__)
    options.add_argument("--parts", default="real,simulated,do")
    options.add_argument("--samples", type=int, default=500)
    options.add_argument("--tree-samples", type=int, default=500)
    given = parse(options, arguments)
    parts = given.parts.split(",")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if given.quick:
            show("Simulated", simulated(REPORTED, 2, 0))
            show("Agreement", list(agreement([trial], 1)))
            show("Networks", list(interventions("example", example_network(), 300, 2)))
            return
        if "real" in parts:
            show("Studies", list(studies(given.data / "effects")))
            show("IHDP", list(ihdp(given.data / "effects")))
        if "simulated" in parts:
            show("Simulated", simulated(REPORTED, given.samples, given.tree_samples))
            show("Default trees", simulated(REPORTED, 10, 10, {}))
        if "do" in parts:
            show("Agreement", list(agreement(REPORTED[:-1], 40)))
            show("Agreement on studies", list(agreement_on_studies(given.data / "effects")))
            show("Networks", list(networks(given.data / "networks")))
        if "tuning" in parts:
            show("Tuning", simulated(TUNING, given.samples, 0))


if __name__ == "__main__":
    main()
