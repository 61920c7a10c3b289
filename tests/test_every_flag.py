"""Every flag of every command has a case here, which states its effect, its refusal or its warning."""

import csv
import functools
import gc
import importlib
import io
import json
import re
import shutil

import pytest
from PIL import Image

import coinrun
from coinrun.env.art.folders import PACK
from coinrun.nets.backend import usual_backend
from coinrun.settings.catalogue import pretrained_path
from coinrun.settings.code_digest import code_digest
from coinrun.storage.checkpoint import read_checkpoint, write_checkpoint
from tests.experiments.synthetic import fill, plan
from tests.flag_cases import begins_with, changes, flags_of, gives, main_of, refused, run, supplies, warned
from tests.marks import long

TINY = "-arch mosaic -ne 4 -ns 8 -nmb 2 -ppoeps 1 --seed 1 --total-timesteps 64 --time-limit 5"
# What each command is given before a case's own flags. {runs} is the folder of the fixture `runs`.
USUAL = {
    "train": f"{TINY} --run-id a --save-dir saved",
    "enjoy": "",
    "inspect": "",
    "collect": "--out data --episodes 2 --time-limit 5",
    "export": "--out a.keras",
    "levels": "--count 2 --width 128",
    "play": "--seed 1",
    "random-agent": "--max-steps 2 --seed 1",
    "report": "--out a.svg",
    "study": "--sizes 5 --out a.svg",
}

# For each setting, a value that is not the usual one. A switch has none.
# fmt: off
OF_THE_RUN = {
    "--run-id": "other", "--resume": "", "--allow-code-change": "", "--stop-after": "1", "--max-minutes": "0.001",
    "--save-interval": "1", "--keep-every": "32", "--quiet": "", "--log-dir": "other", "--eval-interval": "1",
}
OF_LEARNING = {
    "--total-timesteps": "32", "--num-envs": "2", "--total-envs": "2", "--num-steps": "16", "--test": "",
    "--num-minibatches": "4", "--ppo-epochs": "4", "--sample-share": "0.5", "--optimizer": "muon",
    "--learning-rate": "0.01", "--lr-schedule": "constant", "--clip-range": "0.0001", "--clip-schedule": "constant",
    "--normalize-reward": "1", "--reward-scale": "0.5", "--gamma": "0.5", "--gae-lambda": "0.5",
    "--entropy-coeff": "0.5", "--final-entropy-coeff": "0.5", "--value-coeff": "0.1", "--max-grad-norm": "0.001",
    "--sampler-options": "staleness=1",
    "--level-sampler": "plr", "--method-options": "alpha=2", "--dropout": "0.5", "--l2-weight": "0.5",
    "--use-data-augmentation": "1", "--epsilon-greedy": "0.5", "--eval-episodes": "4",
}
OF_THE_NETWORK = {
    "--architecture": "glance-v2", "--network": "tests.training.test_hooks:dense_trunk", "--use-lstm": "1",
    "--use-batch-norm": "1", "--frame-stack": "2", "--use-black-white": "1", "--use-gated-memory": "1",
}
OF_HARDWARE = {
    "--backend": "jax" if usual_backend() == "tensorflow" else "tensorflow", "--device": "gpu-on-cpu",
    "--gpu-memory": "2.5", "--precision": "bfloat16", "--threads": "37", "--env-groups": "2",
}
OF_A_TRAINER = {"--trainer": "tests.test_every_flag:go_right", "--trainer-options": "a=1"}
# fmt: on
OF_EVALUATION = {"--train-eval": "", "--test-eval": "", "--num-eval": "3", "--rep": "3", "--hres": ""}
VALUES = OF_THE_RUN | OF_LEARNING | OF_THE_NETWORK | OF_HARDWARE | OF_EVALUATION | OF_A_TRAINER
VALUES |= {"--restore-id": "{runs}/sav_b_0", "--save-dir": "other", "--method": "mixreg", "--test-distribution": "same"}
# Scripts of 2018 gave any flag to any command, so where these are idle they only warn.
OF_2018 = """--run-id --restore-id --save-interval --num-envs --num-steps --num-minibatches --ppo-epochs --learning-rate
    --gamma --entropy-coeff --dropout --l2-weight --use-data-augmentation --epsilon-greedy --architecture --use-lstm
    --use-batch-norm --frame-stack --use-black-white --test --train-eval --test-eval --num-eval --rep --hres"""

