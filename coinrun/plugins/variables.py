"""The Keras variables of a run: the network's, and then the method's own, in the same two vectors."""

import keras
import numpy as np

from coinrun.env.overrides import overrides
from coinrun.env.true_state import PARTS
from coinrun.errors import CheckpointError, SettingsError, warn
from coinrun.nets import models
from coinrun.nets.backend import Tensor
from coinrun.nets.network import Network
from coinrun.nets.scope import Scope
from coinrun.nets.weights import Layout
from coinrun.plugins.method import Method
from coinrun.settings.settings import Settings
from coinrun.storage.checkpoint import Checkpoint

_USE_THE_SEED = "in a method, pass the seed that the hook is given to keras.random"
_REQUESTS = ("next_observations", *PARTS, *(f"next_{part}" for part in PARTS))


class Variables:
    def __init__(self, settings: Settings, network: Network, method: Method) -> None:
        """Builds the method, which may change the weights that the network's model holds."""
        with models.seeded((settings.seed or 0) + 1):  # or it would start as a custom trunk does
            method.build(settings, network.model)
            self.seed = keras.random.SeedGenerator(0)  # for the method's compiled hooks
        self._network, self._method = network, method
        _require_usable_hooks(settings, network, method)
        self.layers = [network.model, *(held for held in _attributes(method) if isinstance(held, keras.Layer))]
        self._own = self._find_the_methods()
        self.weights = Layout([*network.weights.variables, *(each for each in self._own if each.trainable)])
        self.statistics = Layout([*network.statistics.variables, *(each for each in self._own if not each.trainable)])
        self._trainable = self._is_trainable()
        for variable in network.model.trainable_variables:
            if variable not in network.weights:
                raise SettingsError(f"Method.build cannot add or unfreeze {variable.path}: do so in your own trunk")
        # In the order of a checkpoint's `method_weights`.
        self.of_the_method = [
            *self.weights.variables[len(network.weights.variables) :],
            *self.statistics.variables[len(network.statistics.variables) :],
        ]

    def fits(self, method_weights: list[np.ndarray]) -> bool:
        return [array.shape for array in method_weights] == [tuple(each.shape) for each in self.of_the_method]

    def load(self, checkpoint: Checkpoint) -> None:
        """Gives the method's variables the checkpoint's values."""
        if not self.fits(checkpoint.method_weights):
            raise CheckpointError(f"the method's variables no longer have the shapes of those in {checkpoint.source}")
        for variable, array in zip(self.of_the_method, checkpoint.method_weights, strict=True):
            variable.assign(array)

    def stored(self, weights: Tensor, statistics: Tensor) -> dict[str, list[np.ndarray]]:
        """The two vectors as the fields of a checkpoint."""
        weights, statistics = np.asarray(weights), np.asarray(statistics)
        arrays = self.weights.by_id(weights) | self.statistics.by_id(statistics)
        own = [arrays[id(variable)] for variable in self.of_the_method]
        return self._network.stored(weights, statistics) | {"method_weights": own}

    def require_unchanged(self, hook: str) -> None:
        """The vectors' layout is compiled into every step."""
        now = self._is_trainable()
        for path, _ in sorted(now.items() ^ self._trainable.items()):
            raise SettingsError(f"a method's {hook} added, replaced, froze or unfroze {path[0]}; only build can do so")

    def require_accounted_for(self, scope: Scope) -> None:
        """Refuses what a compiled pass did to variables, if it would have no effect."""
        for variable in scope.assigned.values():
            if variable is self.seed.state or variable in self.statistics:
                continue
            if "seed" in variable.name:
                raise SettingsError(
                    f"a random layer, other than a trunk's Dropout, would make PPO's ratio compare two different "
                    f"networks ({variable.path}); {_USE_THE_SEED}"
                )
            raise SettingsError(
                f"{variable.path} is assigned in compiled code, where only a non-trainable float variable of the "
                "network or of the method may be assigned; assign weights in begin_update or end_update"
            )
        for variable in scope.untracked.values():
            if any(variable is own for own in self._own):
                raise SettingsError(f"a method's variables must be float32, and {variable.path} is {variable.dtype}")
        if untrained := [variable.path for variable in scope.untracked.values() if variable.trainable]:
            warn(f"{untrained[0]} is neither trained nor saved: make its layer an attribute of a Method, or freeze it")

    def _is_trainable(self) -> dict[tuple[str, int], bool]:
        variables = [*self._network.model.variables, *self._find_the_methods()]
        return {(variable.path, id(variable)): variable.trainable for variable in variables}

    def _find_the_methods(self) -> list[keras.Variable]:
        found = []
        for held in _attributes(self._method):
            if isinstance(held, keras.Layer):
                if not held.built:
                    raise SettingsError(f"the method's layer {held.name} has no weights yet: build it in Method.build")
                found += held.variables
            elif isinstance(held, keras.Variable):
                if held.dtype != "float32":
                    raise SettingsError(f"a method's variables must be float32, and {held.path} is {held.dtype}")
                found.append(held)
        of_the_network = {*map(id, self._network.model.variables)}
        return [variable for variable in found if id(variable) not in of_the_network]


def _require_usable_hooks(settings: Settings, network: Network, method: Method) -> None:
    if isinstance(method.requests, str) or not set(method.requests) <= set(_REQUESTS):
        raise SettingsError(f"a method's requests must be a tuple of {', '.join(_REQUESTS)}, not {method.requests!r}")
    if settings.ppo_epochs:
        return
    if not any(overrides(method, Method, hook) for hook in ("process", "learn")):
        raise SettingsError("--ppo-epochs 0 leaves all learning to a method, so it needs one that overrides learn")
    if idle := [hook for hook in ("change", "loss") if overrides(method, Method, hook)]:
        raise SettingsError(
            f"the method's {idle[0]} hook changes PPO's epochs, so it would have no effect with --ppo-epochs 0"
        )
    if network.statistics.size:
        raise SettingsError(
            "this network has running statistics, as in batch norm, which only PPO's epochs update, so it cannot have "
            "--ppo-epochs 0"
        )


def _attributes(method: Method) -> list[object]:
    """With what is in the lists and dicts among them, in the order of their names."""
    return keras.tree.flatten(dict(sorted(vars(method).items())))
