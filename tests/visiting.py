"""Fixtures for tests in Chromium. A test file gets them with `pytest_plugins = ["visiting"]`."""

from functools import partial

import pytest
from browsing import APP, CHROMIUM, PATIENCE, chromium, serving, settle
from helpers import clustered
from playwright.sync_api import expect

from qe_demo import Collection

MARKUP = "<b>x</b> *y* =1+1 ![](x)"
LAPTOP = {"width": 1366, "height": 768}
PHONE = {"viewport": {"width": 390, "height": 800}, "touch": True}

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser(need):
    need(CHROMIUM, "there is no Chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def idle_tabs(browser):
    """By whether they take touch. A used tab loads the app in a third of a new one's time."""
    return {False: [], True: []}


@pytest.fixture
def open_page(browser, idle_tabs):
    """Any console error, crash or request to another server fails the test."""
    opened, problems = [], []

    def note_error(message):
        # On a deep link Streamlit first looks for its own endpoints under the page's path.
        if message.type == "error" and "/_stcore/" not in message.location["url"]:
            problems.append(message.text)

    def open_page(server, path="", viewport=LAPTOP, touch=False, color_scheme="light"):
        def note_request(request):
            if not request.url.startswith((server, "data:", "blob:")):
                problems.append(request.url)

        idle = idle_tabs[touch]
        page = idle.pop() if idle else browser.new_page(has_touch=touch, is_mobile=touch)
        page.set_default_timeout(PATIENCE)
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=color_scheme)
        listeners = {
            "console": note_error,
            "pageerror": lambda error: problems.append(error),
            "request": note_request,
        }
        for event, listener in listeners.items():
            page.on(event, listener)
        opened.append((page, listeners, idle))
        page.goto(f"{server}/{path}")
        return page

    yield open_page
    for page, listeners, idle in opened:
        expect(page.get_by_test_id("stException")).to_have_count(0)
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
        reset(page)
        idle.append(page)
    assert not problems, problems


def reset(page):
    if page.url.startswith("http"):
        page.evaluate("localStorage.clear(), sessionStorage.clear()")
    page.goto("about:blank")
    page.mouse.move(0, 0)
    page.context.clear_cookies()
    page.context.set_offline(False)


@pytest.fixture(scope="session")
def app_data(tmp_path_factory):
    """The app's data folder. Its library has a collection whose names look like markup."""
    data, (rows, labels) = tmp_path_factory.mktemp("data"), clustered(60)
    names = [f"{MARKUP} {row}" for row in range(60)]
    labels = [f"<i>{label}</i>" for label in labels]
    Collection.from_vectors(rows, names, labels=labels).save(data / "collections" / "markup")
    return data


@pytest.fixture(scope="session")
def address(app_data):
    with serving(*APP, env={"QE_DEMO_DATA": str(app_data)}, cwd=app_data) as address:
        yield address


@pytest.fixture
def visit(open_page, address):
    return partial(open_page, address)


def section(page, title):
    return page.locator("section", has=page.locator("h4", has_text=title)).last


def first_tile(page, title):
    return section(page, title).locator(".tile").first


def close_popover(page):
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
    settle(page)
