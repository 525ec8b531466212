"""The static site and the single page: what they hold, and that they show what the app shows."""

import base64
import gzip
import re
from dataclasses import replace
from urllib.parse import quote

import pytest
from helpers import clustered, run
from playwright.sync_api import expect
from visiting import MARKUP, first_tile, section

import qe_demo
from qe_demo import Collection
from qe_demo.publishing import site as site_module
from qe_demo.views.plotly_script import plotly_script

pytest_plugins = ["visiting"]

SHOWN = "all => all.map(tile => [tile.dataset.name, tile.textContent])"


@pytest.fixture(scope="module")
def site(bundled, tmp_path_factory):
    """Of three of the bundled queries, and two of the lessons."""
    folder, contents = tmp_path_factory.mktemp("site"), bundled.contents
    few = replace(contents, truth=replace(contents.truth, topics=contents.truth.topics[:3]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            site_module, "LESSONS", {key: site_module.LESSONS[key] for key in ("search", "b")}
        )
        return folder, qe_demo.export(Collection(few), folder)


@pytest.fixture
def visit_site(open_page, site):
    def visit(fragment=""):
        page = open_page(site[0].as_uri(), f"index.html#{fragment}")
        expect(page.locator("main:not([aria-busy]) .masthead")).to_be_visible()
        return page

    return visit


def all_text(folder):
    scripts = "".join(
        path.read_text() for path in [folder / "index.html", *folder.glob("data/[!p]*")]
    )
    packed = re.findall(r'received\("[^"]+", "([^"]+)"\)', scripts)
    return "".join(gzip.decompress(base64.b64decode(each)).decode() for each in packed)


@pytest.mark.parametrize(
    "view", ["query=brick_cottage_2", "query=brick_cottage_3&method=aqe&page=2"]
)
def test_rankings_and_badges_are_the_apps(visit_site, visit, view):
    ours, apps = visit_site(view), visit(f"?{view}")
    expect(apps.locator(".ranking")).to_have_count(2)
    for part, read in (
        (".ranking .tile", SHOWN),
        (".score, .lead", "all => all.map(n => n.textContent)"),
    ):
        assert ours.locator(part).evaluate_all(read) == apps.locator(part).evaluate_all(read) != []


def test_it_explains_pages_and_goes_back_and_offers_nothing_else(visit_site):
    page = visit_site()
    expect(page.locator(".graph image").first).to_have_attribute("href", re.compile("^pictures/"))
    expect(page.get_by_role("button", name=re.compile("Round|Show them|Save"))).to_have_count(0)
    page.locator(".strip").get_by_role("button", name="brick_cottage_3").click()
    expect(page.get_by_text("Query: brick_cottage_3")).to_be_visible()
    for place in ("13–24", "25–36"):
        page.get_by_role("button", name="Next page").click()
        expect(page.locator(".pager")).to_contain_text(place)
    expect(page.get_by_role("button", name="Next page")).to_be_disabled()
    first_tile(page, "With expansion").click()
    expect(section(page, "Votes make its score")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Mark|Search with"))).to_have_count(0)
    page.go_back()
    expect(page.get_by_text("Query: brick_cottage_3")).to_be_visible()
    assert page.locator("img").evaluate_all(
        "all => Promise.all(all.map(img => img.decode())).then(() => true)"
    )


def test_it_has_the_lessons_and_the_table(visit_site):
    page = visit_site("at=learn&step=b")
    before = page.locator(".conclusion").inner_text()
    page.get_by_role("slider").press("Home")
    expect(page.locator(".conclusion")).not_to_have_text(before)
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("table tr")).to_have_count(5)


def test_it_lists_the_photos_that_it_holds_and_no_others(site, bundled):
    folder, photos = site
    held = {path.read_bytes() for path in folder.glob("pictures/*")}
    assert held == set(map(bundled.album.thumbnail, photos))
    assert len(photos) < len(bundled)


def test_no_path_is_published_names_stay_text_and_only_its_own_files_are_replaced(
    open_page, tmp_path, monkeypatch
):
    monkeypatch.setattr(site_module, "LESSONS", {"b": site_module.LESSONS["b"]})
    name = MARKUP.replace("/", "")
    names = [f"/home/someone/{row % 2}/{name}{row // 2}" for row in range(6)]
    collection, out = Collection.from_vectors(clustered(6)[0], names), tmp_path / "site"
    qe_demo.export(collection, out)
    (out / "CNAME").write_text("mine")
    qe_demo.export(collection, out, ["aqe"])
    assert ((out / "CNAME").read_text(), len(list(out.glob("data/search*")))) == ("mine", 6)
    assert "someone" not in all_text(out)
    page = open_page(out.as_uri(), f"index.html#item={quote(f'1/{name}2')}")
    expect(page.get_by_text(f"Query: 1/{name}2")).to_be_visible()


def test_a_folder_that_is_not_its_own_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "not an export" in run("export", "--out", tmp_path).stderr
    assert (tmp_path / "index.html").read_text() == "mine"


def test_an_explanation_as_one_page_needs_nothing_else(open_page, bundled, tmp_path):
    explanation = bundled.explain("college_5")
    explanation.save(tmp_path / "story.html")
    page = open_page(tmp_path.as_uri(), "story.html")
    expect(page.locator(".graph .js-plotly-plot")).to_have_count(2)
    expect(first_tile(page, "With expansion")).to_have_attribute(
        "data-name", explanation.after.items[0].name
    )


def test_a_quarter_of_plotly_draws_every_kind_of_trace(browser):
    assert len(plotly_script()) < 1_500_000
    kinds = ["scatter", "bar", "heatmap"]
    with browser.new_page() as page:
        page.add_script_tag(content=plotly_script().decode())
        drawn = page.evaluate(
            """kinds => Plotly.react(document.body, kinds.map((type) => ({ type })))
                .then((node) => node._fullData.map(({ type }) => type))""",
            kinds,
        )
    assert drawn == kinds


def test_the_app_saves_explores_figures_and_any_chart(visit):
    page = visit()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert b"The query alone" in download.value.path().read_bytes()
    page = visit("learn?step=b")
    page.get_by_role("button", name="Save").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")
