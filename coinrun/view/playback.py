"""Showing an agent's play, in a window or on video."""

import abc
from typing import TYPE_CHECKING

from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.view.camera import Camera
from coinrun.view.panel import Panel, Readout, describe_ending, with_panel
from coinrun.view.video import Video

if TYPE_CHECKING:
    from coinrun.view.window import Window

ENDING_FRAMES = 8  # for which an episode's last picture stays in view
_KEYS = (("F1, F2", "switch the view"), ("Esc", "quit"))


class Playback(abc.ABC):
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._readout: Readout | None = None
        self._solved = self._finished = 0

    def show_step(self, games: Games, readout: Readout | None) -> None:
        """Shows the first game as it stands, with what the agent makes of it."""
        self._readout = readout
        self._show(games)

    def show_ending(self, games: Games) -> None:
        print(describe_ending(games), flush=True)
        self._finished += 1
        self._solved += int(games.live["ending"][0] == Ending.COIN)
        for _ in range(ENDING_FRAMES):
            self._show(games)

    @property
    def is_closed(self) -> bool:
        return False

    def _panel(self) -> Panel:
        return Panel({"solved": f"{self._solved} of {self._finished}", "view": self._camera.name}, (), self._readout)

    @abc.abstractmethod
    def _show(self, games: Games) -> None: ...


class WindowPlayback(Playback):
    def __init__(self, camera: Camera, window: "Window") -> None:
        super().__init__(camera)
        self._window = window

    @property
    def is_closed(self) -> bool:
        return not self._window.is_open

    def _show(self, games: Games) -> None:
        for key in self._window.keys().struck:
            if key in ("f1", "f2"):
                self._camera.full_resolution = key == "f1"
        picture = self._camera.picture(games, self._window.side)
        self._window.show(with_panel(picture, games, self._panel()._replace(keys=_KEYS)))


class VideoPlayback(Playback):
    def __init__(self, camera: Camera, video: Video, side: int, has_panel: bool) -> None:
        super().__init__(camera)
        self._video, self._side, self._has_panel = video, side, has_panel

    def _show(self, games: Games) -> None:
        picture = self._camera.picture(games, self._side)
        self._video.add(with_panel(picture, games, self._panel()) if self._has_panel else picture)
