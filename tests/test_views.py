"""The geometric relevance rule of the bundled collection, on cases worked out by hand."""

import numpy as np
import pytest
from view_geometry import HEIGHT, WIDTH, Pose, View, corners, frame, grade, transform, visible_share

BOX = (20, 20, 60, 60)


def view(left: float = 0, top: float = 0, zoom: float = 1, hidden_from_row: int = 100) -> View:
    """A 100 x 100 view whose top left corner lies at (left, top) in the source."""
    hidden = np.zeros((100, 100), bool)
    hidden[hidden_from_row:] = True
    return View(np.array([[1 / zoom, 0, left], [0, 1 / zoom, top], [0, 0, 1]]), hidden)


@pytest.mark.parametrize(
    ("other", "share"),
    [
        pytest.param(view(zoom=0.25), 1, id="wide shot"),
        pytest.param(view(left=40), 1 / 2, id="right half"),
        pytest.param(view(left=60), 0, id="just past the box"),
        pytest.param(view(left=30, top=30, zoom=5), 1 / 4, id="20 x 20 detail of the 40 x 40 box"),
        pytest.param(view(hidden_from_row=30), 1 / 4, id="30 of 40 rows hidden"),
        pytest.param(view(left=40, hidden_from_row=30), 1 / 8, id="cropped and hidden"),
    ],
)
def test_share_of_the_box_that_a_view_shows(other: View, share: float) -> None:
    assert visible_share(view(), BOX, other) == pytest.approx(share)


def test_box_is_in_the_pixels_of_the_query() -> None:
    query = view(left=80, zoom=2)  # The box covers source columns 90 to 110.
    assert visible_share(query, BOX, view()) == pytest.approx(1 / 2)


def test_what_hides_the_query_is_no_part_of_the_region() -> None:
    query = view(hidden_from_row=40)
    assert visible_share(query, BOX, query) == 1
    assert visible_share(query, BOX, view(top=40)) == 0


def test_a_quarter_is_relevant_and_less_is_ignored() -> None:
    shares = [1, 0.75, 0.74, 0.25, 0.24, 0]
    assert [grade(share) for share in shares] == ["good", "good", "ok", "ok", "junk", "junk"]


def test_frame_stays_inside_the_source() -> None:
    to_source = frame(Pose(x=0, y=900, span=2000, yaw=50, pitch=-15, roll=8), 640, 426)
    outline = transform(corners((0, 0, WIDTH, HEIGHT)), to_source)
    assert (outline > 0).all()
    assert (outline < [640, 426]).all()
