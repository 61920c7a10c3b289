"""Record episodes of an agent, the solver or random play. Repeat the command to continue after an interruption."""

import argparse
import hashlib
from collections.abc import Sequence

import numpy as np

from coinrun import _command
from coinrun.cluster.team import Team
from coinrun.data.manifest import Json, local_folder
from coinrun.data.players import Player, random_player, solving_player
from coinrun.data.recipe import Recipe
from coinrun.data.recording import record_dataset
from coinrun.data.shards import FORMATS
from coinrun.errors import SettingsError
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.flags import whole_number
from coinrun.runs.folder import find_checkpoint
from coinrun.runs.restoring import restored_settings, trained_settings
from coinrun.runs.settings import Settings, env_options, save_folder

_PLAYERS = {"random": random_player, "solver": solving_player}


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    if bool(settings.restore_id) == bool(flags.player):
        raise SettingsError("name one player: --restore-id RUN, --player solver or --player random")
    if flags.greedy and flags.player:
        raise SettingsError("--greedy is for an agent, so it needs --restore-id")
    folder = local_folder(flags.out)
    if settings.restore_id:
        from coinrun.training.display import warn

        checkpoint = find_checkpoint(settings.restore_id, save_folder(settings), warn)
        settings = restored_settings(settings, checkpoint, warn)
        trained_on = env_options(trained_settings(checkpoint)).level_set.seeds
        recipe = _recipe(settings, flags, _describe(checkpoint, flags.greedy), trained_on)
        player = _agent_player(settings, checkpoint, flags.greedy)
    else:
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
    parser.add_settings(("files", "levels", "looks and variants", "network", "backend", "device", "threads"))
    return parser


def _recipe(settings: Settings, flags: argparse.Namespace, player: Json, trained_on: np.ndarray | None) -> Recipe:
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
        min_steps=flags.min_steps,
        mp4=flags.mp4,
    )


def _describe(checkpoint: Checkpoint, greedy: bool) -> Json:
    weights = hashlib.sha256(b"".join(array.tobytes() for array in checkpoint.weights)).hexdigest()[:16]
    return {"kind": "agent", "run_id": str(checkpoint.args.get("run_id")), "weights": weights, "greedy": greedy}


def _agent_player(settings: Settings, checkpoint: Checkpoint, greedy: bool) -> Player:
    from coinrun.evaluation.players import PolicyPlayer
    from coinrun.evaluation.playing import Referee
    from coinrun.evaluation.selection import Episodes
    from coinrun.nets.policy import open_policy

    policy = open_policy(settings, checkpoint, Team())
    referee = Referee(PolicyPlayer(policy, greedy), env_options(settings), settings.num_eval, settings)

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> list[bytearray]:
        actions = [bytearray() for _ in level_seeds]
        for turn in referee.turns(Episodes(level_seeds, noise_seeds)):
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
