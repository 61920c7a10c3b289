"""Loading an agent, with its method if that has a say in how it plays."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from coinrun.env.overrides import overrides
from coinrun.errors import SettingsError, naming_what_to_install
from coinrun.nets.agent import Agent, MakeTrunk, agent_of
from coinrun.plugins.method import Method
from coinrun.settings.catalogue import METHODS, pretrained_path
from coinrun.settings.settings import DEFAULT_SAVE_DIR, NO_METHOD
from coinrun.settings.user_code import same_name
from coinrun.storage.folder import find_checkpoint
from coinrun.storage.restoring import trained_settings
from coinrun.training.hooks import Hooks
from coinrun.training.provenance import with_method, with_names

if TYPE_CHECKING:
    from coinrun.plugins.variables import Variables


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
    from coinrun.plugins.variables import Variables  # imports Keras

    hooks = Hooks(method=method if isinstance(method, Method) else None)
    built = with_method(trained.replace(method=named or trained.method, method_options=trained.method_options), hooks)
    assert built.method
    agent._play = method_play(built.method, Variables(trained, agent._network, built.method))
    return agent


def method_play(method: Method, variables: "Variables") -> Callable[[Agent], Any] | None:
    """A function that gives the variables an agent's values, and returns the method's `play`."""

    def play_of(agent: Agent) -> Any:
        variables.load(agent._checkpoint)
        agent._network.assign(*agent._vectors)
        return method.play

    return play_of if overrides(method, Method, "play") else None
