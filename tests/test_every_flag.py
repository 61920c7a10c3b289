"""Every flag of every command changes what the command does, or is named in a refusal or a warning."""

import contextlib
import functools
import importlib
import io
import re
import shlex
import shutil
import warnings
from pathlib import Path
from unittest import mock

import pytest

import coinrun
from coinrun import _command
from coinrun.env import screen
from coinrun.env.art.folders import PACK
from coinrun.env.games import Games
from coinrun.experiments.running import Job
from coinrun.nets import agent
from coinrun.settings.catalogue import pretrained_path
from coinrun.settings.settings import FLAGS
from coinrun.storage.checkpoint import read_checkpoint, write_checkpoint
from coinrun.view import window
from coinrun.view.play import Play
from tests import learner_fixtures  # noqa: F401 (it opens the back end)
from tests.experiments.synthetic import fill, plan
from tests.marks import long

pytestmark = pytest.mark.slow

TRAINING = "-arch nature -ne 4 -ns 8 -nmb 2 -ppoeps 1 --seed 1 --total-timesteps 64 --time-limit 5"
USUAL = {
    "train_agent": TRAINING,
    "enjoy": "-resid {runs}/sav_a_0 --train-eval",
    "collect": "--out data --player random --episodes 2 --time-limit 5",
    "export": "-resid {runs}/sav_a_0 --out a.keras",
    "levels": "",
    "inspection": "-resid {runs}/sav_a_0 --train-eval --out a.html",
    "interactive": "--seed 1",
    "random_agent": "--max-steps 2 --seed 1",
    "report": "{runs}/sav_a_0 --out a.svg",
    "study": "--results {runs}/study --sizes 5 --out a.svg",
}
REWARDED = "--game-type maze --time-limit 200 --num-steps 128"
# A value that is not the usual one and, after a |, flags without which it could not show.
VALUES = {
    **dict.fromkeys(("--num-levels", "--start-level", "--seed", "--levels", "--num-eval", "--rep", "--count"), "3"),
    **dict.fromkeys(("--frame-stack", "--env-groups", "--zoom", "--num-envs", "--jobs"), "2"),
    **dict.fromkeys(("--episodes", "--test-episodes", "--validation-episodes", "--max-steps", "--time-limit"), "4"),
    **dict.fromkeys(("--use-lstm", "--use-black-white", "--use-data-augmentation", "--use-batch-norm"), "1"),
    **dict.fromkeys(("--eval-interval", "--stop-after", "--save-interval", "--shard-episodes", "--seeds"), "1"),
    **dict.fromkeys(("--gamma", "--gae-lambda", "--entropy-coeff", "--final-entropy-coeff", "--l2-weight"), "0.5"),
    **dict.fromkeys(("--sticky-actions", "--random-coin-share", "--epsilon-greedy", "--sample-share"), "0.5"),
    **dict.fromkeys(("--learning-rate", "--value-coeff", "--max-grad-norm", "--max-minutes", "--gpu-memory"), "0.001"),
    **dict.fromkeys(("--run-id", "--save-dir", "--log-dir", "--title", "--label", "--results", "--text"), "other"),
    **dict.fromkeys(("--center-agent", "--use-backgrounds"), "0 | --game-type procgen"),
    **dict.fromkeys(("--restrict-themes", "--use-monochrome-assets", "--random-percent"), "1 | --game-type procgen"),
    **dict.fromkeys(("--total-envs", "--num-steps", "--num-minibatches", "--eval-episodes"), "16"),
    **dict.fromkeys(("--total-timesteps", "--keep-every", "--obs-size"), "32"),
    **dict.fromkeys(("--width", "--size"), "128"),
    "--index": "1",
    "--threads": "3",
    "--preset": "procgen-easy",
    "--config": "{runs}/config.toml",
    "--restore-id": "{runs}/sav_b_0",
    "--resume": " | --save-dir runs --run-id paused",
    "--game-type": "maze",
    "--set-seed": "3 | --num-levels 5",
    "--paint-vel-info": "0",
    "--art": "{runs}/art",
    "--looks": "test",
    "--coin-placement": "random",
    "--observation": "symbolic",
    "--distribution-mode": "easy | --game-type procgen",
    "--architecture": "scout",
    "--ppo-epochs": "4",
    "--network": "tests.training.test_hooks:dense_trunk",
    "--dropout": "0.5",
    "--optimizer": "muon",
    "--lr-schedule": "constant",
    "--clip-range": "0.0001",
    "--clip-schedule": "constant | --ppo-epochs 4 --total-timesteps 256",
    "--normalize-reward": f"1 | {REWARDED}",
    "--reward-scale": f"0.5 | {REWARDED}",
    "--level-sampler": "plr",
    "--method": "mixreg",
    "--method-options": "alpha=2 | --method mixreg",
    "--test-distribution": "same",
    "--backend": "jax",
    "--device": "gpu",
    "--precision": "bfloat16",
    "--json": "a.json",
    "--video": "a.gif",
    "--player": "solver | --time-limit 200",
    "--random-share": "0.5 | --player solver --time-limit 200",
    "--min-steps": "300 | --time-limit 400 --episodes 20",
    "--split-by": "layout | --test-episodes 30",
    "--branches": "1",
    "--branch-steps": "2",
    "--only": "failed | --video b.gif -resid {shipped} --time-limit 40",
    "--episode": "1 | --video b.gif",
    "--beside": "standard",
    "--port": "1",
    "--format": "tfrecord",
    "--metric": "return",
    "--figure-size": "5 5",
    "--limits": "0 50",
    "--sizes": "7",
    "--vary": "gamma=0.1,0.2",
    "--variant": "'a=--gamma 0.1'",
    "--test-on": "hard=--highd",
}
OUTS = {"inspection": "b.html", "collect": "other", "export": "b.onnx", "levels": "b.png"}
OWN_VALUES = {
    ("study", "--test-distribution"): "high",
    ("enjoy", "--train-eval"): " | --test-eval",
    ("enjoy", "--restore-id"): "{shipped}",
    ("study", "--set-seed"): "3",
    ("enjoy", "--test-distribution"): "high",
    ("enjoy", "--precision"): "bfloat16 | -resid {shipped} --time-limit 100 --episodes 60",
    ("study", "--draw"): " | --seeds 3",
    ("report", "--save-dir"): "runs | b",
    ("report", "--allow-code-change"): " | {runs}/sav_b_0",
    ("enjoy", "--save-dir"): "runs | -resid b",
    ("export", "--save-dir"): "runs | -resid b",
}