AGENT = "-resid {runs}/sav_a_0"
SHIPPED_ARCHITECTURE = read_checkpoint(str(pretrained_path("standard"))).args["architecture"]
PROCGEN = "--game-type procgen"
REWARDED = "--game-type maze --time-limit 200 --num-steps 128"


def idle(flags, when, beside="", only_warns=False):
    return {
        flag: (warned if only_warns or flag in OF_2018.split() else refused)(
            VALUES[flag], f"{flag} has no effect {when}", beside
        )
        for flag in flags
    }


def option(name):
    return lambda outcome: getattr(outcome.options, name)


def prints(text):
    return lambda outcome: text in outcome.printed


def row(name):
    return lambda outcome: re.findall(rf"^{name}  +(.*)", outcome.printed, re.MULTILINE)


def wrote(pattern):
    return lambda outcome: len(list(outcome.folder.glob(pattern)))


def contents(name):
    return lambda outcome: (outcome.folder / name).read_bytes()


def holds(name, text):
    return lambda outcome: text in (outcome.folder / name).read_text()


def size_of(name):
    def size(outcome):
        with Image.open(outcome.folder / name) as picture:
            return picture.size

    return size


def first_levels(outcome):
    return outcome.levels


def plays_only(*seeds):
    return lambda outcome: bool(outcome.levels) and set(outcome.levels) <= set(seeds)


def environments(outcome):
    return len(outcome.levels)


def actions(outcome):
    return outcome.steps


def of_the_games(beside="", procgen=None):
    """What the games that a command plays first are like."""
    procgen = procgen or f"{beside} {PROCGEN}"
    return {
        "--game-type": begins_with("maze", option("game"), "maze", beside),
        "--seed": changes("3", first_levels, beside, to_the_end=False),
        "--num-levels": begins_with("3", plays_only(0, 1, 2), True, beside),
        "--set-seed": changes("3", first_levels, f"{beside} --num-levels 5", to_the_end=False),
        "--start-level": begins_with("7", plays_only(7, 8), True, f"{beside} --num-levels 2"),
        "--levels": begins_with("5,9", plays_only(5, 9), True, beside),
        "--highd": begins_with("", option("high_difficulty"), True, beside),
        "--paint-vel-info": begins_with("0", option("paints_velocity"), False, beside),
        "--art": begins_with("{runs}/art", lambda outcome: str(outcome.options.art).endswith("/art"), True, beside),
        "--looks": begins_with("test", option("looks"), "test", beside),
        "--coin-placement": begins_with("random", option("coin_placement"), "random", beside),
        "--random-coin-share": begins_with("0.5", option("random_coin_share"), 0.5, beside),
        "--observation": begins_with("symbolic", option("observation"), "symbolic", beside),
        "--time-limit": begins_with("4", option("last_step"), 4, beside),
        "--sticky-actions": begins_with("0.5", option("sticky_actions"), 0.5, beside),
        "--obs-size": begins_with("48", option("observation_shape"), (48, 48, 3), beside),
        "--zoom": begins_with("2", option("camera_zoom"), 2, beside),
        "--distribution-mode": begins_with("easy", option("is_easy"), True, procgen),
        "--center-agent": begins_with("0", option("center_agent"), False, procgen),
        "--use-backgrounds": begins_with("0", option("use_backgrounds"), False, procgen),
        "--restrict-themes": begins_with("", option("restrict_themes"), True, procgen),
        "--use-monochrome-assets": begins_with("", option("use_monochrome_assets"), True, procgen),
        "--random-percent": begins_with("30", option("random_percent"), 30, procgen),
    }


def saved(outcome):
    return read_checkpoint(str(outcome.folder / "saved" / "sav_a_0"))


def last_step(outcome):
    return saved(outcome).step


def changes_the_weights(flag, beside=""):
    return {flag: changes(VALUES[flag], lambda outcome: saved(outcome).digest, beside)}


def changes_the_network(flag, beside=""):
    return {flag: changes(VALUES[flag], row("network"), beside, to_the_end=False)}


