"""`coinrun inspect` in a real browser. COINRUN_SCREENSHOTS names a folder for pictures of each view."""

import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import coinrun
from tests import commands

pytestmark = pytest.mark.slow
expect.set_options(timeout=90_000)
HOSTILE = "<img src=x onerror=alert(1)></script>"
SAWS = "name: saws\n\nP.." + "S" * 16 + "..$\n"  # too wide to jump


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the page is tested in chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 680}), []
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on(
        "request",
        lambda request: re.match(r"data:|blob:|file:|http://127.0.0.1:", request.url) or faults.append(request.url),
    )
    yield page
    page.close()
    assert faults == []


@contextlib.contextmanager
def serving(*flags):
    line = commands.command_line("coinrun", "inspect", "--no-browser", *flags)
    with subprocess.Popen(line, env=commands.environment(), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.kill()


@pytest.fixture(scope="module")
def with_agents():
    with serving("--pretrained", "--test-eval", "--episodes", 60, "--beside", "standard-symbolic") as address:
        yield address


def shoot(page, name):
    for scheme in ("light", "dark") if (folder := os.environ.get("COINRUN_SCREENSHOTS")) else ():
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=f"{folder}/{name}-{scheme}.png")


def drag(page, *cells):
    where = "([x, y]) => { const b = document.querySelector('#board svg'); const p = new DOMPoint(x + .5, b.viewBox.baseVal.height - y - .5).matrixTransform(b.getScreenCTM()); return [p.x, p.y] }"  # noqa: E501
    page.mouse.move(*page.evaluate(where, cells[0]))
    page.mouse.down()
    for cell in cells[1:]:
        page.mouse.move(*page.evaluate(where, cell))
    page.mouse.up()


def type_level(page, text):
    page.fill("#text", text)
    page.locator("#text").blur()


def test_episodes_are_those_of_the_evaluation_and_can_be_filtered_sorted_and_stepped_through(page, with_agents):
    page.goto(with_agents)
    expect(page.locator("#solved")).not_to_have_text("…")
    shoot(page, "waiting")
    expected = coinrun.evaluate(coinrun.pretrained(), episodes=60, test_distribution="high", num_envs=20)
    expect(page.locator("#solved")).to_have_text(f"{expected.solved:.1%} solved")
    expect(page.locator("#cards .path")).to_have_count(30)
    shoot(page, "episodes")
    page.get_by_role("button", name="Out of time 0").click()
    expect(page.locator("#empty")).to_have_text("No episode is of this kind.")
    shoot(page, "empty")
    page.get_by_role("button", name="Failed").click()
    failed = [f"#{index}" for index, each in enumerate(expected.per_episode) if each["ending"] != "coin"]
    expect(page.locator("#cards b")).to_have_text(failed)
    page.select_option("#order", "fall")
    falls = list(map(float, re.findall(r"fell ([0-9.]+)", page.inner_text("#cards"))))
    assert falls == sorted(falls, reverse=True) and falls[0] > 1

    length = expected.per_episode[int(page.locator("#cards b").first.inner_text()[1:])]["length"]
    page.locator("#cards button").first.click()
    expect(page.locator(".seat h2")).to_contain_text(["standard", "standard-symbolic"])
    page.get_by_role("button", name="Last chance").first.click()
    chance = int(page.inner_text("#step").split()[1])
    assert length - 30 < chance < length
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#step")).to_contain_text(f"step {chance - 1} of")
    expect(page.locator(".attribution img[src]")).to_have_count(2)
    page.wait_for_load_state("networkidle")
    shoot(page, "two-agents")
    page.keyboard.press("Home")
    page.keyboard.press("Space")
    expect(page.locator("#step")).to_contain_text(re.compile(r"step [1-9]"))
    page.click("#edit-this")
    expect(page.locator("#share")).to_contain_text("of 12 tries")
    shoot(page, "what-if")


