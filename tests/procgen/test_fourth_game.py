"""Procgen's game with all that the other three have."""

import itertools
import shutil
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

import coinrun
from coinrun import collect, levels
from coinrun.env.art.folders import PACK, load_art
from coinrun.settings.settings import env_options, unseen_options
from coinrun.view.keys import action_for
from tests.data.test_collect import assert_replays

FIXTURES = Path(__file__).with_name("fixtures")
RUN_AND_JUMP = [7, 7, 8] * 10


def started(seed, **options):
    env = coinrun.Env("procgen", **{"art": PACK} | options)
    env.reset(options={"level_seed": seed, "noise_seed": 0})
    return env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", ["easy", "hard"])
def test_gymnasiums_checker_passes(mode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gymnasium.make("coinrun/Procgen-v0", distribution_mode=mode, art=PACK).unwrapped)


def test_time_runs_out_as_a_truncation_with_a_final_frame():
    env = started(3)
    steps = [env.step(4) for _ in range(1000)]
    assert [step[2:4] for step in steps] == [(False, False)] * 999 + [(False, True)]
    assert (steps[-1][0] == env.observe()).all()


@pytest.mark.parametrize("mode", ["easy", "hard"])
def test_the_solver_wins(mode):
    for seed in range(40):
        env = started(seed, distribution_mode=mode, observation="symbolic")
        steps = [env.step(action) for action in coinrun.solve("procgen", seed, distribution_mode=mode)]
        assert [step[1:3] for step in steps] == [(0, False)] * (len(steps) - 1) + [(10, True)]


def test_symbols_show_the_tiles_round_the_player():
    env = started(3, observation="symbolic")
    symbols = env.observe()
    assert symbols[6, 6, 8] == 255
    np.testing.assert_array_equal(symbols[7::-1, 5:, 0] == 255, np.isin(env.tiles()[:8, :8], (1, 2)))


def test_a_state_of_format_2_still_opens():
    env, twin = started(1), started(11)
    for action in RUN_AND_JUMP[:12]:
        twin.step(action)
    env.set_state((FIXTURES / "procgen-format-2.state").read_bytes())
    for action in RUN_AND_JUMP:
        np.testing.assert_equal(env.step(action), twin.step(action))
    with pytest.raises(coinrun.StateError, match="distribution_mode"):
        started(1, distribution_mode="easy").set_state(twin.get_state())


def test_the_arrows_choose_its_actions():
    names = env_options(coinrun.Settings(game_type="procgen")).action_names
    held = [set(), {"left"}, {"right"}, {"up"}, {"right", "up"}, {"down"}, {"left", "down"}]
    assert [action_for(keys, names) for keys in held] == [4, 1, 7, 5, 8, 3, 0]


def test_its_levels_are_drawn_as_maps(tmp_path, capsys):
    flags = ["-gamet", "procgen", "--distribution-mode", "easy", "--art", str(PACK), "--out", str(tmp_path / "a.png")]
    levels.main(["0-3", *flags])
    assert "procgen, easy: " in capsys.readouterr().out
    assert np.asarray(Image.open(tmp_path / "a.png")).std() > 20


def test_its_datasets_replay(tmp_path):
    flags = "-gamet procgen --distribution-mode easy --use-backgrounds 0 --player solver --episodes 3"
    collect.main(["--out", str(tmp_path), *flags.split()])
    assert all(episode.solved for episode in assert_replays(coinrun.load_dataset(tmp_path), "train"))


def test_a_blind_player_scores_as_the_baseline_says():
    options = {"game": "procgen", "distribution_mode": "easy", "observation": "symbolic"}
    actions = itertools.chain([7], itertools.repeat(8))
    score = coinrun.evaluate(lambda frames: [next(actions)] * len(frames), episodes=200, num_envs=200, **options)
    assert 0.6 < score.blind_solved == score.solved
    assert (score.game, score.distribution) == ("procgen", "same")


def test_the_preset_is_procgens_protocol():
    settings = coinrun.Settings(preset="procgen-easy")
    protocol = {"num_levels": 200, "start_level": 0, "total_timesteps": 25_000_000, "total_envs": 64, "num_steps": 256}
    protocol |= {"ppo_epochs": 3, "num_minibatches": 8, "learning_rate": 5e-4, "clip_range": 0.2, "gamma": 0.999}
    protocol |= {"gae_lambda": 0.95, "entropy_coeff": 0.01, "normalize_reward": 1, "architecture": "impala"}
    protocol |= {"lr_schedule": "constant", "clip_schedule": "constant", "distribution_mode": "easy"}
    assert {name: getattr(settings, name) for name in protocol} == protocol
    assert env_options(settings).level_set.seeds.tolist() == list(range(200))
    assert (unseen_options(settings).is_easy, unseen_options(settings).num_levels) == (True, 0)
    assert settings.replace(levels=[4, 5]).num_levels == 0


def test_the_wheel_and_its_folder_are_the_same_art_and_a_gap_is_named(procgen_art, tmp_path, monkeypatch):
    folder = tmp_path / "procgen" / "data" / "assets"
    if procgen_art.is_dir():
        shutil.copytree(procgen_art, folder)
    else:
        zipfile.ZipFile(procgen_art).extractall(tmp_path)
    assert load_art(folder).digest == load_art(procgen_art).digest
    monkeypatch.setenv("COINRUN_PROCGEN_ART", str(folder))
    frames = [started(3, art=art, distribution_mode="easy").observe() for art in (None, procgen_art, PACK)]
    assert (frames[0] == frames[1]).all() and (frames[0] != frames[2]).any()

    folder = folder.rename(tmp_path / "incomplete")
    (folder / "kenney" / "Items" / "coinGold.png").unlink()
    with pytest.raises(coinrun.ArtError, match=r"coinGold\.png"):
        started(3, art=folder)
    with pytest.raises(coinrun.ArtError, match="for the game procgen"):
        coinrun.Env("standard", art=procgen_art)


def test_a_file_that_is_no_wheel_is_named(tmp_path):
    (tmp_path / "procgen.whl").write_text("not found")
    with pytest.raises(coinrun.ArtError, match="neither an art folder nor an undamaged copy"):
        started(0, art=tmp_path / "procgen.whl")


@pytest.mark.parametrize(("game", "option"), [("procgen", "high_difficulty"), ("standard", "restrict_themes")])
def test_another_games_option_is_refused(game, option):
    with pytest.raises(coinrun.SettingsError, match=f"has no option {option}"):
        coinrun.Env(game, **{option: True})
