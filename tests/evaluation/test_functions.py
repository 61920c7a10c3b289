"""A user's function as the player, wherever one can play."""

import json

import numpy as np
import pytest
from PIL import Image

import coinrun
from coinrun import enjoy

GAME = {"observation": "symbolic", "time_limit": 7}
HERE = "tests.evaluation.test_functions"


class Counting:
    """Plays 1, 2, 3... from each episode's start. Like a PyTorch module, it hands its arguments to `forward`."""

    def __call__(self, *arguments, **keywords):
        return self.forward(*arguments, **keywords)

    def forward(self, observations, starts):
        self.clocks = np.ones(len(starts), int) if starts.all() else np.where(starts, 1, self.clocks + 1)
        return self.clocks % 7


def following(observations, starts, last_actions):
    return np.where(starts, 1, last_actions + 1) % 7


def run_right(observations):
    return np.ones(len(observations), int)


def with_panels(observations):
    chances = np.tile([0, 0.75, 0, 0, 0.25, 0, 0], (len(observations), 1))
    return run_right(observations), chances, np.full(len(observations), 2.5)


@pytest.mark.parametrize("policy", [Counting(), following])
def test_a_policy_with_memory_is_told_when_an_episode_begins(policy, tmp_path):
    result = coinrun.evaluate(policy, episodes=5, num_envs=2, **GAME | {"time_limit": 3})
    dataset = coinrun.record_dataset(tmp_path, policy, episodes=300, **GAME | {"time_limit": 3})
    episodes = [*map(result.replay, range(5)), *dataset.episodes()]
    assert {tuple(episode.actions) for episode in episodes} == {(1, 2, 3)}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((np.ones(2, int), None), "not 2 results"),
        ((np.ones(2, int), np.zeros((2, 7)), np.zeros(2)), "softmax of logits"),
        ((np.ones(2, int), np.full((2, 7), 1 / 7), np.zeros((2, 1))), "a value for each of 2"),
    ],
)
def test_a_wrong_answer_is_named(answer, cause):
    with pytest.raises(coinrun.ActionError, match=cause):
        coinrun.evaluate(lambda observations: answer, episodes=2, **GAME)


@pytest.mark.parametrize(
    ("flags", "keywords", "split"),
    [
        ("--test-eval --test-distribution same --num-levels 9", {"split": "test", "num_levels": 9}, "test"),
        ("--train-eval --num-levels 9", {"split": "train", "num_levels": 9}, "train"),
        ("--test-eval --test-distribution same --levels 3-8", {"levels": "3-8"}, "given"),
    ],
)
def test_enjoy_scores_a_function_as_evaluate_does(flags, keywords, split, tmp_path):
    enjoy.main(f"--player {HERE}:run_right {flags} --episodes 12 --time-limit 80 --json {tmp_path}/a.json".split())
    found, expected = (
        json.loads((tmp_path / "a.json").read_text()),
        coinrun.evaluate(run_right, episodes=12, time_limit=80, **keywords),
    )
    assert found["per_episode"] == expected.per_episode
    assert (found["split"], found["provenance"]) == (split, {"player": f"{HERE}:run_right"})


def test_a_video_has_the_panel_of_actions_only_if_the_function_gives_their_probabilities(tmp_path):
    def has_a_bar(name):
        enjoy.main(f"--player {HERE}:{name} --episodes 1 --time-limit 2 --video {tmp_path}/{name}.gif".split())
        with Image.open(tmp_path / f"{name}.gif") as video:
            bars = np.asarray(video.convert("RGB"), int)[150:400, 612:]
        return (np.abs(bars - (255, 200, 61)).max(axis=-1) < 20).sum() > 500

    assert has_a_bar("with_panels") and not has_a_bar("run_right")


@pytest.mark.parametrize("flag", ["--greedy", "--pretrained", "--gamma 0.9", "--use-lstm 1"])
def test_what_is_for_an_agent_is_refused(flag):
    with pytest.raises(coinrun.SettingsError, match=r"one agent|for an agent|no effect on a function"):
        enjoy.main(f"--player {HERE}:run_right --test-eval {flag}".split())
