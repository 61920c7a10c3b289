"""Flags that a command accepts, and that would have no effect as it was called."""

from collections.abc import Collection, Mapping
from typing import Any

from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError, warn
from coinrun.settings import classic_flags
from coinrun.settings.flags import Kept
from coinrun.settings.settings import DEFAULTS, ENVIRONMENT_GROUPS, FLAGS, Settings, env_options, keywords_in, spelling

HARDWARE = keywords_in("hardware")
OF_EVALUATION = ("files", "evaluation", "test_distribution", "method", *ENVIRONMENT_GROUPS, "network", "hardware")
_OF_2018 = classic_flags.VALUES.keys() | classic_flags.SWITCHES.keys()


def refuse_if_idle(
    given: Mapping[str, Any], idle: Collection[str], when: str, in_force: Mapping[str, Any] = DEFAULTS
) -> None:
    """A value that is in force anyway passes. Scripts of 2018 gave any flag to any command, so those only warn."""
    misleading = {key: value for key, value in given.items() if key in idle and value != in_force.get(key)}
    for keyword in sorted(misleading.keys() - _OF_2018):
        raise SettingsError(f"{spelling(keyword)} has no effect {when}: leave it out")
    warn_if_idle(misleading, idle, when)


def warn_if_idle(given: Mapping[str, Any], idle: Collection[str], when: str) -> None:
    """For flags that could not have changed a result, such as those of hardware."""
    for keyword, value in given.items():
        if keyword in idle and value not in (None, False):
            warn(f"{spelling(keyword) if keyword in FLAGS else '--' + keyword.replace('_', '-')} has no effect {when}")


def check_environment_flags(given: Mapping[str, Any], options: EnvOptions, is_seen: bool = False) -> None:
    """`is_seen` says that a person is shown pictures, whatever the agent sees."""
    for keyword, when in _idle_in_environment(options, is_seen).items():
        refuse_if_idle(given, [keyword], when)


def check_training_flags(given: Mapping[str, Any], settings: Settings) -> None:
    for keyword, when in idle_in_training(settings).items():
        refuse_if_idle(given, [keyword], when)
    if not settings.resume:
        warn_if_idle(given, ["allow_code_change"], "without --resume")


def idle_in_training(settings: Settings) -> dict[str, str]:
    """Each keyword, and when it has no effect."""
    idle = _idle_in_environment(env_options(settings), is_seen=bool(settings.eval_interval))  # which films an episode
    idle |= dict.fromkeys(("rep", "is_high_res"), "in training")
    if not settings.eval_interval:
        idle["eval_episodes"] = "without --eval-interval"
    if not settings.test:
        idle["test_distribution"] = "in training without --test"
    idle |= idle_in_method(settings)
    if settings.network:
        idle["architecture"] = "together with --network"
    return idle


def idle_in_method(settings: Settings) -> dict[str, str]:
    of_ppos_loss = ("clip_range", "clip_schedule", "entropy_coeff", "final_entropy_coeff", "value_coeff")
    return dict.fromkeys(of_ppos_loss, "on pqn, which has none of PPO's loss") if settings.method == "pqn" else {}


def _idle_in_environment(options: EnvOptions, is_seen: bool) -> dict[str, str]:
    idle = {} if options.num_levels else {"set_seed": "without --num-levels"}
    if not (options.has_pixels or is_seen):
        idle |= {
            keyword: f"on --observation {options.observation}" for keyword, flag in FLAGS.items() if flag.pixels_only
        }
    return idle


def check_evaluation_flags(given: Mapping[str, Any], settings: Settings, trained: Settings) -> None:
    """A flag of training passes if it says what the agent was trained with."""
    of_training = FLAGS.keys() - keywords_in(*OF_EVALUATION, "preset")
    of_the_run = [keyword for keyword in of_training if FLAGS[keyword].kept < Kept.FOR_THE_RUN]
    warn_if_idle(given, [*of_the_run, "gpu_memory", "env_groups"], "outside training")
    fixed = of_training - set(of_the_run) | ({"preset"} if settings.preset != "paper" else set())
    refuse_if_idle(given, fixed, "on an agent that is already trained", vars(trained))
    _check_test_distribution(given, settings)


def check_function_flags(given: Mapping[str, Any], settings: Settings) -> None:
    """A function that plays is shown the games, through a frame stack or in greys, and nothing else reaches it."""
    usable = keywords_in("evaluation", "test_distribution", "frame_stack", "use_black_white", *ENVIRONMENT_GROUPS)
    beside = ["save_dir", *HARDWARE]  # these serve the agent of --beside
    warn_if_idle(given, [] if given.get("beside") else beside, "on a function")
    for keyword in sorted(given.keys() & FLAGS.keys() - {*usable, *beside}):
        raise SettingsError(f"{spelling(keyword)} has no effect on a function: leave it out")
    _check_test_distribution(given, settings)


def _check_test_distribution(given: Mapping[str, Any], settings: Settings) -> None:
    if not settings.test_eval:
        refuse_if_idle(given, ["test_distribution"], "without --test-eval", {"test_distribution": "same"})
