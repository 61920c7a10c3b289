"""Record episodes of an agent, a function, the solver or random play. Repeat the command to continue it."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from coinrun import _command
from coinrun.cluster.communicator import Communicator
from coinrun.data.dataset import Dataset
from coinrun.data.manifest import Json, local_folder
from coinrun.data.other_layouts import LAYOUTS
from coinrun.data.players import Player, random_player, solving_player
from coinrun.data.recipe import SHORTEST_FOR_A_LAYOUT, Recipe
from coinrun.data.recording import begun_with, fill_folder
from coinrun.data.shards import FORMATS
from coinrun.env.checks import brief
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError, naming_what_to_install
from coinrun.evaluation.evaluator import ActionLog, Evaluator
from coinrun.evaluation.players import AgentPlayer, FunctionPlayer
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.splits import NoSuchLevelsError, TrainingLevels, Wanted, choose_levels
from coinrun.nets.agent import Agent, named_checkpoint, open_agent
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import HARDWARE, check_environment_flags, refuse_if_idle, warn_if_idle
from coinrun.settings.settings import ENVIRONMENT_GROUPS, FLAGS, Settings, env_options, given_values
from coinrun.settings.user_code import import_named, name_of
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import restored_settings

_PLAYERS = {"random": random_player, "solver": solving_player}
_OF_THE_PICTURE = ("observation", "obs_size")
_MOST_AT_ONCE = 256  # episodes that an agent or a function plays
_AHEAD = 8000  # episodes, which take an agent that sees symbols a few seconds


def main(arguments: Sequence[str] | None = None) -> None:
    _collect(*_parser().parse(arguments))


@naming_what_to_install()
def record_dataset(out: str | os.PathLike[str], player: Any, **flags: Any) -> Dataset:
    """Records as `coinrun collect` does, and returns the dataset. Keywords are its flags, with underscores.

    `player` is "solver", "random", an `Agent`, or a function from a batch of uint8 observations to their actions.
    """
    settings, parsed = _parser().parse(_command.as_words({"out": os.fspath(out)} | flags))
    if not (isinstance(player, str | Agent) or callable(player)):
        raise SettingsError(f"the player must be solver, random, a coinrun.Agent or a function, not {brief(player)}")
    parsed.player = player
    return _collect(settings, parsed)


def _collect(settings: Settings, flags: argparse.Namespace) -> Dataset:
    if bool(settings.restore_id) == bool(flags.player):
        raise SettingsError(
            "name one player: --restore-id RUN, --pretrained, or --player with solver, random or module:function"
        )
    has_agent = bool(settings.restore_id) or isinstance(flags.player, Agent)
    if flags.greedy and not has_agent:
        raise SettingsError("--greedy is for an agent, so it needs --restore-id or --pretrained")
    folder = local_folder(flags.out)
    recipe, player, ahead = (_with_an_agent if has_agent else _without_an_agent)(settings, flags, begun_with(folder))
    manifest = fill_folder(folder, recipe, player, _report, ahead)
    for split, counts in manifest["counts"].items():
        if manifest["settings"]["episodes"][split]:
            _report(f"{split} split", counts)
    print(f"the dataset in {flags.out} is complete")
    return Dataset(folder)


def _with_an_agent(settings: Settings, flags: argparse.Namespace, begun: Json) -> tuple[Recipe, Player, int]:
    """It plays on its own kind of observation, whatever is recorded."""
    from coinrun.training.agents import with_its_method

    agent = flags.player._current() if flags.player else None
    checkpoint = agent._checkpoint if agent else named_checkpoint(settings)
    given = given_values(settings)
    picture = {keyword: given.pop(keyword) for keyword in _OF_THE_PICTURE if keyword in given}
    settings = restored_settings(Settings(**given), checkpoint)
    shown = {"observation": begun.get("environment", {}).get("observation", "pixels")} | picture
    described = _describe(checkpoint, flags.greedy)
    recipe = _recipe(settings.replace(**shown), flags, described, TrainingLevels.of(checkpoint).sets, begun)
    agent = agent or with_its_method(open_agent(settings, checkpoint, Communicator()), settings.method)
    ahead = 0 if agent._network.convolves or env_options(settings).has_pixels else _AHEAD
    return recipe, _evaluated(AgentPlayer(agent, flags.greedy), settings, recipe), ahead


def _without_an_agent(settings: Settings, flags: argparse.Namespace, begun: Json) -> tuple[Recipe, Player, int]:
    given, is_built_in = given_values(settings), isinstance(flags.player, str) and flags.player in _PLAYERS
    of_a_network = {"method", *(keyword for keyword, flag in FLAGS.items() if flag.group == "network")}
    refuse_if_idle(
        given, of_a_network - (set() if is_built_in else {"frame_stack", "use_black_white"}), "without an agent"
    )
    warn_if_idle(given, ["save_dir", *HARDWARE], "without an agent")
    if is_built_in:
        recipe = _recipe(settings, flags, {"kind": flags.player}, [], begun)
        return recipe, _PLAYERS[flags.player](recipe.options, recipe.random_share), 0
    from coinrun.training.code_digest import code_digest, is_known

    if isinstance(flags.player, str) and ":" not in flags.player:
        raise SettingsError(f"--player must be solver, random or module:function, not {flags.player!r}")
    function = import_named("--player", flags.player) if isinstance(flags.player, str) else flags.player
    begun_by = begun.get("player", {}).get("code")
    described: Json = {
        "kind": "function",
        "name": name_of(function).partition(":")[2],
        "code": begun_by if begun_by and not is_known(begun_by) else code_digest(function, {}),
    }
    described |= {"frame_stack": settings.frame_stack, "use_black_white": settings.use_black_white}
    recipe = _recipe(settings, flags, described, [], begun)
    return recipe, _evaluated(FunctionPlayer(function), settings, recipe), 0


def _parser() -> _command.Parser:
    parser = _command.Parser("collect", __doc__)
    group = parser.add_argument_group("what to record")
    group.add_argument("--out", required=True, metavar="DIR", help="the dataset's folder")
    group.add_argument(
        "--player", metavar="WHO", help="solver, random, or your own policy as module:function, in place of an agent"
    )
    parser.add_pretrained()
    group.add_argument(
        "--random-share", type=float, default=0.0, metavar="X", help="share of actions that are random (default: 0)"
    )
    group.add_argument("--greedy", action="store_true", help="the agent plays its likeliest action, not a sampled one")
    group.add_argument(
        "--format",
        choices=(*FORMATS, *LAYOUTS),
        default="npz",
        help="tfrecord needs TensorFlow; the last two are npz with that project's files beside it (default: npz)",
    )
    group.add_argument("--states", action="store_true", help="store the player, monsters and coins beside each frame")
    group.add_argument(
        "--split-by", choices=("seed", "layout"), default="seed", help="what no two splits share (default: seed)"
    )
    group.add_argument(
        "--min-steps",
        type=whole_number,
        metavar="N",
        help="shorter episodes are replaced by others (default: 0, or 16 for jafar and jasmine)",
    )
    group.add_argument("--mp4", action="store_true", help="write each shard's frames as a video too")
    for flag, default, meaning in (
        ("--episodes", 100, "episodes in the train split"),
        ("--test-episodes", 0, "episodes in the test split, on other levels"),
        ("--validation-episodes", 0, "episodes in the validation split, on yet other levels"),
        ("--shard-episodes", 100, "episodes in each file"),
        ("--branches", 0, "moments in each episode from which every action is tried"),
        ("--branch-steps", 1, "steps for which each such action is held"),
    ):
        group.add_argument(
            flag, type=whole_number, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_settings(("files", *ENVIRONMENT_GROUPS, "network", "method", "backend", "device", "threads"))
    return parser


def _recipe(
    settings: Settings, flags: argparse.Namespace, player: Json, agents_sets: list[EnvOptions], begun: Json
) -> Recipe:
    layout = flags.format if flags.format in LAYOUTS else None
    if flags.branch_steps != 1 and not flags.branches:
        raise SettingsError("--branch-steps has no effect without --branches")
    check_environment_flags(vars(flags), env_options(settings))
    return Recipe(
        options=env_options(settings),
        player=player,
        train_episodes=flags.episodes,
        test_episodes=flags.test_episodes,
        validation_episodes=flags.validation_episodes,
        shard_episodes=flags.shard_episodes,
        file_format="npz" if layout else flags.format,
        seed=settings.seed or 0,
        avoided=_avoided(settings, agents_sets) if flags.test_episodes or flags.validation_episodes else None,
        random_share=flags.random_share,
        min_steps=SHORTEST_FOR_A_LAYOUT * bool(layout) if flags.min_steps is None else flags.min_steps,
        mp4=flags.mp4,
        layout=layout,
        states=flags.states,
        split_by=flags.split_by,
        branches=flags.branches,
        branch_steps=flags.branch_steps,
        seed_limit=begun.get("seed_limit", env_options(settings).traits.seed_limit),
    )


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


def _describe(checkpoint: Checkpoint, greedy: bool) -> Json:
    run_id = str(checkpoint.args.get("run_id"))
    return {"kind": "agent", "run_id": run_id, "weights": checkpoint.digest, "greedy": greedy}


def _evaluated(player: AgentPlayer | FunctionPlayer, settings: Settings, recipe: Recipe) -> Player:
    at_once = settings.num_eval if player.needs_full_batch else _MOST_AT_ONCE
    evaluator = Evaluator(player, env_options(settings), at_once, settings, recipe.random_share)

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> list[np.ndarray]:
        log = ActionLog()
        for turn in evaluator.turns(Episodes(level_seeds, noise_seeds)):
            log.add(turn)
        return [np.frombuffer(actions, np.uint8) for actions in log.by_episode(len(level_seeds))]

    return play


def _report(name: str, counts: Json) -> None:
    skipped = f", {counts['skipped']:,} skipped as the solver found no win" if counts["skipped"] else ""
    print(
        f"{name}: {counts['episodes']:,} episodes, {counts['steps']:,} steps, {counts['solved']:,} solved{skipped}",
        flush=True,
    )


if __name__ == "__main__":
    _command.run(main)
