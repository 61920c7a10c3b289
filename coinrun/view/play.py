"""A person at the keys."""

import itertools

from coinrun import files
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.levels.written import level_name
from coinrun.env.screen import STEPS_PER_SECOND
from coinrun.view.camera import Camera
from coinrun.view.keys import action_for
from coinrun.view.panel import SIDE, Panel, describe_ending, with_panel
from coinrun.view.video import Video
from coinrun.view.window import Window

_ZOOMS = {"f5": 1.0, "f6": 2.0, "f7": 3.0, "f8": 5.0}
_OTHER_KEYS = (
    ("Enter", "next level"),
    ("F1", "full resolution"),
    ("F2", "what the agent sees"),
    ("F5 - F8", "zoom 1, 2, 3, 5"),
    ("R", "record a video"),
    ("Esc", "quit"),
)


class Play:
    def __init__(self, games: Games, camera: Camera) -> None:
        self._games, self._camera = games, camera
        self._listed = itertools.cycle(games.options.levels) if games.options.levels else None
        self._video: Video | None = None
        self._solved = self._finished = 0
        self._rest = 0  # steps for which an ended level stays in view

    def run(self, window: Window) -> None:
        self._next_level()
        try:
            while window.is_open:
                self._show(window)
                keys = window.keys()
                self._step(keys.held)
                for key in keys.struck:
                    self._obey(key)
                self._camera.ease()
        finally:
            if self._video:
                self._video.save()

    def _next_level(self) -> None:
        self._games.restart(level_seeds=[next(self._listed)] if self._listed else None)
        self._rest = 0
        print(f"playing level {level_name(self._games.level_seeds[0])}", flush=True)

    def _step(self, held: set[str]) -> None:
        if self._rest:
            self._rest -= 1
            if not self._rest:
                self._next_level()
        elif ending := self._games.step([action_for(held, self._games.options.action_names)]).ending[0]:
            print(describe_ending(self._games), flush=True)
            self._finished += 1
            self._solved += int(ending == Ending.COIN)
            self._rest = STEPS_PER_SECOND

    def _obey(self, key: str) -> None:
        if key in ("return", "enter"):
            self._next_level()
        elif key in ("f1", "f2"):
            self._camera.full_resolution = key == "f1"
        elif key in _ZOOMS:  # the agent's view has a zoom of its own
            self._camera.full_resolution, self._camera.wanted_zoom = True, _ZOOMS[key]
        elif key == "r" and self._video:
            video, self._video = self._video, None
            video.save()
        elif key == "r":
            self._video = Video(_unused_video_name())

    def _show(self, window: Window) -> None:
        games, camera = self._games, self._camera
        facts = {"solved": f"{self._solved} of {self._finished}", "view": camera.name}
        keys = (*games.options.traits.keys, *_OTHER_KEYS)
        picture = camera.picture(games, window.side)
        if self._video:
            self._video.add(picture if len(picture) == SIDE else camera.picture(games, SIDE))
        window.show(with_panel(picture, games, Panel(facts, keys, alert="recording: R stops" if self._video else "")))


def _unused_video_name() -> str:
    return next(name for number in itertools.count(1) if not files.is_file(name := f"coinrun-{number}.mp4"))
