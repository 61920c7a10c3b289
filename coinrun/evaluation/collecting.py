"""Recording a dataset: who plays it, and what its recipe comes to."""

import dataclasses
import os
from typing import Any

import numpy as np

from coinrun.agents.agent import Agent
from coinrun.agents.function_player import FunctionPlayer
from coinrun.agents.loading import named_checkpoint, open_agent
from coinrun.agents.players import AgentPlayer, Player
from coinrun.cluster.communicator import Communicator
from coinrun.data.dataset import Dataset
from coinrun.data.manifest import Json, local_folder
from coinrun.data.planners import Planner, random_planner, solving_planner
from coinrun.data.recipe import Contents, Recipe
from coinrun.data.recording import begun_with, fill_folder
from coinrun.env.checks import brief, known_keywords, switch
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError, naming_what_to_install
from coinrun.evaluation.evaluator import Evaluator
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.spec import spec_of
from coinrun.evaluation.splits import NoSuchLevelsError, TrainingLevels, Wanted, choose_levels
from coinrun.settings.code_digest import code_digest, is_known
from coinrun.settings.idle_flags import HARDWARE, check_environment_flags, refuse_if_idle, warn_if_idle
from coinrun.settings.settings import (
    ENVIRONMENT_GROUPS,
    Settings,
    as_keywords,
    env_options,
    given_values,
    keywords_in,
    with_game_of_levels,
)
from coinrun.settings.user_code import import_named, name_of

SETTINGS = ("files", *ENVIRONMENT_GROUPS, "network", "method", "backend", "device", "threads")  # that have an effect
_PLANNERS = {"random": random_planner, "solver": solving_planner}
_OF_THE_PICTURE = ("observation", "obs_size")
_MOST_AT_ONCE = 256  # episodes that an agent or a function plays
_AHEAD = 8000  # episodes, which take an agent that sees symbols a few seconds


@naming_what_to_install()
def record_dataset(out: str | os.PathLike[str], player: Any, **flags: Any) -> Dataset:
    """Records whole episodes into a folder, as `coinrun collect` does.

    If it is interrupted, the same call continues it. See docs/datasets.md.

    Args:
        out: The local folder to write into.
        player: `"solver"`, `"random"`, an `Agent`, or a policy function of the kind that `evaluate` accepts.
        **flags: The flags of `coinrun collect`, with underscores for hyphens, such as `episodes`, `test_episodes`,
            `num_levels` and `format`.

    Returns:
        The `Dataset`.

    Example:
        import coinrun

        dataset = coinrun.record_dataset("data", "solver", episodes=3, test_episodes=1, num_levels=500)
        print(dataset.manifest["counts"]["train"])
    """
    if not (isinstance(player, str | Agent) or callable(player)):
        raise SettingsError(f"the player must be solver, random, a coinrun.Agent or a function, not {brief(player)}")
    given, own = as_keywords(flags), [field.name for field in dataclasses.fields(Contents)]
    known_keywords(given, ["greedy", *own, *keywords_in(*SETTINGS)])
    contents = Contents(**{name: given.pop(name) for name in given.keys() & own})
    greedy = switch("greedy", given.pop("greedy", False))
    return collect(os.fspath(out), player, Settings(**with_game_of_levels(given)), contents, greedy)


def collect(out: str, player: Any, settings: Settings, contents: Contents, greedy: bool) -> Dataset:
    """Without a `player`, the settings name an agent."""
    if bool(settings.restore_id) == bool(player):
        raise SettingsError(
            "name one player: --restore-id RUN, --pretrained, or --player with solver, random or module:function"
        )
    has_agent = bool(settings.restore_id) or isinstance(player, Agent)
    if greedy and not has_agent:
        raise SettingsError("--greedy is for an agent, so it needs --restore-id or --pretrained")
    folder = local_folder(out)
    if has_agent:
        recipe, planner, ahead = _with_an_agent(player, settings, contents, begun_with(folder), greedy)
    else:
        recipe, planner, ahead = _without_an_agent(player, settings, contents, begun_with(folder))
    manifest = fill_folder(folder, recipe, planner, _report, ahead)
    for split, counts in manifest["counts"].items():
        if manifest["settings"]["episodes"][split]:
            _report(f"{split} split", counts)
    print(f"the dataset in {out} is complete")
    return Dataset(folder)


