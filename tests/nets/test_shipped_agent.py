import json

import numpy as np
import pytest

import coinrun
from coinrun.settings.catalogue import PRETRAINED, pretrained_path
from tests import commands

LEAST_RETURN = {"standard": 9.45, "standard-symbolic": 9.8, "procgen-symbolic": 9.5, "maze": 9.5, "platform": 8}


@pytest.mark.slow
@pytest.mark.parametrize("name", PRETRAINED)
def test_a_shipped_agent_scores_well_on_unseen_levels(name, tmp_path):
    flags = ["--test-eval", "--test-distribution", "same", "--episodes", 2000, "--seed", 0, "--json", "score.json"]
    commands.run("coinrun.enjoy", "--pretrained", name, *flags, cwd=tmp_path)
    score = json.loads((tmp_path / "score.json").read_text())
    assert score["episodes"] == 2000
    assert score["mean_score"] >= LEAST_RETURN[name]


def test_the_shipped_agents_are_small():
    assert sum(pretrained_path(name).stat().st_size for name in PRETRAINED) < 5_000_000
    assert pretrained_path("standard").stat().st_size < 3_000_000


@pytest.mark.slow
def test_a_few_lessons_teach_the_student_to_draw_its_teacher_s_map(tmp_path, monkeypatch):
    import keras

    from recipes import teaching

    monkeypatch.chdir(tmp_path)
    settings = coinrun.Settings(preset="laptop-v2", architecture="scout-v2", total_envs=32, seed=0, threads=1)
    student = coinrun.train(settings.replace(stop_after=1))
    eye = keras.Model(student.model.input, student.model.get_layer("planes").output)
    pixels, symbols = (
        coinrun.VectorEnv(num_envs=64, observation=kind).reset(seed=2)[0] for kind in ("pixels", "centred")
    )
    maps = teaching.visible_part(teaching.as_pictured(symbols).numpy()) * teaching.GAINS
    teaching.teach(coinrun.pretrained("standard-symbolic"), student, lessons=200)
    assert np.square(eye(pixels).numpy() - maps).mean() < np.square(maps).mean() / 2  # half that of an empty map
