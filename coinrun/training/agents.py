"""Loading an agent, with its method if that has a say in how it plays."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from coinrun.env.overrides import overrides
from coinrun.errors import CheckpointError, SettingsError, naming_what_to_install
from coinrun.nets.agent import Agent, MakeTrunk, agent_of
from coinrun.ppo.hooks import Hooks
from coinrun.ppo.method import Method
from coinrun.settings.catalogue import METHODS, pretrained_path
from coinrun.settings.settings import DEFAULT_SAVE_DIR, NO_METHOD
from coinrun.settings.user_code import same_name
from coinrun.storage.folder import find_checkpoint
from coinrun.storage.restoring import trained_settings
from coinrun.training.provenance import with_method, with_names

if TYPE_CHECKING:
    from coinrun.nets.network import Network
    from coinrun.ppo.variables import Variables


@naming_what_to_install()
def load_agent(
    path: str | os.PathLike[str],
    *,
    network: MakeTrunk | str | None = None,
    method: Method | str | None = None,
    backend: str | None = None,
    device: str = "auto",
) -> Agent:
    """The agent in a checkpoint file or URL, ours or from 2018. Loading one cannot run code.

    A run with a custom trunk needs it again as `network`: the function, or its name as "module:function". So
    does a `method` of your own, if it overrides `play`.
    """
    checkpoint = find_checkpoint(os.fspath(path), DEFAULT_SAVE_DIR)
    return with_its_method(agent_of(checkpoint, network, backend, device), method)


def pretrained(name: str = "standard", *, backend: str | None = None, device: str = "auto") -> Agent:
    """An agent that comes with CoinRun. docs/results.md says how each was made."""
    return load_agent(pretrained_path(name), backend=backend, device=device)


def with_its_method(agent: Agent, method: Method | str | None) -> Agent:
    """A built-in method is found by its name. Any other has to be given, as a checkpoint cannot import code."""
    checkpoint, trained = agent._checkpoint, trained_settings(agent._checkpoint)
    method = None if method == NO_METHOD else method
    named = with_names(trained, Hooks(method=method)).method if isinstance(method, Method) else method
    if named and not same_name(named, trained.method):
        raise SettingsError(f"{checkpoint.source} was trained with the method {trained.method}, not {named}")
    if "play" not in (checkpoint.provenance or {}) or not (method or trained.method in METHODS):
        return agent
    from coinrun.ppo.objective import Objective  # imports Keras

    hooks = Hooks(method=method if isinstance(method, Method) else None)
    built = with_method(trained.replace(method=named or trained.method, method_options=trained.method_options), hooks)
    network = agent._network
    agent._play = method_play(built.method, Objective(trained, network, built.method, None).variables, network)
    return agent


def method_play(method: Method | None, variables: "Variables", network: "Network") -> Callable[[Agent], Any] | None:
    """A function that gives the variables an agent's values, and returns the method's `play`."""
    if method is None or not overrides(method, Method, "play"):
        return None
    own = [*variables.weights.variables[len(network.weights.shapes) :]]
    own += variables.statistics.variables[len(network.statistics.shapes) :]

    def seated(agent: Agent) -> Any:
        arrays = agent._checkpoint.method_weights
        if [array.shape for array in arrays] != [tuple(variable.shape) for variable in own]:
            raise CheckpointError(
                f"the method's variables no longer have the shapes of those in {agent._checkpoint.source}"
            )
        network.assign(*agent._vectors)
        for variable, array in zip(own, arrays, strict=True):
            variable.assign(array)
        return method.play

    return seated
