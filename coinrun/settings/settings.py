"""Every setting of a run, each declared once with its flag, help, default and limits."""

import dataclasses
import functools
import os
from collections.abc import Mapping
from typing import Any

from coinrun.env.checks import brief
from coinrun.env.filters import FrameFilter, filtered_shape
from coinrun.env.games import MAX_ENVS
from coinrun.env.levels.level_sets import listed_levels
from coinrun.env.levels.written import written_among
from coinrun.env.options import GAMES, EnvOptions
from coinrun.env.shared_options import OFF_ON, SharedOptions, declared
from coinrun.errors import SettingsError
from coinrun.settings.catalogue import (
    ARCHITECTURES,
    CURRICULA,
    METHOD_SETTINGS,
    METHODS,
    OPTIMIZERS,
    SUPERSEDED_ARCHITECTURES,
)
from coinrun.settings.config_file import read_config
from coinrun.settings.constants import exactly_spelled, parse_options, spell_options
from coinrun.settings.flags import Flag, Kept
from coinrun.settings.presets import PRESETS, SUPERSEDED_PRESETS
from coinrun.settings.run_ids import file_stem

DEFAULT_SAVE_DIR = "saved_models"
MAX_EPISODES = 10_000_000
GPU_ON_CPU = "gpu-on-cpu"
ON_THE_CPU = ("cpu", GPU_ON_CPU)
NO_METHOD = "none"
OUR_TRAINER = "ppo"
TRAINER_GROUP = "your own trainer"
ENVIRONMENT_GROUPS = ("levels", "looks and variants", "Procgen's game")
LEVEL_SET = ("num_levels", "set_seed", "start_level", "levels")
COIN_PLACES = ("coin_placement", "random_coin_share", "random_percent")
# The flags that hold the constants of what another names.
OPTIONS_OF = {"method": "method_options", "level_sampler": "sampler_options", "trainer": "trainer_options"}
_MEMORIES = ("use_lstm", "use_gated_memory")
_SCHEDULES = ("linear", "constant")
_MAX_COUNT = 10**13
TRAINING_GROUPS = ("run", "files", *ENVIRONMENT_GROUPS, "network", "PPO", "regularisation", "test curves", "hardware")

