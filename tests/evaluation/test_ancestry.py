"""An agent's training levels are those of every run that it was warm-started from."""

import dataclasses

import pytest

import coinrun
from coinrun import enjoy
from coinrun.storage.checkpoint import write_checkpoint


@pytest.fixture(scope="module")
def grandchild(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    usual = coinrun.Settings(preset="symbolic-v2", total_envs=8, total_timesteps=512, time_limit=5, save_dir=folder)
    coinrun.train(usual.replace(run_id="a", num_levels=4000))
    coinrun.train(usual.replace(run_id="b", restore_id="a", levels=[7000, 9000]))
    coinrun.train(usual.replace(run_id="c", restore_id="b", start_level=5000, num_levels=5, stop_after=1))
    coinrun.train(coinrun.Settings(run_id="c", resume=True, save_dir=folder))
    return folder / "sav_c_0"


def score(path, levels):
    enjoy.main(["--restore-id", str(path), "--test-eval", "--test-distribution", "same", "--levels", levels])


@pytest.mark.parametrize("levels", ["0-199", "9000"])
@pytest.mark.slow
def test_an_ancestors_levels_are_not_unseen(grandchild, levels):
    with pytest.raises(coinrun.SettingsError, match="training levels of the run that it was warm-started from"):
        score(grandchild, levels)


def test_their_layouts_count_as_seen(grandchild):
    assert coinrun.evaluate(coinrun.load_agent(grandchild)).seen_layouts == pytest.approx(0.31, abs=0.04)


def test_a_file_that_does_not_say_is_said_not_to(grandchild, tmp_path, capsys):
    write_checkpoint(
        str(tmp_path / "old"), dataclasses.replace(coinrun.load_agent(grandchild)._checkpoint, ancestry=None)
    )
    score(tmp_path / "old", "0-199")
    printed = capsys.readouterr().out
    assert "could not be compared" in printed and "levels that its file does not name" in printed
    result = coinrun.evaluate(coinrun.load_agent(tmp_path / "old"), episodes=5)
    assert (result.knows_training_levels, result.seen_layouts) == (False, None)
