"""The Learn page in Chromium: its layout, its controls by mouse, keys and touch, and Back."""

import re

import pytest
from browsing import settle
from playwright.sync_api import expect
from visiting import PHONE

from qe_demo.views.lessons import LESSONS

pytest_plugins = ["visiting"]

# Labels that leave the page or their chart, are cut short, or lie on one another.
FAULTS = """() => {
  const box = (node) => node.getBoundingClientRect();
  const all = (css, root = document) => [...root.querySelectorAll(css)].filter((n) => box(n).width);
  const isOut = (at, { left, right, bottom }) =>
    at.left < left - 2 || at.right > right + 2 || at.bottom > bottom + 2;
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  const page = { left: 0, right: innerWidth };
  const faults = [
    ...all(".blocks :is(p, math, button)").filter((node) => isOut(box(node), page)),
    ...all(".caption, .reading, .words span").filter((n) => n.scrollWidth > n.clientWidth + 1),
  ];
  for (const chart of all(".chart")) {
    const labels = all("text", chart);
    const hits = (label) => labels.some((each) => each !== label && overlap(box(label), box(each)));
    faults.push(...labels.filter((label) => isOut(box(label), box(chart)) || hits(label)));
  }
  return faults.map((node) => node.textContent);
}"""


@pytest.fixture
def learn(visit):
    def learn(step, **options):
        page = visit(f"learn?step={step}", **options)
        expect(page.locator(".conclusion")).to_be_visible()
        settle(page)
        return page

    return learn


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def slide_by_touch(page, start, end):
    screen = page.context.new_cdp_session(page)
    for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        touches = [{"x": x, "y": y} for x, y in points]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})


@pytest.mark.parametrize("options", [{"viewport": {"width": 1024, "height": 768}}, PHONE])
def test_next_leads_through_lessons_that_fit_the_screen(learn, options):
    page = learn("no-such-step", **options)
    for key in list(LESSONS)[:-1]:
        expect(page.locator(".telling .title")).to_have_text(LESSONS[key].title)
        expect(page.locator(".telling .title")).to_be_in_viewport()
        settle(page)
        assert page.evaluate(FAULTS) == [], key
        if options is PHONE:
            page.locator(".dials").evaluate("node => node.scrollIntoView()")
        together = ".dials, .chart" if options is PHONE else ".dials, .chart, math, .onward"
        for part in page.locator(together).all():
            expect(part).to_be_in_viewport(ratio=0.99)
        if key != "votes":
            page.get_by_role("button", name="Next").click()


def test_a_slider_keeps_its_drag_and_focus_and_back_undoes_the_whole_drag(learn):
    page = learn("drift")
    slider, caption = page.get_by_role("slider", name="Pivots"), page.locator(".conclusion")
    box, (x, y) = slider.bounding_box(), centre(slider)
    page.mouse.move(x, y)
    page.mouse.down()
    for edge, count in ((box["x"], 1), (box["x"] + box["width"], 40)):
        page.mouse.move(edge, y, steps=6)
        expect(caption).to_contain_text(f"of {count}.")
    page.mouse.up()
    settle(page)
    page.keyboard.press("ArrowLeft")
    expect(caption).to_contain_text("of 39.")
    expect(slider).to_be_focused()
    for count in (40, 30):
        settle(page)
        page.go_back()
        expect(caption).to_contain_text(f"of {count}.")
        expect(slider).to_have_attribute("aria-valuetext", str(count))


def test_questions_are_checked_on_the_spot(learn):
    page = learn("b")
    task, choice = page.locator(".question").all()
    task.get_by_role("button", name="Check").click()
    expect(task.get_by_role("status")).to_contain_text("Not yet")
    # In one go, so that the check comes before the server can have answered the slider.
    page.get_by_role("slider").evaluate(
        """slider => {
          slider.stepDown();
          slider.dispatchEvent(new Event("input"));
          document.querySelector(".question button").click();
        }"""
    )
    expect(task.get_by_role("status")).to_contain_text("Right. The square roots")
    page.context.set_offline(True)
    for answer, reply in (("The better", "Not yet"), ("The worse", "Right")):
        choice.get_by_role("button", name=answer).click()
        expect(choice.get_by_role("status")).to_contain_text(reply)


