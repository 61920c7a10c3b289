"""An agent's Keras model as a file that runs without this package."""

import contextlib
import importlib.util
import io
import tempfile
import warnings
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from coinrun.cluster.frameworks import quietly
from coinrun.errors import SettingsError
from coinrun.storage import files

if TYPE_CHECKING:
    import keras

_OPSET = 17


def export_format(url: str) -> str:
    """The file's suffix, if it can be written here."""
    suffix = PurePosixPath(url).suffix.lower()
    if suffix not in (".keras", ".onnx"):
        raise SettingsError(f"--out must end in .keras or .onnx, not {url!r}")
    if suffix == ".onnx" and not all(map(importlib.util.find_spec, ("tensorflow", "tf2onnx"))):
        raise SettingsError("an ONNX file needs TensorFlow and the extra onnx: pip install '.[onnx]'")
    return suffix


def export_model(model: "keras.Model", url: str) -> None:
    files.write(url, _as_onnx(model) if export_format(url) == ".onnx" else _as_keras(model))


def _as_keras(model: "keras.Model") -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "agent.keras")
        model.save(path)
        return path.read_bytes()


def _as_onnx(model: "keras.Model") -> bytes:
    """Keras's own export numbers the outputs, where this names them."""
    import tensorflow as tf

    def run(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = model(inputs if len(inputs) > 1 else inputs[0])
        return dict(zip(("logits", "values", "next_state"), outputs, strict=False))

    signature = [tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name) for tensor in model.inputs]
    with quietly(), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import tf2onnx

        graph, _ = tf2onnx.convert.from_function(tf.function(run, autograph=False), signature, opset=_OPSET)
    return graph.SerializeToString()