TRAIN = {
    **of_the_games(),
    "--observation": supplies("centred", option("observation"), "centred", "only with --observation", "-arch mlp-v2"),
    "--config": begins_with("{runs}/maze.toml", option("game"), "maze"),
    "--preset": begins_with("procgen-easy", option("game"), "procgen"),
    "--run-id": gives("other", wrote("saved/sav_other_0"), 1),
    "--save-dir": gives("other", wrote("other/sav_a_0"), 1),
    "--log-dir": gives("other", wrote("other/*/events*"), 1),
    "--restore-id": begins_with("{runs}/sav_b_0", prints("from the weights of"), True),
    "--resume": begins_with("", prints("resumed at step 32"), True, "--save-dir runs --run-id paused"),
    **idle(["--allow-code-change"], "without --resume", only_warns=True),
    "--total-timesteps": gives("32", last_step, 32),
    "--stop-after": gives("1", last_step, 32),
    "--max-minutes": gives("0.001", lambda outcome: last_step(outcome) < 64, True),
    "--save-interval": gives("1", wrote("saved/sav_a_previous_0"), 1),
    "--keep-every": gives("32", wrote("saved/sav_a_32steps_0"), 1),
    "--quiet": begins_with("", lambda outcome: outcome.printed, ""),
    **changes_the_network("--architecture"),
    **changes_the_network("--network", "-arch impala"),
    **changes_the_network("--use-lstm"),
    **changes_the_network("--use-gated-memory"),
    **changes_the_network("--use-batch-norm", "-arch impala"),
    **changes_the_network("--frame-stack"),
    **changes_the_network("--use-black-white"),
    "--num-envs": begins_with("2", environments, 2),
    "--total-envs": begins_with("2", environments, 2, "-ne 32"),
    "--num-steps": gives("16", lambda outcome: saved(outcome).datapoints[0][0], 64),
    **changes_the_weights("--num-minibatches"),
    **changes_the_weights("--ppo-epochs"),
    **changes_the_weights("--sample-share"),
    **changes_the_weights("--optimizer"),
    **changes_the_weights("--learning-rate"),
    **changes_the_weights("--lr-schedule"),
    **changes_the_weights("--clip-range"),
    **changes_the_weights("--clip-schedule", "--ppo-epochs 4 --total-timesteps 256"),
    **changes_the_weights("--normalize-reward", REWARDED),
    **changes_the_weights("--reward-scale", REWARDED),
    **changes_the_weights("--gamma"),
    **changes_the_weights("--gae-lambda"),
    **changes_the_weights("--entropy-coeff"),
    **changes_the_weights("--final-entropy-coeff"),
    **changes_the_weights("--value-coeff"),
    **changes_the_weights("--max-grad-norm"),
    **changes_the_weights("--level-sampler", "--num-levels 5"),
    **changes_the_weights("--sampler-options", "--num-levels 5 --level-sampler plr --total-timesteps 256"),
    **changes_the_weights("--method"),
    **changes_the_weights("--method-options", "--method mixreg"),
    **changes_the_weights("--dropout", "-arch impala"),
    **changes_the_weights("--l2-weight"),
    **changes_the_weights("--epsilon-greedy"),
    **changes_the_weights("--precision"),
    "--use-data-augmentation": begins_with("1", option("cutout"), True),
    "--eval-interval": gives("1", wrote("saved/sav_a_best_0"), 1),
    "--eval-episodes": changes("4", actions, "--eval-interval 1"),
    "--test": refused("", "--test makes the odd ranks play test levels, so it needs mpiexec"),
    **idle(["--test-distribution"], "in training without --test"),
    **dict.fromkeys(("--train-eval", "--test-eval"), warned("", "are for enjoy and change nothing here")),
    "--num-eval": gives("3", lambda outcome: saved(outcome).args["num_eval"], 3),  # for `enjoy` to take
    **idle(["--rep", "--hres"], "in training"),
    "--trainer": refused(VALUES["--trainer"], "--trainer works only in `coinrun study`"),
    "--trainer-options": refused("a=1", "sets the hyperparameters of --trainer"),
    "--backend": refused(VALUES["--backend"], "this process has already loaded Keras"),
    "--device": begins_with("gpu-on-cpu", prints("working as a GPU would"), True),
    **idle(["--gpu-memory"], "on a CPU", "--device cpu", only_warns=True),
    "--threads": begins_with("37", prints("threads per rank: 37"), True),
    "--env-groups": begins_with("2", environments, 2, "--device cpu"),
}


