"""The videos and the window of `enjoy`."""

import dataclasses
import re

import numpy as np
import pytest
from PIL import Image, ImageSequence

import coinrun
from coinrun import enjoy
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.files.replacing import VIDEO_MARK
from coinrun.storage.checkpoint import read_checkpoint, write_checkpoint
from coinrun.view.panel import Panel, Readout, with_panel
from coinrun.view.playback import ENDING_FRAMES
from tests.commands import refusal
from tests.view.screens import NO_DISPLAY, App, decode_mp4, distance

STEPS = 8  # too few to reach the level's first wall, so that every frame differs
RIGHT = 1
READOUT = Readout(np.array([0.05, 0.7, 0.05, 0.05, 0.05, 0.05, 0.05]), RIGHT, 4.25)


def record(runner, path, *flags):
    usual = ["-resid", runner, "--video", path, "--greedy", "--time-limit", STEPS, "--device", "cpu"]
    enjoy.main([str(flag) for flag in (*usual, *flags)])


def running_right(draw, **options):
    games = Games(EnvOptions(time_limit=STEPS, **options), 1)
    games.restart(level_seeds=[2])
    frames = [draw(games)]
    for _ in range(STEPS):
        games.step([RIGHT])
        frames.append(draw(games))
    return np.array(frames)


def test_an_mp4_decodes_to_the_episodes_frames_in_order(runner, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    record(runner, tmp_path / "a.mp4", "--levels", 2, "--episodes", 1, "--hres", "--no-panel")
    frames, rate = decode_mp4(tmp_path / "a.mp4")
    expected = running_right(lambda games: games.render(512)[0], paint_velocity=False)
    distances = np.array([[distance(frame, other) for other in expected] for frame in frames])
    assert rate == 15
    assert distances.argmin(axis=1).tolist() == [*range(STEPS), *[STEPS] * ENDING_FRAMES]
    assert distances.min(axis=1).max() < 3


def test_a_gif_shows_the_agents_view_beside_its_probabilities_and_value(runner, tmp_path):
    record(runner, tmp_path / "a $(b).GIF", "--levels", 2, "--episodes", 1)
    panel = Panel({"solved": "0 of 0", "view": "the agent's"}, readout=READOUT)
    expected = running_right(lambda games: with_panel(games.observe()[0].repeat(8, 0).repeat(8, 1), games, panel))
    with Image.open(tmp_path / "a $(b).GIF") as gif:
        frames = np.array([np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)])
    errors = np.abs(frames[:STEPS].astype(int) - expected[:STEPS])
    assert errors.mean() < 2
    assert errors[:, :, 512:].max() < 100  # one wrong digit would differ by more


def test_a_video_has_three_episodes_unless_told_otherwise(runner, tmp_path, capsys):
    record(runner, tmp_path / "new" / "a.mp4", "--size", 132)
    assert decode_mp4(tmp_path / "new" / "a.mp4")[0].shape == (3 * (STEPS + ENDING_FRAMES), 132, 198, 3)
    assert capsys.readouterr().out.count(f"out of time after {STEPS} steps") == 3
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["a.mp4"]


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("a.avi", [], r"\.mp4 or \.gif"),
        ("a.mp4", ["--episodes", 0], "from 1 to"),
        ("a.mp4", ["--size", 130], "multiple of 4"),
        ("a.mp4", ["--test-eval", "--json", "a.json"], "in separate commands"),
        ("a.mp4/b.mp4", [], "cannot write"),
    ],
)
def test_a_refused_recording_leaves_the_old_file(runner, tmp_path, name, flags, cause):
    (tmp_path / "a.mp4").write_bytes(VIDEO_MARK)
    with pytest.raises(coinrun.CoinRunError, match=cause):
        record(runner, tmp_path / name, *flags)
    assert (tmp_path / "a.mp4").read_bytes() == VIDEO_MARK


def test_with_no_display_it_points_to_video(runner):
    assert "--video" in refusal("coinrun.enjoy", "-resid", runner, **NO_DISPLAY)


@pytest.mark.slow
def test_the_window_shows_the_agent_until_escape(runner, display, tmp_path):
    flags = ["-resid", runner, "--levels", 2, "--greedy", "--time-limit", STEPS]
    ending = running_right(lambda games: games.render(512)[0], paint_velocity=False)[-1]
    bars = np.s_[180:360, 512:]
    panel = with_panel(ending, Games(EnvOptions(), 1), Panel({"solved": "", "view": ""}, readout=READOUT))
    with App(display, tmp_path, "coinrun.enjoy", *flags) as app:
        app.wait_for(lambda picture: np.array_equal(picture[bars], panel[bars]))
        app.xdotool("key", "F1")
        app.wait_for(lambda picture: np.array_equal(picture[:, :512], ending))
        app.quit()


@pytest.mark.parametrize(
    ("trained", "shown"), [({"reward_scale": 0.5}, (8.5, False)), ({"normalize_reward": 1}, (4.25, True))]
)
def test_the_panel_gives_the_value_in_the_games_reward_or_says_that_it_cannot(
    runner, tmp_path, monkeypatch, trained, shown
):
    checkpoint, seen = read_checkpoint(runner), set()
    write_checkpoint(str(tmp_path / "agent"), dataclasses.replace(checkpoint, args=checkpoint.args | trained))
    monkeypatch.setattr("coinrun.view.panel._draw_readout", lambda pen, y, readout, names: seen.add(readout[2:]) or y)
    record(tmp_path / "agent", tmp_path / "a.gif", "--episodes", 1)
    assert seen == {shown}


def test_only_the_failures_or_one_episode_of_an_evaluation_are_filmed(tmp_path, capsys):
    def filmed(*flags):
        enjoy.main(
            [
                "--pretrained",
                "--test-eval",
                "--time-limit",
                "90",
                "--size",
                "128",
                "--video",
                str(tmp_path / "a.mp4"),
                *flags,
            ]
        )
        return [
            (int(seed), int(steps))
            for seed, steps in re.findall(r"level (\d+): .* after (\d+)", capsys.readouterr().out)
        ]

    rows = coinrun.evaluate(coinrun.pretrained(), episodes=24, test_distribution="high", time_limit=90).per_episode
    expected = [(row["level_seed"], row["length"]) for row in rows]
    assert filmed("--episode", "23") == expected[23:]
    failures = [each for each, row in zip(expected, rows[:6], strict=False) if row["ending"] != "coin"]
    assert filmed("--only", "failed", "--episodes", "6") == failures != expected[:6]
