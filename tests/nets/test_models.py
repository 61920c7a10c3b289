"""Agents as Keras models, and as files that run elsewhere."""

import functools
import json
import sys
import zipfile

import numpy as np
import onnxruntime
import pytest

import coinrun
from coinrun import export
from tests import commands

slow = functools.partial(pytest.param, marks=pytest.mark.slow)
NETWORKS = [
    {"architecture": "nature"},
    slow({"architecture": "impala", "use_batch_norm": 1, "dropout": 0.1}),
    slow({"architecture": "mosaic", "frame_stack": 2, "use_black_white": 1}),
    slow({"architecture": "scout-v2"}),
    slow({"architecture": "glance-v2"}),
    slow({"architecture": "mlp-v2", "observation": "centred", "frame_stack": 2}),
    slow({"architecture": "nature", "use_lstm": 1}),
    slow({"architecture": "thumbnail", "use_gated_memory": 1}),
    slow({"architecture": "nearby", "observation": "centred", "game_type": "maze", "frame_stack": 2}),
]
_RUN_KERAS_FILE = """
import sys
sys.modules["coinrun"] = None
import keras, numpy as np
inputs = list(np.load("inputs.npz").values())
np.savez("outputs.npz", *keras.saving.load_model("agent.keras")(inputs if len(inputs) > 1 else inputs[0]))
"""


def inputs_for(agent, count):
    rng = np.random.default_rng(count)
    inputs = {"observations": rng.integers(256, size=(count, *agent.observation_shape), dtype=np.uint8)}
    if agent.recurrent:
        state = rng.random((count, agent.model.inputs[1].shape[1]), np.float32)
        inputs |= {"state": state, "starts": np.float32(np.arange(count) % 2)}
    if agent.settings.use_gated_memory:
        inputs["last_actions"] = rng.integers(7, size=count, dtype=np.int32)
    return inputs


def assert_agree(found, expected):
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)


@pytest.mark.parametrize("network", NETWORKS, ids=str)
def test_the_model_and_its_files_give_the_agents_logits_without_this_package(network, tiny, tmp_path, capsys):
    agent = coinrun.train(tiny(**network, total_timesteps=32))
    inputs = inputs_for(agent, 3)
    expected = agent.predict(*inputs.values())
    assert_agree(agent.model(tuple(inputs.values()) if agent.recurrent else inputs["observations"]), expected)

    for name in ("agent.keras", "agent.onnx"):
        export.main(["--restore-id", "tmp", "--save-dir", str(tmp_path), "--out", str(tmp_path / name)])
    np.savez(tmp_path / "inputs.npz", **inputs)
    commands.run_line([sys.executable, "-c", _RUN_KERAS_FILE], cwd=tmp_path)
    assert_agree(np.load(tmp_path / "outputs.npz").values(), expected)
    session = onnxruntime.InferenceSession(tmp_path / "agent.onnx")
    for count in (1, 3):
        inputs = inputs_for(agent, count)
        assert_agree(session.run(None, inputs), agent.predict(*inputs.values()))
    about = session.get_modelmeta().custom_metadata_map
    assert ", ".join(output.name for output in session.get_outputs()) == about["outputs"]
    assert about["frames"].startswith("2 frames" if "frame_stack" in network else "one")
    assert ("grey" in about["frames"]) == ("use_black_white" in network)
    assert about["frames"] in capsys.readouterr().out
    assert json.loads(zipfile.Path(tmp_path / "agent.keras", "coinrun.json").read_text()) == about
    assert eval(about["game"]).observation_space.shape[:-1] == agent.observation_shape[:-1]


def test_a_change_to_the_model_reaches_the_agent_its_file_and_the_label_of_its_score(tiny, frames, tmp_path):
    agent = coinrun.train(tiny(total_timesteps=32, time_limit=3))
    agent.model.get_layer("logits").bias.assign([0, 0, 0, 0, 0, 50, 0])
    agent.save(tmp_path / "edited")
    loaded = coinrun.load_agent(tmp_path / "edited")
    assert agent.predict(frames)[0].argmax(axis=1).tolist() == [5] * 8
    np.testing.assert_equal(loaded.predict(frames), agent.predict(frames))
    assert coinrun.evaluate(loaded, episodes=2).distribution == "other"


def test_the_impala_builder_takes_widths_and_global_pooling(tiny):
    assert coinrun.impala().count_params() == 622_144
    network = functools.partial(coinrun.impala, (4, 8), global_pooling=True, units=16)
    assert network().get_layer("last_dense").kernel.shape == (8, 16)
    agent = coinrun.train(tiny(total_timesteps=32), network=network)
    assert agent.model.count_params() == network().count_params() + 17 * 8


def test_another_kind_of_file_is_refused():
    assert "must end in .keras or .onnx" in commands.refusal("coinrun.export", "--pretrained", "--out", "a.pt")
