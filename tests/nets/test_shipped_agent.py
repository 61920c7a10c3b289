import json

import pytest

from coinrun.settings.catalogue import PRETRAINED, pretrained_path
from tests import commands

LEAST_SOLVED = {"standard": 0.945, "standard-symbolic": 0.98, "procgen-symbolic": 0.95}


@pytest.mark.slow
@pytest.mark.parametrize("name", PRETRAINED)
def test_a_shipped_agent_solves_most_unseen_levels(name, tmp_path):
    flags = ["--test-eval", "--test-distribution", "same", "--episodes", 2000, "--seed", 0, "--json", "score.json"]
    commands.run("coinrun.enjoy", "--pretrained", name, *flags, cwd=tmp_path)
    score = json.loads((tmp_path / "score.json").read_text())
    assert score["episodes"] == 2000
    assert score["solved"] >= LEAST_SOLVED[name]


def test_the_shipped_agents_are_small():
    assert sum(pretrained_path(name).stat().st_size for name in PRETRAINED) < 5_000_000
    assert pretrained_path("standard").stat().st_size < 3_000_000
