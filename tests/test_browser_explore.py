"""Explore as visitors use it, in Chromium."""

import re
from urllib.parse import quote

import pytest
from browsing import settle
from helpers import PHOTOS
from playwright.sync_api import expect
from visiting import MARKUP, PHONE, close_popover, first_tile, section

pytest_plugins = ["visiting"]

ALONE, EXPANDED = "The query alone", "With expansion"


@pytest.fixture
def explore(visit):
    def explore(path="", **options):
        page = visit(path, **options)
        expect(page.locator(".graph .js-plotly-plot")).to_have_count(2)
        settle(page)
        return page

    return explore


def names(page, title):
    return section(page, title).locator(".tile").evaluate_all("all => all.map(t => t.dataset.name)")


def query_is(page, name):
    expect(page.get_by_text(f"Query: {name}")).to_be_visible()
    settle(page)


def node(page, name):
    return page.locator(".graph").last.get_by_role("button", name=f"{name},")


def upload(page, file):
    page.get_by_role("button", name="Your query").click()
    page.locator("input[type=file]").set_input_files(file)


def test_the_first_screen_tells_the_whole_story(explore):
    page = explore()
    alone, _, _, expanded = map(int, re.findall(r"\d+", page.locator(".lead").inner_text()))
    assert expanded > alone
    for part in ("h1", ".photo", ".lead", ".ranking", ".graph", ".gauge", ".legend"):
        for each in page.locator(part).all():
            expect(each).to_be_in_viewport(ratio=1)
    expect(first_tile(page, ALONE)).to_have_text("✓ 100%")
    expect(section(page, ALONE).locator(".tile.wrong").first).to_be_visible()
    expect(page.locator(".graph image")).to_have_count(page.locator(".node").count())
    expect(page.get_by_text("Simulated views")).to_be_visible()
    page.locator("dfn", has_text="pivots").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("search again")


def test_picking_paging_and_going_back(explore, bundled):
    page = explore("?ignored=shown")
    page.locator(".strip").get_by_role("button", name="notre_dame_3").press("Enter")
    query_is(page, "notre_dame_3")
    expect(page.locator(".strip .selected")).to_have_attribute("data-name", "notre_dame_3")
    page.get_by_role("button", name="Next page").click()
    name = bundled.search("notre_dame_3").names[12]
    expect(first_tile(page, EXPANDED)).to_have_attribute("data-name", name)
    first_tile(page, EXPANDED).click()
    page.get_by_role("button", name="Search with it").click()
    query_is(page, name)
    page.go_back()
    expect(page.locator(".inspector .title")).to_have_text(name)


def test_a_slider_changes_the_ranking_and_the_url(explore):
    page = explore("?k=7")
    page.get_by_role("button", name="Method").click()
    expect(page.get_by_role("slider", name="Neighbours (k)")).to_have_value("7")
    page.get_by_role("button", name="Back to the defaults").click()
    expect(page.get_by_role("slider", name="Neighbours (k)")).to_have_value("20")
    settle(page)
    headline = page.locator(".headline").inner_text()
    page.get_by_text("gaussian", exact=True).click()
    expect(page.get_by_role("slider", name="Neighbours (k)")).to_have_value("5")
    settle(page)
    page.get_by_role("slider", name="Pivots (m)").press("Home")
    expect(page).to_have_url(re.compile(r"m=1\b"))
    expect(page.locator(".headline")).not_to_have_text(headline)


def test_tiles_and_nodes_light_each_other_and_show_their_photo(explore):
    page = explore()
    name = names(page, EXPANDED)[0]
    first_tile(page, EXPANDED).hover()
    expect(page.locator(".node.twin")).to_have_count(2)
    page.locator("h1").hover()
    expect(page.locator(".twin")).to_have_count(0)
    node(page, name).hover()
    expect(first_tile(page, EXPANDED)).to_have_class(re.compile("twin"))
    assert page.get_by_role("tooltip").locator("img").bounding_box()["width"] > 200