def built_architecture(outcome):
    return outcome.network.architecture


def of_an_agent(doing):
    """What `enjoy` and `inspect` share."""
    playing = f"{AGENT} {doing} --train-eval"
    shapes = OF_THE_NETWORK.keys() - {"--network"}
    return {
        **of_the_games(playing, f"{playing} -resid {{runs}}/sav_procgen_0"),
        "--observation": refused("symbolic", "cannot fit --observation symbolic", playing),
        "--obs-size": refused("48", "cannot fit --obs-size 48", playing),
        **{flag: refused(VALUES[flag], f"cannot fit {flag} {VALUES[flag]}", playing) for flag in shapes},
        "--network": refused(VALUES["--network"], "has a built-in network, so leave out --network", playing),
        "--method": refused("mixreg", "was trained with the method none, not mixreg", playing),
        "--restore-id": begins_with("{runs}/sav_procgen_0", option("game"), "procgen", playing),
        "--save-dir": begins_with("other", option("game"), "procgen", f"{playing} -resid a --save-dir runs"),
        "--pretrained": supplies("", built_architecture, SHIPPED_ARCHITECTURE, "--pretrained", f"{doing} --train-eval"),
        "--preset": refused("quick", "--preset has no effect on an agent that is already trained", playing),
        **idle(OF_LEARNING, "on an agent that is already trained", playing),
        **idle(
            [*OF_THE_RUN, *OF_A_TRAINER, "--gpu-memory", "--env-groups"], "outside training", playing, only_warns=True
        ),
        "--train-eval": refused("", "are two evaluations", f"{AGENT} {doing} --test-eval"),
        "--test-eval": begins_with("", option("high_difficulty"), True, f"{AGENT} {doing}"),
        "--test-distribution": begins_with("same", option("high_difficulty"), False, f"{AGENT} {doing} --test-eval"),
        "--num-eval": begins_with("3", environments, 3, playing),
        "--rep": refused("3", "--episodes and --rep both set the number of episodes", playing),
        "--player": supplies(VALUES["--trainer"], option("game"), "standard", "--player", f"{doing} --train-eval"),
        "--greedy": changes("", actions, playing, to_the_end=False),
        **on_hardware(playing),
        "--precision": begins_with("bfloat16", lambda outcome: outcome.network.precision, "bfloat16", playing),
    }


def on_hardware(playing):
    return {
        "--backend": refused(VALUES["--backend"], "this process has already loaded Keras", playing),
        "--device": begins_with("gpu-on-cpu", lambda outcome: outcome.hardware[0], "gpu-on-cpu", playing),
        "--threads": begins_with("37", lambda outcome: outcome.hardware[1], 37, playing),
    }


SCORING, FILMING = f"{AGENT} --train-eval --episodes 4", f"{AGENT} --episodes 1 --video a.gif --size 128"
ENJOY = {
    **of_an_agent("--episodes 8"),
    "--episodes": gives("3", lambda outcome: row("episodes")(outcome)[0][:2], "3,", SCORING),
    "--json": gives("a.json", wrote("a.json"), 1, SCORING),
    "--skills": begins_with("", lambda outcome: min(outcome.levels) > 2**31, True, f"{AGENT} --episodes 1"),
    "--video": gives("b.gif", wrote("b.gif"), 1, FILMING),
    "--size": gives("132", lambda outcome: size_of("a.gif")(outcome)[1], 132, FILMING),
    "--no-panel": gives("", size_of("a.gif"), (128, 128), FILMING),
    "--hres": changes("", contents("a.gif"), FILMING),
    "--only": refused("solved", "--only solved: no such episode", FILMING)._replace(to_the_end=True),
    "--episode": gives("1", prints("of 2 episodes, showing 1"), True, f"{FILMING} --episodes 2"),
}

SHARING = f"{AGENT} --episodes 2 --out a.html"
INSPECT = {
    **of_an_agent("--episodes 8 --out a.html"),
    "--episodes": gives("3", prints("were played: 0, 1, 2\n"), True, SHARING),
    "--out": gives("b.html", wrote("b.html"), 1, SHARING),
    "--beside": gives("{runs}/sav_paused_0", holds("a.html", "paused"), True, SHARING),
    "--only": refused("solved", "--only solved: no such episode", SHARING)._replace(to_the_end=True),
    "--episode": gives("1", prints("were played: 1\n"), True, SHARING),
    "--hres": warned("", "--hres has no effect on the page", SHARING),
    "--port": warned("8000", "--port has no effect with --out", SHARING),
    "--no-browser": warned("", "--no-browser has no effect with --out", SHARING),
}


