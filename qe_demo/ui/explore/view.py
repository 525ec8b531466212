"""Everything that the parts of the page share."""

from dataclasses import dataclass
from functools import cached_property

from qe_demo.evaluation.metrics import RELEVANT
from qe_demo.evaluation.outcome import Outcome
from qe_demo.rerank.method import Method, Query
from qe_demo.rerank.mutual_rank import MutualRank
from qe_demo.rerank.rounds import Round
from qe_demo.search.asmk import AsmkIndex
from qe_demo.ui import url
from qe_demo.ui.asking import Asked
from qe_demo.ui.tiles import Tiles


@dataclass(frozen=True, eq=False)
class View:
    asked: Asked
    query: Query
    method: Method
    before: Outcome
    after: Outcome
    tiles: Tiles

    @property
    def selected(self) -> int | None:
        return self.tiles.selected

    @property
    def has_feedback(self) -> bool:
        return bool(self.query.right or self.query.wrong)

    @property
    def has_local_features(self) -> bool:
        return isinstance(self.query.index, AsmkIndex)

    @cached_property
    def round_number(self) -> int:
        """From 1; the last unless the URL asks for another, and 0 for a method without rounds."""
        count = len(self.after.result.rounds)
        return min(url.whole("round") or count, count)

    @property
    def round(self) -> Round:
        return self.after.result.rounds[self.round_number - 1]

    @cached_property
    def under_each_affinity(self) -> dict[str, Round]:
        assert isinstance(self.method, MutualRank)
        return self.method.under_each_affinity(self.round)

    def item_of(self, node: int) -> int:
        return int(self.round.pivots[node - 1])

    def node_of(self, item: int | None) -> int | None:
        pivots = self.round.pivots.tolist()
        return pivots.index(item) + 1 if item in pivots else None

    def node_name(self, node: int) -> str:
        return self.asked.opened.name(self.item_of(node)) if node else "The query"

    def is_relevant(self, item: int) -> bool:
        return self.after.mark(item) == RELEVANT
