"""A real X server, and commands that run on it and take real key presses."""

import contextlib
import queue
import subprocess
import threading
import time

import imageio_ffmpeg
import numpy as np
from PIL import ImageGrab

from tests.commands import command_line, environment

PATIENCE = 120  # seconds
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "SDL_VIDEODRIVER": ""}


@contextlib.contextmanager
def x_server():
    """Yields its display. Xvfb picks a free one itself."""
    line = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


class App:
    def __init__(self, display, folder, module, *flags):
        self._display = display
        self._variables = environment(DISPLAY=display, SDL_VIDEODRIVER="x11")
        line = command_line(module, *flags)
        self.process = subprocess.Popen(line, cwd=folder, env=self._variables, stdout=subprocess.PIPE, text=True)
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True)
        self._reader.start()

    def __enter__(self):
        try:
            self.window = self.xdotool("search", "--sync", "--onlyvisible", "--pid", self.process.pid).split()[0]
            self.xdotool("windowfocus", "--sync", self.window)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()

    def xdotool(self, *words):
        return subprocess.check_output(["xdotool", *map(str, words)], env=self._variables, text=True, timeout=PATIENCE)

    def line_with(self, text):
        while text not in (line := self._lines.get(timeout=PATIENCE)):
            pass
        return line.strip()

    def screenshot(self):
        place = dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", self.window).split())
        x, y, width, height = (int(place[name]) for name in ("X", "Y", "WIDTH", "HEIGHT"))
        return np.asarray(ImageGrab.grab((x, y, x + width, y + height), xdisplay=self._display))

    def wait_for(self, is_wanted):
        """The first screenshot that is wanted."""
        deadline = time.monotonic() + PATIENCE / 4
        while not is_wanted(picture := self.screenshot()):
            assert time.monotonic() < deadline, "the window never showed it"
            time.sleep(0.05)
        return picture

    def quit(self):
        self.xdotool("key", "Escape")
        assert self.process.wait(PATIENCE) == 0


def decode_mp4(path):
    """Its frames, and how many it shows a second."""
    reader = imageio_ffmpeg.read_frames(str(path))
    facts = next(reader)
    width, height = facts["size"]
    return np.array([np.frombuffer(data, np.uint8).reshape(height, width, 3) for data in reader]), facts["fps"]


def distance(first, second):
    return np.abs(np.asarray(first, float) - second).mean()
