"""Record episodes of an agent, the solver or random play. Repeat the command to continue after an interruption."""

import argparse
import hashlib
from collections.abc import Sequence

import numpy as np

from coinrun import _command
from coinrun.cluster.communicator import Communicator
from coinrun.data.manifest import Json, local_folder
from coinrun.data.players import Player, random_player, solving_player
from coinrun.data.recipe import Recipe
from coinrun.data.recording import record_dataset
from coinrun.data.shards import FORMATS
from coinrun.errors import SettingsError
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import HARDWARE, check_environment_flags, refuse_if_idle, warn_if_idle
from coinrun.settings.settings import ENVIRONMENT_GROUPS, FLAGS, Settings, env_options, given_values
from coinrun.storage.ancestry import trained_seeds
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import restored_settings

_PLAYERS = {"random": random_player, "solver": solving_player}


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    if sum(map(bool, (settings.restore_id, flags.player))) != 1:
        raise SettingsError("name one player: --restore-id RUN, --pretrained, --player solver or --player random")
    if flags.greedy and flags.player:
        raise SettingsError("--greedy is for an agent, so it needs --restore-id or --pretrained")
    folder = local_folder(flags.out)
    if not flags.player:
        from coinrun.nets.agent import named_checkpoint

        checkpoint = named_checkpoint(settings)
        settings = restored_settings(settings, checkpoint)
        recipe = _recipe(settings, flags, _describe(checkpoint, flags.greedy), trained_seeds(checkpoint))
        player = _agent_player(settings, checkpoint, flags.greedy, recipe.random_share)
    else:
        given = given_values(settings)
        refuse_if_idle(
            given,
            ["method", *(keyword for keyword, flag in FLAGS.items() if flag.group == "network")],
            "without an agent",
        )
        warn_if_idle(given, ["save_dir", *HARDWARE], "without an agent")
        recipe = _recipe(settings, flags, {"kind": flags.player}, trained_on=None)
        player = _PLAYERS[flags.player](recipe.options, recipe.random_share)

    manifest = record_dataset(folder, recipe, player, _report)
    for split, counts in manifest["counts"].items():
        if manifest["settings"]["episodes"][split]:
            _report(f"{split} split", counts)
    print(f"the dataset in {flags.out} is complete")


def _parser() -> _command.Parser:
    parser = _command.Parser("collect", __doc__)
    group = parser.add_argument_group("what to record")
    group.add_argument("--out", required=True, metavar="DIR", help="the dataset's folder")
    group.add_argument("--player", choices=_PLAYERS, help="who plays, in place of the agent of --restore-id")
    parser.add_pretrained()
    group.add_argument(
        "--random-share", type=float, default=0.0, metavar="X", help="share of actions that are random (default: 0)"
    )
    group.add_argument("--greedy", action="store_true", help="the agent plays its likeliest action, not a sampled one")
    group.add_argument("--format", choices=FORMATS, default="npz", help="npz needs no TensorFlow (default: npz)")
    group.add_argument("--mp4", action="store_true", help="write each shard's frames as a video too")
    for flag, default, meaning in (
        ("--episodes", 100, "episodes in the train split"),
        ("--test-episodes", 0, "episodes in the test split, on other levels"),
        ("--validation-episodes", 0, "episodes in the validation split, on yet other levels"),
        ("--shard-episodes", 100, "episodes in each file"),
        ("--min-steps", 0, "shorter episodes are replaced by others"),
    ):
        group.add_argument(
            flag, type=whole_number, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_settings(("files", *ENVIRONMENT_GROUPS, "network", "method", "backend", "device", "threads"))
    return parser


def _recipe(settings: Settings, flags: argparse.Namespace, player: Json, trained_on: np.ndarray | None) -> Recipe:
    check_environment_flags(vars(flags), env_options(settings), is_seen=flags.mp4)
    return Recipe(
        options=env_options(settings),
        player=player,
        train_episodes=flags.episodes,
        test_episodes=flags.test_episodes,
        validation_episodes=flags.validation_episodes,
        shard_episodes=flags.shard_episodes,
        file_format=flags.format,
        seed=settings.seed or 0,
        trained_on=trained_on,
        random_share=flags.random_share,
        min_steps=flags.min_steps,
        mp4=flags.mp4,
    )


def _describe(checkpoint: Checkpoint, greedy: bool) -> Json:
    weights = hashlib.sha256(b"".join(array.tobytes() for array in checkpoint.weights)).hexdigest()[:16]
    return {"kind": "agent", "run_id": str(checkpoint.args.get("run_id")), "weights": weights, "greedy": greedy}


def _agent_player(settings: Settings, checkpoint: Checkpoint, greedy: bool, random_share: float) -> Player:
    from coinrun.evaluation.evaluator import Evaluator
    from coinrun.evaluation.players import AgentPlayer
    from coinrun.evaluation.selection import Episodes
    from coinrun.nets.agent import open_agent
    from coinrun.training.agents import with_its_method

    agent = with_its_method(open_agent(settings, checkpoint, Communicator()), settings.method)
    evaluator = Evaluator(AgentPlayer(agent, greedy, random_share), env_options(settings), settings.num_eval, settings)

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> list[bytearray]:
        actions = [bytearray() for _ in level_seeds]
        for turn in evaluator.turns(Episodes(level_seeds, noise_seeds)):
            for slot in np.flatnonzero(turn.episode >= 0):
                actions[turn.episode[slot]].append(turn.actions[slot])
        return actions

    return play


def _report(name: str, counts: Json) -> None:
    skipped = f", {counts['skipped']:,} skipped as the solver found no win" if counts["skipped"] else ""
    print(
        f"{name}: {counts['episodes']:,} episodes, {counts['steps']:,} steps, {counts['solved']:,} solved{skipped}",
        flush=True,
    )


if __name__ == "__main__":
    _command.run(main)