def main_of(command):
    return importlib.import_module(f"coinrun.{command}").main


def flags_of(command):
    with mock.patch.object(_command.Parser, "parse", autospec=True, side_effect=SystemExit) as parse:
        with contextlib.suppress(SystemExit):
            main_of(command)([])
        actions = [action for action in parse.call_args.args[0]._actions if action.option_strings]
    return [(action.option_strings[-1], action.dest) for action in actions if action.dest not in ("help", "worker")]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    train = [*TRAINING.split(), "--save-dir", str(folder), "--run-id"]
    main_of("train_agent")([*train, "a"])
    main_of("train_agent")([*train, "paused", "--stop-after", "1"])
    main_of("train_agent")([*train, "procgen", "--game-type", "procgen"])
    settings = coinrun.Settings.from_config(folder / "sav_a_config.toml", run_id="b", seed=2, save_dir=folder)
    coinrun.train(settings)
    checkpoint = read_checkpoint(str(folder / "sav_b_0"))
    checkpoint.provenance["loss_digest"] = "1234"
    write_checkpoint(checkpoint.source, checkpoint)
    (folder / "config.toml").write_text("gamma = 0.5")
    shutil.copytree(PACK, folder / "art")
    shutil.copy(PACK / "tiles" / "lava.png", folder / "art" / "tiles" / "coin.png")
    fill(plan("--results", folder / "study", "--sizes", 5), lambda task: 0.5 + task.seed / 10)
    return folder


