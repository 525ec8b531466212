"""The pivot graph under each affinity, drawn in the same node positions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html import escape

import networkx as nx
import numpy as np
import plotly.graph_objects as go

from qe_demo.arrays import Array
from qe_demo.figures.layout import place
from qe_demo.figures.style import (
    AFFINITY_TITLES,
    COLOURS,
    MARK_COLOURS,
    MARK_NAMES,
    Spec,
    circle,
    faded,
    figure,
    paths,
    plane,
    scatter,
)
from qe_demo.rerank.rounds import Round

MAX_PIVOTS, MAX_THUMBNAILS, LINKS_PER_NODE, RINGED = 100, 40, 3, 3
LARGEST_HALF, LEGIBLE_HALF = 5.0, 1.4
HEIGHT = 440
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
DIAMOND = np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (0, -1)])


@dataclass(frozen=True, eq=False)
class Drawing:
    """What both graphs share. Arrays go by drawn node, and `nodes` maps those to the round's."""

    nodes: Array
    centres: Array
    halves: dict[str, Array]
    edges: Array  # positions in the round's edge list
    ends: Array  # (edges, 2) drawn nodes
    ringed: Array

    @classmethod
    def of(cls, rounds: Mapping[str, Round]) -> "Drawing":
        probabilities = np.array([done.probabilities for done in rounds.values()])
        likeliest = 1 + np.argsort(-probabilities.max(axis=0)[1:], kind="stable")[:MAX_PIVOTS]
        nodes = np.append(0, np.sort(likeliest))
        # Area follows probability, down to a dot that can still be pointed at.
        halves = (LARGEST_HALF * np.sqrt(probabilities[:, nodes] / probabilities.max())).clip(0.6)
        halves[:, 0] = halves[:, 0].clip(LARGEST_HALF / 2)
        edges = np.unique(np.concatenate([_strongest(done, nodes) for done in rounds.values()]))
        whole = next(iter(rounds.values())).graph
        ends = np.searchsorted(nodes, np.column_stack([whole.sources, whole.targets])[edges])
        graph = nx.empty_graph(len(nodes))
        graph.add_edges_from(ends.tolist())
        differences = np.ptp(probabilities[:, nodes], axis=0)[1:]
        ringed = 1 + np.argsort(-differences)[: min(RINGED, np.count_nonzero(differences > 1e-6))]
        centres = place(graph, halves.max(axis=0))
        return cls(nodes, centres, dict(zip(rounds, halves, strict=True)), edges, ends, ringed)


@dataclass(frozen=True)
class Dressing:
    """What the page knows about each of the round's nodes."""

    name: Callable[[int], str]
    mark: Callable[[int], int | None]
    thumbnail: Callable[[int], str | None]
    votes: Array | None = None  # for the selected result
    selected: int | None = None


