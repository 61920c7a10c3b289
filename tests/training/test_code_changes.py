"""What a run records of a user's code and constants."""

import ast
import functools
import itertools
import linecache
import runpy
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun.methods.drac import DrAC
from coinrun.settings.code_digest import code_digest, is_known
from coinrun.storage.checkpoint import Checkpoint
from coinrun.training.provenance import digests_on_resuming
from tests.training.test_hooks import dense_trunk

SOURCE = """
import dataclasses, math, types
WIDTHS, rate, log, seed = [1, 2], 0.5, [], 7
config = types.SimpleNamespace(weight=3, seed=4)
def helper(x, power=2):
    return x ** power in {"a", "b"}
class Base:
    def shift(self):
        return 10
@dataclasses.dataclass
class Mine(Base):
    pad: int = 12
    def loss(self, x):
        log.append(x.seed)
        return [helper(rate * seed) + math.sqrt(config.weight) for seed in WIDTHS]
"""


_CELLS = itertools.count()


@pytest.fixture(params=["file", "notebook", "no source"])
def digest_of(request, tmp_path, monkeypatch):
    def digest_of(source, name="Mine"):
        place = f"<cell {next(_CELLS)}>"
        if request.param == "file":
            place = str(tmp_path / f"mine{next(_CELLS)}.py")
            Path(place).write_text(source)
        elif request.param == "notebook":  # as IPython keeps a cell
            monkeypatch.setitem(linecache.cache, place, (len(source), None, source.splitlines(keepends=True), place))
        scope, tree = {"__name__": __name__}, ast.parse(source)
        for unit in [ast.Module([each], []) for each in tree.body] if request.param == "notebook" else [tree]:
            exec(compile(unit, place, "exec"), scope)
        return code_digest(scope[name], {})

    return digest_of


@pytest.mark.parametrize(
    ("old", "new"),
    [("[1, 2]", "[1, 3]"), ("0.5", "0.6"), ("=3", "=5"), ("=2", "=3"), ("** p", "* p"), ("10", "11"), ("12", "13")],
)
def test_the_digest_follows_helpers_constants_defaults_and_bases(old, new, digest_of):
    assert digest_of(SOURCE.replace(old, new)) != digest_of(SOURCE) == digest_of("# a note\n" + SOURCE)


@pytest.mark.parametrize("digest_of", ["file", "notebook"], indirect=True)
@pytest.mark.parametrize(
    ("old", "new"), [("7", "8"), ("=4", "=5"), ("[],", "[1],"), ("x):\n", 'x):\n        "Doc."\n')]
)
def test_the_digest_passes_over_what_the_code_does_not_use(old, new, digest_of):
    assert digest_of(SOURCE.replace(old, new)) == digest_of(SOURCE)


def test_a_lambda_is_told_from_its_neighbours_and_from_the_rest_of_its_line(digest_of):
    pair = "first, second = lambda x: x + 1, lambda x: x + 2"
    assert digest_of(pair, "first") != digest_of(pair, "second")
    assert digest_of("seed, Mine = 1, lambda x: x") == digest_of("seed, Mine = 2, lambda x: x")


def test_a_module_that_a_function_imports_for_itself_counts(digest_of, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    digests = []
    for source in ("weight = 1", "weight = 1  # a note", "weight = 2"):
        (tmp_path / "late.py").write_text(source)
        digests.append(digest_of("def Mine():\n    import json, absent.part\n    from late import weight"))
    assert digests[0] == digests[1] != digests[2]


def test_a_closures_values_count(digest_of):
    source = "def make(weight):\n    return lambda x: weight * x\nMine = make({})"
    assert digest_of(source.format(1)) != digest_of(source.format(2))


def test_code_whose_file_was_edited_after_its_import_does_not_pass_for_the_new_code(tmp_path):
    def imported(weight):
        (tmp_path / "mine.py").write_text(f"def loss(x):\n    return {weight} * x\n")
        return runpy.run_path(str(tmp_path / "mine.py"))["loss"]

    old, new = imported(1), imported(22)
    assert code_digest(old, {}) != code_digest(new, {})


def test_a_run_with_a_digest_of_the_first_release_resumes_as_unknown_and_its_next_change_is_noticed():
    def resumed(recorded, code):
        checkpoint = Checkpoint({}, [], provenance={"loss_digest": recorded})
        return digests_on_resuming(checkpoint, {"loss_digest": code_digest(code, {})}, may_change=False)["loss_digest"]

    once = resumed("1234abcd", penalty)
    assert is_known(code_digest(penalty, {})) and not is_known(once) and resumed(once, penalty) == once
    with pytest.raises(coinrun.CheckpointError, match="code of the loss has changed"):
        resumed(once, dense_trunk)


def penalty(minibatch, weights):
    return float(weights[0]) * minibatch.values


def test_a_run_is_resumed_across_a_change_only_when_told_to_and_then_records_both(tiny):
    def train(weight, **changes):
        loss = functools.partial(penalty, weights=np.array([weight]))
        settings = tiny(total_timesteps=128, stop_after=1, resume=True, **changes)
        return coinrun.train(settings, network=dense_trunk, extra_loss=loss)._checkpoint.provenance["loss_digest"]

    first = train(1)
    with pytest.raises(coinrun.CheckpointError, match=r"code of the loss has changed.*--allow-code-change"):
        train(2)
    both = train(2, allow_code_change=True)
    assert both.startswith(f"{first}+") and train(2) == both


def test_a_numpy_constant_is_recorded_and_another_cannot_resume_the_run(tiny):
    settings = tiny(stop_after=1, resume=True)
    assert coinrun.train(settings, network=dense_trunk, method=DrAC(pad=np.int64(4))).settings.method_options == "pad=4"
    for other in (DrAC(), DrAC(pad=4, weight=1)):
        with pytest.raises(coinrun.CheckpointError, match="of the method that train was given"):
            coinrun.train(settings, network=dense_trunk, method=other)
    with pytest.raises(coinrun.SettingsError, match="pad=3, not the 12"):
        coinrun.train(tiny(method="drac", method_options="pad=3"), method=DrAC())
