"""The pair of pivot graphs, with their scores, gauges and legend."""

from qe_demo.explain.explanation import Explanation
from qe_demo.explain.graphs import PivotGraphs
from qe_demo.figures.graph_layout import GraphLayout
from qe_demo.figures.pictures import thumbnail_uri
from qe_demo.figures.pivots import pivot_figure
from qe_demo.figures.style import AFFINITY_TITLES, VERDICT_NAMES
from qe_demo.views import blocks, links
from qe_demo.views.blocks import Block

AFFINITY_NOTES = {"gaussian": "links by distance", "mutual-rank": "links by both ends' ranks"}


def section(
    explanation: Explanation, layout: GraphLayout | None, with_rounds: bool = True
) -> Block:
    graphs = explanation.graphs
    if not (graphs and layout):
        return blocks.text("Choose mutual-rank or dp-lc-mr to see the pivot graphs and the votes.")
    count, drawn = graphs.pivot_count, len(graphs.pivots)
    which = f"{drawn} of the {count}" if drawn < count else "all"
    rounds = [
        blocks.button(
            f"Round {number}",
            {"round": None if number == graphs.rounds else number},
            "pressed" if number == graphs.round else "",
            "Each round takes its pivots from the ranking of the round before.",
        )
        for number in range(1, graphs.rounds + 1)
        if with_rounds and graphs.rounds > 1
    ]
    heading = blocks.group(
        "row heading",
        blocks.text("Why", "title"),
        blocks.prose(
            "Top results, the [[pivots]], search again and vote. A [[diffusion]] learns how far "
            f"to trust each. The graphs show {which}.",
            "note grow",
        ),
        *rounds,
        {"kind": "play"},
    )
    pair = [_graph(explanation, graphs, affinity, layout) for affinity in AFFINITY_TITLES]
    is_judged = explanation.after.average_precision is not None
    legend = {"kind": "legend", "verdicts": is_judged}
    return blocks.group("why", heading, blocks.group("pair", *pair), legend)


def _graph(
    explanation: Explanation, graphs: PivotGraphs, affinity: str, layout: GraphLayout
) -> Block:
    learned, query = graphs.learned[affinity], explanation.query
    nodes: list[Block] = [{"name": "The query", "src": thumbnail_uri(query.thumbnail)}]
    nodes += [
        {
            "name": pivot.name,
            "src": thumbnail_uri(pivot.thumbnail),
            "verdict": VERDICT_NAMES[pivot.verdict],
            "go": links.select(pivot.name),
        }
        for pivot in graphs.pivots
    ]
    for node, centre, prior, probability in zip(
        nodes, layout.centres.tolist(), learned.prior, learned.probabilities, strict=True
    ):
        node["centre"] = centre
        node["about"] = (
            f"Trust {prior:.1%} at first, {probability:.1%} learned"
            if prior
            else "Not a pivot of this graph"
        )
    gauge = None
    if learned.wrong_share is not None:
        gauge = {"learned": learned.wrong_share, "equal": learned.wrong_share_if_equal}
    return {
        "kind": "graph",
        "title": f"{AFFINITY_TITLES[affinity]} graph",
        "note": f"{AFFINITY_NOTES[affinity]}, k = {learned.k}",
        "in_use": affinity == graphs.affinity,
        "score": learned.average_precision is not None and f"AP {learned.average_precision:.1f}",
        "gauge": gauge,
        "figure": pivot_figure(explanation, affinity, layout),
        "nodes": nodes,
        "steps": list(learned.steps),
        "halves": [layout.halves(step).round(2).tolist() for step in learned.steps.values()],
    }
