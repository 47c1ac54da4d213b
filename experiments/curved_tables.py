"""How closely networks follow real tables, beside synthpop's CART method and LightGBM.

    python experiments/curved_tables.py FOLDER [TABLE ...]

FOLDER holds curved-tables/, real-tables/ and effects/. Half of each table's complete rows are
learned, and the figures are taken on the other half:

- AUC: of boosted trees that tell samples from real rows; 0.5 is ideal.
- off: the share of ordered pairs of columns in which the mean of one, over one of eight ranges of
  the other, is wrong in the samples by over 0.25 standard deviations beyond three standard errors.
  "Copies" are the learned rows themselves, which are off only because the halves differ.
- R²: of each column predicted from all the others, averaged. For a category it is the share of
  the Brier score that is explained.
- broken: the supported arrows that go against the curators' tiers.

It needs pandas, scikit-learn, statsmodels and lightgbm, and uses only edakit's public interface.
"""

import argparse
import time
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import statsmodels.datasets
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from problems.bayesnet import Network, learn

NHANES = ["Gender", "Age", "Race1", "Weight", "Height", "BMI", "Poverty", "HomeRooms", "Diabetes"]
# Each table's file, and the columns to keep or to drop.
TABLES = {
    "abalone": ("real-tables/abalone.txt", {}),
    "auto-mpg": ("curved-tables/auto-mpg.txt", {}),
    "pima": ("curved-tables/pima-diabetes.txt", {}),
    "htru2": ("curved-tables/htru2.txt", {}),
    "bike": (
        "curved-tables/bike_hours.csv",
        {"drop": ["instant", "dteday", "casual", "registered"]},
    ),
    "penguins": ("real-tables/penguins.csv", {}),
    "nhanes": ("real-tables/nhanes_2011_12.csv", {"keep": NHANES}),
    "airfoil": ("curved-tables/airfoil-self-noise.txt", {}),
    "fires": ("curved-tables/algerian-forest-fires.txt", {"drop": ["year"]}),
    "galton": ("curved-tables/galton-stature.txt", {"drop": ["family"]}),
    "wine": ("curved-tables/wine-quality.txt", {}),
    "adult": ("real-tables/adult.txt", {}),
    "bfi": ("real-tables/bfi.csv", {}),
    "sachs": ("real-tables/sachs_continuous.txt", {}),
    "titanic": ("real-tables/titanic.csv", {"drop": ["deck"]}),
    "lalonde": ("effects/lalonde.csv.gz", {}),
}
BUNDLED = {
    "anes96": lambda: statsmodels.datasets.anes96.load_pandas().data,
    "fair": lambda: statsmodels.datasets.fair.load_pandas().data,
    "randhie": lambda: statsmodels.datasets.randhie.load_pandas().data,
    "diabetes": lambda: load_diabetes(as_frame=True, scaled=False).frame,
    "cancer": lambda: load_breast_cancer(as_frame=True).frame,
}
HELD_OUT = ["lalonde", *BUNDLED]  # no default was chosen on these
SAMPLED_ROWS = 20_000
PREDICTED_ROWS = 1000
LEAF_ROWS = 5
MAX_LABELS = 50  # a column with states and more values was binned
TREES = {"n_jobs": 1, "verbose": -1, "random_state": 0}


def whole(folder: Path, name: str) -> pd.DataFrame:
    if name in BUNDLED:
        return BUNDLED[name]()
    file, columns = TABLES[name]
    frame = pd.read_csv(folder / file, sep="," if ".csv" in file else "\t", na_values="*")
    return frame[columns.get("keep", frame.columns)].drop(columns=columns.get("drop", []))


