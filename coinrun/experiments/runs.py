"""The runs of a report, known by their contents, and what to call them."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from coinrun import files
from coinrun.env.levels.written import written_among
from coinrun.errors import SettingsError, StorageError, warn
from coinrun.evaluation.splits import TrainingLevels
from coinrun.experiments.conditions import (
    DIGESTS,
    Condition,
    condition_of,
    differing_keys,
    spell_out,
    without_digests,
    without_size,
)
from coinrun.experiments.estimates import METRICS, Series
from coinrun.settings.presets import PRESETS
from coinrun.settings.settings import DEFAULTS
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import find_checkpoint
from coinrun.storage.logs import read_metrics

COLUMNS = {
    Series.LEARNING: {"solved": "solved_mean", "return": "rew_mean"},
    Series.EVALUATED: {"solved": "train_solved", "return": "train_return"},
    Series.HELD_OUT: {"solved": "heldout_solved", "return": "heldout_return"},
    Series.TEST_RANKS: {"solved": "test_solved_mean", "return": "test_rew_mean"},
}
_FIRST_UPDATES = 10  # the 2018 release saved no earlier than this


class Run(NamedTuple):
    name: str
    seed: Hashable
    size: int
    condition: Condition
    metrics: dict[str, np.ndarray]
    args: dict[str, Any]
    provenance: dict[str, str]
    training: TrainingLevels


def read_runs(names: Sequence[str], save_dir: str, trust_parent_names: bool) -> list[Run]:
    """Each once, however many of its names or copies are given."""
    found: dict[Hashable, Run] = {}
    for name in names:
        checkpoint = find_checkpoint(name, save_dir)
        run = _read_run(name, checkpoint)
        found.setdefault((checkpoint.digest, run.seed, repr(run.condition)), run)
    runs = list(found.values())
    warm = [run for run in runs if run.condition["restore_id"]]
    if trust_parent_names and all("parent" in run.provenance for run in warm):
        raise SettingsError(
            "--trust-parent-names has no effect, as no run is a warm start from unrecorded weights: leave it out"
        )
    parents = {run.name: _parent_name(run, warm, trust_parent_names) for run in warm}
    return [run._replace(condition=run.condition | {"restore_id": parents.get(run.name)}) for run in runs]


def variant_names(variants: Sequence[Sequence[Run]]) -> list[str]:
    """For the runs of each, their study's name for them. Flags, and at last digests of code, tell the rest apart."""
    conditions = [without_size(runs[0].condition) for runs in variants]
    flags = _flag_names(list(map(without_digests, conditions)), [runs[0].args.get("preset") for runs in variants])
    digests = [key for key in differing_keys(conditions) if key in DIGESTS]
    code = [spell_out(condition, [key for key in digests if key in condition]) for condition in conditions]
    given = [{run.provenance.get("variant", "") for run in runs} - {""} for runs in variants]
    names = [" or ".join(sorted(own)) or spelled for own, spelled in zip(given, flags, strict=True)]
    for details in (flags, code):
        names = [
            name if names.count(name) == 1 or detail == name else ", ".join(filter(None, [name, detail]))
            for name, detail in zip(names, details, strict=True)
        ]
    return names


def points(metrics: dict[str, np.ndarray], column: str) -> dict[float, float]:
    """The scores that were measured, by step."""
    pairs = zip(metrics["step"], metrics.get(column, ()), strict=False)
    return {step: score for step, score in pairs if not np.isnan(score)}


