"""mAP of each method on folders of .npz sets, through the Python API.

    python benchmarks/quality.py FOLDER [METHOD ...]

Each file holds `database` (n x d), `queries` (q x d), and `relevant` and `ignored` (q x n).
"""

import sys
from pathlib import Path

import numpy as np

from qe_demo import Collection, evaluate


def main(folder: str, *methods: str) -> None:
    reports = {}
    for path in sorted(Path(folder).glob("*.npz")):
        data = dict(np.load(path))
        collection = Collection.from_vectors(data.pop("database"), **data)
        reports[path.stem] = evaluate(collection, methods or ["all"]).rows
    print("| Method |", " | ".join(reports), "| Mean gain |")
    print("|---" * (len(reports) + 2) + "|")
    for name in next(iter(reports.values())):
        rows = [report[name] for report in reports.values()]
        scores = " | ".join(f"{row.map:.1f}" for row in rows)
        print(f"| `{name}` | {scores} | {np.mean([row.gain for row in rows]):+.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