def halves(folder: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    frame = whole(folder, name).dropna().sample(frac=1, random_state=0).reset_index(drop=True)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool), str))
    return frame[: len(frame) // 2], frame[len(frame) // 2 :]


def is_number(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def as_numbers(labels: list[object], real: pd.Series) -> np.ndarray:
    """A bin such as "(2, 5]" stands for the mean of the real values in it."""

    def number(label: object) -> float:
        if not str(label).startswith(("(", "[")):
            return float(label)
        low, high = map(float, str(label)[1:-1].split(","))
        return float(real[(real > low) & (real <= high)].mean())

    numbers = {label: number(label) for label in set(labels)}
    return np.array([numbers[label] for label in labels])


def network_sample(network: Network, real: pd.DataFrame) -> pd.DataFrame:
    """A column that the reader left out is drawn on its own."""
    drawn = network.sample(SAMPLED_ROWS, seed=1).to_dict()
    sample = real.sample(SAMPLED_ROWS, replace=True, random_state=1).reset_index(drop=True)
    for name in real:
        cells = drawn.get(name) or sample[name].sample(frac=1).tolist()
        sample[name] = as_numbers(cells, real[name]) if is_number(real[name]) else cells
    return sample


def cart_sample(real: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Each column gets a tree on the earlier ones, and copies the value of a row in its leaf."""
    rng, features = (
        np.random.default_rng(1),
        {name: indicators(real[name], real[name]) for name in real},
    )
    seen, drawn, sample = np.zeros((len(real), 1)), np.zeros((rows, 1)), {}
    for name in real:
        kind = DecisionTreeRegressor if is_number(real[name]) else DecisionTreeClassifier
        tree = kind(min_samples_leaf=LEAF_ROWS, random_state=0).fit(seen, real[name])
        leaves, wanted = tree.apply(seen), tree.apply(drawn)
        order = np.argsort(leaves)
        ends = (np.searchsorted(leaves[order], wanted, side) for side in ("left", "right"))
        donors = order[rng.integers(*ends)]
        sample[name] = real[name].to_numpy()[donors]
        seen, drawn = np.hstack([seen, features[name]]), np.hstack([drawn, features[name][donors]])
    return pd.DataFrame(sample)


def indicators(column: pd.Series, real: pd.Series) -> np.ndarray:
    """A number as it is, and a category as a column for each of its real states."""
    if is_number(real):
        return column.to_numpy(float)[:, None]
    return np.column_stack([column == state for state in sorted(set(real))]).astype(float)


def matrix(frame: pd.DataFrame, real: pd.DataFrame) -> np.ndarray:
    return np.hstack([indicators(frame[name], real[name]) for name in real])


def auc(sample: pd.DataFrame, real: pd.DataFrame) -> float:
    rows = np.vstack([matrix(sample[: len(real)], real), matrix(real, real)])
    is_real = np.repeat([0, 1], len(real))
    trees, folds = (
        lightgbm.LGBMClassifier(**TREES),
        StratifiedKFold(3, shuffle=True, random_state=0),
    )
    chances = cross_val_predict(trees, rows, is_real, cv=folds, method="predict_proba")[:, 1]
    return float(roc_auc_score(is_real, chances))


def gaps(sample: pd.DataFrame, real: pd.DataFrame) -> dict[tuple[str, str], float]:
    """For each (given, target), the worst error of a conditional mean beyond sampling error."""
    targets = {
        name: [indicators(each[name], real[name]) for each in (sample, real)] for name in real
    }
    worst = {}
    for given in real:
        groups = [each[given].to_numpy() for each in (sample, real)]
        if is_number(real[given]):
            cuts = np.unique(np.quantile(real[given], np.arange(1, 8) / 8, method="lower"))
            groups = [np.searchsorted(cuts, each) for each in groups]
        masks = [[each == group for each in groups] for group in set(groups[1])]
        for target in real.columns.drop(given):
            (drawn, seen), errors = targets[target], [0.0]
            for in_sample, in_real in masks:
                if min(in_sample.sum(), in_real.sum()) >= LEAF_ROWS:
                    one, other = drawn[in_sample], seen[in_real]
                    variance = one.var(0) / len(one) + other.var(0, ddof=1) / len(other)
                    beyond = abs(one.mean(0) - other.mean(0)) - 3 * np.sqrt(variance)
                    errors.append((beyond / seen.std(0).clip(1e-12)).max())
            worst[given, target] = max(errors)
    return worst


def pairs_off(sample: pd.DataFrame, real: pd.DataFrame) -> int:
    return sum(gap > 0.25 for gap in gaps(sample, real).values())


def explained(predicted: np.ndarray, truth: np.ndarray) -> float:
    return float(1 - ((predicted - truth) ** 2).sum() / ((truth - truth.mean(0)) ** 2).sum())


def network_prediction(
    network: Network, name: str, rows: pd.DataFrame, real: pd.Series
) -> np.ndarray:
    if name not in network.names:
        return np.tile(indicators(real, real).mean(0), (len(rows), 1))
    others, states = rows.drop(columns=name), network.states[network.index(name)]
    if not states:
        return np.asarray(network.predict(name, others), float)[:, None]
    labels = as_numbers(list(states), real) if is_number(real) else states
    return np.asarray(network.predict_probabilities(name, others)) @ indicators(
        pd.Series(labels), real
    )


def trees_prediction(learned: pd.DataFrame, name: str, rows: pd.DataFrame) -> np.ndarray:
    others = learned.drop(columns=name)
    seen, asked = matrix(others, others), matrix(rows, others)
    if is_number(learned[name]):
        return lightgbm.LGBMRegressor(**TREES).fit(seen, learned[name]).predict(asked)[:, None]
    return lightgbm.LGBMClassifier(**TREES).fit(seen, learned[name]).predict_proba(asked)


def predictions(network: Network, learned: pd.DataFrame, held: pd.DataFrame) -> pd.DataFrame:
    """R² of each column, on rows whose labels the learned half has too."""
    labelled = [name for name, states in zip(network.names, network.states, strict=True) if states]
    for name in labelled:
        if learned[name].nunique() <= MAX_LABELS:
            held = held[held[name].isin(learned[name])]
    rows = held[:PREDICTED_ROWS]
    scores = {}
    for name in learned:
        truth = indicators(rows[name], learned[name])
        scores[name] = {
            "R²": explained(network_prediction(network, name, rows, learned[name]), truth),
            "LightGBM R²": explained(trees_prediction(learned, name, rows), truth),
        }
    return pd.DataFrame(scores).T


def broken_tiers(network: Network, path: Path) -> tuple[list[str], int]:
    """The supported arrows that run to an earlier tier, and the number of supported ones."""
    knowledge = path.with_suffix(".knowledge.txt")
    lines = map(str.split, knowledge.read_text().lower().splitlines() if knowledge.exists() else [])
    tiers = {
        name: int(words[0][0])
        for words in lines
        if words and words[0][0].isdigit()
        for name in words[1:]
    }
    supported = [edge for edge in network.edge_details if edge.direction == "supported"]
    return [
        f"{edge.parent} -> {edge.child}"
        for edge in supported
        if tiers.get(edge.parent.lower(), 0) > tiers.get(edge.child.lower(), np.inf)
    ], len(supported)


def figures(folder: Path, name: str) -> dict[str, float]:
    learned, held = halves(folder, name)
    start = time.process_time()
    network = learn(learned, seed=1, threads=1)
    sample, seconds = network_sample(network, learned), time.process_time() - start
    scores = predictions(network, learned, held)
    broken, supported = broken_tiers(network, folder / TABLES.get(name, [name])[0])
    print(f"\n{name}: {len(network.edges)} edges; broken tiers: {broken or 'none'}")
    print(scores.round(3).T.to_string())
    found = {
        "AUC": auc(sample, held),
        "CART AUC": auc(cart_sample(learned, len(held)), held),
        "pairs": held.shape[1] * (held.shape[1] - 1),
        "pairs off": pairs_off(sample, held),
        "CART off": pairs_off(cart_sample(learned, SAMPLED_ROWS), held),
        "copies off": pairs_off(learned.sample(SAMPLED_ROWS, replace=True, random_state=1), held),
        **scores.mean(),
        "supported": supported,
        "broken": len(broken),
        "CPU seconds": seconds,
    }
    print(", ".join(f"{key} {value:.3g}" for key, value in found.items()), flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", help=f"default: all; held out: {', '.join(HELD_OUT)}")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    names = arguments.tables or [*TABLES, *BUNDLED]
    results = pd.DataFrame({name: figures(arguments.folder, name) for name in names}).T
    print("\n" + pd.concat([results, results.mean().to_frame("mean").T]).round(3).to_string())
    shares = results[["pairs off", "CART off", "copies off"]].sum() / results["pairs"].sum()
    print("\npairs off: {:.1%}; CART: {:.1%}; copies: {:.1%}".format(*shares))


if __name__ == "__main__":
    main()
