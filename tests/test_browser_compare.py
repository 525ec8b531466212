"""The Compare page in Chromium."""

import json
import math
import re
from urllib.parse import quote

from browsing import settle
from playwright.sync_api import expect
from visiting import MARKUP, PHONE, close_popover, first_tile

from qe_demo import Collection, Disagreements, Judgements

pytest_plugins = ["visiting"]

REPORT = "compare?collection=markup&view=collection"


def rows(page):
    return page.locator(".report tr > td:first-child")


def place_of(page, x, y):
    """Where the scatter draws these two scores."""
    chart = page.get_by_role("figure", name="Each query's score")
    chart.scroll_into_view_if_needed()
    settle(page)
    return chart.evaluate(
        """(node, [x, y]) => {
          const { xaxis, yaxis } = node._fullLayout, box = node.getBoundingClientRect();
          return [box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)];
        }""",
        [x, y],
    )


def downloaded(page, label):
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=label, exact=True).click()
    close_popover(page)
    return download.value.path().read_text(encoding="utf-8")


def test_a_tap_on_the_scatter_opens_that_query_and_back_returns(visit):
    page = visit(f"{REPORT}&methods=aqe", **PHONE)
    expect(rows(page)).to_have_text(["baseline", "aqe"])
    methods = json.loads(downloaded(page, "JSON"))["methods"]
    expect(page.locator("table")).to_contain_text(f"{methods['aqe']['map']:.1f}")
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    page.locator("dfn", has_text="W/T/L").tap()
    expect(page.get_by_role("tooltip")).to_contain_text("wins, ties and loses")

    before, after = (methods[name]["per_query"] for name in ("baseline", "aqe"))
    points = {query: (before[query], after[query]) for query in before}

    def room(query):
        return sorted(math.dist(points[query], other) for other in points.values())[1]

    for query in sorted(points, key=room)[-2:]:
        page.touchscreen.tap(*place_of(page, *points[query]))
        expect(page.get_by_text(f"Query: {query}", exact=True)).to_be_visible()
        expect(page.locator(".score")).to_have_text([f"AP {s[query]:.1f}" for s in (before, after)])
        assert query.startswith(MARKUP)
        page.go_back()
        expect(rows(page)).to_have_count(2)


def test_settings_are_added_by_controls_and_get_a_line_of_their_own(visit):
    page = visit("compare?collection=markup&methods=aqe&add=aqe")
    first_tile(page, "baseline").hover()
    expect(page.locator(".twin")).to_have_count(2)
    page.get_by_role("button", name="Methods").click()
    page.get_by_text("Add one with other settings").click()
    page.get_by_role("slider", name="Results averaged").press("ArrowLeft")
    page.get_by_role("button", name="Add aqe:k=9").click()
    expect(page.locator(".ranking h4")).to_have_text(["baseline", "aqe", "aqe:k=9"])
    close_popover(page)
    lines = page.locator(".chart").evaluate("node => node.data.map(trace => trace.line)")
    assert len({line["color"] for line in lines}) == len({line.get("dash") for line in lines}) == 3
    page.go_back()
    expect(page.locator(".ranking h4")).to_have_text(["baseline", "aqe"])


def test_rows_come_as_they_finish_and_a_cancel_stops_only_ones_own_wait(visit):
    path = "compare?view=collection&methods=scsm:k=150+aqe"
    page, other = visit(path), visit(path)
    for each in (page, other):
        expect(rows(each)).to_have_text(["baseline", "aqe"])
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled, with 2 of 3 done.")).to_be_visible()
    progress = other.locator(".st-key-work").get_by_text(re.compile(r"Scoring scsm.* of 55"))
    done = re.search(r"\d+ of 55", progress.inner_text())[0]
    expect(progress).not_to_contain_text(done)
    other.get_by_role("button", name="Cancel").click()
    expect(other.get_by_role("button", name="Go on")).to_be_visible()
    settle(other)
    assert other.locator(".chart").first.locator(".xtick").count() >= 2


def test_judging_by_keyboard(visit, app_data):
    collection = Collection.open(app_data / "collections" / "markup")
    first, second, third, *_ = Disagreements.of(collection, "baseline", "aqe").questions()
    page = visit("compare?collection=markup&view=judge&up=aqe")
    for key, question in zip("ynuy", (first, second, third, second), strict=True):
        expect(page.locator(".sides .lead")).to_have_text(list(question))
        settle(page)
        page.keyboard.press(key)
    expect(page.locator(".sides .lead")).to_have_text(list(third))
    expect(page.get_by_text("After 2 judgements")).to_be_visible()
    assert Judgements(collection).answers == {first.query: {first.item: True, second.item: True}}
    assert "relevant" not in page.url


def test_ones_own_run_is_shown_beside_ours(visit, tmp_path):
    (tmp_path / "bad.txt").write_text("not a run")
    (tmp_path / "mine.txt").write_text(f"{quote(MARKUP)}%200 Q0 {quote(MARKUP)}%2012 1 1 x")
    page = visit(f"{REPORT}&methods=baseline")
    page.get_by_role("button", name="Your files").click()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "bad.txt")
    expect(page.get_by_text("line 1: expected 6 fields")).to_be_visible()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "mine.txt")
    expect(rows(page)).to_have_text(["baseline", "mine (run)"])
    close_popover(page)
    scores = json.loads(downloaded(page, "JSON"))["methods"]["baseline"]["per_query"]
    page.mouse.click(*place_of(page, next(iter(scores.values())), 25))
    expect(page.locator(".ranking .score").last).to_have_text("AP 25.0")
    expect(page.locator(".ranking").last.locator(".tile")).to_have_count(1)