def test_the_diffusion_plays_and_k_rests_without_the_constraint(learn):
    page = learn("diffusion")
    caption, k = page.locator(".conclusion"), page.get_by_role("slider", name="Neighbours k")
    page.get_by_role("switch").uncheck()
    expect(caption).to_contain_text("up from")
    expect(k).to_be_disabled()
    page.get_by_role("switch").check()
    expect(k).to_be_enabled()
    page.get_by_role("button", name="Play").click()
    expect(caption).to_contain_text(re.compile(r"After \d+ steps.*down from"))


def test_points_are_dragged_and_moved_by_keys(learn):
    page = learn("density")
    blue, red = (page.get_by_role("button", name=f"The {c} point").first for c in ("blue", "red"))
    (x, y), (red_x, _) = centre(blue), centre(red)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + (red_x - x) / 3, y + (red_x - x) / 1.5, steps=5)
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"x=-0\.5&y=1$"))
    expect(page.locator(".conclusion")).to_contain_text("The Gaussian prefers red")
    red.press("ArrowUp")
    expect(page).to_have_url(re.compile(r"red_y=0\.1$"))
    settle(page)
    for board in page.locator(".board").all():
        drawn = board.locator(".scatterlayer .point").nth(-3)
        assert centre(board.locator(".handle").first) == pytest.approx(centre(drawn), abs=1.5)


def test_a_finger_picks_a_photo_and_drags_a_slider_and_a_point(learn):
    page = learn("search", **PHONE)
    page.locator(".dials").evaluate("node => node.scrollIntoView()")
    for photo in (7, 1):
        page.touchscreen.tap(*centre(page.locator(".chart image").nth(photo - 1)))
        expect(page).to_have_url(re.compile(f"photo={photo}$"))
        settle(page)
    x, y = centre(page.get_by_role("slider"))
    slide_by_touch(page, (x, y), (x + 150, y))
    expect(page.locator(".conclusion")).to_contain_text("In its first 11")

    page.get_by_role("button", name="5 Density").tap()
    green = page.get_by_role("button", name="The green point").first
    green.scroll_into_view_if_needed()
    settle(page)
    x, y = centre(green)
    slide_by_touch(page, (x, y), (x, y - 40))
    expect(page).to_have_url(re.compile(r"density&green_y=[01]"))
    expect(page.locator(".conclusion")).to_contain_text("The Gaussian prefers red")


def test_the_votes_lead_into_explore(learn):
    page = learn("votes")
    score = page.locator(".conclusion b").inner_text()
    page.get_by_text("See this search in Explore").click()
    expect(page.locator(".headline")).to_contain_text(f"→ {score}")


def test_the_bars_of_a_claim_can_be_saved(visit):
    page = visit("learn?step=claims&collection=markup")
    expect(page.locator(".conclusion")).to_contain_text("12 claims, on these 60 items")
    settle(page)
    page.get_by_role("button", name="Save: Density is uneven").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert b"A lonely item" in download.value.path().read_bytes()


def test_the_claims_are_measured_on_the_chosen_collection(visit):
    page = visit("learn?step=claims&collection=markup", **PHONE)
    expect(page.locator(".conclusion")).to_contain_text("12 claims, on these 60 items")
    expect(page.locator(".claim", has_text="an objective")).to_contain_text("✓ Holds")
    expect(page.locator(".claim", has_text="Feature selection")).to_contain_text("Not measured")
    assert page.evaluate(FAULTS) == []
    page.get_by_role("combobox").click()
    page.get_by_role("option", name="Landmarks").click()
    expect(page.locator(".conclusion")).to_contain_text("450 items")