@pytest.fixture(scope="module")
def outcome(runs, tmp_path_factory):
    @functools.cache
    def outcome(command, line):
        """What the command did, without the headers that only repeat its flags; and what it complained of."""
        folder, printed, did = tmp_path_factory.mktemp(command), io.StringIO(), []
        shutil.copytree(runs, folder / "runs", ignore=shutil.ignore_patterns("art", "logs", "study"))
        make_games, step, open_backend = Games.__init__, Games.step, agent.open_backend

        def note_games(games, options, num_envs, *rest, **keywords):
            did.append((options, num_envs))
            make_games(games, options, num_envs, *rest, **keywords)

        def note_step(games, actions, *rest, **keywords):
            did.append((games.level_seeds.tobytes(), bytes(list(actions))))
            return step(games, actions, *rest, **keywords)

        def note_cells(job, tasks, jobs, _):
            did.extend([jobs, *(task.settings for task in tasks), job.study.episodes, job.study.tests])

        def note_picture(play, _):
            play._games.restart()
            play._camera.full_resolution = False
            did.append(play._camera.picture(play._games, 64).tobytes())

        with contextlib.ExitStack() as stack, warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            for owner, name, stand_in in (
                (Games, "__init__", note_games),
                (Games, "step", note_step),
                (agent, "open_backend", lambda *hardware: did.append(hardware) or open_backend(*hardware)),
                (Job, "run", note_cells),
                (Play, "run", note_picture),
                (window, "Window", mock.MagicMock()),
                (screen, "require_display", mock.Mock()),
            ):
                stack.enter_context(mock.patch.object(owner, name, stand_in))
            stack.enter_context(contextlib.redirect_stdout(printed))
            stack.enter_context(pytest.MonkeyPatch.context()).chdir(folder)
            try:
                main_of(command)(shlex.split(line.format(runs=runs, shipped=pretrained_path("standard"))))
            except coinrun.CoinRunError as error:
                return None, str(error)
        did += re.findall(r"^(?:device|solved|episodes|step \d+ rews|saved step|\d+ of) .*", printed.getvalue(), re.M)
        did += [(re.sub(r"events.*", "", str(path.relative_to(folder))), contents(path)) for path in files(folder)]
        return did, " ".join(str(each.message) for each in complaints)

    return outcome


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def contents(path: Path):
    if path.name.endswith("_0"):
        checkpoint = read_checkpoint(str(path))
        return checkpoint.args["num_eval"], [array.tobytes() for array in checkpoint.weights]  # `enjoy` takes it
    if path.suffix == ".keras":
        return [array.tobytes() for array in importlib.import_module("keras").saving.load_model(path).get_weights()]
    is_timed_or_a_record = path.name.startswith(("events", "sav_", "manifest", "."))
    return None if is_timed_or_a_record else re.sub(rb"nonce[-=]\S+", b"", path.read_bytes())


@pytest.mark.parametrize(
    ("command", "flag", "keyword"),
    [(long if each == "train_agent" else pytest.param)(each, *flag) for each in USUAL for flag in flags_of(each)],
)
def test_a_flag_has_an_effect_or_is_named(command, flag, keyword, outcome):
    entry = (
        OUTS.get(command, "b.svg")
        if flag == "--out"
        else OWN_VALUES.get((command.replace("inspection", "enjoy"), flag), VALUES.get(flag, ""))
    )
    value, _, context = entry.partition("|")
    is_of_training = keyword in FLAGS and FLAGS[keyword].group in ("PPO", "regularisation")
    context = "" if is_of_training and command not in ("train_agent", "study") else context
    usual = f"{context} {USUAL[command]}" if command == "report" else f"{USUAL[command]} {context}"
    if command == "inspection":
        usual = usual.replace("--video b.gif", "")
    if command in ("enjoy", "inspection"):
        usual = usual.replace("--game-type procgen", "-resid {runs}/sav_procgen_0")
    if command == "study" and flag != "--draw" and keyword in FLAGS:
        usual = usual.replace("{runs}/study", "fresh")
    changed, complaint = outcome(command, f"{usual} {flag} {value}")
    if flag in complaint or keyword in complaint.lower().replace(" ", "_"):
        return
    assert changed is not None, complaint
    assert changed != outcome(command, usual)[0]


@pytest.mark.parametrize("command", USUAL)
def test_each_command_works_and_repeats_itself_so_that_a_difference_is_a_flags(command, outcome):
    did, complaint = outcome(command, USUAL[command])
    assert did, complaint
    assert outcome(command, USUAL[command] + "  ")[0] == did
