"""The networks and presets that checkpoints name, and that are no longer offered."""

import re

import numpy as np
import pytest

import coinrun
from coinrun import train_agent


def test_neither_the_help_nor_an_error_offers_them(capsys):
    with pytest.raises(SystemExit):
        train_agent.main(["--help"])
    offers = re.findall(r"--(?:preset|architecture) {(.*?)}", capsys.readouterr().out)
    for keyword in ("preset", "architecture"):
        with pytest.raises(coinrun.SettingsError) as refused:
            coinrun.Settings(**{keyword: "none"})
        offers.append(str(refused.value))
    offered = set(re.findall(r"[\w-]+", " ".join(offers)))
    assert offered > {"laptop-v2", "mlp-v2"}
    assert not offered & {"symbolic", "laptop", "mlp", "glance", "scout"}


@pytest.mark.slow
@pytest.mark.parametrize("chosen", [{"preset": "symbolic"}, {"preset": "laptop"}, {"architecture": "scout"}])
def test_they_still_train_and_open(chosen, tmp_path):
    tiny = {"total_envs": 2, "num_steps": 2, "num_minibatches": 1, "ppo_epochs": 1, "total_timesteps": 4}
    trained = coinrun.train(coinrun.Settings(**chosen, **tiny, save_dir=str(tmp_path), quiet=True))
    frames = np.full((2, *trained.observation_shape), 99, np.uint8)
    opened = coinrun.load_agent(tmp_path / "sav_tmp_0")
    np.testing.assert_array_equal(opened.predict(frames)[0], trained.predict(frames)[0])
