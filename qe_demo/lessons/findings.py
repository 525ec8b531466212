"""The outcome of a measurement, and the rule that decides between two methods."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from qe_demo.collection.collection import Collection
from qe_demo.evaluation.scoring import QuerySet
from qe_demo.evaluation.significance import bootstrap_interval
from qe_demo.rerank.method import Method
from qe_demo.wording import counted

FEWEST_QUERIES, MOST_QUERIES = 20, 70
RANKED = 10**7  # queries x items, between those two
ENOUGH_TO_JUDGE = 5  # queries
WORTHWHILE = 1  # point of mAP


class Outcome(Enum):
    HOLDS = "Holds"
    PARTLY = "Holds in part"
    FAILS = "Does not hold"
    UNCLEAR = "Too close to call"
    UNMEASURED = "Not measured"


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    reason: str
    numbers: Mapping[str, float] = field(default_factory=dict)
    unit: str = ""


NO_TRUTH = Finding(Outcome.UNMEASURED, "This needs ground truth, and the collection has none.")


def sampled(collection: Collection, most: int = MOST_QUERIES) -> QuerySet:
    return QuerySet.of(collection, min(most, max(FEWEST_QUERIES, RANKED // len(collection))))


def contest(
    collection: Collection,
    claimed: Mapping[str, Method],
    rivals: Mapping[str, Method],
    most: int = MOST_QUERIES,
) -> Finding:
    """Does the best `claimed` method beat the best of the `rivals`, beyond the luck of the draw?

    It does if the 95% interval of its gain in mAP lies above 0. It does not if that interval
    leaves no room for a WORTHWHILE gain. As in the report, whole landmarks are resampled.
    """
    if not collection.truth.can_score:
        return NO_TRUTH
    methods, protocol = {**rivals, **claimed}, next(iter(collection.truth.protocols))
    queries = sampled(collection, most)
    scores = queries.score(list(methods.values()), "Measuring a claim")
    by_query = {
        name: np.array(list(each.average_precisions(protocol).values()))
        for name, each in zip(methods, scores, strict=True)
    }
    if (count := min(map(len, by_query.values()))) < ENOUGH_TO_JUDGE:
        return Finding(Outcome.UNMEASURED, f"Only {counted(count, 'query', 'queries')} to score.")
    means = {name: float(each.mean()) for name, each in by_query.items()}
    ours, theirs = (max(side, key=means.__getitem__) for side in (claimed, rivals))
    gains = by_query[ours] - by_query[theirs]
    low, high = bootstrap_interval(gains, queries.groups[list(scores[0].by_protocol[protocol])])
    outcome = Outcome.HOLDS if low > 0 else Outcome.FAILS if high < WORTHWHILE else Outcome.UNCLEAR
    difference = f"{gains.mean():+.1f} (95% interval {low:+.1f} to {high:+.1f})".replace("-", "−")
    reason = f"“{ours}” against “{theirs}”: {difference}, on {count} queries."
    return Finding(outcome, reason, means, "mAP")