def recorded(split="train"):
    return lambda outcome: list(coinrun.load_dataset(outcome.folder / "data").episodes(split))


def episodes_in(split):
    return lambda outcome: json.loads(contents("data/manifest.json")(outcome))["counts"][split]["episodes"]


def recorded_levels(outcome):
    return [episode.level_seed for episode in recorded()(outcome)]


def first_episode(look):
    return lambda outcome: look(recorded()(outcome)[0])


def recorded_actions(outcome):
    return [episode.actions.tolist() for episode in recorded()(outcome)]


def go_right(observations):
    return [1] * len(observations)


RANDOM, FUNCTION = "--player random", "--player tests.test_every_flag:go_right"
COLLECT = {
    **of_the_games(FUNCTION),
    "--out": gives("other", wrote("other/manifest.json"), 1, RANDOM),
    "--player": gives(FUNCTION.split()[1], recorded_actions, [[1] * 5] * 2, RANDOM),
    "--random-share": changes("0.9", recorded_actions, FUNCTION),
    "--format": gives("tfrecord", wrote("data/*.tfrecord"), 1, RANDOM),
    "--states": gives("", first_episode(lambda episode: bool(episode.extras)), True, RANDOM),
    "--split-by": changes("layout", recorded_levels, f"{RANDOM} --episodes 30 --test-episodes 2"),
    "--min-steps": changes("400", recorded_levels, f"{RANDOM} --time-limit 400 --episodes 10 --observation symbolic"),
    "--mp4": gives("", wrote("data/*.mp4"), 1, RANDOM),
    "--episodes": gives("3", episodes_in("train"), 3, RANDOM),
    "--test-episodes": gives("3", episodes_in("test"), 3, RANDOM),
    "--validation-episodes": gives("3", episodes_in("validation"), 3, RANDOM),
    "--shard-episodes": gives("1", wrote("data/*.npz"), 2, RANDOM),
    "--branches": gives("1", first_episode(lambda episode: bool(episode.extras)), True, RANDOM),
    "--branch-steps": changes("2", contents("data/train-00000.npz"), f"{RANDOM} --branches 1"),
    "--greedy": changes("", actions, AGENT, to_the_end=False),
    **{
        flag: case._replace(beside=case.beside.replace("--train-eval", ""))
        for flag, case in of_an_agent("").items()
        if flag in (*OF_THE_NETWORK, "--method", "--restore-id", "--save-dir", "--pretrained")
    },
    **on_hardware(AGENT),
}


def exported_weights(outcome):
    model = importlib.import_module("keras").saving.load_model(outcome.folder / "a.keras")
    return [array.tobytes() for array in model.get_weights()]


EXPORT = {
    "--out": gives("b.keras", wrote("b.keras"), 1, AGENT),
    "--restore-id": changes("{runs}/sav_b_0", exported_weights, AGENT),
    "--save-dir": changes("other", exported_weights, "-resid a --save-dir runs"),
    "--pretrained": ENJOY["--pretrained"]._replace(beside=""),
    "--network": refused(VALUES["--network"], "has a built-in network, so leave out --network", AGENT),
}


def changes_the_maps(value, beside=""):
    return changes(value, contents("levels.png"), beside)


def changes_the_levels(value, beside=""):
    def texts(outcome):
        return sorted(path.read_text() for path in outcome.folder.glob("texts/*.level"))

    return changes(value, texts, f"--text texts {beside}")


