"""The Keras variables of a run: the network's, and then the method's own, in the same two vectors."""

import keras

from coinrun.errors import SettingsError, warn
from coinrun.nets.network import Network
from coinrun.nets.scope import Scope
from coinrun.nets.weights import Layout
from coinrun.ppo.method import Method

_USE_THE_SEED = "in a method, pass the seed that the hook is given to keras.random"


class Variables:
    def __init__(self, network: Network, method: Method) -> None:
        """The method has been built."""
        self._network, self._method = network, method
        self.layers = [network.model, *(held for held in _attributes(method) if isinstance(held, keras.Layer))]
        self._own = self._of_the_method()
        self.weights = Layout([*network.weights.variables, *(each for each in self._own if each.trainable)])
        self.statistics = Layout([*network.statistics.variables, *(each for each in self._own if not each.trainable)])
        self._trainable = self._is_trainable()
        for variable in network.model.trainable_variables:
            if variable not in network.weights:
                raise SettingsError(f"Method.build cannot add or unfreeze {variable.path}: do so in your own trunk")
        self.method_has_some = bool(self._own)

    def require_unchanged(self, hook: str) -> None:
        """The vectors' layout is compiled into every step."""
        now = self._is_trainable()
        for path, _ in sorted(now.items() ^ self._trainable.items()):
            raise SettingsError(f"a method's {hook} added, replaced, froze or unfroze {path[0]}; only build can do so")

    def require_accounted_for(self, scope: Scope, seed: keras.Variable) -> None:
        """Refuses what a compiled pass did to variables, if it would have no effect."""
        for variable in scope.assigned.values():
            if variable is seed or variable in self.statistics:
                continue
            if "seed" in variable.name:
                raise SettingsError(
                    f"a random layer, such as Dropout, would falsify PPO's ratio ({variable.path}); {_USE_THE_SEED}"
                )
            raise SettingsError(
                f"{variable.path} is assigned in compiled code, which only a non-trainable float of the network or "
                "of the method can be; assign weights in begin_update or end_update"
            )
        for variable in scope.strangers.values():
            if any(variable is own for own in self._own):
                raise SettingsError(f"a method's variables must be float32, and {variable.path} is {variable.dtype}")
        if untrained := [variable.path for variable in scope.strangers.values() if variable.trainable]:
            warn(f"{untrained[0]} is neither trained nor saved: make its layer an attribute of a Method, or freeze it")

    def _is_trainable(self) -> dict[tuple[str, int], bool]:
        variables = [*self._network.model.variables, *self._of_the_method()]
        return {(variable.path, id(variable)): variable.trainable for variable in variables}

    def _of_the_method(self) -> list[keras.Variable]:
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


def _attributes(method: Method) -> list[object]:
    """With what is in the lists and dicts among them, in the order of their names."""
    return keras.tree.flatten(dict(sorted(vars(method).items())))
