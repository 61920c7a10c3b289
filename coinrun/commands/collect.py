"""Record a dataset of episodes, played by an agent, your own policy, the solver or random actions.

If it is interrupted, repeat the command to continue.
"""

import dataclasses
from collections.abc import Sequence

from coinrun.commands.parser import Parser
from coinrun.data.other_layouts import LAYOUTS
from coinrun.data.recipe import SPLIT_BY, Contents
from coinrun.data.shards import FORMATS
from coinrun.evaluation.collecting import SETTINGS, collect
from coinrun.settings.flags import whole_number


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    contents = Contents(**{field.name: getattr(flags, field.name) for field in dataclasses.fields(Contents)})
    collect(flags.out, flags.player, settings, contents, flags.greedy)


def _parser() -> Parser:
    parser = Parser("collect", __doc__)
    parser.add_pretrained()
    add = parser.add_argument_group("what to record").add_argument
    # fmt: off
    add("--out", required=True, metavar="DIR", help="folder to write the dataset into")
    add("--player", metavar="WHO",
        help="who plays, in place of a trained agent: solver, random, or your own policy as module:function")
    add("--random-share", type=float, default=Contents.random_share, metavar="X",
        help="fraction of actions to replace with random ones (default: %(default)g)")
    add("--greedy", action="store_true", help="take the agent's most likely action instead of sampling one")
    add("--format", choices=(*FORMATS, *LAYOUTS), default=Contents.format,
        help="file format; tfrecord needs TensorFlow, and jafar and jasmine write npz files plus the files that "
        "those world-model projects read (default: %(default)s)")
    add("--states", action="store_true", help="also store the true state of the player, monsters and coins")
    add("--split-by", choices=SPLIT_BY, default=Contents.split_by,
        help="keep the splits apart by level seed, or by layout, since two seeds can give the same layout "
        "(default: %(default)s)")
    add("--min-steps", type=whole_number, metavar="N",
        help="replace episodes shorter than this with other ones (default: 0, or 16 for jafar and jasmine)")
    add("--mp4", action="store_true", help="also write the frames of each shard (data file) as a video")
    # fmt: on
    for flag, meaning in (
        ("--episodes", "number of episodes in the train split"),
        ("--test-episodes", "number of episodes in the test split, whose levels are not in the train split"),
        ("--validation-episodes", "number of episodes in the validation split, whose levels are in no other split"),
        ("--shard-episodes", "number of episodes in each shard (data file)"),
        ("--branches", "at this many random steps of each episode, also record what every action would have led to"),
        ("--branch-steps", "number of steps for which each action of --branches is repeated"),
    ):
        default = getattr(Contents, flag[2:].replace("-", "_"))
        add(flag, type=whole_number, default=default, metavar="N", help=f"{meaning} (default: {default})")
    parser.add_settings(SETTINGS)
    return parser