LEVELS = {
    "--count": gives("3", wrote("texts/*.level"), 3, "--text texts"),
    "--width": changes("256", size_of("levels.png")),
    "--out": gives("b.png", wrote("b.png"), 1),
    "--text": gives("other", wrote("other/*.level"), 2),
    "--seed": refused("3", "--seed has no effect on a map"),
    "--game-type": changes_the_levels("maze"),
    "--num-levels": changes_the_levels("1"),
    "--set-seed": changes_the_levels("3", "--num-levels 5"),
    "--start-level": gives("7", wrote("texts/[78].level"), 2, "--text texts"),
    "--levels": gives("5,9", wrote("texts/[59].level"), 2, "--text texts"),
    "--highd": changes_the_levels(""),
    "--coin-placement": changes_the_levels("random"),
    "--random-coin-share": changes_the_levels("1"),
    "--distribution-mode": changes_the_levels("easy", PROCGEN),
    "--random-percent": changes_the_levels("100", PROCGEN),
    "--art": changes_the_maps("{runs}/art"),
    "--looks": changes_the_maps("test"),
}

NOT_FOR_PLAY = VALUES.keys() - {"--use-data-augmentation", "--use-black-white"}
PLAY = {
    **of_the_games(),
    **idle(NOT_FOR_PLAY, "when you play"),
    "--preset": begins_with("procgen-easy", option("game"), "procgen"),
    "--use-data-augmentation": begins_with("1", option("cutout"), True),
    "--use-black-white": gives("1", lambda outcome: (outcome.shown == outcome.shown[..., :1]).all(), True),
}

RANDOM_AGENT = {
    **of_the_games(),
    "--num-envs": begins_with("2", environments, 2),
    "--max-steps": gives("3", lambda outcome: len(outcome.steps), 3),
}


def table(outcome):
    return list(csv.DictReader(io.StringIO((outcome.folder / "a.csv").read_text())))


def of_a_figure(drawing):
    return {
        "--out": gives("b.svg", wrote("b.svg"), 1, drawing),
        "--metric": changes("return", table, drawing),
        "--figure-size": gives("5 5", holds("a.svg", 'width="360pt" height="360pt"'), True, drawing),
        "--title": gives("Zebra", holds("a.svg", "Zebra"), True, drawing),
        "--limits": gives("0 700", holds("a.svg", "600%"), True, drawing),
        "--no-header": gives("", holds("a.svg", "standard"), False, drawing),
    }


REPORT = {
    **of_a_figure("{runs}/sav_a_0"),
    "--trust-parent-names": refused("", "has no effect, as no run is a warm start from", "{runs}/sav_a_0"),
    "--label": gives("Zebra", holds("a.csv", "Zebra"), True, "{runs}/sav_a_0"),
    "--save-dir": gives("other", holds("a.md", "procgen"), True, "a --save-dir runs"),
    "--allow-code-change": changes("", lambda outcome: len(table(outcome)), "{runs}/sav_a_0 {runs}/sav_b_0"),
}


def of_each_cell(keyword):
    return lambda outcome: [getattr(settings, keyword) for settings in outcome.cells]


def reaches_the_cells(flag, value, beside=""):
    """What it does to their training is a case of `train`."""
    keyword = "high_difficulty" if flag == "--highd" else flag.removeprefix("--").replace("-", "_")

    def as_typed(outcome):
        held = str(of_each_cell(keyword)(outcome)[0])
        return held == value if value else held in ("True", "1")

    return gives(value, as_typed, True, beside)


