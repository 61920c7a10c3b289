"""The real window of `interactive`, on a real X server."""

import time

import numpy as np
import pytest

from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.view.camera import Camera
from coinrun.view.keys import action_for
from tests.commands import refusal
from tests.single_game import single_game
from tests.view.screens import NO_DISPLAY, App, decode_mp4, distance

ONE_STEP_UP = 2  # a level with no hazard and no animation: a step, and then the coin
ANOTHER = 7


def at_the_start(seed, side=512, zoom=None):
    return single_game("standard", seed, paint_velocity=False).render(side, zoom)[0]


def shows(expected):
    return lambda picture: len(picture) == len(expected) and distance(picture[:, : len(expected)], expected) < 0.2


@pytest.fixture
def game(display, tmp_path):
    with App(display, tmp_path, "coinrun.interactive", "--levels", f"{ONE_STEP_UP},{ANOTHER}", "-lr", 0.1) as app:
        app.wait_for(shows(at_the_start(ONE_STEP_UP)))
        yield app


def test_real_key_presses_take_a_coin(game):
    game.xdotool("keydown", "Right")
    for _ in range(5):
        game.xdotool("keydown", "Up", "sleep", 0.3, "keyup", "Up", "sleep", 0.5)
    ending = game.line_with("after")
    game.xdotool("keyup", "Right")
    assert ending.startswith(f"level {ONE_STEP_UP}: solved after")
    assert ending.endswith("score 10")
    assert game.line_with("playing") == f"playing level {ANOTHER}"
    game.quit()


def test_keys_change_the_view_the_zoom_and_the_level(game):
    games = Games(EnvOptions(), 1)
    games.restart(level_seeds=[ONE_STEP_UP])
    games.step([0])
    game.xdotool("key", "F2")
    game.wait_for(shows(games.observe()[0].repeat(8, 0).repeat(8, 1)))
    game.xdotool("key", "F1")
    game.wait_for(shows(at_the_start(ONE_STEP_UP)))
    for key, zoom in {"F5": 1, "F6": 2, "F7": 3, "F8": 5}.items():
        game.xdotool("key", key)
        game.wait_for(shows(at_the_start(ONE_STEP_UP, zoom=zoom)))
    game.xdotool("key", "Return")
    game.wait_for(shows(at_the_start(ANOTHER)))


def test_a_larger_window_is_drawn_at_its_own_size(game):
    game.xdotool("windowsize", game.window, 960, 640)
    assert game.wait_for(shows(at_the_start(ONE_STEP_UP, 640))).shape == (640, 960, 3)


def test_r_records_without_replacing_a_file_and_quitting_keeps_the_recording(game, tmp_path):
    (tmp_path / "coinrun-1.mp4").write_text("mine")
    began = time.monotonic()
    game.xdotool("key", "r", "sleep", 1.5)
    game.quit()
    frames, rate = decode_mp4(tmp_path / "coinrun-2.mp4")
    assert rate == 15
    assert 1 <= len(frames) <= 16 * (time.monotonic() - began)
    assert distance(frames, at_the_start(ONE_STEP_UP)) < 3
    assert (tmp_path / "coinrun-1.mp4").read_text() == "mine"


def test_with_no_display_it_points_to_video():
    line = refusal("coinrun.interactive", **NO_DISPLAY)
    assert "no display" in line
    assert "--video" in line


@pytest.mark.parametrize(
    ("held", "action"),
    [
        ("", "wait"),
        ("left right", "wait"),
        ("left", "left"),
        ("right a", "right"),
        ("up", "jump"),
        ("up left", "left-jump"),
        ("up right", "right-jump"),
        ("down right", "down"),
    ],
)
def test_arrows_choose_the_action(held, action):
    names = EnvOptions().action_names
    assert names[action_for(set(held.split()), names)] == action


def test_zoom_eases_rather_than_jumps():
    games = single_game("standard", ONE_STEP_UP)
    camera = Camera(games.options, full_resolution=True, is_grey=False)
    camera.wanted_zoom = 1
    camera.ease()
    assert min(distance(camera.picture(games, 128), at_the_start(ONE_STEP_UP, 128, zoom)) for zoom in (1, 5)) > 1


def test_a_black_and_white_agents_view_is_grey():
    games = Games(EnvOptions(), 1)
    picture = Camera(games.options, full_resolution=False, is_grey=True).picture(games, 64)
    assert np.array_equal(picture, games.observe()[0].sum(axis=2, keepdims=True).repeat(3, axis=2) // 3)
