"""An agent's score on each family of the skills suite, beside blind play's."""

import dataclasses
from typing import Any

import numpy as np

from coinrun.agents.function_player import FunctionPlayer
from coinrun.agents.players import AgentPlayer
from coinrun.cluster.communicator import Communicator
from coinrun.env.levels.skills import VERSION, skills
from coinrun.env.levels.written import level_ids
from coinrun.errors import SettingsError
from coinrun.evaluation.evaluator import Evaluator, blind_score
from coinrun.evaluation.scores import Score
from coinrun.evaluation.selection import Episodes, training_episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.settings.settings import env_options

EPISODES_PER_SKILL = 200
JSON_FORMAT = 1
_LABELS = ("checkpoint", "step", "provenance", "options", "art", "greedy", "seed")


def score_skills(
    spec: EvaluationSpec, player: AgentPlayer | FunctionPlayer, count: int, comm: Communicator
) -> dict[str, Any]:
    """What `enjoy --skills --json` writes."""
    if spec.settings.game_type != "standard":
        raise SettingsError(f"--skills has levels only for the standard game, not the {spec.settings.game_type} game")
    families = [env_options(spec.settings.replace(levels=level_ids("levels", levels))) for levels in skills().values()]
    chosen = [training_episodes(options.level_set, count, spec.settings.seed or 0) for options in families]
    episodes = Episodes(*map(np.concatenate, zip(*chosen, strict=True)))
    options = dataclasses.replace(
        families[0], levels=tuple(each for family in families for each in family.levels or ())
    )
    score = Evaluator(player, options, player.efficient_batch, spec.settings).score(episodes, comm)
    parts = (np.split(each.episodes, len(families)) for each in (score, blind_score(options, episodes)))
    rows = {
        skill: {
            name: Score(part).summary(count >= len(family.levels or ()))
            for name, part in (("agent", own), ("blind", blind))
        }
        for skill, family, own, blind in zip(skills(), families, *parts, strict=True)
    }
    labels = {key: value for key, value in spec.labels().items() if key in _LABELS}
    return {"format": JSON_FORMAT, "suite": VERSION, **labels, "skills": rows}


def skill_rows(scores: dict[str, Any]) -> dict[str, str]:
    def share(summary: dict[str, Any]) -> str:
        low, high = summary["solved_interval"]
        return f"{summary['solved']:6.1%} ({low:6.1%} to {high:6.1%})"

    heading = {f"skills, version {scores['suite']}": f"{'solved (95% interval)':28}blind play"}
    return heading | {
        skill: f"{share(row['agent'])}   {share(row['blind'])}" for skill, row in scores["skills"].items()
    }
