"""From a checkpoint to an agent, with its method if that has a say in how it plays."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from coinrun.agents.agent import Agent
from coinrun.cluster.communicator import Communicator
from coinrun.env.overrides import overrides
from coinrun.errors import SettingsError, naming_what_to_install
from coinrun.nets.backend import open_backend
from coinrun.plugins.construction import make_method, naming
from coinrun.plugins.method import Method
from coinrun.settings.catalogue import METHODS, pretrained_path
from coinrun.settings.settings import DEFAULT_SAVE_DIR, NO_METHOD, ON_THE_CPU, Settings, observation_shape, save_folder
from coinrun.settings.user_code import import_named, same_name
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import find_checkpoint
from coinrun.storage.restoring import require_trunk, trained_art_folder, trained_settings

if TYPE_CHECKING:
    from coinrun.nets.network import Network
    from coinrun.plugins.variables import Variables

MakeTrunk = Callable[[], Any]


@naming_what_to_install()
def load_agent(
    path: str | os.PathLike[str],
    *,
    network: MakeTrunk | str | None = None,
    method: Method | str | None = None,
    backend: str | None = None,
    device: str = "auto",
) -> Agent:
    """Loads an agent from a checkpoint, including one from the 2018 release.

    Loading never runs code from the file, so you have to supply any code of your own that the agent needs.

    Args:
        path: The path or URL of the checkpoint, or the id of a run in the folder `saved_models`.
        network: If the agent was trained with your own trunk, the function that makes it, or that function's name as
            `"module:function"`.
        method: If the agent was trained with your own `Method` that overrides `play`, that method, or its name as
            `"module:Class"`.
        backend: `"tensorflow"` or `"jax"`. The default is TensorFlow, if it is installed.
        device: `"cpu"`, `"gpu"`, or `"auto"` to use a GPU if there is one.

    Returns:
        An `Agent`.

    Example:
        import coinrun

        coinrun.pretrained("standard-symbolic").save("my_agent")
        agent = coinrun.load_agent("my_agent")
    """
    return agent_of(find_checkpoint(os.fspath(path), DEFAULT_SAVE_DIR), network, method, backend, device)


def agent_of(
    checkpoint: Checkpoint,
    network: MakeTrunk | str | None,
    method: Method | str | None,
    backend: str | None,
    device: str,
) -> Agent:
    """Under the settings that it was trained with."""
    name, make_trunk = (network, None) if isinstance(network, str) else (None, network)
    art = trained_art_folder(checkpoint)
    settings = trained_settings(checkpoint).replace(network=name, backend=backend, device=device, art=art)
    asked = settings.replace(precision="float32", method=NO_METHOD)
    agent = open_agent(asked, checkpoint, Communicator(), make_trunk, method)
    agent.settings = settings
    return agent


def pretrained(name: str = "standard", *, backend: str | None = None, device: str = "auto") -> Agent:
    """Loads one of the trained agents that come with CoinRun. docs/results.md says how each was made.

    Args:
        name: `"standard"` plays the standard game from pixels, and `"standard-symbolic"` from symbolic observations.
            `"procgen-symbolic"` plays Procgen's game from symbolic observations, and `"maze"` plays the maze.
        backend: `"tensorflow"` or `"jax"`. The default is TensorFlow, if it is installed.
        device: `"cpu"`, `"gpu"`, or `"auto"` to use a GPU if there is one.

    Returns:
        An `Agent`.

    Example:
        import coinrun

        agent = coinrun.pretrained("standard-symbolic")
        print(agent, agent.observation_shape)
    """
    return load_agent(pretrained_path(name), backend=backend, device=device)


def open_agent(
    settings: Settings,
    checkpoint: Checkpoint,
    comm: Communicator,
    make_trunk: MakeTrunk | None = None,
    method: Method | str | None = None,
) -> Agent:
    """`settings` are restored from the checkpoint. Their network and method are imported, so the user names those."""
    require_trunk(checkpoint, bool(settings.network or make_trunk))
    network = open_network(settings, comm, observation_shape(settings), make_trunk)
    network.read(checkpoint)  # one that does not fit is refused now
    return Agent(network, settings, checkpoint, _play_of(method or settings.method, checkpoint, network))


def open_network(
    settings: Settings, comm: Communicator, shape: tuple[int, ...], make_trunk: MakeTrunk | None = None
) -> "Network":
    """Loads the back end, which takes seconds, and lays out the network."""
    if settings.device not in ON_THE_CPU:
        comm.claim_gpu()
    backend = open_backend(settings.backend, settings.device, settings.threads or comm.cores)
    from coinrun.nets.network import Network

    if settings.network and not make_trunk:
        make_trunk = import_named("--network", settings.network)
    return Network(settings, shape, backend, make_trunk)


def named_checkpoint(settings: Settings) -> Checkpoint:
    """That of a command's --restore-id or --pretrained."""
    if not settings.restore_id:
        raise SettingsError("name one agent: --restore-id RUN, or --pretrained")
    return find_checkpoint(settings.restore_id, save_folder(settings))


def method_play(method: Method, variables: "Variables") -> Callable[[Agent], Any] | None:
    """A function that gives the variables an agent's values, and returns the method's `play`."""

    def play_of(agent: Agent) -> Any:
        variables.load(agent._checkpoint)
        agent._network.assign(*agent._vectors)
        return method.play

    return play_of if overrides(method, Method, "play") else None


def _play_of(method: Method | str, checkpoint: Checkpoint, network: "Network") -> Callable[[Agent], Any] | None:
    """A built-in method is found by its name. Any other has to be given, as a checkpoint cannot import code."""
    trained = trained_settings(checkpoint)
    name = naming(trained, method).method if isinstance(method, Method) else method
    if name != NO_METHOD and not same_name(name, trained.method):
        raise SettingsError(f"{checkpoint.source} was trained with the method {trained.method}, not {name}")
    name = trained.method if trained.method in METHODS else name
    if name == NO_METHOD or "play" not in (checkpoint.provenance or {}):
        return None
    from coinrun.plugins.variables import Variables  # imports Keras

    made = method if isinstance(method, Method) else make_method(name, trained.method_options)
    return method_play(made, Variables(trained, network, made))
