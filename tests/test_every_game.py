"""Each command, on each game."""

from unittest import mock

import pytest

import coinrun
from coinrun import collect, enjoy, export, levels, random_agent, report, train_agent
from coinrun.env.games import Games
from coinrun.env.options import GAMES
from tests import learner_fixtures  # noqa: F401 (it opens the back end)
from tests.experiments.outputs import markdown_rows
from tests.marks import long


@pytest.mark.slow
@pytest.mark.parametrize("game", [game if game == "procgen" else long(game) for game in GAMES])
def test_a_study_and_all_that_follows_it_work_without_naming_the_game_again(game, tmp_path, monkeypatch, request):
    def run(command, line):
        command.main(line.split())

    monkeypatch.chdir(tmp_path)
    own, keywords = "--sticky-actions 0.1", {"sticky_actions": 0.1}
    if game == "procgen":
        monkeypatch.setenv("COINRUN_PROCGEN_ART", str(request.getfixturevalue("procgen_art")))
        own, keywords = "--distribution-mode hard", {"distribution_mode": "hard"}
    small = {
        "preset": "laptop-v2",
        "total_envs": 4,
        "total_timesteps": 256,
        "time_limit": 9,
        "episodes": 4,
        "log_dir": "logs",
    }
    rows = coinrun.run_study(game_type=game, sizes=[3], seeds=2, jobs=1, **small, **keywords)
    assert [(row["seeds"], "normalised" in row) for row in rows] == [(2, game == "procgen")]
    agent = "study_levels3_seed0"
    run(train_agent, f"--run-id {agent} --resume {own}")
    run(train_agent, f"--restore-id {agent} --total-timesteps 8 -ne 2 -ns 4 -nmb 1 {own}")
    run(enjoy, f"--restore-id {agent} --test-eval --json a.json {own}")
    run(enjoy, f"--restore-id {agent} --video a.gif --episodes 1 --size 128 {own}")
    run(collect, f"--restore-id {agent} --out data --episodes 2 {own}")
    run(export, f"--restore-id {agent} --out a.keras")
    run(report, f"{agent} study_levels3_seed1")
    run(levels, f"--game-type {game} --count 1")
    assert f'"game": "{game}"' in (tmp_path / "a.json").read_text()
    assert coinrun.load_dataset("data").manifest["settings"]["environment"]["game"] == game
    assert markdown_rows(tmp_path / "report.md")[0]["seeds"] == "2"
    assert all((tmp_path / name).stat().st_size for name in ("a.gif", "a.keras", "levels.png"))
    loaded = coinrun.load_agent(f"saved_models/sav_{agent}_0")
    assert coinrun.evaluate(loaded, episodes=2, **keywords).game == game
    with mock.patch.object(Games, "step", autospec=True, side_effect=Games.step) as step:
        run(random_agent, f"--game-type {game} --max-steps 200 --seed 0")
    assert len({int(call.args[1][0]) for call in step.call_args_list}) == (15 if game == "procgen" else 7)
