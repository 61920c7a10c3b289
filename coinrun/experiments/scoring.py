"""All that experiments ask of `evaluation`: the scores of a cell, and that of blind play."""

import functools
from typing import Any

from coinrun.cluster.communicator import Communicator
from coinrun.evaluation.evaluator import Evaluator, blind_score
from coinrun.evaluation.players import AgentPlayer
from coinrun.evaluation.results import summary
from coinrun.evaluation.selection import held_out_episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.nets.agent import open_agent
from coinrun.settings.generators import Purpose
from coinrun.settings.settings import LEVEL_SET, Settings, unseen_options
from coinrun.storage.checkpoint import Checkpoint
from coinrun.training.agents import with_its_method


class CellScorer:
    """Plays what `enjoy --train-eval` and `--test-eval --test-distribution same` play, so cells share test levels."""

    def __init__(self, settings: Settings, checkpoint: Checkpoint, episodes: int, comm: Communicator) -> None:
        self._settings = settings.replace(seed=0, precision="float32", test_distribution="same")
        self._checkpoint, self._episodes, self._comm = checkpoint, episodes, comm
        self._player = AgentPlayer(with_its_method(open_agent(self._settings, checkpoint, comm), settings.method))

    def train(self) -> dict[str, dict[str, Any]]:
        return {"train": self._score(EvaluationSpec(self._settings, self._checkpoint))}

    def test(self, **changes: Any) -> dict[str, dict[str, Any]]:
        settings = self._settings.replace(test_eval=True, **changes)
        spec = EvaluationSpec(settings, self._checkpoint, names_test_levels=bool(changes.keys() & set(LEVEL_SET)))
        blind = self._comm.on_root(lambda: blind_score(spec.options, spec.episodes(self._episodes)).summary())
        return {"test": self._score(spec), "blind": blind}

    def _score(self, spec: EvaluationSpec) -> dict[str, Any]:
        evaluator = Evaluator(self._player, spec.options, self._player.efficient_batch, spec.settings)
        score = evaluator.score(spec.episodes(self._episodes), self._comm)
        assert score
        return summary(spec, score)


@functools.cache
def score_blind_play(settings: Settings, episodes: int) -> dict[str, Any]:
    """On the levels of `enjoy --test-eval`."""
    return blind_score(unseen_options(settings), held_out_episodes([], episodes, 0, Purpose.TEST_EPISODES)).summary()
