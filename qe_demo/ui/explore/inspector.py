"""The selected image: who voted for it, what it did as a pivot, and the user's verdict on it."""

import numpy as np
import streamlit as st

from qe_demo.figures.style import AFFINITY_TITLES, MARK_NAMES
from qe_demo.ui import blocks, url
from qe_demo.ui.asking import ask_for
from qe_demo.ui.blocks import Block
from qe_demo.ui.explore.view import View

VOTERS, RELATIVES = 5, 8


def show(view: View, item: int) -> None:
    opened = view.asked.opened
    with st.container(key="inspector", gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall"):
            st.button("Back", on_click=url.update, kwargs={"select": None}, help="Show the query.")
            st.button(
                "Search with it", on_click=url.update, kwargs=ask_for(opened, item), type="primary"
            )
            if view.has_local_features:
                st.button(
                    "Matches",
                    on_click=url.update,
                    kwargs={"matches": 1},
                    help="Its features that match the query's.",
                )
        picture, mark = opened.picture(item), MARK_NAMES[view.after.mark(item)]
        move = f"Rank {view.before.ranks[item]:,} → {view.after.ranks[item]:,}"
        blocks.show(
            "selected",
            blocks.text(opened.name(item), "title"),
            picture
            and {
                "kind": "picture",
                "src": picture[0],
                "size": picture[1],
                "alt": opened.name(item),
            },
            blocks.text(" · ".join(filter(None, [move, mark, opened.label(item)])), "body"),
        )
        if view.round_number:
            _feedback(view, item)
            node = view.node_of(item)
            blocks.show("explanation", _votes(view, item), *(_as_pivot(view, node) if node else []))


def _feedback(view: View, item: int) -> None:
    marks = {"right": view.query.right, "wrong": view.query.wrong}

    def record() -> None:
        lists = {verdict: [i for i in items if i != item] for verdict, items in marks.items()}
        if verdict := st.session_state["verdict"]:
            lists[verdict].append(item)
        url.update(**{verdict: ",".join(map(str, items)) for verdict, items in lists.items()})

    st.session_state["verdict"] = next(
        (verdict for verdict in marks if item in marks[verdict]), None
    )
    st.segmented_control(
        "Your feedback",
        list(marks),
        format_func="Mark {}".format,
        key="verdict",
        on_change=record,
        label_visibility="collapsed",
        width="stretch",
    )


def _votes(view: View, item: int) -> Block:
    votes = view.round.votes_for(item)
    if not (total := votes.sum()):
        return blocks.text("It gets no votes, so it follows those that do, in baseline order.")
    voters = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)].tolist()
    rows = [
        {
            "tile": _node_tile(view, node),
            "text": "Itself, as a pivot"
            if node and view.item_of(node) == item
            else view.node_name(node),
            "value": f"{votes[node]:.5f}",
            "share": votes[node] / total,
        }
        for node in voters[:VOTERS]
    ]
    if others := voters[VOTERS:]:
        rest = votes[others].sum()
        rows.append(
            {"text": f"{len(others)} other voters", "value": f"{rest:.5f}", "share": rest / total}
        )
    is_final = view.round_number == len(view.after.result.rounds)
    when = ("" if is_final else f" in round {view.round_number}") + (
        ", with feedback" if view.has_feedback else ""
    )
    return {"kind": "bars", "title": f"Votes make its score{when}: {total:.5f}", "rows": rows}


def _as_pivot(view: View, node: int) -> list[Block]:
    done, graph = view.round, view.round.graph
    amounts = {"Prior": done.prior[node]} | {
        f"Learned: {title}": view.under_each_affinity[affinity].probabilities[node]
        for affinity, title in AFFINITY_TITLES.items()
    }
    rows = [
        {"text": t, "value": f"{a:.2%}", "share": a / max(amounts.values(), default=1) if a else 0}
        for t, a in amounts.items()
    ]
    neighbours = [
        _node_tile(view, int(graph.targets[edge]))
        | {"caption": f"{graph.ranks[edge]} ⇄ {graph.ranks_back[edge]}"}
        for edge in np.flatnonzero(graph.sources == node)[:RELATIVES]
    ]
    before, after = view.before.ranks, view.after.ranks
    risen = [
        i for i in done.votes_from(node).ids if after[i] < before[i] and i != view.item_of(node)
    ]
    brought = [view.tiles.tile(i, caption=f"{before[i]} → {after[i]}") for i in risen[:RELATIVES]]
    gallery = {"kind": "gallery", "layout": "four", "empty": "None."}
    return [
        {"kind": "bars", "title": f"As pivot {node}, its probability", "rows": rows},
        {
            **gallery,
            "title": "Its neighbours",
            "note": "its rank of them ⇄ theirs of it",
            "tiles": neighbours,
        },
        {**gallery, "title": "It brought in", "note": "rank before → after", "tiles": brought},
    ]


def _node_tile(view: View, node: int) -> Block:
    if node:
        return view.tiles.tile(view.item_of(node))
    picture = view.asked.picture()
    return {"name": "query", "src": picture and picture[0]}
