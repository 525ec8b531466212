"""A check on data that no setting was tuned on: scikit-learn's handwritten digits."""

import numpy as np
from sklearn.datasets import load_digits

from qe_demo import Collection, evaluate

if __name__ == "__main__":
    pixels, labels = load_digits(return_X_y=True)
    for per_class in (4, 20, len(labels)):
        rows = np.concatenate([np.flatnonzero(labels == digit)[:per_class] for digit in range(10)])
        collection = Collection.from_vectors(
            pixels[rows] - pixels[rows].mean(0), labels=labels[rows]
        )
        print(evaluate(collection, ["all"], max_queries=300), end="\n\n")