def test_an_edit_changes_the_agents_tries_and_the_solvers_verdict(page, with_agents):
    page.goto(with_agents)
    page.click("#to-editor")
    expect(page.locator("#winnable")).to_contain_text("wins")
    type_level(page, SAWS)
    expect(page.locator("#winnable")).to_have_text("The solver finds no way to win.")
    expect(page.locator("#share")).to_have_text("The agent solves 0 of 12 tries")
    page.get_by_role("button", name="Erase").click()
    drag(page, *([x, 1] for x in range(4, 20)))
    expect(page.locator("#share")).to_have_text("The agent solves 12 of 12 tries")
    expect(page.locator("#board .path")).to_have_count(12)
    page.click("#undo")
    expect(page.locator("#share")).to_have_text("The agent solves 0 of 12 tries")
    page.locator("#tries button").first.click()
    expect(page.locator(".seat h2").first).to_contain_text("a try on level saws")


def test_with_no_agent_it_edits_plays_opens_and_downloads_levels(page, tmp_path):
    (tmp_path / "a.level").write_bytes(f"\ufeffname: {HOSTILE}\r\nP.......$\r\n".encode())
    with serving() as address:
        page.goto(address)
        expect(page.locator("#winnable")).to_contain_text("wins")
        page.set_input_files("#file", tmp_path / "a.level")
        expect(page.locator("#text")).to_have_value(re.compile("onerror"))
        drag(page, [9, 1], [6, 1], [4, 1])
        page.get_by_role("button", name="Lava").click()
        drag(page, [6, 1], [7, 1])
        expect(page.locator("#text")).to_have_value(re.compile(r"P\.\.\$\.~~"))
        page.get_by_label("Background").select_option("5")
        expect(page.locator("#text")).to_have_value(re.compile("looks: 0, 0, 5"))
        with page.expect_download() as download:
            page.click("#download")
        level = coinrun.Level.from_text(download.value.path().read_text())
        assert (level.name, level.coins, level.looks) == (HOSTILE, [(4, 1)], (0, 0, 5))
        page.click("#play-it")
        page.keyboard.down("ArrowRight")
        expect(page.locator("#game-note")).to_contain_text("solved after")
        shoot(page, "playing")
        page.keyboard.press("Escape")
        type_level(page, "P..x$")
        expect(page.get_by_role("alert")).to_contain_text("line 1, column 4")
        shoot(page, "error")
    page.click("#undo")
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")


def test_a_saved_page_opens_offline_and_keeps_names_as_text(page, tmp_path):
    (tmp_path / "a.level").write_text(SAWS.replace("saws", HOSTILE))
    commands.run(
        "coinrun",
        "inspect",
        "--pretrained",
        "--levels",
        "a.level",
        "--episodes",
        3,
        "--episode",
        2,
        "--time-limit",
        60,
        "--out",
        "a.html",
        cwd=tmp_path,
    )
    page.context.set_offline(True)
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#cards b")).to_have_text(["#2"])
    expect(page.locator("#to-editor")).to_be_hidden()
    page.click("#cards button")
    expect(page.locator(".seat h2")).to_contain_text(HOSTILE)
    first = page.get_attribute(".picture img", "src")
    page.keyboard.press("End")
    expect(page.locator(".picture img")).not_to_have_attribute("src", first)
    page.keyboard.press("Shift+ArrowLeft")
    shoot(page, "one-agent")
    assert str(commands.ROOT) not in (tmp_path / "a.html").read_text()


def test_the_server_wants_its_token_and_host_and_limits_what_it_accepts():
    with serving() as address:
        parts = urlsplit(address)

        def status(path, body=None, host=parts.netloc):
            with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
                headers = {"Host": host, "Content-Type": "application/json"}
                connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
                return connection.getresponse().status

        own, level = parts.path, {"text": "P.$"}
        assert (parts.hostname, status(own), status(f"{own}level/open", level, "localhost:1")) == (
            "127.0.0.1",
            200,
            200,
        )
        refused = [status("/"), status("/wrong/"), status("/wrong/level/open", level), status(own, host="example.org")]
        assert [*refused, status(f"{own}../page.py"), status(f"{own}level/_level", level)] == [403] * 6
        assert status(f"{own}level/open", {"text": "." * 300_000}) == 413
        bad = [
            [1],
            {"text": 1},
            level | {"tool": "ground", "cells": [[0, 99]]},
            level | {"tool": "coin", "cells": [[]]},
        ]
        assert [status(f"{own}level/edit", each) for each in bad] == [400] * 4
