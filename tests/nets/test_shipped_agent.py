import pytest

import coinrun
from coinrun.settings.catalogue import PRETRAINED, pretrained_path

LEAST_SOLVED = {"standard": 0.91, "standard-symbolic": 0.98, "procgen-symbolic": 0.95}


@pytest.mark.slow
@pytest.mark.parametrize("name", PRETRAINED)
def test_a_shipped_agent_solves_most_unseen_levels(name):
    assert coinrun.evaluate(coinrun.pretrained(name), episodes=2000, seed=0).solved >= LEAST_SOLVED[name]


def test_the_shipped_agents_are_small():
    assert sum(pretrained_path(name).stat().st_size for name in PRETRAINED) < 5_000_000
