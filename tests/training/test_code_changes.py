"""What a run records of a user's code and constants."""

import functools

import numpy as np
import pytest

import coinrun
from coinrun.methods.drac import DrAC
from coinrun.training.code_digest import code_digest
from tests.training.test_hooks import dense_trunk

SOURCE = """
import dataclasses, types
WIDTHS, rate, log, unused = [1, 2], 0.5, [], 7
config = types.SimpleNamespace(weight=3, seed=4)
def helper(x, power=2):
    return x ** power in {"a", "b"}
class Base:
    def shift(self):
        return 10
@dataclasses.dataclass
class Mine(Base):
    pad: int = 12
    def loss(self, x):
        log.append(x)
        return [helper(rate * width) + config.weight for width in WIDTHS]
"""


def digest_of(source):
    scope = {"__name__": __name__}
    exec(source, scope)
    return code_digest(scope["Mine"], {})


@pytest.mark.parametrize(
    ("old", "new"),
    [("[1, 2]", "[1, 3]"), ("0.5", "0.6"), ("=3", "=5"), ("=2", "=3"), ("** p", "* p"), ("10", "11"), ("12", "13")],
)
def test_the_digest_follows_helpers_constants_defaults_and_bases(old, new):
    assert digest_of(SOURCE.replace(old, new)) != digest_of(SOURCE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class Base", "\n# a note\nclass Base"),
        ("7", "8"),
        ("=4", "=5"),
        ("[],", "[1],"),
        ("x):\n", 'x):\n        "Doc."\n'),
    ],
)
def test_the_digest_passes_over_what_the_code_does_not_use(old, new):
    assert digest_of(SOURCE.replace(old, new)) == digest_of(SOURCE)


def penalty(minibatch, weights):
    return float(weights[0]) * minibatch.values


def test_a_run_is_resumed_across_a_change_only_when_told_to_and_then_records_both(tiny):
    def train(weight, **changes):
        loss = functools.partial(penalty, weights=np.array([weight]))
        settings = tiny(total_timesteps=128, stop_after=1, resume=True, **changes)
        return coinrun.train(settings, network=dense_trunk, extra_loss=loss)._checkpoint.provenance["loss_digest"]

    first = train(1)
    with pytest.raises(coinrun.CheckpointError, match=r"code of the loss has changed.*--allow-code-change"):
        train(2)
    both = train(2, allow_code_change=True)
    assert both.startswith(f"{first}+") and train(2) == both


def test_a_numpy_constant_is_recorded_and_another_cannot_resume_the_run(tiny):
    settings = tiny(stop_after=1, resume=True)
    assert coinrun.train(settings, network=dense_trunk, method=DrAC(pad=np.int64(4))).settings.method_options == "pad=4"
    for other in (DrAC(), DrAC(pad=4, weight=1)):
        with pytest.raises(coinrun.CheckpointError, match="of the method that train was given"):
            coinrun.train(settings, network=dense_trunk, method=other)
    with pytest.raises(coinrun.SettingsError, match="pad=3, not the 12"):
        coinrun.train(tiny(method="drac", method_options="pad=3"), method=DrAC())
