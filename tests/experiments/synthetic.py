"""Studies whose cells are written, not trained."""

from coinrun.commands import study
from coinrun.evaluation.scores import wilson_interval
from coinrun.experiments.conditions import blind_policy, planned_condition
from coinrun.experiments.studies.cells import Cell, Scoring, write_cell
from coinrun.experiments.studies.request import StudyRequest


def plan(*words):
    return StudyRequest.from_keywords(study._flags(list(map(str, words)))).plan(study._training_flags)


def summary(solved, **extras):
    interval = wilson_interval(1000 * solved, 1000)
    return {"episodes": 1000, "solved": solved, "solved_interval": interval, "mean_score": 10 * solved, **extras}


def fill(planned, test_score, train_score=lambda task: 0.9, **extras):
    for task in planned.tasks:
        settings = task.settings
        condition = planned_condition(settings) | {"batch": 2048}
        usual = {
            "train": summary(train_score(task)),
            "test": summary(test_score(task), **extras),
            "blind": summary(0.24 if settings.high_difficulty else 0.62),
        }
        other = {"test": summary(test_score(task) / 2), "blind": summary(0.1)}
        scorings = [
            Scoring(test, other if test.changes else usual, blind_policy(condition, test.changes))
            for test in planned.tests
        ]
        curves = {"solved_mean": [[1, settings.total_timesteps], [0, train_score(task)]]}
        cell = Cell(condition, task.seed, settings.total_timesteps, scorings, task.variant, curves=curves)
        write_cell(planned.folder, cell)
