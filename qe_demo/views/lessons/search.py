"""Photos become points, and a ranking gets its score."""

from qe_demo.figures.photo_plane import photo_plane
from qe_demo.figures.pictures import icon_uri
from qe_demo.figures.style import VERDICT_NAMES, percent
from qe_demo.lessons.two_numbers import PHOTOS, VIEWS, Sample, sample
from qe_demo.metrics.verdicts import Verdict
from qe_demo.views import blocks, tiles
from qe_demo.views.blocks import Block, Link
from qe_demo.views.lessons.controls import Control, Values, span
from qe_demo.views.lessons.formulas import formula
from qe_demo.views.lessons.lesson import Context, Lesson, Sheet
from qe_demo.views.lessons.questions import task

MATCHES = VIEWS - 1
PHOTO = Control("photo", "Query photo", 4, span(1, PHOTOS), span(1, PHOTOS))
DEPTH = Control("results", "Results read", 4, span(1, PHOTOS - 1), span(1, PHOTOS - 1))


def sheet(values: Values, context: Context) -> Sheet:
    photos, query, depth = sample(), int(values["photo"]) - 1, int(values["results"])
    verdicts = photos.search(query)[1]
    found, score = int((verdicts.hits < depth).sum()), verdicts.average_precision
    precision = percent(verdicts.precisions[depth - 1])
    credits = verdicts.curve()[1].reshape(-1, 2).mean(axis=1)
    best = max(photos.search(photo)[1].average_precision for photo in range(PHOTOS))
    figure = photo_plane(photos, query, depth)
    targets = [(x, y, _search_with(photo)) for photo, (x, y) in enumerate(photos.points.tolist())]
    brightness, warmth = photos.points[query]
    return Sheet(
        {"photos": figure},
        [
            blocks.group(
                "dials",
                DEPTH.slider(values, context.static),
                blocks.text(
                    "The circle holds the results read. Click a photo to make it the query."
                ),
            ),
            blocks.chart(figure, "Twelve photos placed by brightness and warmth", targets),
            _ranking(photos, query),
        ],
        f"The query is the point ({brightness:.0f}, {warmth:.0f}). In its first {depth} it finds "
        f"**{found} of {MATCHES}** matches: precision **{precision}%**. The whole ranking has "
        f"AP **{score:.1f}**.",
        [
            task(
                "Read just far enough to find all three matches.",
                depth == verdicts.hits[-1] + 1,
                f"Finding them all took {depth} results, at a precision of {precision}%.",
                "Stop exactly at the last ✓ of the ranking.",
            ),
            task(
                "Click the photo whose ranking has the highest AP.",
                score == best,
                f"No photo here has more than its {best:.1f}, since its matches come so early.",
                "Look for a photo whose nearest neighbours show its own landmark.",
            ),
        ],
        [
            formula(
                rf"\text{{precision}} = 100 \cdot \frac{{{found}}}{{{depth}}} \approx {precision}",
                "matches, over results read",
            ),
            formula(
                rf"\text{{AP}} \approx \frac{{{' + '.join(map(percent, credits))}}}{{{MATCHES}}}"
                rf" \approx {score:.1f}",
                "each match earns the mean of its badge and the one before (100 at the start)",
            ),
        ],
    )


def _search_with(photo: int) -> Link:
    return {PHOTO.name: PHOTO.spelt(photo + 1)}


def _ranking(photos: Sample, query: int) -> Block:
    ids, verdicts = photos.search(query)
    shown = [
        {
            "name": photos.names[photo],
            "src": icon_uri(photos.thumbnails[photo]),
            "verdict": VERDICT_NAMES[Verdict(verdicts.by_place[place])],
            "badge": f"{verdicts.precisions[place]:.0f}%",
            "about": f"place {place + 1}",
            "go": _search_with(photo),
        }
        for place, photo in enumerate(ids.tolist())
    ]
    note = "nearest first, each with the precision so far; simulated views"
    return tiles.gallery(shown, len(shown), title="The ranking", note=note, style="short-ranking")


LESSON = Lesson(
    "search",
    "Photos become points",
    [
        "A computer turns each photo into a list of numbers, its **descriptor**. Here there are "
        "just two: how bright the photo is, and how warm. Real ones have hundreds.",
        "To search, pick a photo, the **query** (Q), and rank the others by their distance from "
        "it. A **match** (✓) shows the same landmark.",
        "**Precision** is the share of matches among the results read so far. **Average "
        "precision**, or **AP**, scores the whole ranking: 100 if all matches come first.",
    ],
    [PHOTO, DEPTH],
    sheet,
)
