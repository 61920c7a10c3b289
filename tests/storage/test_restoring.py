import dataclasses
import shutil

import pytest
from PIL import Image

from coinrun import ArtError, CheckpointError, Settings, SettingsError
from coinrun.env.art.folders import PACK, load_art
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import recorded_args, recorded_art, restored_settings, resumed_settings

pytestmark = pytest.mark.filterwarnings("error::coinrun.CoinRunWarning")


def checkpoint_of(**keywords):
    settings = Settings(**keywords)
    return Checkpoint(recorded_args(settings), [], art=recorded_art(load_art(settings.art)), source="sav_x_0")


def restore(checkpoint, **keywords):
    return restored_settings(Settings(**keywords), checkpoint)


def test_restore_takes_levels_observation_and_network_but_not_the_optimiser():
    kept = {
        "num_levels": 5,
        "set_seed": 2,
        "high_difficulty": True,
        "looks": "train",
        "frame_stack": 2,
        "use_lstm": 1,
        "dropout": 0.1,
    }
    settings = restore(checkpoint_of(**kept, gamma=0.5, epsilon_greedy=0.3, seed=4))
    assert {keyword: getattr(settings, keyword) for keyword in kept} == kept
    assert (settings.gamma, settings.epsilon_greedy, settings.seed) == (0.999, 0, None)


def test_a_given_flag_wins_or_is_refused_if_the_weights_cannot_fit():
    checkpoint = checkpoint_of(levels=[4, 8])
    assert restore(checkpoint, num_levels=0).levels is None
    assert restore(checkpoint_of(num_levels=9), levels="3").num_levels == 0
    with pytest.raises(SettingsError, match=r"--architecture nature \(it has impala\)"):
        restore(checkpoint, architecture="nature")


def test_resume_names_every_contradiction_and_lets_the_rest_change():
    checkpoint = checkpoint_of(num_levels=5, seed=1, gamma=0.9)
    with pytest.raises(SettingsError, match=r"--num-levels 6 \(it has 5\), --gamma 0.999 \(it has 0.9\)"):
        resumed_settings(Settings(num_levels=6, gamma=0.999), checkpoint)
    settings = resumed_settings(Settings(num_levels=5, save_interval=3), checkpoint)
    assert (settings.seed, settings.gamma, settings.save_interval) == (1, 0.9, 3)


def test_a_2018_colour_frame_stack_is_refused_with_the_reason():
    old = Checkpoint({"frame_stack": 4, "game_type": "maze"}, [], version=0)
    with pytest.raises(CheckpointError, match="one channel"):
        restore(old)
    assert restore(dataclasses.replace(old, args=old.args | {"use_black_white": 1})).frame_stack == 4


def test_a_checkpoints_art_is_found_again_or_asked_for(tmp_path):
    folder = shutil.copytree(PACK, tmp_path / "mine")
    Image.new("RGBA", (128, 128), "red").save(folder / "tiles" / "coin.png")
    checkpoint = checkpoint_of(art=folder)
    assert restore(checkpoint).art == str(folder)

    moved = folder.rename(tmp_path / "moved")
    gone = dataclasses.replace(checkpoint, art=checkpoint.art | {"path": str(tmp_path / "gone")})
    with pytest.raises(ArtError, match="--art"):
        restore(gone)
    assert restore(gone, art=moved).art == str(moved)
    with pytest.warns(UserWarning, match=checkpoint.art["digest"]):
        restored_settings(Settings(art=PACK), gone)
