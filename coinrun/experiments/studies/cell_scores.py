"""All that studies ask of `evaluation`: the scores of a cell, and that of blind play."""

from collections.abc import Mapping
from typing import Any

from coinrun.agents.function_player import FunctionPlayer
from coinrun.agents.loading import open_agent
from coinrun.agents.players import AgentPlayer
from coinrun.cluster.communicator import Communicator
from coinrun.evaluation.evaluator import blind_score
from coinrun.evaluation.results import summary
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.experiments.studies.testing import names_levels, spec_of_test, tested_settings, untrained
from coinrun.settings.settings import Settings, env_options
from coinrun.storage.checkpoint import Checkpoint


class CellScorer:
    """Plays what `enjoy --train-eval` and `--test-eval --test-distribution same` play, so cells share test levels."""

    def __init__(
        self,
        settings: Settings,
        checkpoint: Checkpoint,
        episodes: int,
        comm: Communicator,
        policy: FunctionPlayer | None = None,
    ) -> None:
        """A `policy` plays in place of the checkpoint's agent."""
        self._settings = tested_settings(settings, {})
        self._checkpoint, self._episodes, self._comm = checkpoint, episodes, comm
        self._player = policy or AgentPlayer(open_agent(self._settings, checkpoint, comm))

    def train(self, **changes: Any) -> dict[str, dict[str, Any]]:
        """Its own training levels under a test's changes. It is empty if they make other levels of the same seeds."""
        settings = tested_settings(self._settings, changes)
        if names_levels(changes) or env_options(settings).level_kind != env_options(self._settings).level_kind:
            return {}
        return {"train": self._score(EvaluationSpec(settings, self._checkpoint))}

    def test(self, **changes: Any) -> dict[str, dict[str, Any]]:
        spec = spec_of_test(self._settings, self._checkpoint, changes)
        return {"test": self._score(spec), "blind": self._comm.on_root(lambda: _blind(spec, self._episodes))}

    def _score(self, spec: EvaluationSpec) -> dict[str, Any]:
        evaluator = spec.evaluator(self._player, self._player.efficient_batch)
        return summary(spec, evaluator.score(spec.episodes(self._episodes), self._comm)) | {"split": spec.levels.split}


def rescore_blind(condition_settings: Settings, test_changes: Mapping[str, Any], episodes: int) -> dict[str, Any]:
    """What `CellScorer.test` gives as "blind" for a cell of these settings. It needs no checkpoint."""
    return _blind(spec_of_test(condition_settings, untrained(condition_settings), test_changes), episodes)


def _blind(spec: EvaluationSpec, episodes: int) -> dict[str, Any]:
    return blind_score(spec.options, spec.episodes(episodes)).summary()
