"""Driving `coinrun inspect` in a browser. COINRUN_SCREENSHOTS names a folder for pictures of each view."""

import base64
import contextlib
import io
import os
import subprocess

import numpy as np
from PIL import Image

from tests import commands

HOSTILE = "<img src=x onerror=alert(1)></script>"
SAWS = "name: saws\n\nP.." + "S" * 16 + "..$\n"  # too wide to jump
_MIDDLE_OF_CELL = """([x, y]) => {
    const board = document.querySelector('#board svg');
    const point = new DOMPoint(x + .5, board.viewBox.baseVal.height - y - .5).matrixTransform(board.getScreenCTM());
    return [point.x, point.y];
}"""


@contextlib.contextmanager
def serving(*flags):
    line = commands.command_line("coinrun", "inspect", "--no-browser", *flags)
    with subprocess.Popen(line, env=commands.environment(), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.kill()


def add_delay(page):
    """As through a tunnel."""
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "latency": 100, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", conditions)


def shoot(page, name):
    for scheme in ("dark", "light") if (folder := os.environ.get("COINRUN_SCREENSHOTS")) else ():
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=f"{folder}/{name}-{scheme}.png")


def pixels(data_url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data_url.split(",")[1]))), int)


def place_of(page, cell):
    return page.evaluate(_MIDDLE_OF_CELL, cell)


def drag(page, *cells):
    page.mouse.move(*place_of(page, cells[0]))
    page.mouse.down()
    for cell in cells[1:]:
        page.mouse.move(*place_of(page, cell))
    page.mouse.up()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_level(page, text):
    with page.expect_response("**/level/open"):  # which a pause before the blur also asks for
        page.fill("#text", text)
        page.locator("#text").blur()
