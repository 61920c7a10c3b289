import re
import shutil

import pytest

from tests.inspector.browsing import serving


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("the page is tested in chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("pageerror", lambda error: "The server has stopped" in error.message or faults.append(error.stack))
    page.on(
        "request",
        lambda request: re.match(r"data:|blob:|file:|http://127.0.0.1:", request.url) or faults.append(request.url),
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="package")
def with_agents():
    with serving("--pretrained", "--test-eval", "--episodes", 70, "--beside", "standard-symbolic") as address:
        yield address


@pytest.fixture(scope="package")
def without_agent():
    with serving() as address:
        yield address