_run = functools.partial(declared, "run", kept=Kept.FOR_THE_CALL)
_files = functools.partial(declared, "files", kept=Kept.FOR_THE_CALL)
_network = functools.partial(declared, "network", shapes_weights=True, notable=True)
_ppo = functools.partial(declared, "PPO", kept=Kept.FOR_THE_RUN)
_regulariser = functools.partial(declared, "regularisation", kept=Kept.FOR_THE_RUN, notable=True)
_curves = functools.partial(declared, "test curves", kept=Kept.FOR_THE_RUN)
_evaluation = functools.partial(declared, "evaluation", kept=Kept.FOR_THE_CALL)
_trainer = functools.partial(declared, TRAINER_GROUP, kept=Kept.FOR_THE_CALL, in_condition=True)
_hardware = functools.partial(declared, "hardware", kept=Kept.FOR_THE_CALL)


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Settings(SharedOptions):
    """The hyperparameters and other settings of a training run.

    Settings are immutable, and each keyword can be read back as an attribute. A keyword that you give overrides both
    the `preset` and the settings in the checkpoint that `restore_id` names.

    Args:
        **keywords: The flags of `coinrun train`, with underscores for hyphens, so `--num-levels 500` is
            `num_levels=500`. `--highd` is `high_difficulty`, and `--hres` is `is_high_res`. `method_options`,
            `sampler_options` and `trainer_options` may be dicts.

    Example:
        import coinrun

        settings = coinrun.Settings(preset="symbolic-v2", num_levels=500, seed=0)
        print(settings.learning_rate)  # from the preset
        print(settings.replace(gamma=0.99))
    """

    # fmt: off
    run_id: str = _run(
        "tmp", "name of the run, used in the names of its checkpoints and logs", short="-runid", metavar="NAME")
    preset: str | None = _run(
        None, "start from a named set of hyperparameters; any flag that you give overrides it", str,
        choices=tuple(PRESETS), unlisted=SUPERSEDED_PRESETS, kept=Kept.UNTIL_CHANGED)
    total_timesteps: int = _run(
        256_000_000, "number of environment steps to train for, summed over all training processes",
        limits=(1, _MAX_COUNT), kept=Kept.FOR_THE_RUN)
    resume: bool = _run(False, "continue the run exactly where it stopped, or start it if it has no checkpoint")
    allow_code_change: bool = _run(
        False, "resume a run, or average runs as seeds of one experiment, even though your own method, network or "
        "other code has changed")
    stop_after: int | None = _run(
        None, "save and exit after this many more updates (an update is one rollout and the learning from it)", int,
        limits=(1, _MAX_COUNT))
    max_minutes: float | None = _run(
        None, "time limit: save and exit before an update that would end after this many minutes", float,
        limits=(0.001, 1_000_000))
    save_interval: int = _run(
        10, "save a checkpoint every this many updates; 0 saves only at the end", short="-si", limits=(0, _MAX_COUNT),
        kept=Kept.UNTIL_CHANGED)
    keep_every: int = _run(
        0, "keep a permanent snapshot of the agent every this many environment steps; 0 keeps none",
        limits=(0, _MAX_COUNT), kept=Kept.UNTIL_CHANGED)
    quiet: bool = _run(False, "do not print the run's header or its progress")
    log_dir: str | None = _run(
        None, "folder or URL for TensorBoard logs (default: the folder logs, beside the checkpoints)", str,
        metavar="DIR", is_folder=True)

    restore_id: str | None = _files(
        None, "the trained agent to load: a run id in --save-dir, or a checkpoint's path or URL; in training, start a "
        "new run from its weights", str, short="-resid", metavar="NAME", in_condition=True)
    save_dir: str | None = _files(
        None, f"folder or URL that holds the checkpoints (default: {DEFAULT_SAVE_DIR})", str, metavar="DIR",
        is_folder=True)

    game_type: str = declared(
        "levels", "standard", "which game to play", short="-gamet", choices=GAMES, decides="levels")
    seed: int | None = declared(
        "levels", None, "random seed for every random choice (default: a new one in training, 0 in evaluation)", int,
        limits=(0, 2**63 - 1), kept=Kept.FOR_THE_RUN, in_condition=False)
    paint_vel_info: int = declared(
        "looks and variants", -1, "1 shows the player's velocity as two grey squares in the image's corner; -1 does "
        "so in the standard game only", short="-pvi", choices=(-1, 0, 1), notable=True, pixels_only=True,
        in_effect="paints_velocity")

    architecture: str = _network(
        "impala", "the built-in network (trunk) that turns observations into features for the policy and value heads",
        short="-arch", choices=tuple(ARCHITECTURES), unlisted=SUPERSEDED_ARCHITECTURES, notable=False)
    network: str | None = declared(
        "network", None, "your own function that returns a Keras trunk, in place of --architecture", str,
        metavar="MODULE:FUNCTION", kept=Kept.FOR_THE_CALL, in_condition=True)
    use_lstm: int = _network(0, "1 adds an LSTM after the trunk, as in the 2018 release", short="-lstm", choices=OFF_ON)
    use_gated_memory: int = _network(
        0, "1 adds a small, fast recurrent layer after the trunk, which also reads the last action", choices=OFF_ON,
        bare=1)
    use_batch_norm: int = _network(
        0, "1 adds batch normalisation (IMPALA networks only)", short="-norm", choices=OFF_ON)
    frame_stack: int = _network(
        1, "number of most recent frames to stack into one observation", short="-fs", limits=(1, 64))
    use_black_white: int = _network(0, "1 converts observations to greyscale", short="-ubw", choices=OFF_ON)

    num_envs: int = _ppo(
        32, "number of parallel environments in each process", short="-ne", limits=(1, MAX_ENVS),
        kept=Kept.WITH_THE_AGENT)
    total_envs: int | None = _ppo(
        None, "number of parallel environments over all training processes, in place of --num-envs", int,
        limits=(1, MAX_ENVS))
    num_steps: int = _ppo(
        256, "number of steps that each environment takes in a rollout", short="-ns", limits=(1, 1_000_000))
    num_minibatches: int = _ppo(8, "number of minibatches in each epoch", short="-nmb", limits=(1, 1_000_000))
    ppo_epochs: int = _ppo(
        3, "number of epochs over each rollout; 0 turns PPO's update off and leaves all learning to --method",
        short="-ppoeps", limits=(0, 1000))
    sample_share: float = _ppo(
        1.0, "fraction of the rollout that each epoch trains on; below 1, samples with larger advantages are drawn "
        "more often, and importance weights correct for that", limits=(0.001, 1), notable=True)
    optimizer: str = _ppo("adam", "the optimiser", choices=tuple(OPTIMIZERS), notable=True)
    learning_rate: float = _ppo(5e-4, "learning rate at the start of the run", short="-lr", limits=(0, 1))
    lr_schedule: str = _ppo(
        "linear", "linear lowers the learning rate to 0 over the run; constant keeps it", choices=_SCHEDULES)
    clip_range: float = _ppo(0.2, "PPO's clip range at the start of the run", limits=(0, 10))
    clip_schedule: str = _ppo(
        "linear", "linear lowers the clip range to 0 over the run; constant keeps it", choices=_SCHEDULES)
    normalize_reward: int = _ppo(
        0, "1 divides rewards by the running standard deviation of the return, as Procgen's protocol does",
        choices=OFF_ON, bare=1, notable=True)
    reward_scale: float = _ppo(
        1.0, "multiply rewards by this for learning; logs and scores keep the game's own reward", limits=(1e-6, 10**6),
        notable=True)
    gamma: float = _ppo(0.999, "discount factor", short="-gamma", limits=(0, 1))
    gae_lambda: float = _ppo(0.95, "lambda of generalised advantage estimation (GAE)", limits=(0, 1))
    entropy_coeff: float = _ppo(0.01, "coefficient of the entropy bonus", short="-ent", limits=(0, 1000))
    final_entropy_coeff: float | None = _ppo(
        None, "change the entropy coefficient linearly to this value over the run (default: it stays constant)", float,
        limits=(0, 1000))
    value_coeff: float = _ppo(0.5, "coefficient of the value loss", limits=(0, 1000))
    max_grad_norm: float = _ppo(0.5, "clip the gradient to this global norm", limits=(1e-6, 10**9))
    level_sampler: str = _ppo(
        "uniform", "how training levels are chosen: uniformly, by Prioritized Level Replay (plr), or by the curricula "
        "SFL and ACCEL", choices=("uniform", "plr", *CURRICULA), notable=True)
    sampler_options: str | None = _ppo(
        None, "hyperparameters of --level-sampler, such as temperature=0.3,staleness=0.1", str, metavar="NAME=X,...",
        notable=True)

    method: str = _regulariser(
        NO_METHOD, f"train with a published method ({', '.join(METHODS)}), or with your own coinrun.Method, named as "
        "module:Class", metavar="NAME")
    method_options: str | None = _regulariser(
        None, "hyperparameters of --method, such as weight=0.1,pad=12", str, metavar="NAME=X,...")
    dropout: float = _regulariser(
        0.0, "dropout probability (IMPALA networks only)", short="-dropout", limits=(0, 0.99), kept=Kept.WITH_THE_AGENT)
    l2_weight: float = _regulariser(0.0, "coefficient of the L2 penalty on the weights", short="-l2", limits=(0, 1000))
    use_data_augmentation: int = _regulariser(
        0, "1 turns on cutout, which covers parts of each frame with boxes of random colour", short="-uda",
        choices=OFF_ON)
    epsilon_greedy: float = _regulariser(
        0.0, "probability of replacing the agent's action with a random one in training", short="-eps", limits=(0, 1))

    eval_interval: int = _curves(
        0, "evaluate on training levels and on held-out levels every this many updates; 0 never does",
        limits=(0, _MAX_COUNT), kept=Kept.UNTIL_CHANGED)
    eval_episodes: int = _curves(
        256, "number of episodes in each of those two evaluations", limits=(1, MAX_EPISODES), in_condition=False)
    test: bool = _curves(
        False, "under mpiexec, make the odd-numbered processes play unseen levels instead of training, as in the 2018 "
        "release")
    test_distribution: str = _curves(
        "high", "which unseen levels --test and --test-eval play: high means the highest difficulty only, as in the "
        "2018 release; same means the training distribution", choices=("same", "high"))

    train_eval: bool = _evaluation(False, "score the agent on its training levels")
    test_eval: bool = _evaluation(False, "score the agent on unseen levels, outside its training set")
    num_eval: int = _evaluation(
        20, "number of parallel environments in each process during evaluation", short="-num-eval",
        limits=(1, MAX_ENVS), kept=Kept.WITH_THE_AGENT, in_condition=False)
    rep: int = _evaluation(
        1, "number of episodes for each of the --num-eval environments; --episodes is the simpler way to set the total",
        short="-rep", limits=(1, MAX_EPISODES))
    is_high_res: bool = _evaluation(
        False, "show the game at 512 x 512 pixels instead of the agent's own view", long="--hres")

    trainer: str = _trainer(
        OUR_TRAINER, "your own function that trains one run of the study and returns a policy, or ppo for the "
        "built-in trainer", metavar="MODULE:FUNCTION")
    trainer_options: str | None = _trainer(
        None, "values that your trainer reads from run.options, such as lr=3e-4,epochs=4", str, metavar="NAME=X,...")

    backend: str | None = _hardware(
        None, "the framework that runs the network (default: tensorflow, if it is installed)", str,
        choices=("tensorflow", "jax"))
    device: str = _hardware(
        "auto", f"where the network runs: auto uses a GPU if there is one; gpu fails if there is none; {GPU_ON_CPU} "
        "runs the GPU code path on the CPU, for testing", choices=("auto", "cpu", "gpu", GPU_ON_CPU))
    gpu_memory: float | None = _hardware(
        None, "GPU memory that each process plans to use, in GB (default: its share of the free memory)", float,
        limits=(0.001, 100_000))
    precision: str = _hardware(
        "float32", "number format of the trunk's arithmetic; weights and losses stay float32",
        choices=("float32", "bfloat16"), kept=Kept.UNTIL_CHANGED, in_condition=True)
    threads: int | None = _hardware(
        None, "number of CPU threads for each process (default: its share of the machine's cores)", int,
        limits=(1, 256))
    env_groups: int | None = _hardware(
        None, "split the environments into this many groups, so that one steps while the network runs on another; on "
        "a CPU, 0 makes one group for each thread (default: 2 on a GPU, else 1)", int, limits=(0, 16),
        kept=Kept.FOR_THE_RUN, in_condition=False)
    # fmt: on

    def __new__(cls, **given: Any) -> "Settings":
        # A keyword given at its default value must still win over a preset or a checkpoint.
        settings = super().__new__(cls)
        object.__setattr__(settings, "_given_keywords", frozenset(given))
        return settings

    def __post_init__(self) -> None:
        if self.preset is not None:
            FLAGS["preset"].checked("preset", self.preset)
        values = vars(self) | preset_values(self) | given_values(self)
        for keyword in OPTIONS_OF.values():
            if isinstance(values[keyword], Mapping):
                values[keyword] = exactly_spelled(values[keyword], spelling(keyword))
        for keyword, flag in FLAGS.items():
            if values[keyword] is not None or DEFAULTS[keyword] is not None:
                object.__setattr__(self, keyword, flag.checked(keyword, values[keyword]))
        file_stem(self.run_id)
        if self.use_lstm and self.use_gated_memory:
            raise SettingsError(
                "a network can have only one kind of memory: give --use-lstm or --use-gated-memory, not both"
            )
        if self.method not in (NO_METHOD, *METHODS) and ":" not in self.method:
            raise SettingsError(
                f"--method must be {NO_METHOD}, {', '.join(METHODS)} or module:Class, not {self.method!r}"
            )
        if self.trainer != OUR_TRAINER and ":" not in self.trainer:
            raise SettingsError(f"--trainer must be {OUR_TRAINER} or module:function, not {self.trainer!r}")
        for keyword in OPTIONS_OF.values():
            object.__setattr__(self, keyword, spell_options(parse_options(getattr(self, keyword), spelling(keyword))))
        if "game_type" in given_values(self) or not (self.restore_id or self.resume):  # else a checkpoint has the game
            env_options(self)  # it refuses the combinations that the game lacks

    def __repr__(self) -> str:
        """With only what the defaults and the preset do not say."""
        usual = DEFAULTS | PRESETS.get(self.preset or "", {})
        changed = {keyword: getattr(self, keyword) for keyword in FLAGS if getattr(self, keyword) != usual[keyword]}
        texts = (f"{key}={brief(value) if isinstance(value, tuple) else repr(value)}" for key, value in changed.items())
        return f"Settings({', '.join(texts)})"

    @property
    def is_recurrent(self) -> bool:
        """Whether the network is recurrent, through either `use_lstm` or `use_gated_memory`."""
        return bool(self.use_lstm or self.use_gated_memory)

    def replace(self, **changes: Any) -> "Settings":
        """Makes a copy with some settings changed.

        Args:
            **changes: The keywords to set. Any that you have never given still follow the preset or the checkpoint.

        Returns:
            The new `Settings`.
        """
        return Settings(**overridden(given_values(self), changes))

    @classmethod
    def from_config(cls, path: str | os.PathLike[str], **changes: Any) -> "Settings":
        """Reads settings from a TOML file.

        Args:
            path: The `sav_<run>_config.toml` that a run wrote, or your own file whose keys are keywords of `Settings`.
            **changes: Keywords that override the file.

        Returns:
            The `Settings`.
        """
        url = os.fspath(path)
        values, _ = read_config(url)
        if unknown := sorted(values.keys() - FLAGS.keys()):
            raise SettingsError(
                f"{url} has {unknown[0]!r}, which is not a setting; its keys must be keywords of coinrun.Settings"
            )
        if changes.get("preset") in PRESETS and changes["preset"] != values.get("preset"):
            values = overridden(values, PRESETS[changes["preset"]])
        if changes.get("method") in METHOD_SETTINGS and changes["method"] != values.get("method"):
            values |= METHOD_SETTINGS[changes["method"]]
        return cls(**overridden(values, changes))