def pivot_figure(
    rounds: Mapping[str, Round], affinity: str, drawing: Drawing, dress: Dressing
) -> go.Figure:
    centres, halves, nodes = drawing.centres, drawing.halves[affinity], drawing.nodes.tolist()
    marks = [dress.mark(node) if node else None for node in nodes]
    colours = np.array([COLOURS["query"], *(MARK_COLOURS[mark] for mark in marks[1:])])
    is_wrong = np.array([MARK_NAMES[mark] == "wrong" for mark in marks])
    largest = np.argsort(-np.maximum(*drawing.halves.values()), kind="stable")[:MAX_THUMBNAILS]
    legible = largest[halves[largest] >= LEGIBLE_HALF]
    pictures = {i: source for i in legible if (source := dress.thumbnail(nodes[i]))}

    def outline(i: int, margin: float = 0) -> Array:
        shape = DIAMOND if is_wrong[i] and i not in pictures else SQUARE
        return centres[i] + shape * (halves[i] + margin)

    traces = _links(rounds[affinity], drawing)
    if dress.votes is not None:
        lit = np.flatnonzero(dress.votes[nodes] > 0.02 * dress.votes.sum()).tolist()
        traces.append(_filled([outline(i, 0.6) for i in lit], COLOURS["selected"], meta="voters"))
    for colour in dict.fromkeys(colours.tolist()):
        traces.append(_filled(map(outline, np.flatnonzero(colours == colour).tolist()), colour))
    hovers = [
        _hover(rounds, node, dress.name(node), mark)
        for node, mark in zip(nodes, marks, strict=True)
    ]
    handles = {"size": (4 + 7 * halves).tolist(), "opacity": 0, "color": colours.tolist()}
    traces.append(scatter(*centres.T, marker=handles, hovertext=hovers, customdata=nodes))

    ring = {"dash": "dot", "width": 2, "color": COLOURS["expansion"]}
    shapes = [circle(centres[i], halves[i] * 1.42 + 0.4, line=ring) for i in drawing.ringed]
    if dress.selected in nodes:
        i, bold = nodes.index(dress.selected), {"width": 4, "color": COLOURS["selected"]}
        shapes.append(circle(centres[i], halves[i] * 1.42 + 0.9, line=bold))
    labels = [_tag(centres[0] + (0, halves[0] + 0.8), "query", COLOURS["query"])]
    labels += [
        _tag(centres[i] + halves[i] * 0.8, "✗", COLOURS["wrong"]) for i in pictures if is_wrong[i]
    ]
    images = [_image(source, centres[i], 2 * halves[i] - 0.5) for i, source in pictures.items()]
    reach = np.maximum(*drawing.halves.values())[:, None] * 1.42 + 1
    axes = plane((centres - reach).min(axis=0), (centres + reach).max(axis=0))
    return figure(traces, HEIGHT, shapes=shapes, annotations=labels, images=images, **axes)


def _strongest(done: Round, nodes: Array) -> Array:
    """Edges that are among the few strongest of both their ends, or the strongest of either."""
    sources, targets = done.graph.sources, done.graph.targets
    edges = np.flatnonzero(np.isin(sources, nodes) & np.isin(targets, nodes))
    edges = edges[np.lexsort((-done.diffusion.affinities[edges], sources[edges]))]
    places = np.full((len(done.graph),) * 2, LINKS_PER_NODE)
    ends = sources[edges], targets[edges]
    places[ends] = np.arange(len(edges)) - np.searchsorted(ends[0], ends[0])
    kept = (np.maximum(places, places.T) < LINKS_PER_NODE) | (np.minimum(places, places.T) == 0)
    return edges[kept[ends] & (ends[0] < ends[1])]


def _links(done: Round, drawing: Drawing) -> list[Spec]:
    """One trace for each of a few widths."""
    affinities = done.diffusion.affinities[drawing.edges]
    levels = np.ceil(5 * np.sqrt(affinities / affinities.max(initial=1e-12))).astype(int)
    return [
        paths(
            drawing.centres[drawing.ends[levels == level]],
            line={"width": 0.8 * level, "color": faded(COLOURS["neutral"], 0.3 + 0.12 * level)},
        )
        for level in np.unique(levels).tolist()
    ]


def _filled(outlines: object, colour: str, **spec: object) -> Spec:
    return paths(outlines, fill="toself", fillcolor=colour, line={"width": 0}, **spec)


def _hover(rounds: Mapping[str, Round], node: int, name: str, mark: int | None) -> str:
    learned = [
        f"{AFFINITY_TITLES[a]}: {done.probabilities[node]:.2%}" for a, done in rounds.items()
    ]
    prior = next(iter(rounds.values())).prior[node]
    heading = f"<b>{escape(name, quote=False)}</b> {MARK_NAMES[mark]}"
    return "<br>".join([heading, f"Prior: {prior:.2%}", *learned])


def _tag(point: Array, text: str, colour: str) -> Spec:
    font = {"color": "white", "size": 10}
    x, y = point.tolist()
    return {
        "x": x,
        "y": y,
        "text": text,
        "showarrow": False,
        "bgcolor": colour,
        "font": font,
        "borderpad": 0,
    }


def _image(source: str, centre: Array, side: float) -> Spec:
    x, y = centre.tolist()
    anchors = {"xref": "x", "yref": "y", "xanchor": "center", "yanchor": "middle"}
    return {"source": source, "x": x, "y": y, "sizex": float(side), "sizey": float(side), **anchors}