def test_a_rescued_image_gets_its_way_its_votes_and_its_matches(explore):
    page = explore(viewport={"width": 1280, "height": 800})
    name = names(page, "Rescued")[0]
    node(page, name).click()
    expect(page.get_by_role("button", name="Search with it")).to_be_in_viewport(ratio=1)
    way = names(page, "The way from the query")
    assert (way[0], way[-1]) == ("The query", name)
    assert len(page.locator(".way").last.get_attribute("points").split()) == len(way)
    votes = section(page, "Votes make its score")
    total = float(votes.locator("h4").inner_text().split()[-1])
    parts = map(float, votes.locator(".words b").all_inner_texts())
    assert sum(parts) == pytest.approx(total, abs=4e-5)
    page.get_by_role("button", name="Matches").click()
    expect(page.locator("svg.matches")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("matches"))


def test_a_graph_zooms_pans_fills_the_screen_and_plays_without_the_server(explore):
    page, sent = explore(), []
    graph = page.locator(".graph").last
    query = graph.locator(".node").first
    small = query.bounding_box()
    graph.get_by_role("button", name="Zoom in").click()
    zoomed = query.bounding_box()
    assert zoomed["width"] == pytest.approx(1.6 * small["width"], rel=0.02)
    graph.locator(".view").hover()
    page.mouse.down()
    graph.locator(".view").hover(position={"x": 200, "y": 150}, force=True)
    page.mouse.up()
    assert query.bounding_box()["x"] < zoomed["x"] - 30
    assert "select" not in page.url
    graph.get_by_role("button", name="Full screen").click()
    expect(page.locator(".graph:fullscreen")).to_be_visible()
    graph.get_by_role("button", name="Full screen").click()

    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    page.reload()
    expect(graph.locator("image").first).to_be_visible()
    settle(page)
    widths = "all => all.map(image => image.getAttribute('width'))"
    learned, frames = graph.locator("image").evaluate_all(widths), len(sent)
    page.get_by_role("button", name="Play the diffusion").click()
    page.wait_for_function(
        f"([graph, old]) => ({widths})([...graph.querySelectorAll('image')]).join() !== old.join()",
        arg=[graph.element_handle(), learned],
    )
    expect(page.get_by_role("button", name="Play the diffusion")).to_be_enabled()
    assert [*map(float, graph.locator("image").evaluate_all(widths))] == pytest.approx(
        [*map(float, learned)], abs=0.2
    )
    assert len(sent) == frames > 0


def test_long_lists_say_so_and_marks_can_be_undone(explore):
    page = explore()
    count = int(section(page, "Rescued").locator(".note").inner_text().removeprefix("4 of "))
    section(page, "Rescued").get_by_role("button", name="Show all").click()
    expect(section(page, "Rescued").locator(".tile")).to_have_count(count)
    before = names(page, EXPANDED)
    section(page, EXPANDED).locator(".tile").nth(2).click()
    page.get_by_role("button", name="Mark wrong").click()
    expect(page.get_by_text("It gets no votes")).to_be_visible()
    page.get_by_role("button", name="← Query").click()
    page.get_by_role("button", name=f"Undo the mark on {before[2]}").click()
    expect(section(page, "Your marks")).to_have_count(0)
    assert names(page, EXPANDED) == before


def test_an_upload_can_be_boxed_cleared_and_searched_again(explore, visit, app_data):
    page, files = explore(), sorted(app_data.rglob("*"))
    upload(page, PHOTOS / "white_church_002.webp")
    expect(first_tile(page, ALONE)).to_have_attribute("data-name", "white_church_002.webp")
    close_popover(page)
    box = page.locator("svg.photo").bounding_box()
    page.mouse.move(box["x"] + 40, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 220, box["y"] + 150, steps=3)
    page.mouse.up()
    expect(page).to_have_url(re.compile("box="))
    query_is(visit("?" + page.url.partition("?")[2]), "")  # another tab does not get the photo
    page.get_by_role("button", name="Clear the box").click()
    expect(page).not_to_have_url(re.compile("box="))
    page.locator(".strip").get_by_role("button", name="notre_dame_3").click()
    query_is(page, "notre_dame_3")
    page.get_by_role("button", name="Your query").click()
    page.get_by_role("button", name="Search with white_church_002.webp again").click()
    query_is(page, "Your photo")
    close_popover(page)
    page.get_by_role("button", name="Export").click()
    expect(page.locator("code")).to_contain_text("photo = 'white_church_002.webp'")
    close_popover(page)

    first_tile(page, ALONE).click()
    page.get_by_role("button", name="Mark right").click()
    expect(page).to_have_url(re.compile("right="))
    upload(page, PHOTOS / "college_001.webp")
    expect(first_tile(page, ALONE)).to_have_attribute("data-name", "college_001.webp")
    expect(page).not_to_have_url(re.compile("right="))
    assert sorted(app_data.rglob("*")) == files