_SHARED = [field.name for field in dataclasses.fields(SharedOptions)]
_FIELDS = sorted(
    dataclasses.fields(Settings),
    key=lambda field: (
        (*TRAINING_GROUPS, "evaluation", TRAINER_GROUP).index(field.metadata["group"]),
        field.name in _SHARED,
    ),
)
FLAGS = {field.name: Flag(**field.metadata) for field in _FIELDS}
DEFAULTS: dict[str, Any] = {field.name: field.default for field in _FIELDS}


def spelling(keyword: str) -> str:
    return FLAGS[keyword].spelling(keyword)


def keywords_in(*names: str) -> list[str]:
    """Those whose group, keyword or spelling is among the names."""
    return [key for key, flag in FLAGS.items() if not {flag.group, key, spelling(key)}.isdisjoint(names)]


def as_keywords(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of a function that stands for a command. None is left out, and `highd` is `high_difficulty`."""
    keywords = {flag.long.lstrip("-"): keyword for keyword, flag in FLAGS.items() if flag.long}
    return {keywords.get(name, name): value for name, value in flags.items() if value is not None}


def with_game_of_levels(given: dict[str, Any]) -> dict[str, Any]:
    """Written levels say their game, unless a flag or a checkpoint does."""
    if "levels" not in given or given.keys() & {"game_type", "restore_id", "resume"}:
        return given
    written = written_among(levels := listed_levels(given["levels"]))
    return given | {"levels": levels} | ({"game_type": written[0].level.game} if written else {})


def given_values(settings: Settings) -> dict[str, Any]:
    """The keywords that the user named, in a fixed order."""
    return {keyword: getattr(settings, keyword) for keyword in FLAGS if keyword in vars(settings)["_given_keywords"]}


def overridden(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`values | changes`, less those values that a change says in another way or makes meaningless."""
    named = {keyword for keyword, value in changes.items() if value is not None}
    outdated = set()
    if "levels" in named:
        outdated |= set(LEVEL_SET)
    elif named & set(LEVEL_SET):
        outdated.add("levels")
    if named & set(COIN_PLACES):
        outdated |= set(COIN_PLACES)
    if named & {"num_envs", "total_envs"}:
        outdated |= {"num_envs", "total_envs"}
    if any(changes.get(keyword) for keyword in _MEMORIES):
        outdated |= set(_MEMORIES)
    outdated |= {
        options for owner, options in OPTIONS_OF.items() if changes.get(owner, values.get(owner)) != values.get(owner)
    }
    return {keyword: value for keyword, value in values.items() if keyword not in outdated} | changes


def preset_values(settings: Settings) -> dict[str, Any]:
    values = PRESETS.get(settings.preset or "", {}) | METHOD_SETTINGS.get(str(settings.method), {})
    in_force = overridden(values, given_values(settings))
    return {keyword: value for keyword, value in values.items() if keyword in in_force}


def env_options(settings: Settings) -> EnvOptions:
    """The training levels, without cutout."""
    shared = {keyword: getattr(settings, keyword) for keyword in _SHARED}
    paint_velocity = None if settings.paint_vel_info < 0 else bool(settings.paint_vel_info)
    return EnvOptions(game=settings.game_type, paint_velocity=paint_velocity, **shared)


def save_folder(settings: Settings) -> str:
    return settings.save_dir or DEFAULT_SAVE_DIR


def log_folder(settings: Settings) -> str:
    return settings.log_dir or save_folder(settings).rstrip("/") + "/logs"


def unseen_options(settings: Settings) -> EnvOptions:
    """The unbounded levels of --test and --test-eval."""
    options = env_options(settings)
    changes = {keyword: DEFAULTS[keyword] for keyword in LEVEL_SET}
    if settings.test_distribution == "high" and "high_difficulty" in options.traits.options:
        changes["high_difficulty"] = True
    if options.distribution_mode == "exploration":  # which is one hard level
        changes["distribution_mode"] = "hard"
    return dataclasses.replace(options, **changes)


def training_options(settings: Settings) -> EnvOptions:
    return dataclasses.replace(env_options(settings), cutout=bool(settings.use_data_augmentation))


def observation_shape(settings: Settings) -> tuple[int, ...]:
    return filtered_shape(env_options(settings).observation_shape, bool(settings.use_black_white), settings.frame_stack)


def minibatch_size(settings: Settings, envs: int) -> int:
    """The samples in one, on a rank with so many environments."""
    return round(settings.sample_share * envs * settings.num_steps / settings.num_minibatches)


def frame_filter(settings: Settings, num_envs: int) -> FrameFilter | None:
    if not settings.use_black_white and settings.frame_stack == 1:
        return None
    frame_shape = env_options(settings).observation_shape
    return FrameFilter(num_envs, frame_shape, bool(settings.use_black_white), settings.frame_stack)