def _with_an_agent(
    agent: Agent | None, settings: Settings, contents: Contents, begun: Json, greedy: bool
) -> tuple[Recipe, Planner, int]:
    """It plays on its own kind of observation, whatever is recorded."""
    agent = agent and agent._current()
    checkpoint = agent._checkpoint if agent else named_checkpoint(settings)
    given = given_values(settings)
    picture = {keyword: given.pop(keyword) for keyword in _OF_THE_PICTURE if keyword in given}
    spec = spec_of(Settings(**given, train_eval=True), checkpoint, greedy)
    settings = spec.settings
    spec.episodes(1)  # it refuses to guess the levels of an agent whose own are not known
    shown = {"observation": begun.get("environment", {}).get("observation", "pixels")} | picture
    check_environment_flags(given | picture, env_options(settings.replace(**shown)))
    run_id = str(checkpoint.args.get("run_id"))
    described = {"kind": "agent", "run_id": run_id, "weights": checkpoint.digest, "greedy": greedy}
    recipe = _recipe(contents, settings.replace(**shown), described, spec.training.sets, begun)
    agent = agent or open_agent(settings, checkpoint, Communicator())
    ahead = 0 if agent._network.convolves or env_options(settings).has_pixels else _AHEAD
    return recipe, _evaluated(AgentPlayer(agent, greedy), settings, recipe), ahead


def _without_an_agent(player: Any, settings: Settings, contents: Contents, begun: Json) -> tuple[Recipe, Planner, int]:
    given, is_built_in = given_values(settings), isinstance(player, str) and player in _PLANNERS
    of_a_network = set(keywords_in("method", "network"))
    refuse_if_idle(
        given, of_a_network - (set() if is_built_in else {"frame_stack", "use_black_white"}), "without an agent"
    )
    warn_if_idle(given, ["save_dir", *HARDWARE], "without an agent")
    check_environment_flags(given, env_options(settings))
    if is_built_in:
        recipe = _recipe(contents, settings, {"kind": player}, [], begun)
        return recipe, _PLANNERS[player](recipe.options, recipe.random_share), 0
    if isinstance(player, str) and ":" not in player:
        raise SettingsError(f"--player must be solver, random or module:function, not {player!r}")
    function = import_named("--player", player) if isinstance(player, str) else player
    begun_by = begun.get("player", {}).get("code")
    described: Json = {
        "kind": "function",
        "name": name_of(function).partition(":")[2],
        "code": begun_by if begun_by and not is_known(begun_by) else code_digest(function, {}),
    }
    described |= {"frame_stack": settings.frame_stack, "use_black_white": settings.use_black_white}
    recipe = _recipe(contents, settings, described, [], begun)
    return recipe, _evaluated(FunctionPlayer(function, recipe.options.num_actions), settings, recipe), 0


def _recipe(contents: Contents, settings: Settings, player: Json, agents_sets: list[EnvOptions], begun: Json) -> Recipe:
    options = env_options(settings)
    avoided = _avoided(settings, agents_sets) if contents.test_episodes or contents.validation_episodes else None
    seed_limit = begun.get("seed_limit", options.traits.seed_limit)
    return Recipe(options, player, settings.seed or 0, avoided, seed_limit, **vars(contents))


def _avoided(settings: Settings, agents_sets: list[EnvOptions]) -> np.ndarray | None:
    """The seeds that the test and validation splits, which are of the train split's distribution, keep away from."""
    try:
        levels = choose_levels(Wanted.VALIDATION, settings, TrainingLevels(env_options(settings), agents_sets))
    except NoSuchLevelsError as error:
        raise SettingsError(
            f"--test-episodes and --validation-episodes need other levels like the train split's, and {error}: "
            "record each set of levels into a folder of its own"
        ) from None
    return levels.avoided_seeds


def _report(name: str, counts: Json) -> None:
    skipped = f", {counts['skipped']:,} skipped as the solver found no win" if counts["skipped"] else ""
    print(
        f"{name}: {counts['episodes']:,} episodes, {counts['steps']:,} steps, {counts['solved']:,} solved{skipped}",
        flush=True,
    )


def _evaluated(player: Player, settings: Settings, recipe: Recipe) -> Planner:
    at_once = settings.num_eval if player.needs_full_batch else _MOST_AT_ONCE
    evaluator = Evaluator(player, env_options(settings), at_once, settings, recipe.random_share)
    return lambda *seeds: [np.frombuffer(actions, np.uint8) for actions in evaluator.score(Episodes(*seeds)).actions]
