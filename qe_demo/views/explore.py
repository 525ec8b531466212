"""The story of one query: what happened, both rankings, and why."""

from dataclasses import dataclass

from qe_demo.explain.explanation import Explanation
from qe_demo.explain.items import ShownItem
from qe_demo.figures.graph_layout import GraphLayout
from qe_demo.figures.pictures import Picture
from qe_demo.figures.style import percent
from qe_demo.metrics.verdicts import Verdict
from qe_demo.rerank.methods import BASELINE, METHODS
from qe_demo.views import blocks, graphs, inspector, links, matches, tiles
from qe_demo.views.blocks import Block, Link

PAGE_SIZE, MOVERS = 12, 4
TAGLINE = "See how a search for one photo improves when its best results search too."


@dataclass(frozen=True)
class Live:
    """What only a running app can add: large pictures, and searches that nobody foresaw."""

    query_picture: Picture | None = None
    selected_picture: Picture | None = None
    drag: Link | None = None  # where a box that is drawn on the query leads
    has_own_box: bool = False
    has_matches: bool = False
    offers_real_photos: bool = False


def page(
    explanation: Explanation,
    layout: GraphLayout | None,
    live: Live | None = None,
    open_list: str = "",
) -> list[Block | None]:
    """`open_list` is "rescued" or "worse" to show all of those."""
    is_live = live is not None
    main = blocks.group(
        "main", rankings(explanation, is_live), graphs.section(explanation, layout, is_live)
    )
    body = blocks.group("explore", side(explanation, live, open_list), main)
    selection, dialog = explanation.selection, None
    if selection and selection.matches and live and live.query_picture and live.selected_picture:
        pictures = live.query_picture, live.selected_picture
        dialog = matches.dialog(selection.matches, *pictures, selection.item.name)
    return [body, tiles.spotlight(explanation), dialog]


def rankings(explanation: Explanation, is_live: bool) -> Block:
    name = explanation.method.partition(":")[0]
    title = "With expansion" + (" and your marks" if explanation.right or explanation.wrong else "")
    note = explanation.method + (f": {METHODS[name].summary}" if name in METHODS else "")
    return blocks.group(
        "rankings",
        tiles.ranking(explanation, explanation.before, "The query alone", "baseline"),
        tiles.ranking(explanation, explanation.after, title, note),
        _key(explanation, is_live),
    )


def side(explanation: Explanation, live: Live | None = None, open_list: str = "") -> Block:
    if selection := explanation.selection:
        actions = []
        if live:
            actions.append(
                blocks.button(
                    "Search with it", links.new_query(item=selection.item.name), "primary"
                )
            )
            if live.has_matches:
                help = "Its features that match the query's."
                actions.append(blocks.button("Matches", {"matches": 1}, help=help))
            if selection.votes is not None:
                actions += inspector.marking(explanation, selection.item)
        picture = live.selected_picture if live else tiles.small_picture(selection.item.thumbnail)
        return inspector.panel(explanation, selection, picture, actions)
    return blocks.group(
        "side",
        *query_panel(explanation, live),
        blocks.prose(story(explanation), "lead"),
        _average_precision(explanation),
        *_marks(explanation),
        *_movers(explanation, open_list),
        *map(blocks.text, explanation.notes),
        blocks.button("Get real photos", {"real_photos": 1}, "quiet")
        if live and live.offers_real_photos
        else None,
    )


def query_panel(explanation: Explanation, live: Live | None) -> list[Block | None]:
    query = explanation.query
    picture = (live and live.query_picture) or tiles.picture_of(query)
    drag, hint = live.drag if live else None, None
    if live and live.has_own_box:
        hint = blocks.button("Clear the box", {"box": None, "page": None}, "quiet")
    elif drag:
        hint = blocks.text("Drag on it to search for a part.")
    return [
        blocks.text(f"Query: {query.name}", "title"),
        tiles.photo(picture, query.name, query.box, drag) if picture else None,
        hint,
    ]


