"""What the page is told, where a browser would add nothing."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

import coinrun
from coinrun.env.levels.written import LevelId
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.inspector import sight
from coinrun.inspector.editor import Editor
from coinrun.inspector.episodes import Inspection
from coinrun.inspector.traces import InspectedPlayer, Trace
from coinrun.settings.settings import env_options
from tests.inspector.browsing import pixels

pytestmark = pytest.mark.slow


def player(**keywords):
    tiny = {"architecture": "nature", "num_envs": 2, "num_steps": 2, "num_minibatches": 1, "ppo_epochs": 1}
    settings = coinrun.Settings(**tiny, total_timesteps=4, quiet=True, seed=0, num_eval=2, **keywords)
    return InspectedPlayer("tiny", coinrun.train(settings), EvaluationSpec(settings, None))


def inspected(*players):
    inspection = Inspection(players[0].spec, 2)
    inspection.run(list(players))
    return inspection


@pytest.fixture(scope="module")
def in_a_maze(tmp_path_factory):
    return inspected(
        player(game_type="maze", high_difficulty=True, use_gated_memory=1, save_dir=str(tmp_path_factory.mktemp("run")))
    )


def longest(inspection):
    return max("01", key=lambda key: len(inspection.trace(key).actions))


def test_a_maze_path_has_every_step(in_a_maze):
    key = longest(in_a_maze)
    path = np.array(in_a_maze.map(key)["path"])[:, :2]
    assert len(path) == len(in_a_maze.trace(key).actions) + 1 > 300
    assert np.abs(np.diff(path, axis=0)).max() == 1


def test_memory_is_replayed_once_and_given_what_it_had(in_a_maze, monkeypatch):
    trace = in_a_maze.trace(longest(in_a_maze))
    trace.moment(1)
    with monkeypatch.context() as patch:
        patch.setattr(type(trace.player.agent), "predict", None)
        seen, memory = trace.moment(300)
    np.testing.assert_allclose(
        trace.player.agent.predict(seen, **memory)[0][0], trace.logits[300], rtol=1e-4, atol=1e-7
    )


def test_a_try_lasts_until_the_time_limit(in_a_maze):
    tries = Editor(in_a_maze, in_a_maze.spec.options).tries({"text": "game: maze\nP.#.$"})
    assert {card["length"] for card in tries["cards"]} == {501}
    hurried = Editor(in_a_maze, dataclasses.replace(in_a_maze.spec.options, time_limit=7))
    assert {card["length"] for card in hurried.tries({"text": "game: maze\nP.#.$"})["cards"]} == {7}


@pytest.mark.parametrize("game", ["standard", "platform", "procgen"])
@pytest.mark.parametrize("observation", ["symbolic", "centred"])
def test_a_symbolic_view_shows_the_player_between_its_neighbours(game, observation, monkeypatch):
    monkeypatch.setattr(sight, "attribute", lambda agent, seen, *_, **__: seen)
    settings = coinrun.Settings(game_type=game, observation=observation)
    level = LevelId(coinrun.Level.from_text(f"game: {game}\n....S.P.$"))
    watcher = InspectedPlayer("none", SimpleNamespace(recurrent=False), EvaluationSpec(settings, None))
    picture = pixels(sight.sight(Trace(watcher, env_options(settings), level, 0), 0, "value")["seen"])
    saw, player, coin = (
        np.argwhere(np.abs(picture - sight.COLOURS[name]).max(axis=-1) < 50).mean(axis=0)
        for name in ("saw", "player", "coin")
    )
    np.testing.assert_allclose(player, (saw + coin) / 2)


@pytest.mark.filterwarnings("ignore:these pixels")
def test_the_second_agent_has_its_own_picture_options_and_the_first_ones_rules(tmp_path):
    first = player(game_type="procgen", time_limit=3, use_backgrounds=0, center_agent=0, save_dir=str(tmp_path))
    own = {"use_backgrounds": 1, "center_agent": 1, "restrict_themes": 1, "use_monochrome_assets": 1, "zoom": 3}
    settings = first.spec.settings.replace(**own, paint_vel_info=1, time_limit=9)
    second = dataclasses.replace(first, spec=EvaluationSpec(settings, None))
    assert inspected(first, second).trace("0", 1).options == dataclasses.replace(env_options(settings), time_limit=3)
