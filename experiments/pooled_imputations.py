"""How often 95% intervals that are pooled by Rubin's rules cover the true coefficients.

python experiments/pooled_imputations.py --samples 100
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import scipy

from edakit.arrays import Floats
from problems.bayesnet import learn

TRUTH = {"mean of y": 0.9, "strong slope": 0.6, "weak slope": 0.15, "category": 0.5}


def simulated(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A whole table, and the same with gaps whose chances depend on a column that has none."""
    z = rng.normal(size=rows)
    x, w = 0.6 * z + 0.8 * rng.normal(size=rows), rng.normal(size=rows)
    is_b = rng.random(rows) < scipy.special.expit(z)
    y = 0.65 + 0.6 * x + 0.15 * w + 0.5 * is_b + 0.4 * z + rng.normal(size=rows)
    whole = pd.DataFrame({"z": z, "x": x, "w": w, "kind": np.where(is_b, "b", "a"), "y": y})
    slopes, levels = np.array([[0, -0.7, 0, 0, 1], [-99, -1.2, -1.4, -1.4, -0.6]])
    chances = scipy.special.expit(np.outer(z, slopes) + levels)
    return whole, whole.mask(rng.random(whole.shape) < chances)


def analysis(frame: pd.DataFrame) -> tuple[Floats, Floats]:
    """The estimates of `TRUTH`, and their variances."""
    design = np.column_stack([np.ones(len(frame)), frame.x, frame.w, frame.kind == "b", frame.z])
    slopes, squares, *_ = np.linalg.lstsq(design, frame.y)
    variances = np.linalg.inv(design.T @ design).diagonal() * squares / (len(frame) - 5)
    return np.r_[frame.y.mean(), slopes[1:4]], np.r_[frame.y.sem() ** 2, variances[1:4]]


def pooled(frames: list[pd.DataFrame]) -> tuple[Floats, Floats]:
    """The estimates, and half the widths of their intervals."""
    estimates, variances = np.transpose([analysis(frame) for frame in frames], (1, 0, 2))
    if (times := len(frames)) == 1:
        return estimates[0], 1.96 * np.sqrt(variances[0])
    between = (1 + 1 / times) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    freedom = (times - 1) * (total / between) ** 2
    return estimates.mean(axis=0), scipy.stats.t.ppf(0.975, freedom) * np.sqrt(total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--times", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    records = []
    for seed in range(options.samples):
        whole, gappy = simulated(options.rows, np.random.default_rng(seed))
        network = learn(gappy, seed=seed, progress=False)
        methods = {
            "no gaps": [whole],
            "complete rows": [gappy.dropna()],
            "one filling": [network.impute(gappy)],
            "imputations": network.impute(gappy, times=options.times, seed=seed),
        }
        for method, frames in methods.items():
            for name, estimate, reach in zip(TRUTH, *pooled(frames), strict=True):
                miss = estimate - TRUTH[name]
                records.append((method, name, abs(miss) <= reach, miss, 2 * reach))
    table = pd.DataFrame(records, columns=["method", "quantity", "coverage", "bias", "width"])
    print(table.groupby(["method", "quantity"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