def story(explanation: Explanation) -> str:
    """What happened to this query, in a plain sentence."""
    before, after = explanation.before, explanation.after
    if not before.length:
        return "There is nothing else in the collection."
    if before.found is None or after.found is None:
        places = min(explanation.horizon, before.length)
        return f"Expansion replaces **{explanation.newcomers} of the first {places}** results."
    matches = "match" if before.relevant_count == 1 else "matches"
    found = f"**{before.found} of {before.relevant_count}** {matches}"
    alone = f"Alone, the query finds {found} in its first {explanation.horizon} results."
    if explanation.method == BASELINE:
        return alone
    also = "also " if after.found == before.found else ""
    return f"{alone} With expansion it {also}finds **{after.found}**."


def _average_precision(explanation: Explanation) -> Block:
    before, after = explanation.before.average_precision, explanation.after.average_precision
    if before is None or after is None:
        return blocks.text("There is no score, since none of these items is known to match.")
    return blocks.prose(
        f"[[AP]] **{before:.1f} → {after:.1f}**: the ranking's score, which is 100 if all "
        "matches come first.",
        "note headline",
    )


def _key(explanation: Explanation, is_live: bool) -> Block:
    """What the badges mean, and what has been folded away."""
    hint = "Click any image to see why it moved."
    if explanation.after.average_precision is None:
        return blocks.text(hint)
    said = f"✓ a match, ✗ wrong. The badge is the [[precision]] so far. {hint}"
    ignored, fold = explanation.before.ignored_count, None
    if ignored and explanation.shows_ignored:
        said += f" A dash marks the {ignored} [[ignored]] by the scores."
        fold = blocks.button("Hide them", {"ignored": None, "page": None}, "quiet")
    elif ignored:
        said += f" Hidden: {ignored} [[ignored]] by the scores."
        fold = blocks.button("Show them", {"ignored": "shown", "page": None}, "quiet")
    return blocks.group("row key", blocks.prose(said, "note"), fold if is_live else None)


def _marks(explanation: Explanation) -> list[Block]:
    marked = [("right", item) for item in explanation.right]
    marked += [("wrong", item) for item in explanation.wrong]
    if not marked:
        return []
    undo = [
        tiles.tile(item, caption=mark, undo=inspector.remarked(explanation, item, None))
        for mark, item in marked
    ]
    clear = {"label": "Undo all", "go": {"right": None, "wrong": None}}
    return [tiles.gallery(undo, MOVERS, title="Your marks", action=clear)]


def _movers(explanation: Explanation, open_list: str) -> list[Block]:
    is_judged = explanation.after.average_precision is not None
    up, down = ("Rescued", "Made worse") if is_judged else ("Moved up", "Moved down")
    lists = {
        "rescued": (up, explanation.rescued, explanation.rescued_count),
        "worse": (down, explanation.made_worse, explanation.made_worse_count),
    }
    galleries = []
    for key, (title, items, count) in lists.items():
        shown, action = items if open_list == key else items[:MOVERS], None
        if open_list == key:
            action = {"label": "Fewer", "go": {"list": None}}
        elif count > MOVERS:
            action = {"label": "Show all" if count == len(items) else "More", "go": {"list": key}}
        note = f"{len(shown)} of {count}" if len(shown) < count else str(count or "none")
        faces = [tiles.tile(item, caption=_move(item)) for item in shown]
        galleries.append(tiles.gallery(faces, MOVERS, title=title, note=note, action=action))
    if not (explanation.rescued or explanation.made_worse):
        return galleries
    measure = "[[precision]] (%) or rank (#)" if is_judged else "rank"
    key_line = blocks.prose(f"Each shows its {measure}, before and after expansion.", "note")
    return [*galleries, key_line]


def _move(item: ShownItem) -> str:
    if item.verdict is not Verdict.RELEVANT:
        return f"#{item.rank_before}→{item.rank_after}"
    before, after = (
        f"{precision:.0f}" if precision and precision >= 10 else percent(precision)
        for precision in (item.precision_before, item.precision_after)
    )
    return f"{before}→{after}%"