def _read_run(name: str, checkpoint: Checkpoint) -> Run:
    args, condition = checkpoint.args, condition_of(checkpoint)
    if (seed := args.get("seed")) is None:  # a run of 2018 had none, but its snapshots all begin alike
        seed = repr((args.get("run_id"), checkpoint.datapoints[:_FIRST_UPDATES]))
    size = len(args.get("levels") or ()) or condition["num_levels"]
    metrics = logged_metrics(checkpoint)
    if not len(metrics["step"]):
        raise StorageError(f"the run {name!r} has logged no update, so there is nothing to draw")
    training = TrainingLevels.of(checkpoint)
    # Earlier releases scored generated levels in the place of a sampler's, and as the held-out ones of written levels.
    untrue = ("train_", "heldout_") * (bool(training.sampler) and checkpoint.version < 3)
    untrue += ("heldout_",) * bool(written_among(training.options.levels))
    metrics = {column: scores for column, scores in metrics.items() if not column.startswith(untrue)}
    return Run(name, seed, size, condition, metrics, args, checkpoint.provenance or {}, training)


def logged_metrics(checkpoint: Checkpoint) -> dict[str, np.ndarray]:
    """Those beside the checkpoint or, failing them, the one curve that it holds itself."""
    steps, returns = np.array(checkpoint.datapoints, float).reshape(-1, 2).T
    own = {"step": steps, "rew_mean": returns}
    url, named_as_a_run = re.subn(r"(_previous)?_0$", "_metrics.csv", checkpoint.source)
    if named_as_a_run and checkpoint.version and files.is_file(url):
        metrics = _checked(read_metrics(url), url)
        logged = points(metrics, "rew_mean")
        # A spreadsheet may have rounded the table.
        if all(abs(logged.get(step, score) - score) < 0.01 for step, score in points(own, "rew_mean").items()):
            return metrics
        warn(
            f"{url} belongs to another run than {checkpoint.source}, so only the returns that are stored in the "
            "checkpoint are drawn"
        )
    return _checked(own, checkpoint.source)


def _checked(metrics: dict[str, np.ndarray], url: str) -> dict[str, np.ndarray]:
    """NaN passes: it marks a step at which that score was not measured."""
    steps = metrics["step"]
    if not (np.isfinite(steps) & (steps >= 0)).all():
        raise StorageError(f"{url} is damaged: a step is negative, or is not a number")
    for columns in COLUMNS.values():
        for name, column in columns.items():
            scores, (least, most) = metrics.get(column, np.empty(0)), METRICS[name].limits
            for row in np.flatnonzero(np.isinf(scores) | (scores < least) | (scores > most)):
                raise StorageError(f"{url} is damaged: {column} cannot be {scores[row]:g}, at step {steps[row]:,.0f}")
    return metrics


def _parent_name(run: Run, warm_starts: Sequence[Run], trust_names: bool) -> str:
    """One for each parent's weights. Older files do not record those, so each may have had a parent of its own."""
    name, digest = run.condition["restore_id"], run.provenance.get("parent")
    if digest is None:
        is_shared = sum(other.condition["restore_id"] == name for other in warm_starts) > 1
        return f"{name} (as {run.name} found it)" if is_shared and not trust_names else name
    names = {other.condition["restore_id"] for other in warm_starts if other.provenance.get("parent") == digest}
    namesakes = {other.provenance.get("parent") for other in warm_starts if other.condition["restore_id"] in names}
    is_clear = len(namesakes - {None} if trust_names else namesakes) == 1
    return " or ".join(sorted(names)) + ("" if is_clear else f" (weights {digest[:8]})")


def _flag_names(variants: list[Condition], presets: list[str | None]) -> list[str]:
    """What sets each apart from the first, and the first from all others. A preset's name stands for its flags."""
    names = []
    for variant, preset in zip(variants, presets, strict=True):
        keys = differing_keys(variants if variant == variants[0] else [variants[0], variant])
        if len(set(presets)) == 1 or preset not in PRESETS:
            names.append(spell_out(variant, keys))
            continue
        usual = DEFAULTS | PRESETS[preset]
        first = variants[presets.index(preset)]
        keys = [
            key
            for key in differing_keys(variants)
            if key in differing_keys([first, variant]) or _departs(variant, usual, key)
        ]
        names.append(", ".join(filter(None, [preset, spell_out(variant, keys)])))
    return names


def _departs(variant: Condition, usual: Condition, key: str) -> bool:
    return key not in ("batch", "art") and variant.get(key) != usual.get(key)
