from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun.commands import study
from coinrun.experiments.studies.cells import Cell
from coinrun.experiments.studies.costs import likely_time
from coinrun.experiments.studies.request import StudyRequest
from tests.experiments.synthetic import plan


def variants(*words):
    return [variant for variant, _ in plan(*words).variants]


def test_flags_are_crossed_with_each_other_and_with_sizes_and_seeds():
    tasks = plan("--vary", "l2-weight=0,1e-4", "--vary", "highd=0, true", "--sizes", "5,0", "--seeds", 3).tasks
    runs = [task.settings for task in tasks]
    assert [(run.seed, run.num_levels, run.l2_weight, run.high_difficulty) for run in runs] == [
        (seed, size, l2, high) for seed in range(3) for size in (5, 0) for l2 in (0, 1e-4) for high in (False, True)
    ]
    assert len({run.run_id for run in runs}) == 24
    assert tasks[3].variant.name == "l2-weight=1e-4, highd=true"


def test_named_variants_win_over_the_commands_flags_and_are_crossed_too():
    planned = plan("-l2", 1, "--variant", "a=1=-l2 2 -uda 1", "--variant", "plain=", "--vary", "ppo_epochs=5")
    found = [(one.name, run.l2_weight, run.use_data_augmentation, run.ppo_epochs) for one, run in planned.variants]
    assert found == [("a=1, ppo_epochs=5", 2, 1, 5), ("plain, ppo_epochs=5", 1, 0, 5)]


def test_a_value_in_double_quotes_keeps_its_commas():
    found = plan("--vary", 'looks=default, "players=0,1",train').variants
    assert [settings.looks for _, settings in found] == [None, "players=0,1", "train"]


def test_a_varied_preset_brings_its_settings_but_not_over_given_ones():
    found = plan("--vary", "preset=quick,paper", "--gamma", 0.5).variants
    assert [(run.architecture, run.gamma) for _, run in found] == [("mosaic", 0.5), ("impala", 0.5)]


def test_a_variants_files_depend_only_on_what_it_changes():
    plain, penalised = variants("--vary", "l2-weight=0,1e-4")
    assert plain.prefix == ""
    assert penalised.prefix == variants("--variant", "L2=-l2 0.0001 -uda 0")[0].prefix == "l2_weight_0.0001_fa456e87_"


def test_values_that_differ_only_in_punctuation_get_their_own_files():
    one, other = variants("--vary", "network=a.b:c_d,a.b_c:d")
    assert one.prefix != other.prefix


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--vary", "gamma"], "takes FLAG=a,b"),
        (["--vary", "gamma=0.5,"], "no empty value"),
        (["--vary", "gama=0.5"], "no flag --gama"),
        (["--vary", "gamma=0.5,high"], "--gamma must be a number, not 'high'"),
        (["--vary", "gamma=0.5,nan"], "--gamma must be from 0 to 1"),
        (["--vary", "highd=0,2"], "--highd must be true or false"),
        (["--vary", "total-timesteps=1,000"], "thousands separators"),
        (["--vary", 'looks="players=0,1'], "double quotes"),
        (["--vary", "gamma=0.5,5e-1"], "have the same settings"),
        (["--vary", "gamma=0.5", "--vary", "gamma=0.6"], "--gamma is varied twice"),
        (["--vary", "seed=1,2"], "through --seeds"),
        (["--vary", "num-levels=1,2"], "through --sizes"),
        (["--vary", "ns=1,2,3,4,5,6,7", "--vary", "ne=1,2,3,4,5,6,7"], "room for 48 variants, not 49"),
        (["--variant", "PPO"], "takes NAME=FLAGS"),
        (["--variant", "a=--nope"], "--variant a: .*--nope"),
        (["--variant", "a=--looks 'train"], "--variant a: No closing quotation"),
        (["--variant", "a=--save-dir b"], "--save-dir cannot differ"),
        (["--variant", "a=", "--variant", "a=-l2 1"], "two variants are called 'a'"),
        (["--variant", "a\nb="], "one line"),
    ],
)
def test_a_variant_that_cannot_work_is_refused(words, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        plan(*words)


def test_keywords_ask_for_the_same_study_as_flags():
    words = ["--vary", "l2_weight=0,0.1", "--vary", "highd=True", "--vary", 'looks="players=0,1",default', "--sizes", 5]
    words += ["--variant", "a=-uda 1", "--test-on", "b=--sticky-actions 0.1", "--episodes", 100, "--results", "here"]
    keywords = {"vary": {"l2_weight": np.array([0, 0.1], object), "highd": True, "looks": ["players=0,1", "default"]}}
    keywords |= {"variant": {"a": "-uda 1"}, "test_on": "b=--sticky-actions 0.1", "sizes": np.int64(5), "gamma": None}
    keywords |= {"episodes": 1e2, "results": Path("here")}
    assert StudyRequest.from_keywords(keywords).plan(study._training_flags) == plan(*words)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"size": [5]}, "'size' is neither a flag"),
        ({"sizes": []}, "at least one size"),
        ({"seeds": [1, 2]}, "--seeds must be a whole number"),
        ({"metric": 3}, "--metric must be some text"),
        ({"vary": {"gamma": [0.5, None]}}, "--gamma must be a number"),
        ({"figure_size": 5}, "--figure-size"),
        ({"limits": (1, "2")}, "--limits"),
    ],
)
def test_a_keyword_that_cannot_work_is_refused(keywords, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.run_study(**keywords, draw=True)


def test_the_likely_time_is_that_of_the_median_finished_cell():
    cells = [Cell({}, 0, 0, [], core_seconds=cost) for cost in (600, 1200, 90_000, None)]
    assert likely_time(3, cells, jobs=2, cores=4) == "about 10 minutes"
    assert likely_time(9, cells, jobs=1, cores=1) == "about 3 hours"
    assert likely_time(3, cells[3:], jobs=1, cores=1) == "the time is known once a cell has finished"
