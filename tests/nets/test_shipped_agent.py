import json

import pytest

from coinrun.enjoy import _PRETRAINED
from tests import commands


def test_the_shipped_agent_is_small_and_solves_most_unseen_levels(tmp_path):
    flags = ["--test-eval", "--test-distribution", "same", "--episodes", 2000, "--seed", 0, "--json", "score.json"]
    commands.run("coinrun.enjoy", "--pretrained", *flags, cwd=tmp_path)
    score = json.loads((tmp_path / "score.json").read_text())
    assert score["episodes"] == 2000
    assert score["solved"] >= 0.8
    assert _PRETRAINED.stat().st_size < 3_000_000


@pytest.mark.slow
def test_its_recipe_makes_an_agent_that_enjoy_can_score(tmp_path):
    commands.run("assets.agent", "--frames", 320, "--steps", 32_768, cwd=tmp_path)
    flags = ["--test-eval", "--test-distribution", "same", "--episodes", 100, "--seed", 0, "--json", "score.json"]
    commands.run("coinrun.enjoy", "--restore-id", "taught", *flags, cwd=tmp_path)
    assert json.loads((tmp_path / "score.json").read_text())["solved"] > 0.3
