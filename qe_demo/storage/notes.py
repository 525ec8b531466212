"""What a reader of any result should know about the collection behind it."""

from qe_demo.search.space import vectors_of
from qe_demo.sources.truth import NO_LABEL
from qe_demo.storage.contents import Contents


def notes(contents: Contents) -> list[str]:
    truth, found = contents.truth, []
    if contents.origin.simulated:
        found.append("Simulated views of real photographs: for learning, not for quality claims.")
    if contents.index.is_approximate:
        found.append("The collection is large, so its first stage is an approximate search.")
    if contents.origin.predates_spaces and vectors_of(contents.index) is not None:
        found.append(
            "This collection is from before qe-demo learned a space for vectors, which usually "
            "ranks better. To give it one, run: qe-demo upgrade COLLECTION"
        )
    if truth.missing:
        found.append(
            f"The ground truth names {len(truth.missing):,} photos that the collection lacks, "
            f"such as {truth.missing[0]}. Scores leave them out."
        )
    if truth.kind == "labels" and (unlabelled := int((truth.labels == NO_LABEL).sum())):
        found.append(f"{unlabelled:,} items have no label. They count as wrong for every query.")
    return [*found, *truth.remarks, *contents.origin.remarks]
