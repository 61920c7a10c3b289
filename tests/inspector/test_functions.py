"""A user's function on the page, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.inspector.browsing import press, serving, shoot

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("name", "caption"), [("run_right", "Action: right"), ("with_panels", "Value 2.50")])
def test_a_function_gets_the_panels_that_it_has_numbers_for(name, caption, page):
    flags = ["--player", f"tests.evaluation.test_functions:{name}", "--episodes", 6, "--time-limit", 60]
    with serving(*flags) as address:
        page.goto(address)
        expect(page.locator("#cards .path")).to_have_count(6)
        expect(page.locator("#order")).to_be_visible(visible=name == "with_panels")
        shoot(page, f"{name}-list")
        page.locator("#cards button").first.click()
        expect(page.locator(".curve figcaption")).to_contain_text(caption)
        expect(page.locator(".chances")).to_have_count(int(name == "with_panels"))
        expect(page.locator(".attribution")).to_have_count(0)
        shoot(page, name)
        press(page, "What if…")
        expect(page.locator("#share")).to_contain_text("of 12 tries")
