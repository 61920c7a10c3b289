"""What crosses between the host and the device, counted on gpu-on-cpu."""

import collections
import copy

import keras
import numpy as np
import pytest
from keras import ops

import coinrun
from coinrun.plugins.rollout import DeviceArray
from coinrun.ppo.fit import Loss
from coinrun.ppo.frames import DeviceFrames
from tests.training.test_hooks import dense_trunk

ENVS, STEPS, FRAME = 4, 8, 64 * 64 * 3
WEIGHTS = (12 + 1) * 4 + (4 + 1) * (7 + 1)  # of `dense_trunk` and the heads


@pytest.fixture
def events(backend, monkeypatch):
    """Each upload and fetch with its number of elements, and each gradient step, in order.

    Tensors are sealed in boxes, so the trainer cannot read one without it being noticed.
    """
    found, kind = [], type(backend)

    class Box:
        def __init__(self, tensor):
            self.tensor, self.shape, self.dtype = tensor, tuple(tensor.shape), tensor.dtype

        def __array__(self, dtype=None, copy=None):
            found.append(("fetch", int(np.prod(self.shape))))
            return np.asarray(self.tensor, dtype)

    def opened(leaf):
        if isinstance(leaf, np.ndarray):
            found.append(("upload", leaf.size))
        return leaf.tensor if isinstance(leaf, Box) else leaf

    def on_the_device(function):
        def boxed(*arguments):
            results = function(*keras.tree.map_structure(opened, arguments))
            return keras.tree.map_structure(lambda result: result if result is None else Box(result), results)

        return boxed

    def unboxing(function):
        return lambda *arguments: function(*keras.tree.map_structure(lambda it: getattr(it, "tensor", it), arguments))

    compile_, buffer, step, cast = kind.compile, kind.buffer, Loss.step, ops.cast
    monkeypatch.setattr(kind, "compile", lambda *arguments: on_the_device(compile_(*arguments)))
    monkeypatch.setattr(kind, "specialise", lambda backend, compiled, *arguments: compiled)
    monkeypatch.setattr(kind, "buffer", lambda *arguments: Box(buffer(*arguments)))
    monkeypatch.setattr(kind, "place", on_the_device(kind.place))
    monkeypatch.setattr(kind, "write", on_the_device(kind.write))
    monkeypatch.setattr(kind, "trace", unboxing(kind.trace))
    monkeypatch.setattr(ops, "cast", lambda x, dtype: cast(x.tensor if isinstance(x, Box) else x, dtype))
    monkeypatch.setattr(Loss, "step", lambda *arguments: found.append(("step", 1)) or step(*arguments))
    return found


def second_update(events, settings, method=None):
    marks = []
    coinrun.train(settings, network=dense_trunk, method=method, callbacks=[lambda update: marks.append(len(events))])
    return events[marks[0] : marks[1]]


def large(events):
    """The frames, and whatever is as large as the weights."""
    return collections.Counter(event for event in events if event[1] >= WEIGHTS)


def test_each_frame_is_uploaded_once_and_nothing_waits_between_minibatches(events, tiny):
    update = second_update(events, tiny(device="gpu-on-cpu", ppo_epochs=2, save_interval=0))
    assert large(update) == {("upload", ENVS // 2 * FRAME): 2 * STEPS}  # by two groups
    kinds = "".join(kind[0] for kind, _ in update)
    assert kinds.count("s") == 4 and "f" not in kinds[kinds.index("s") : kinds.rindex("s")]
    assert kinds.count("f") == 2 * (STEPS + 1) + 2  # each group's logits, the loss terms, and whether all is finite
    assert large(events)["fetch", WEIGHTS] == 1  # for the one save


class Critic(coinrun.Method):
    def __init__(self, reads=False):
        self.reads = reads

    def process(self, rollout, trainer):
        if self.reads:
            assert rollout.observations[0].shape == rollout.observations[1:][-1].shape == (ENVS, 64, 64, 3)
        values = trainer.run(self.value, frames=rollout.observations)
        return rollout.replace(values=values, extras={"next": rollout.observations[1:]})

    def loss(self, minibatch):
        return {"next": minibatch.forward(minibatch.extras["next"]).values}

    def learn(self, rollout, trainer):
        trainer.fit(self.error, frames=rollout.observations[:-1], returns=rollout.returns)

    def value(self, minibatch):
        return minibatch.forward(minibatch.extras["frames"]).values

    def error(self, minibatch):
        return {"error": ops.square(self.value(minibatch) - minibatch.extras["returns"])}


@pytest.mark.parametrize("reads", [False, True])
def test_a_method_learns_from_frames_where_they_lie_and_fetches_them_only_to_read_them(reads, events, tiny):
    update = second_update(events, tiny(device="gpu-on-cpu", env_groups=1, save_interval=0), Critic(reads))
    fetched = {("fetch", (STEPS + 1) * ENVS * FRAME): 1} if reads else {}
    assert large(update) == {("upload", ENVS * FRAME): STEPS} | fetched


def test_frames_that_stay_on_the_device_teach_what_those_on_the_host_do(tiny):
    on_host, on_device = (
        coinrun.train(tiny(device=device, env_groups=1, run_id=device), network=dense_trunk, method=Critic())
        for device in ("cpu", "gpu-on-cpu")
    )
    for found, expected in zip(on_device._checkpoint.weights, on_host._checkpoint.weights, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_frames_on_the_device_read_as_an_array_does():
    array = np.arange(60, dtype=np.uint8).reshape(5, 3, 4)
    frames = DeviceArray(array.reshape(15, 4), array.shape)
    for read in (
        lambda x: x[1:][:-1],
        lambda x: x[-1],
        lambda x: x[::2],
        lambda x: x[3:1],
        lambda x: x[1:, ..., -1:] / 255,
        lambda x: x[2:].mean(axis=0) - x[:1],
        lambda x: np.concatenate([x[3:], x[:1].copy()]),
        lambda x: copy.deepcopy(x[1:2]),
        list,
    ):
        np.testing.assert_array_equal(read(frames), read(array), strict=True)


def test_drawing_over_frames_that_may_still_be_uploading_is_caught(tiny, monkeypatch):
    monkeypatch.setattr(DeviceFrames, "target", lambda self, step, columns: self._drawn[columns])
    with pytest.raises(AssertionError, match="could still have been reading"):
        coinrun.train(tiny(device="gpu-on-cpu"), network=dense_trunk)
