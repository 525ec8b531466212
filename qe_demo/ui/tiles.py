"""Rankings as galleries of tiles."""

import math
from dataclasses import dataclass

from qe_demo.evaluation.outcome import Outcome
from qe_demo.figures.style import MARK_NAMES
from qe_demo.ui import url
from qe_demo.ui.asking import ask_for
from qe_demo.ui.blocks import Block
from qe_demo.ui.shelf import Opened

BARCODE_PLACES = (100, 400)
LEGEND = (
    "✓ relevant, ✗ wrong, – ignored. The badge is the precision down to that place, in percent. "
    "▲▼ is the change of rank."
)


@dataclass(frozen=True)
class Tiles:
    opened: Opened
    baseline: Outcome
    selected: int | None = None

    def tile(self, item: int, **extra: object) -> Block:
        item = int(item)
        return {
            "name": self.opened.name(item),
            "label": self.opened.label(item),
            "src": self.opened.thumbnail(item),
            "mark": MARK_NAMES[self.baseline.mark(item)],
            "selected": item == self.selected,
            "go": {"select": None if item == self.selected else item, "matches": None},
            **extra,
        }

    def ranked(self, item: int, outcome: Outcome, versus: Outcome) -> Block:
        """Its change of rank is that from the baseline to the expanded ranking, in both."""
        before, after = (outcome, versus) if outcome is self.baseline else (versus, outcome)
        rank, precision = int(outcome.ranks[item]), percent(outcome, item)
        return self.tile(
            item,
            rank=rank,
            change=int(before.ranks[item] - after.ranks[item]),
            badge=precision,
            about=f"rank {rank}" + (f", precision {precision}%" if precision else ""),
            search=ask_for(self.opened, int(item)),
        )

    def ranking(
        self, title: str, outcome: Outcome, versus: Outcome, size: int, **extra: object
    ) -> Block:
        """One page of a ranking. The first ranking of a view, the baseline, carries the pager."""
        ids = outcome.result.ids
        pages = max(1, math.ceil(len(ids) / size))
        page = min(url.whole("page") or 1, pages)
        start = (page - 1) * size
        tiles = [self.ranked(item, outcome, versus) for item in ids[start : start + size]]
        block = {"kind": "gallery", "layout": "grid", "title": title, "tiles": tiles, **extra}
        block["empty"] = "There is nothing else in the collection."
        if outcome.marked:
            places = min(
                max(3 * outcome.marked.relevant_count, BARCODE_PLACES[0]), BARCODE_PLACES[1]
            )
            marks = [MARK_NAMES[mark] for mark in outcome.marked.marks[:places].tolist()]
            block["barcode"] = {"marks": marks, "start": start, "size": size}
            block["score"] = f"AP {outcome.average_precision:.1f}"
        if outcome is self.baseline and tiles:
            block["pager"] = {
                "label": f"{start + 1:,}–{start + len(tiles):,} of {len(ids):,}",
                "previous": page > 1 and {"page": page - 1},
                "next": page < pages and {"page": page + 1},
            }
        return block


def percent(outcome: Outcome, item: int) -> str:
    """The precision at an item as the poster prints it: 2.4, 98.5, 100. Empty if there is none."""
    if not outcome.marked or math.isnan(precision := outcome.precision(item)):
        return ""
    return f"{round(100 * float(precision), 1):g}"


def selected_item(outcome: Outcome) -> int | None:
    item = url.whole("select")
    return item if item is not None and item < len(outcome.ranks) and outcome.ranks[item] else None
