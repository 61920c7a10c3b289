"""What a flag can name. A new one is a row here and a file, which is loaded only after the back end."""

from pathlib import Path
from typing import NamedTuple

from coinrun.env.checks import one_of


class Architecture(NamedTuple):
    trunk: str  # module:function, in coinrun/nets/architectures
    passes_a_second: int  # forward, on one core: an order of magnitude, for a study's first guess at its time
    observations: tuple[str, ...] = ("pixels",)  # those that it reads
    has_regularisers: bool = False  # dropout and batch norm
    # Until its first coin, an agent's advantages are only its value's errors; standardised, they can ruin its policy.
    starts_with_no_value: bool = False
    bias_rank: int = 1  # of a convolution's bias in a checkpoint


ARCHITECTURES = {
    "nature": Architecture("nature:trunk", 9000, bias_rank=4),
    "impala": Architecture("impala:trunk", 1200, ("pixels", "symbolic"), has_regularisers=True),
    "impalalarge": Architecture("impala:large_trunk", 300, ("pixels", "symbolic"), has_regularisers=True),
    "mosaic": Architecture("mosaic:trunk", 18_000),
    "scout": Architecture("scout:trunk", 18_000),
    "scout-v2": Architecture("scout_v2:trunk", 18_000, starts_with_no_value=True),
    "glance": Architecture("glance:trunk", 18_000, starts_with_no_value=True),
    "glance-v2": Architecture("glance_v2:trunk", 40_000, starts_with_no_value=True),
    "mlp": Architecture("mlp:trunk", 200_000, ("symbolic",), starts_with_no_value=True),
    "mlp-v2": Architecture("mlp_v2:trunk", 200_000, ("centred",), starts_with_no_value=True),
}
OPTIMIZERS = {"adam": "Adam", "muon": "Muon"}  # module in coinrun/ppo/optimizers -> class
METHODS = {  # module in coinrun/methods -> class
    "drac": "DrAC",
    "mixreg": "MixReg",
    "netrand": "NetRand",
    "ibac": "IBAC",
    "ppg": "PPG",
    "daac": "DAAC",
    "rnd": "RND",
}
METHOD_SETTINGS = {"ppg": {"ppo_epochs": 1}, "daac": {"ppo_epochs": 1}}  # which win over a preset, but not over a flag
CURRICULA = {"sfl": "SFL", "accel": "ACCEL"}  # module in coinrun/methods -> class
PRETRAINED = ("standard", "standard-symbolic", "procgen-symbolic")


def pretrained_path(name: str) -> Path:
    return Path(__file__).parents[1] / "nets" / "pretrained" / f"sav_{one_of('a pretrained agent', name, PRETRAINED)}_0"