def test_a_mistake_gets_a_message_beside_its_field_and_costs_nothing(explore, bundled):
    page = explore(f"?query=notre_dame_3&wrong={bundled.names[41]}")
    url, popover = page.url, page.get_by_test_id("stPopoverBody")
    upload(page, {"name": "*a*.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.4"})
    expect(popover.get_by_text("*a*.pdf cannot be read as a photo")).to_be_visible()
    field = page.get_by_role("textbox", name="Find an item")
    field.fill("notre_dme")
    field.press("Enter")
    expect(popover.get_by_text("No item's name contains 'notre_dme'")).to_be_visible()
    expect(section(page, "Your marks")).to_be_visible()
    assert page.url == url
    field.fill("CHURCH_00")
    field.press("Enter")
    popover.get_by_role("button", name="white_church_003.webp").click()
    query_is(page, "white_church_003.webp")


def test_back_undoes_a_change_of_collection_and_pages_are_as_they_were_left(explore):
    page = explore("?query=college_2&m=20")
    page.get_by_role("combobox", name="Collection").click()
    page.get_by_role("option", name="markup").click()
    query_is(page, MARKUP)
    page.go_back()
    query_is(page, "college_2")
    ranking = names(page, EXPANDED)
    page.get_by_role("link", name="Compare").click()
    expect(section(page, "baseline")).to_be_visible()
    query_is(page, "college_2")
    page.get_by_role("link", name="Explore").click()
    expect(section(page, "Rescued")).to_be_visible()
    assert "m=20" in page.url
    assert names(page, EXPANDED) == ranking


def test_the_python_call_gives_what_the_page_shows(explore, bundled, capsys):
    wrong = bundled.search("college_2").names[2]
    page = explore(f"?query=college_2&m=20&k=4&wrong={wrong}&ignored=shown")
    page.get_by_role("button", name="Export").click()
    exec(page.locator("code").inner_text(), {})
    assert capsys.readouterr().out.strip() == str(names(page, EXPANDED)[:10])


def test_each_tap_acts_on_what_it_touches(explore):
    page = explore(touch=True)
    for name in names(page, "Rescued")[:2]:
        node(page, name).tap()
        expect(page.locator(".inspector .title")).to_have_text(name)


def test_names_stay_text(explore):
    page = explore("?collection=markup")
    expect(page.locator(".nameplate").first).to_contain_text(re.compile(r"=1\+1.*<i>\d+</i>"))
    page.locator(".node").nth(1).hover()
    expect(page.get_by_role("tooltip")).to_contain_text(MARKUP)
    page.locator(".node").nth(1).click()
    expect(page.locator(".inspector .title")).to_contain_text(MARKUP)
    lost = explore(f"?item={quote('*z* <u>')}")
    expect(lost.get_by_test_id("stToast")).to_contain_text("'*z* <u>'")


@pytest.mark.parametrize("path", ["", "collections"])
def test_a_phone_needs_no_sideways_scrolling(visit, path):
    page = visit(path, color_scheme="dark", **PHONE)
    expect(page.locator(".tile").first).to_be_visible()
    settle(page)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_the_simulated_views_lead_to_real_photos_and_back(explore):
    page = explore()
    page.get_by_role("button", name="Get real photos").click()
    expect(page.get_by_role("heading", name="Your collections")).to_be_visible()
    page.get_by_role("link", name="Explore", exact=True).click()
    expect(page.locator(".graph")).to_have_count(2)
