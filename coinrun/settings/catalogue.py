"""What a flag can name. A new one is a row here and a file, which is loaded only after the back end."""

from pathlib import Path
from typing import NamedTuple

from coinrun.env.checks import one_of


class Architecture(NamedTuple):
    trunk: str  # module:function, in coinrun/nets/architectures
    observations: tuple[str, ...] = ("pixels",)  # those that it reads
    has_regularisers: bool = False  # dropout and batch norm
    # Until its first coin, an agent's advantages are only its value's errors; standardised, they can ruin its policy.
    starts_with_no_value: bool = False
    bias_rank: int = 1  # of a convolution's bias in a checkpoint


ARCHITECTURES = {
    "nature": Architecture("nature:trunk", bias_rank=4),
    "impala": Architecture("impala:trunk", ("pixels", "symbolic"), has_regularisers=True),
    "impalalarge": Architecture("impala:large_trunk", ("pixels", "symbolic"), has_regularisers=True),
    "mosaic": Architecture("mosaic:trunk"),
    "scout": Architecture("superseded:scout"),
    "scout-v2": Architecture("scout_v2:trunk", starts_with_no_value=True),
    "glance": Architecture("superseded:glance", starts_with_no_value=True),
    "glance-v2": Architecture("glance_v2:trunk", starts_with_no_value=True),
    "mlp": Architecture("superseded:mlp", ("symbolic",), starts_with_no_value=True),
    "mlp-v2": Architecture("mlp_v2:trunk", ("centred",), starts_with_no_value=True),
    "nearby": Architecture("nearby:trunk", ("centred",), starts_with_no_value=True),
    "thumbnail": Architecture("thumbnail:trunk", starts_with_no_value=True),
}
SUPERSEDED_ARCHITECTURES = ("mlp", "glance", "scout")
OPTIMIZERS = {"adam": "Adam", "muon": "Muon"}  # module in coinrun/ppo/optimizers -> class
_METHOD_CLASSES = ("DrAC", "MixReg", "NetRand", "IBAC", "PPG", "DAAC", "RND", "PQN")
METHODS = {name.lower(): f"coinrun.methods.{name.lower()}:{name}" for name in _METHOD_CLASSES}
# These win over a preset, but not over a flag.
METHOD_SETTINGS: dict[str, dict[str, float]] = {
    "ppg": {"ppo_epochs": 1},
    "daac": {"ppo_epochs": 1},
    "pqn": {"ppo_epochs": 0, "gamma": 0.99, "gae_lambda": 0.65},  # with a gamma of 0.999, it learns to stand still
}
CURRICULA = {"sfl": "coinrun.methods.sfl:SFL", "accel": "coinrun.methods.accel:ACCEL"}
PRETRAINED = ("standard", "standard-symbolic", "procgen-symbolic", "maze", "platform")


def pretrained_path(name: str) -> Path:
    return Path(__file__).parents[1] / "nets" / "pretrained" / f"sav_{one_of('a pretrained agent', name, PRETRAINED)}_0"