IN_A_CELL = {flag: (case.value, case.beside) for flag, case in of_the_games().items()}
IN_A_CELL |= {flag: (value, "") for flag, value in VALUES.items()}
IN_A_CELL |= {
    "--observation": ("centred", "-arch mlp-v2"),
    "--set-seed": ("3", ""),
    "--zoom": ("2.5", ""),
    "--start-level": ("7", ""),
    "--preset": ("laptop-v2", ""),
    "--method-options": ("alpha=2", "--method mixreg"),
    "--eval-episodes": ("4", "--eval-interval 1"),
}
DRAWING = "--results {runs}/study --draw"
STUDY = {
    **{flag: reaches_the_cells(flag, value, beside) for flag, (value, beside) in IN_A_CELL.items()},
    **{
        flag: refused(IN_A_CELL[flag][0], f"of --sizes and scores them on --episodes, so leave out {flag}")
        for flag in ("--num-levels", "--levels", "--restore-id", "--train-eval", "--test-eval", "--rep")
    },
    **idle(["--num-eval", "--resume"], "on a study", only_warns=True),
    **idle(["--hres"], "in training"),
    "--test-distribution": refused("high", "--test-distribution high has no effect on a study's score"),
    "--art": gives("{runs}/art", lambda outcome: str(outcome.cells[0].art).endswith("/art"), True),
    "--run-id": gives("other", lambda outcome: outcome.cells[0].run_id.startswith("other"), True),
    "--seed": gives("3", of_each_cell("seed"), [3, 4]),
    "--seeds": gives("3", of_each_cell("seed"), [0, 1, 2]),
    "--sizes": gives("7", of_each_cell("num_levels"), [7, 7]),
    "--index": gives("1", of_each_cell("seed"), [1]),
    "--vary": gives("gamma=0.1,0.2", lambda outcome: set(of_each_cell("gamma")(outcome)), {0.1, 0.2}),
    "--variant": gives("'a=--gamma 0.1'", of_each_cell("gamma"), [0.1, 0.1]),
    "--test-on": gives("hard=--highd", lambda outcome: "hard" in [test.name for test in outcome.study.tests], True),
    "--episodes": gives("3", lambda outcome: outcome.study.episodes, 3),
    "--jobs": gives("2", lambda outcome: outcome.jobs, 2),
    "--results": gives("other", lambda outcome: outcome.study.folder, "other"),
    "--draw": gives("", wrote("a.svg"), 1, "--results {runs}/study"),
    **of_a_figure(DRAWING),
    "--no-curves": gives("", holds("a.svg", "while learning"), False, DRAWING),
}

CASES = {
    "train": TRAIN,
    "enjoy": ENJOY,
    "inspect": INSPECT,
    "collect": COLLECT,
    "export": EXPORT,
    "levels": LEVELS,
    "play": PLAY,
    "random-agent": RANDOM_AGENT,
    "report": REPORT,
    "study": STUDY,
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The runs a, b, paused and procgen. b is a with another seed and other code; other/ holds procgen as a."""
    folder = tmp_path_factory.mktemp("runs")
    for flags in ("a", "b --seed 2", "paused --stop-after 1", f"procgen {PROCGEN}"):
        main_of("train")([*TINY.split(), "--save-dir", str(folder), "--run-id", *flags.split()])
    for name, code in (("a", go_right), ("b", table)):
        checkpoint = read_checkpoint(str(folder / f"sav_{name}_0"))
        checkpoint.provenance["loss_digest"] = code_digest(code, {})
        write_checkpoint(checkpoint.source, checkpoint)
    (folder / "other").mkdir()
    for path in folder.glob("sav_procgen_*"):
        shutil.copy(path, folder / "other" / path.name.replace("procgen", "a"))
    (folder / "maze.toml").write_text('game_type = "maze"')
    shutil.copytree(PACK, folder / "art")
    shutil.copy(PACK / "tiles" / "lava.png", folder / "art" / "tiles" / "coin.png")
    fill(plan("--results", folder / "study", "--sizes", 5), lambda task: 0.5 + task.seed / 10)
    return folder


@pytest.fixture(scope="module")
def outcome_of(runs, tmp_path_factory):
    @functools.cache
    def outcome_of(command, line, to_the_end, again=False):
        folder = tmp_path_factory.mktemp(command)
        if "--save-dir runs" in line:
            shutil.copytree(runs, folder / "runs", ignore=shutil.ignore_patterns("art", "study", "other"))
            shutil.copytree(runs / "other", folder / "other")
        return run(command, line.format(runs=runs), folder, to_the_end)

    gc.freeze()  # or each run of `train` searches all of TensorFlow for garbage
    yield outcome_of
    gc.unfreeze()


def test_every_command_has_cases(capsys):
    importlib.import_module("coinrun.__main__")._dispatch()
    assert set(re.findall(r"^  (\S+)", capsys.readouterr().out, re.MULTILINE)) == CASES.keys()


@pytest.mark.parametrize("command", CASES)
def test_every_flag_has_a_case(command):
    assert flags_of(command) == CASES[command].keys()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "flag"),
    [(long if each == "train" else pytest.param)(each, flag) for each in CASES for flag in sorted(CASES[each])],
)
def test_a_flag_does_what_its_case_states(command, flag, outcome_of):
    case = CASES[command][flag]
    usual = f"{USUAL[command]} {case.beside}"
    flagged = outcome_of(command, f"{usual} {flag} {case.value}", case.to_the_end)
    case.check(flagged, functools.partial(outcome_of, command, usual, case.to_the_end))
