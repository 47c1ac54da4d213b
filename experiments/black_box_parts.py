"""What each part of the black-box default is good for: the whole, beside its members alone.

python experiments/black_box_parts.py --data DIR
"""

import argparse
from functools import partial
from pathlib import Path

import attrs
from black_box import all_cases, cell, measure, run_edakit

import edakit as ek

CASES = ("shuffled trap", "penalised knapsack", "F10 OneMaxRuggedness3", "F19 IsingRing")


def variants():
    default = ek.black_box()
    pyramid, pbil, mutation = default.members
    plain = attrs.evolve(pyramid, algorithm=ek.Pyramid(contrary=0))
    return {
        "the default": default,
        "without contrary starts": ek.Portfolio([plain, pbil, mutation]),
        "the pyramid alone": ek.Portfolio([pyramid]),
        "PBIL alone": ek.Portfolio([pbil]),
        "guided mutation alone": ek.Portfolio([mutation]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="without it, the knapsack is left out")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    seeds, budget = (range(1, 2), 300) if options.quick else (range(1, 12), 100_000)
    cases = {name: case for name, case in all_cases(options.data).items() if name in CASES}
    print("| |", " | ".join(cases), "|")
    print("| --- " * (len(cases) + 1) + "|")
    for name, algorithm in variants().items():
        optimiser = partial(run_edakit, algorithm=algorithm)
        cells = [
            cell([measure(case(seed), optimiser, seed, budget) for seed in seeds])
            for case in cases.values()
        ]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
