"""Tasks with conditional spaces: one half to tune on, and one half to judge by.

The halves share no data and no model. A real task's loss is that of three fixed folds.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import sklearn
from conditional_spaces import Description, Number, Settings
from sklearn import (
    datasets,
    decomposition,
    discriminant_analysis,
    feature_selection,
    kernel_ridge,
    linear_model,
    naive_bayes,
    neighbors,
    preprocessing,
    svm,
    tree,
)

from edakit.arrays import Floats

FOLDS = 3
ITERATIONS = 3000  # of an SVM's solver, which some settings would keep busy for minutes
UNIT = Number(0.0, 1.0)


class Task(NamedTuple):
    description: Description
    loss: Callable[[Settings], float]


def _leaves(first: int, shared: str) -> Description:
    options = {side: {f"x{first + at}": Number(-1.0, 1.0)} for at, side in enumerate("lr")}
    return {f"x{first // 2}": options, shared: UNIT}


def jenatton(settings: Settings) -> float:
    """The tree of Jenatton and others (2017), with four leaves. Its least value is 0.1."""
    leaf = next(leaf for leaf in range(4, 8) if f"x{leaf}" in settings)
    return float(
        settings[f"x{leaf}"] ** 2 + 0.1 * (leaf - 3) + settings["r8" if leaf < 6 else "r9"]
    )


def _miss(settings: Settings, prefix: str, best: list[float]) -> float:
    return float(sum((settings[f"{prefix}{at}"] - own) ** 2 for at, own in enumerate(best)))


def _units(prefix: str, count: int) -> Description:
    return {f"{prefix}{at}": UNIT for at in range(count)}


# Each branch's least value, steepness and best point.
BRANCHES = {
    "a": (0.5, 0.3, [0.3]),
    "b": (0.35, 1.0, [0.8, 0.4]),
    "c": (0.25, 1.5, [0.2, 0.6, 0.7]),
    "d": (0.0, 2.5, [0.7, 0.25, 0.4, 0.85]),
    "e": (0.6, 1.0, [0.5, 0.5, 0.1]),
}


def late_winner(settings: Settings) -> float:
    """The branch that is the worst at random is the best when tuned, with a value of 0."""
    least, steepness, best = BRANCHES[settings["branch"]]
    return least + steepness * _miss(settings, settings["branch"], best)


TRAINING: Description = {
    "rate": Number(1e-5, 1.0, log=True),
    "layers": Number(1, 8),
    "solver": {
        "plain": {},
        "momentum": {"inertia": UNIT, "look ahead": [False, True]},
        "adaptive": {
            "memory": UNIT,
            "schedule": {"constant": {}, "steps": _units("step", 2), "cosine": _units("wave", 1)},
        },
    },
    "penalty": {
        "none": {},
        "dropout": {"share": UNIT},
        "decay": {"decay": Number(1e-6, 1.0, True)},
    },
}


def training(settings: Settings) -> float:
    """Two choices side by side, and shared settings whose best depends on them. The least is 0."""
    solver, penalty = settings["solver"], settings["penalty"]
    rate, value = -1.0, 0.4
    if solver == "momentum":
        rate = -1 - 2 * settings["inertia"]
        value = 0.1 + (settings["inertia"] - 0.8) ** 2 + 0.05 * (not settings["look ahead"])
    elif solver == "adaptive":
        rate, value = -3.5, (settings["memory"] - 0.9) ** 2
        if settings["schedule"] == "steps":
            value += _miss(settings, "step", [0.3, 0.7])
        else:
            value += 0.08 + _miss(settings, "wave", [0.2]) if "wave0" in settings else 0.2
    if penalty == "dropout":
        value += 2 * (settings["share"] - 0.3) ** 2
    else:
        value += (
            0.05 + 0.03 * (math.log10(settings["decay"]) + 4) ** 2 if "decay" in settings else 0.2
        )
    layers = 3 if penalty == "none" else 6
    value += 0.02 * (settings["layers"] - layers) ** 2
    return float(value + 0.5 * math.log1p((math.log10(settings["rate"]) - rate) ** 2))


# The settings of a real task are named "owner.keyword", where the owner is an option or a group.


def _kernels(owner: str, choice: str = "kernel") -> Description:
    return {
        f"{owner}.{choice}": {
            "linear": {},
            "rbf": {f"{owner}.rbf.gamma": Number(1e-4, 10.0, log=True)},
            "poly": {
                f"{owner}.poly.gamma": Number(1e-3, 1.0, log=True),
                f"{owner}.poly.degree": Number(2, 4),
                f"{owner}.poly.coef0": Number(0.0, 2.0),
            },
        }
    }


def _neighbours(owner: str) -> Description:
    return {
        f"{owner}.n_neighbors": Number(1, 40, log=True),
        f"{owner}.weights": ["uniform", "distance"],
        f"{owner}.p": [1, 2],
    }


def _tree(owner: str) -> Description:
    return {
        f"{owner}.max_depth": Number(1, 12),
        f"{owner}.min_samples_leaf": Number(1, 30, log=True),
        f"{owner}.max_features": Number(0.1, 1.0),
    }


STRENGTH = Number(1e-3, 1e3, log=True)

# Each option's class, and the description of its settings.
STEPS: dict[str, tuple[Callable[..., Any] | None, Description]] = {
    "none": (None, {}),
    "standard": (preprocessing.StandardScaler, {}),
    "range": (preprocessing.MinMaxScaler, {}),
    "pca": (
        decomposition.PCA,
        {"pca.n_components": Number(0.5, 0.9999), "pca.whiten": [False, True]},
    ),
    "select": (
        partial(feature_selection.SelectPercentile, feature_selection.f_regression),
        {"select.percentile": Number(15, 100)},
    ),
    "svc": (partial(svm.SVC, max_iter=ITERATIONS), {"svc.C": STRENGTH, **_kernels("svc")}),
    "svr": (
        partial(svm.SVR, max_iter=ITERATIONS),
        {"svr.C": STRENGTH, "svr.epsilon": Number(0.01, 1.0, log=True), **_kernels("svr")},
    ),
    "knn": (neighbors.KNeighborsClassifier, _neighbours("knn")),
    "knr": (neighbors.KNeighborsRegressor, _neighbours("knr")),
    "tree": (partial(tree.DecisionTreeClassifier, random_state=0), _tree("tree")),
    "rtree": (partial(tree.DecisionTreeRegressor, random_state=0), _tree("rtree")),
    "logistic": (partial(linear_model.LogisticRegression, max_iter=20), {"logistic.C": STRENGTH}),
    "ridge": (linear_model.Ridge, {"ridge.alpha": STRENGTH}),
    "krr": (kernel_ridge.KernelRidge, {"krr.alpha": Number(1e-5, 100.0, True), **_kernels("krr")}),
    "net": (
        partial(linear_model.ElasticNet, max_iter=200),
        {"net.alpha": Number(1e-4, 1.0, log=True), "net.l1_ratio": Number(0.01, 1.0)},
    ),
    "pursuit": (
        linear_model.OrthogonalMatchingPursuit,
        {"pursuit.tol": Number(1.0, 200.0, log=True)},
    ),
    "lda": (
        discriminant_analysis.LinearDiscriminantAnalysis,
        {"lda.solver": {"svd": {}, "lsqr": {"lda.lsqr.shrinkage": UNIT}}},
    ),
    "qda": (
        discriminant_analysis.QuadraticDiscriminantAnalysis,
        {"qda.reg_param": Number(1e-3, 1.0, log=True)},
    ),
    "bayes": (naive_bayes.GaussianNB, {"bayes.var_smoothing": Number(1e-9, 1.0, log=True)}),
}


@cache
def sample(data: str, rows: int) -> tuple[Floats, Any]:
    """Shuffled. A number to predict has a mean of 0 and a variance of 1."""
    if data == "friedman":
        inputs, outputs = datasets.make_friedman1(rows, noise=0.5, random_state=0)
    else:
        inputs, outputs = getattr(datasets, f"load_{data}")(return_X_y=True)
    if outputs.dtype.kind == "f":
        outputs = (outputs - outputs.mean()) / outputs.std()
    kept = np.random.default_rng(0).permutation(len(inputs))[:rows]
    return inputs[kept], outputs[kept]


def built(option: str, settings: Settings) -> Any:
    make, own = STEPS[option][0], [name for name in settings if name.startswith(f"{option}.")]
    return make and make(**{name.rpartition(".")[2]: settings[name] for name in own})


def fold_loss(settings: Settings, inputs: Floats, outputs: Any, is_test: Any) -> float:
    """The squared error, the Brier score if there are probabilities to judge, or the error rate."""
    known, unknown, truth = inputs[~is_test], inputs[is_test], outputs[is_test]
    for step in (built(settings[stage], settings) for stage in ("scaling", "features")):
        if step is not None:
            known, unknown = step.fit_transform(known, outputs[~is_test]), step.transform(unknown)
    model = built(settings["model"], settings).fit(known, outputs[~is_test])
    if outputs.dtype.kind == "f":
        return float(np.mean((model.predict(unknown) - truth) ** 2))
    if settings["model"] in ("lda", "qda", "bayes"):
        misses = model.predict_proba(unknown) - (truth[:, None] == model.classes_)
        return float((misses**2).sum(axis=1).mean())
    return float(np.mean(model.predict(unknown) != truth))


def real(data: str, rows: int, models: list[str], features: list[str]) -> Task:
    def loss(settings: Settings) -> float:
        inputs, outputs = sample(data, rows)
        folds = np.arange(len(inputs)) % FOLDS
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            losses = [fold_loss(settings, inputs, outputs, folds == at) for at in range(FOLDS)]
        return sum(losses) / FOLDS

    stages = {"scaling": ["none", "standard", "range"], "features": features, "model": models}
    return Task({stage: {each: STEPS[each][1] for each in stages[stage]} for stage in stages}, loss)


CLASSIFIERS = ["svc", "knn", "tree", "logistic"]

TUNING = {
    "jenatton": Task({"x1": {"l": _leaves(4, "r8"), "r": _leaves(6, "r9")}}, jenatton),
    "late-winner": Task(
        {"branch": {name: _units(name, len(own[2])) for name, own in BRANCHES.items()}}, late_winner
    ),
    "training": Task(TRAINING, training),
    "friedman": real("friedman", 180, ["krr", "net", "pursuit"], ["none", "pca", "select"]),
    "iris": real("iris", 150, ["lda", "qda", "bayes"], ["none", "pca"]),
}
HELD_OUT = {
    "digits": real("digits", 300, CLASSIFIERS, ["none", "pca"]),
    "breast-cancer": real("breast_cancer", 400, CLASSIFIERS, ["none", "pca", "select"]),
    "wine": real("wine", 178, CLASSIFIERS, ["none", "pca", "select"]),
    "diabetes": real("diabetes", 240, ["svr", "knr", "rtree", "ridge"], ["none", "pca", "select"]),
}
