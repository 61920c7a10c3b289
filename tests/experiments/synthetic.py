"""Studies whose cells are written, not trained."""

from coinrun import study
from coinrun.env.art.folders import load_art
from coinrun.experiments.cells import Cell, write_cell
from coinrun.experiments.conditions import planned_condition
from coinrun.storage.restoring import recorded_args, recorded_art


def plan(*words):
    settings, flags = study._parser().parse(["--preset", "quick", "--run-id", "study", *map(str, words)])
    return study._study(settings, flags)


def summary(solved, **extras):
    return {"episodes": 1000, "solved": solved, "mean_score": 10 * solved, **extras}


def fill(planned, test_score, train_score=lambda task: 0.9, core_seconds=None, **extras):
    for task in planned.tasks:
        settings = task.settings
        condition = planned_condition(recorded_args(settings), recorded_art(load_art(None))) | {"batch": 2048}
        scores = {
            "train": summary(train_score(task)),
            "test": summary(test_score(task), **extras),
            "blind": summary(0.24 if settings.high_difficulty else 0.62),
        }
        cell = Cell(condition, task.seed, settings.total_timesteps, scores, task.variant, core_seconds)
        write_cell(planned.folder, cell)
