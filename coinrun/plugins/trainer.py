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
    """Runs and trains a method's own functions outside PPO's epochs. `Method.process` and `Method.learn` receive one.

    You pass data to `run` and `fit` as keyword arguments. Each is an array indexed by `[step, environment]`, or a list
    of such arrays that follow each other in time. Your function is compiled, and is called with a `Minibatch` whose
    `extras` hold rows of that data under the same keywords. It can also use the minibatch's `forward`, `heads`, `seed`
    and `clip_range`. Define the function in your method's class, not as a lambda.

    Under MPI, every rank must make the same calls to `fit` and `mean`.

    Example:
        from keras import ops

        import coinrun


        class ExtraValueEpochs(coinrun.Method):
            def learn(self, rollout, trainer):
                trainer.fit(self.value_error, epochs=2, observations=rollout.observations[:-1], returns=rollout.returns)

            def value_error(self, minibatch):
                values = minibatch.forward(minibatch.extras["observations"]).values
                return {"extra_value": ops.square(values - minibatch.extras["returns"])}


        settings = coinrun.Settings(preset="symbolic-v2", total_envs=8, total_timesteps=256)
        coinrun.train(settings, method=ExtraValueEpochs())
    """

    def __init__(self, _runner: Any) -> None:
        self._runner = _runner  # the trainer's MethodRunner

    @property
    def learning_rate(self) -> float:
        """PPO's current learning rate, after its schedule."""
        return self._runner.context.learning_rate

    @property
    def kept(self) -> dict[str, list[np.ndarray]]:
        """The data that `keep` has stored: a dict from each keyword to a list of arrays, oldest first."""
        kept = self._runner.state.kept
        return {name: [arrays[name] for arrays in kept] for name in (kept[0] if kept else ())}

    def advantages(
        self, rewards: np.ndarray, values: np.ndarray, endings: np.ndarray | None, gamma: float | None = None
    ) -> np.ndarray:
        """Computes generalised advantage estimates (GAE) with the run's lambda.

        Args:
            rewards: The rewards, indexed by `[step, environment]`.
            values: The value estimates, with one more step than the rewards.
            endings: An array that is not 0 where an episode ended. With None, returns run on across episodes.
            gamma: The discount factor, or None for the run's.

        Returns:
            The advantages, in the shape of the rewards.
        """
        ended = np.zeros(np.shape(rewards), bool) if endings is None else endings != 0
        return self._runner.advantages(rewards, values, ended, gamma)

    def mean(self, array: Any) -> np.ndarray:
        """Returns the elementwise mean of an array over the training ranks."""
        ranks = self._runner.context.ranks
        return ranks.comm.sum(np.asarray(array, float) * ranks.trains) / len(ranks.plan.trainers)

    def run(self, function: Callable[[Minibatch], Tensor], **data: Data) -> np.ndarray:
        """Applies a function to every sample, without training anything.

        Args:
            function: Takes a `Minibatch`, and returns one tensor with a row for each sample.
            **data: The arrays to apply it to. If one is named `observations` and the network is not recurrent, the
                minibatch also has the network's `features`, `logits`, `values` and `layers` for them.

        Returns:
            The results as a NumPy array, indexed by `[step, environment]`.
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
        """Takes gradient steps on a loss of your own.

        It trains every trainable variable that the loss reads. Each loss function has its own optimiser state, which is
        identified by the function's name.

        Args:
            loss: Takes a `Minibatch`, and returns a dict of named terms. The sum of their means is minimised, and each
                mean is logged.
            epochs: The number of epochs. Each one uses a random fraction `sample_share` of the data.
            minibatches: The number of minibatches in an epoch, or None for PPO's.
            learning_rate: The learning rate, or None for PPO's current one.
            **data: The arrays to train on.
        """
        if minibatches is not None:
            minibatches = whole_number("minibatches", minibatches, 1, 10**9)
        rate = self.learning_rate if learning_rate is None else real_number("learning_rate", learning_rate, 0, 1)
        self._runner.fit(loss, data, whole_number("epochs", epochs, 1, 10**6), minibatches, rate)

    def reset_optimizer(self, variable: Any, where: npt.ArrayLike = True) -> None:
        """Sets a variable's moment estimates to zero in every optimiser, for example after reinitialising some units.

        Under MPI, all ranks follow the first rank that changed anything, as they do when weights are assigned.

        Args:
            variable: A trainable variable of the network or of the method.
            where: A boolean mask of the entries to reset. It is broadcast to the variable's shape.
        """
        self._runner.reset_optimizer(variable, np.asarray(where))

    def keep(self, rollouts: int, **data: np.ndarray) -> None:
        """Stores copies of arrays in `kept` for later updates. They survive stopping and resuming the run.

        Args:
            rollouts: How many of the latest calls' arrays to keep. Older ones are dropped.
            **data: Arrays indexed by `[step, environment]`, under the same keywords in every call.
        """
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
