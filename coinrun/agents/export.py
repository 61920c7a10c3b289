"""An agent's Keras model as a file that runs without this package."""

import contextlib
import importlib.util
import io
import json
import tempfile
import warnings
import zipfile
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from coinrun import files
from coinrun.cluster.frameworks import quietly
from coinrun.errors import SettingsError
from coinrun.settings.settings import DEFAULTS, FLAGS, env_options

if TYPE_CHECKING:
    import keras

    from coinrun.agents.agent import Agent

_OPSET = 17
_OUTPUTS = ("logits", "values", "next_state")


def export_format(url: str) -> str:
    """The file's suffix, if it can be written here."""
    suffix = PurePosixPath(url).suffix.lower()
    if suffix not in (".keras", ".onnx"):
        raise SettingsError(f"--out must end in .keras or .onnx, not {url!r}")
    if suffix == ".onnx" and not all(map(importlib.util.find_spec, ("tensorflow", "tf2onnx"))):
        raise SettingsError("an ONNX file needs TensorFlow and the extra onnx: pip install '.[onnx]'")
    return suffix


def describe(agent: "Agent") -> dict[str, str]:
    """How to feed the model and read its outputs, which their shapes alone do not say."""
    settings, options = agent.settings, env_options(agent.settings)
    keywords = {"observation": settings.observation}
    if options.has_pixels:
        keywords |= {key: getattr(settings, key) for key, flag in FLAGS.items() if flag.pixels_only and key != "looks"}
        keywords = {key: value for key, value in keywords.items() if value != DEFAULTS[key] and key != "paint_vel_info"}
        keywords["paint_velocity"] = options.paints_velocity  # type: ignore[assignment]
    frame = "RGB" if options.has_pixels else "of symbols"
    if settings.use_black_white:
        frame = "grey, the mean of R, G and B rounded down"
    stack = f"{settings.frame_stack} frames on the last axis, newest last, with zeros before an episode's start; each"
    value = f"the discounted return, times {settings.reward_scale:g}"
    use = "they are Q-values, so play the largest" if settings.method == "pqn" else "sample from their softmax"
    about = {
        "inputs": f"observations: uint8 (n, {', '.join(map(str, agent.observation_shape))})",
        "frames": f"{stack if settings.frame_stack > 1 else 'one,'} {frame}",
        "game": f"coinrun.Env({options.game!r}{''.join(f', {key}={value!r}' for key, value in keywords.items())})",
        "outputs": "logits, values",
        "logits": f"{use}; the actions are {', '.join(options.action_names)}",
        "values": "normalised, so not in the game's reward" if settings.normalize_reward else value,
    }
    if method := (agent._checkpoint.provenance or {}).get("play"):
        about["caution"] = f"this is the network alone, and the agent is scored through the play of {method}"
    if agent.recurrent:
        about["inputs"] += (
            f"; state: float32 (n, {agent.model.inputs[1].shape[1]}), zeros and then next_state; "
            "starts: float32 (n,), 1 where an episode begins"
        )
        if settings.use_gated_memory:
            about["inputs"] += "; last_actions: int32 (n,), those that led to these observations, or 0 at a start"
        about["outputs"] += ", next_state"
    if options.has_pixels and options.traits.has_art:
        about["art"] = (agent._checkpoint.art or {"name": "classic"})["name"]
    return about


def export_model(model: "keras.Model", about: dict[str, str], url: str) -> None:
    files.write(url, (_as_onnx if export_format(url) == ".onnx" else _as_keras)(model, about))


def _as_keras(model: "keras.Model", about: dict[str, str]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "agent.keras")
        model.save(path)
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("coinrun.json", json.dumps(about, indent=1))
        return path.read_bytes()


def _as_onnx(model: "keras.Model", about: dict[str, str]) -> bytes:
    """Keras's own export numbers the outputs, where this names them."""
    import tensorflow as tf

    def run(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = model(inputs if len(inputs) > 1 else inputs[0])
        return dict(zip(_OUTPUTS, outputs, strict=False))

    signature = [tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name) for tensor in model.inputs]
    with quietly(), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import tf2onnx

        graph, _ = tf2onnx.convert.from_function(tf.function(run, autograph=False), signature, opset=_OPSET)
    graph.graph.output.sort(key=lambda output: _OUTPUTS.index(output.name))  # TensorFlow sorts them by name
    for key, text in about.items():
        graph.metadata_props.add(key=key, value=text)
    return graph.SerializeToString()
