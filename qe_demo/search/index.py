"""What the rest of the package asks of a first-stage index."""

from collections.abc import Iterator
from typing import Any, Protocol, TypeVar

from qe_demo.arrays import Array
from qe_demo.search.asmk import LocalFeatures
from qe_demo.search.dense import Embedding
from qe_demo.search.ranking import Ranking

Encoded = TypeVar("Encoded")  # a descriptor in the form that the index compares


class Index(Protocol[Encoded]):
    """Ranks the items, which have the ids 0 to n - 1, by their similarity to a descriptor."""

    @property
    def is_approximate(self) -> bool:
        """Whether `search` may miss an item that scores higher than those it returns."""

    @property
    def has_local_features(self) -> bool:
        """Whether `features` has something to give."""

    def __len__(self) -> int: ...

    def item(self, item: int) -> Encoded:
        """An item's own descriptor."""

    def scores(self, query: Encoded) -> Array:
        """(n,) every item's score."""

    def search(self, query: Encoded, top: int | None) -> Ranking:
        """The best `top` items. A shorter ranking is a prefix of a longer one."""

    def neighbours(self, top: int) -> Iterator[tuple[int, Ranking]]:
        """Each item with its own search, in any order."""

    def features(self, query: Encoded) -> LocalFeatures | None:
        """The query's local features, for the methods that use geometry."""

    def embedding(self, query: Encoded) -> Embedding | None:
        """The query's vector, for the methods that average or compare vectors."""


class DescriptorIndex(Index[Encoded], Protocol[Encoded]):
    """The index of one describer's descriptors. A fused index is made of these."""

    def encode(self, descriptor: Array) -> Encoded:
        """From what a describer returned. Raises NothingToMatchError if that holds nothing."""

    def item_query(self, item: int, region: Array | None) -> Encoded | None:
        """An item's descriptor, to search with. None means that a region must be described anew."""


# Only an index ever looks inside its own encoded descriptors.
AnyIndex = Index[Any]
SingleIndex = DescriptorIndex[Any]
