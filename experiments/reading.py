"""Time and peak memory of reading a CSV into category codes, beside pandas."""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from problems.bayesnet import Table

SHAPES = [(1_000, 37), (100_000, 37), (1_000_000, 37), (2_000, 500), (2_000, 5_000)]
LABELS = ("LOW", "NORMAL", "HIGH", "ZERO")


def write(path: Path, rows: int, columns: int) -> None:
    codes = np.random.default_rng(1).integers(len(LABELS), size=(rows, columns), dtype=np.int16)
    Table([f"V{column}" for column in range(columns)], [LABELS] * columns, codes).write(path)


def measure(reader: str, path: Path) -> tuple[float, float]:
    """Seconds, with the imports that the reader needs, and the process's peak megabytes."""
    began = time.perf_counter()
    if reader == "pandas":
        import pandas as pd

        pd.read_csv(path, dtype="category", keep_default_na=False)
    else:
        Table.read(path)
    return time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the smallest table")
    shapes = SHAPES[:1] if parser.parse_args().quick else SHAPES
    print("| rows | columns | file | edakit | pandas |\n| ---: | ---: | ---: | ---: | ---: |")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_process,
    ):
        path = Path(folder) / "table.csv"
        for rows, columns in shapes:
            fresh_process.submit(write, path, rows, columns).result()
            cells = [f"{rows:,}", f"{columns:,}", f"{path.stat().st_size / 2**20:.1f} MB"]
            for reader in ("edakit", "pandas"):
                seconds, megabytes = fresh_process.submit(measure, reader, path).result()
                cells.append(f"{seconds:.2f} s, {megabytes:,.0f} MB")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
