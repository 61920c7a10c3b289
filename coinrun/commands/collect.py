"""Record episodes of an agent, a function, the solver or random play. Repeat the command to continue it."""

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
    add("--out", required=True, metavar="DIR", help="the dataset's folder")
    add("--player", metavar="WHO", help="solver, random, or your own policy as module:function, in place of an agent")
    add("--random-share", type=float, default=Contents.random_share, metavar="X",
        help="share of actions that are random (default: %(default)g)")
    add("--greedy", action="store_true", help="the agent plays its likeliest action, not a sampled one")
    add("--format", choices=(*FORMATS, *LAYOUTS), default=Contents.format,
        help="tfrecord needs TensorFlow; the last two are npz with that project's files beside it "
        "(default: %(default)s)")
    add("--states", action="store_true", help="store the player, monsters and coins beside each frame")
    add("--split-by", choices=SPLIT_BY, default=Contents.split_by,
        help="what no two splits share (default: %(default)s)")
    add("--min-steps", type=whole_number, metavar="N",
        help="shorter episodes are replaced by others (default: 0, or 16 for jafar and jasmine)")
    add("--mp4", action="store_true", help="write each shard's frames as a video too")
    # fmt: on
    for flag, meaning in (
        ("--episodes", "episodes in the train split"),
        ("--test-episodes", "episodes in the test split, on other levels"),
        ("--validation-episodes", "episodes in the validation split, on yet other levels"),
        ("--shard-episodes", "episodes in each file"),
        ("--branches", "moments in each episode from which every action is tried"),
        ("--branch-steps", "steps for which each such action is held"),
    ):
        default = getattr(Contents, flag[2:].replace("-", "_"))
        add(flag, type=whole_number, default=default, metavar="N", help=f"{meaning} (default: {default})")
    parser.add_settings(SETTINGS)
    return parser
