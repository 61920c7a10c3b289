"""Play uniformly random actions through the 2018 interface, and print each step's rewards."""

import contextlib
from collections.abc import Sequence

import numpy as np

from coinrun import main_utils, setup_utils
from coinrun.commands.parser import Parser, run
from coinrun.config import Config
from coinrun.env.checks import whole_number
from coinrun.settings import flags
from coinrun.settings.settings import ENVIRONMENT_GROUPS, given_values

_USUAL_STEPS = 100_000


def random_agent(num_envs: int = 1, max_steps: int = _USUAL_STEPS) -> None:
    """Plays the game that `Config` describes."""
    steps = whole_number("max_steps", max_steps, 0, 2**63)
    rng = np.random.default_rng(Config._next_seed())
    with contextlib.closing(main_utils.make_general_env(num_envs)) as env:
        for step in range(steps):
            _, rewards, _, _ = env.step(rng.integers(env.action_space.n, size=env.num_envs))  # type: ignore[attr-defined]
            print("step", step, "rews", rewards)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser("random-agent", __doc__)
    parser.add_argument("-ne", "--num-envs", type=flags.whole_number, default=1, metavar="N",
                        help="number of parallel environments (default: 1)")  # fmt: skip
    parser.add_argument("--max-steps", type=flags.whole_number, default=_USUAL_STEPS, metavar="N",
                        help=f"number of steps to play (default: {_USUAL_STEPS})")  # fmt: skip
    parser.add_settings(ENVIRONMENT_GROUPS)
    settings, own = parser.parse(arguments)
    setup_utils.setup_and_load(False, **given_values(settings))
    random_agent(own.num_envs, own.max_steps)


if __name__ == "__main__":
    run(main)
