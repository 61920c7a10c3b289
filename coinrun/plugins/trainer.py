"""What the trainer does for a method: running and fitting its functions, and keeping its data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from coinrun.cluster import host
from coinrun.env.checks import real_number, whole_number
from coinrun.errors import SettingsError, TrainingError
from coinrun.nets.backend import Tensor
from coinrun.plugins.method import Minibatch
from coinrun.plugins.rollout import by_step

Data = np.ndarray | Sequence[np.ndarray]  # by [step, environment], or a list of those, which follow each other in time
KeptRollouts = tuple[dict[str, np.ndarray], ...]


class Trainer:
    """Given to `Method.process` and `Method.learn`. Every rank must make the same calls to `fit` and `mean`.

    Data are keywords, each an array by [step, environment] or a list of them. The functions are compiled, and take a
    `Minibatch` that has the rows under their keywords in `extras`, and `forward`, `heads`, `seed` and `clip_range`.
    """

    def __init__(self, _runner: Any) -> None:
        self._runner = _runner  # the trainer's MethodRunner

    @property
    def learning_rate(self) -> float:
        """PPO's, as it is now."""
        return self._runner.context.learning_rate

    @property
    def kept(self) -> dict[str, list[np.ndarray]]:
        """For each keyword of `keep`, a list of its arrays, oldest first."""
        kept = self._runner.state.kept
        return {name: [arrays[name] for arrays in kept] for name in (kept[0] if kept else ())}

    def advantages(
        self, rewards: np.ndarray, values: np.ndarray, endings: np.ndarray | None, gamma: float | None = None
    ) -> np.ndarray:
        """GAE with the run's lambda, and its gamma unless another is given. Without `endings`, nothing cuts it."""
        ended = np.zeros(np.shape(rewards), bool) if endings is None else endings != 0
        return self._runner.advantages(rewards, values, ended, gamma)

    def mean(self, array: Any) -> np.ndarray:
        """The mean over the training ranks."""
        ranks = self._runner.context.ranks
        return ranks.comm.sum(np.asarray(array, float) * ranks.trains) / len(ranks.plan.trainers)

    def run(self, function: Callable[[Minibatch], Tensor], **data: Data) -> np.ndarray:
        """The function's result for each sample, by [step, environment].

        Given `observations`, its minibatch has the network's `features`, `logits`, `values` and `layers` for them.
        """
        return self._runner.run(function, data)

    def fit(
        self,
        loss: Callable[[Minibatch], Mapping[str, Tensor]],
        *,
        epochs: int = 1,
        minibatches: int | None = None,
        learning_rate: float | None = None,
        **data: Data,
    ) -> None:
        """Takes gradient steps on the sum of the named terms' means, which are logged.

        It trains the variables that `loss` reads, with an optimiser that belongs to its name. The number of
        minibatches in an epoch and the rate are PPO's unless given. An epoch takes `sample_share` of the data.
        """
        if minibatches is not None:
            minibatches = whole_number("minibatches", minibatches, 1, 10**9)
        rate = self.learning_rate if learning_rate is None else real_number("learning_rate", learning_rate, 0, 1)
        self._runner.fit(loss, data, whole_number("epochs", epochs, 1, 10**6), minibatches, rate)

    def reset_optimizer(self, variable: Any, where: npt.ArrayLike = True) -> None:
        """Sets the moments of a trainable variable to zero in every optimiser, `where` a mask that broadcasts is true.

        As with assigned weights, all ranks follow the first rank that changed anything.
        """
        self._runner.reset_optimizer(variable, np.asarray(where))

    def keep(self, rollouts: int, **data: np.ndarray) -> None:
        """Adds copies of the arrays to `kept`, which holds the latest `rollouts` and outlives a pause."""
        arrays = {name: by_step(name, array).copy() for name, array in data.items()}
        if not arrays or arrays.keys() != (self.kept or arrays).keys():
            raise SettingsError(
                f"trainer.keep needs at least one array, and the same names each time: {', '.join(self.kept)}"
            )
        kept = self._runner.state.kept
        room = whole_number("rollouts", rollouts, 1, 10**6) - len(kept)
        needed = self._runner.context.ranks.comm.local_size * room * sum(array.nbytes for array in arrays.values())
        if not kept and (free := host.available_memory()) is not None and needed > free:
            raise TrainingError(
                f"the {rollouts} rollouts that the method keeps would need {needed / 1e9:,.1f} GB of memory, and "
                f"this host has {free / 1e9:,.1f} GB free: have it keep fewer, or lower --num-envs or --num-steps"
            )
        for array in arrays.values():
            array.flags.writeable = False  # each is saved only once
        self._runner.state = self._runner.state.replace(kept=(*kept, arrays)[-rollouts:])

    def forget(self) -> None:
        """Empties `kept`."""
        self._runner.state = self._runner.state.replace(kept=())
