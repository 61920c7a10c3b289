import json

from coinrun.settings.catalogue import pretrained_path
from tests import commands


def test_the_shipped_agent_is_small_and_solves_most_unseen_levels(tmp_path):
    flags = ["--test-eval", "--test-distribution", "same", "--episodes", 2000, "--seed", 0, "--json", "score.json"]
    commands.run("coinrun.enjoy", "--pretrained", *flags, cwd=tmp_path)
    score = json.loads((tmp_path / "score.json").read_text())
    assert score["episodes"] == 2000
    assert score["solved"] >= 0.87
    assert pretrained_path("standard").stat().st_size < 3_000_000
