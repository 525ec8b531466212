"""Pivots reach views that the query misses."""

from qe_demo.explain.items import Comparison
from qe_demo.figures.pictures import thumbnail_uri
from qe_demo.figures.scenes import reach_figure
from qe_demo.lessons.reach import MOST_PIVOTS, SCENE, Reach, among_photos, in_the_plane, photo_query
from qe_demo.sources.queries import StoredQuery
from qe_demo.views import blocks, tiles
from qe_demo.views.blocks import Block
from qe_demo.views.lessons.controls import Control, Values, span
from qe_demo.views.lessons.formulas import formula
from qe_demo.views.lessons.lesson import Context, Lesson, Sheet
from qe_demo.views.lessons.questions import choice, task
from qe_demo.wording import counted

PIVOTS = Control("pivots", "Pivots", 4, span(0, MOST_PIVOTS), span(0, MOST_PIVOTS))
TILES = 5  # in each of the two rows of photos


def sheet(values: Values, context: Context) -> Sheet:
    count, query = int(values["pivots"]), photo_query(int(PIVOTS.default))
    reach, (both, photos) = in_the_plane(count), among_photos(query, count)
    figure = reach_figure(SCENE, SCENE.top(reach.after), reach.before.ids[:count], reach.reached)
    (alone, helped), (photos_alone, photos_helped) = reach.counts, photos.counts
    conclusion = f"Alone, the query finds **{alone} of {SCENE.relevant}** matches."
    if count:
        conclusion += (
            f" With {counted(count, 'pivot')} it finds **{helped}**. With the photos, it "
            f"goes from {photos_alone} to **{photos_helped}**."
        )
    found = [in_the_plane(pivots).counts[1] for pivots in range(MOST_PIVOTS + 1)]
    return Sheet(
        {"reach": figure},
        [
            blocks.group("dials", PIVOTS.slider(values, context.static)),
            blocks.chart(figure, "Pivots reach matches beyond the query's own circle"),
            _photos(query, both, photos, count),
        ],
        conclusion,
        [
            task(
                "Find as many matches in the figure as you can, with the fewest pivots.",
                count == found.index(max(found)),
                f"{counted(count, 'pivot')} reach {helped}, and no number of them reaches more.",
                "Watch the count under the figure as you add pivots one by one.",
            ),
            choice(
                f"Now take {MOST_PIVOTS} pivots. Why are fewer found?",
                ["Some pivots are wrong", "The query has moved"],
                "Some pivots are wrong",
                "They vote for their own neighbours, which are wrong too.",
                "The blue square stays where it is. Which points have a gold ring?",
            ),
        ],
        [
            formula(
                rf"\text{{score}}(x) = \sum_{{j=0}}^{{{count}}} u_j \, v(z_j, x)",
                "z₀ is the query, and the other z are pivots. Each has a weight u, and a vote v "
                "that is larger the nearer x is in its list.",
            )
        ],
    )


def _photos(query: StoredQuery, both: Comparison, reach: Reach, count: int) -> Block:
    source = thumbnail_uri(both.contents.thumbnail_of(query))
    searching: list[Block] = [
        {"name": "The query", "src": source, "verdict": "query", "caption": "query"}
    ]
    for item in both.before.ids[: min(count, TILES - 1)]:
        searching.append(tiles.tile(both.item(item), caption="pivot", go=None))
    farthest = sorted(map(both.item, reach.reached), key=lambda item: -item.rank_before)[:TILES]
    found = [tiles.tile(i, go=None, caption=f"#{i.rank_before}→{i.rank_after}") for i in farthest]
    note = f"{len(found)} of {len(reach.reached)}" if len(found) < len(reach.reached) else ""
    return blocks.group(
        "abreast",
        tiles.gallery(searching, TILES, title="The same with photos", note="simulated views"),
        tiles.gallery(found, TILES, title="Newly found", note=note, empty="Nothing yet."),
    )


LESSON = Lesson(
    "expansion",
    "Let the results search too",
    [
        "One building has many views, and the far ones look nothing like the query. They lie "
        "outside the dashed circle, which is as far as the query reaches alone.",
        "**Query expansion** assumes that the top results are right. It calls them **pivots**, "
        "and lets each of them search too.",
        f"Filled points are the first {SCENE.relevant} results. An arrow leads to each newly "
        "found match from the pivot that did most for it.",
    ],
    [PIVOTS],
    sheet,
)
