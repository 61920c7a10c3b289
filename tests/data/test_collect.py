import json
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
import zipfile
from pathlib import Path
from unittest import mock

import imageio_ffmpeg
import numpy as np
import pytest

import coinrun
from coinrun import collect
from coinrun.data import manifest
from coinrun.data.recipe import Recipe
from coinrun.env.options import EnvOptions
from coinrun.evaluation.collecting import _avoided
from tests import commands

FIXTURES = Path(__file__).with_name("fixtures")
FORMATS = ("npz", "tfrecord")


def record(folder, flags):
    collect.main(["--out", str(folder), *flags.split()])
    return coinrun.load_dataset(folder)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def assert_replays(dataset, split):
    episodes = list(dataset.episodes(split))
    envs = coinrun.VectorEnv(num_envs=1, **dataset.manifest["settings"]["environment"])
    for episode in episodes:
        first, _ = envs.reset(options={"level_seeds": [episode.level_seed], "noise_seeds": [episode.noise_seed]})
        frames, rewards, _, _, infos = zip(*(envs.step([action]) for action in episode.actions), strict=True)
        assert np.array_equal(np.concatenate([first, *frames]), episode.frames)
        assert np.array_equal(np.concatenate(rewards), episode.rewards)
        assert [info["ending"][0] for info in infos] == [0] * (len(infos) - 1) + [episode.ending]
        assert episode.ending != coinrun.Ending.NONE
    counts = dataset.manifest["counts"][split]
    assert counts["episodes"] == len(episodes) > 0
    assert counts["steps"] == sum(len(episode.actions) for episode in episodes)
    assert counts["solved"] == sum(episode.solved for episode in episodes)
    return episodes


@pytest.mark.parametrize("file_format", FORMATS)
def test_seeds_and_actions_replay_to_the_same_frames(tmp_path, file_format):
    flags = "--player random --episodes 5 --test-episodes 2 --shard-episodes 2 --time-limit 40 --sticky-actions 0.5"
    dataset = record(tmp_path / "données [1]*", f"{flags} --obs-size 48 --looks test --highd --format {file_format}")
    episodes = assert_replays(dataset, "train") + assert_replays(dataset, "test")
    assert len({episode.level_seed for episode in episodes}) == 7
    assert [Path(file).stem for file in dataset.files()] == ["train-00000", "train-00001", "train-00002"]
    assert [array.dtype for array in episodes[0][2:5]] == [np.uint8, np.uint8, np.float32]


def test_the_solver_wins_each_level_in_turn_and_skipped_ones_are_counted(tmp_path, capsys):
    dataset = record(tmp_path, "--player solver -gamet maze --levels 0,3,25 --episodes 6 --time-limit 10")
    assert [(episode.level_seed, episode.solved) for episode in assert_replays(dataset, "train")] == [
        (0, True),
        (25, True),
    ] * 2
    assert dataset.manifest["counts"]["train"]["skipped"] == 2
    assert "2 skipped" in capsys.readouterr().out


def test_the_splits_share_no_level_even_with_the_ones_that_would_have_been_drawn():
    def levels(agents_sets=(), **options):
        avoided = _avoided(coinrun.Settings(**options), agents_sets)
        recipe = Recipe(EnvOptions(**options), {}, avoided=avoided, episodes=500, test_episodes=500)
        return [
            {int(seed) for shard in recipe.shards() if shard.split == split for seed in recipe.seeds(shard)[0]}
            for split in ("train", "test")
        ]

    train, test = levels()
    assert len(train) == len(test) == 500
    assert ({seed % 2 for seed in train}, {seed % 2 for seed in test}) == ({1}, {0})
    listed, moved = levels(levels=sorted(test))
    assert (listed, moved & test, len(moved)) == (test, set(), 500)
    assert not levels([EnvOptions(levels=sorted(test))])[1] & test


@pytest.mark.slow
def test_an_agent_is_recorded_on_its_own_levels_with_the_actions_that_it_prefers(tmp_path):
    commands.train(tmp_path, "--total-timesteps", 32, "-nlev", 3, "--time-limit", 12, "-ubw", 1)
    flags = f"--restore-id tmp --save-dir {tmp_path} --episodes 25 --test-episodes 2"
    greedy, sampled = record(tmp_path / "greedy", f"{flags} --greedy"), record(tmp_path / "sampled", flags)
    agent = coinrun.load_agent(tmp_path / "sav_tmp_0")
    for episode in assert_replays(greedy, "train") + assert_replays(greedy, "test"):
        logits, _ = agent.predict(episode.frames[:-1].mean(axis=-1, keepdims=True).astype(np.uint8))
        assert logits[np.arange(len(logits)), episode.actions] == pytest.approx(logits.max(axis=1), abs=1e-6)
    episodes = assert_replays(sampled, "train")
    assert [episode.level_seed for episode in episodes] == [number % 3 for number in range(25)]
    assert len({episode.actions.tobytes() for episode in episodes}) == 25


def test_tf_data_reads_the_tfrecords_by_itself():
    import tensorflow as tf

    dataset = coinrun.load_dataset(FIXTURES / "format1-tfrecord")
    spec = {"frames": tf.io.FixedLenFeature([], tf.string), "shape": tf.io.FixedLenFeature([4], tf.int64)}

    def frames(serialised):
        example = tf.io.parse_single_example(serialised, spec)
        return tf.reshape(
            tf.io.decode_raw(tf.io.decode_compressed(example["frames"], "ZLIB"), tf.uint8), example["shape"]
        )

    read = tf.data.TFRecordDataset(dataset.files()).map(frames).as_numpy_iterator()
    assert [np.array_equal(a, b.frames) for a, b in zip(read, dataset.episodes(), strict=True)] == [True, True]


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_dataset_of_format_1_still_opens(file_format):
    episodes = assert_replays(coinrun.load_dataset(FIXTURES / f"format1-{file_format}"), "train")
    assert [(episode.level_seed, episode.rewards.tolist()) for episode in episodes] == [
        (0, [0, 10]),
        (25, [0, 0, 0, 10]),
    ]


def test_npz_needs_no_tensorflow_and_tfrecord_says_that_it_does(tmp_path):
    program = """
import sys
sys.modules["tensorflow"] = sys.modules["keras"] = None
import coinrun.collect
coinrun.collect.main("--out a --player solver --episodes 2".split())
print(len(list(coinrun.load_dataset("a").episodes())))
coinrun.collect.main("--out b --player solver --format tfrecord".split())
"""
    line = [sys.executable, "-c", program]
    done = commands.run_line(line, cwd=tmp_path, check=False)
    assert done.stdout.endswith("complete\n2\n")
    assert "SettingsError: the tfrecord format needs TensorFlow" in done.stderr
    assert not (tmp_path / "b").exists()


def test_a_killed_job_leaves_whole_shards_and_continues_to_the_same_bytes(tmp_path):
    flags, folder = "--player random --episodes 40 --shard-episodes 4 --time-limit 100", tmp_path / "killed"
    line = commands.command_line("coinrun.collect", "--out", folder, *flags.split())
    with subprocess.Popen(line, env=commands.environment(), stdout=subprocess.PIPE) as job:
        try:
            job.stdout.readline()
            while job.poll() is None and not (folder / ".shard.partial").exists():
                time.sleep(0.001)
            job.send_signal(signal.SIGSTOP)
            with pytest.raises(coinrun.StorageError, match="another job"):
                record(folder, flags)
        finally:
            job.kill()
    with pytest.warns(UserWarning, match="unfinished"):
        assert len(assert_replays(coinrun.load_dataset(folder), "train")) % 4 == 0
    left, first_written = contents(folder), (folder / "train-00000.npz").stat().st_mtime_ns
    record(folder, flags)
    record(tmp_path / "unbroken", flags)
    unbroken = contents(tmp_path / "unbroken")
    assert contents(folder) == unbroken
    assert all(data == unbroken[name] for name, data in left.items() if name.endswith(".npz"))
    assert (folder / "train-00000.npz").stat().st_mtime_ns == first_written


def test_a_damaged_or_missing_shard_is_named_and_then_replaced(tmp_path):
    flags = "--player solver -gamet maze --episodes 2 --test-episodes 1 --shard-episodes 1"
    dataset, whole = record(tmp_path, flags), contents(tmp_path)
    (tmp_path / "train-00001.npz").write_bytes(whole["train-00001.npz"][:-9])
    (tmp_path / "test-00000.npz").unlink()
    for split, name in (("train", "train-00001"), ("test", "test-00000")):
        with pytest.raises(coinrun.StorageError, match=name):
            list(dataset.episodes(split))
    record(tmp_path, flags)
    assert contents(tmp_path) == whole


def test_recording_and_reading_hold_episodes_not_shards(tmp_path):
    def peak(episodes):
        tracemalloc.start()
        dataset = record(tmp_path / str(episodes), f"--player random --time-limit 50 --episodes {episodes}")
        steps = sum(len(episode.actions) for episode in dataset.episodes())
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most / (steps * 64 * 64 * 3)

    peak(1)  # the art is loaded once
    assert peak(40) < 0.2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "name one player"),
        ("--player random --restore-id run", "name one player"),
        ("--player solver --greedy", "--greedy"),
        ("--player solver --sticky-actions 0.1", "--sticky-actions"),
        ("--player random --episodes 0", "nothing to record"),
        ("--player random --episodes -1", "--episodes"),
        ("--player random --episodes 1e7", "--shard-episodes"),
        ("--player random --min-steps 1002", "--min-steps"),
        ("--player random --obs-size 4096", "--obs-size"),
        ("--player random --out memory://data", "local folder"),
    ],
)
def test_what_cannot_be_recorded_is_refused_before_a_folder_is_made(tmp_path, flags, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        record(tmp_path / "data", flags)
    assert not any(tmp_path.iterdir())


def test_a_folder_with_other_contents_is_left_alone(tmp_path):
    folder = shutil.copytree(FIXTURES / "format1-npz", tmp_path / "data")
    before = contents(folder)
    with pytest.raises(coinrun.SettingsError, match=r"environment\.time_limit None, not 9"):
        record(folder, "--player solver -gamet maze --levels 0,25 --episodes 2 --time-limit 9")
    with pytest.raises(coinrun.StorageError, match="not a dataset"):
        record(tmp_path, "--player random")
    assert list(tmp_path.iterdir()) == [folder]
    assert contents(folder) == before
    record(folder, "--player solver -gamet maze --levels 0,25 --episodes 2")
    assert contents(folder) == before | {
        "manifest.json": before["manifest.json"].replace(b'"format": 1', b'"format": 2')
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": 3}, "upgrade"), ({"shards": []}, "damaged"), ({"settings": {"file_format": "csv"}}, "damaged")],
)
def test_a_newer_or_damaged_manifest_is_refused(tmp_path, change, cause):
    whole = json.loads((FIXTURES / "format1-npz/manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(whole | change))
    with pytest.raises(coinrun.StorageError, match=cause):
        coinrun.load_dataset(tmp_path)


def test_a_shard_that_the_manifest_lacks_is_named_and_then_restored(tmp_path):
    flags = "--player solver -gamet maze --episodes 3 --shard-episodes 1"
    edited, whole = record(tmp_path, flags).manifest, contents(tmp_path)
    del edited["shards"]["train-00002.npz"]
    (tmp_path / "manifest.json").write_text(json.dumps(edited))
    with pytest.raises(coinrun.StorageError, match=r"lacks train-00002\.npz"):
        coinrun.load_dataset(tmp_path)
    record(tmp_path, flags)
    assert contents(tmp_path) == whole


def test_the_manifest_is_written_twice_however_many_shards_there_are(tmp_path):
    with mock.patch.object(manifest, "write_manifest", wraps=manifest.write_manifest) as write:
        record(tmp_path, "--player solver -gamet maze --episodes 10 --shard-episodes 1")
    assert write.call_count == 2


def test_half_a_line_in_the_journal_is_passed_over(tmp_path):
    folder = shutil.copytree(FIXTURES / "format1-unfinished", tmp_path / "data")
    (folder / "manifest.journal").write_text('{"train-00001.npz": {"spl')
    with pytest.warns(UserWarning, match="unfinished"):
        assert len(coinrun.load_dataset(folder).files()) == 1


def test_a_recording_that_the_first_release_began_ends_as_it_would_have(tmp_path):
    folder = shutil.copytree(FIXTURES / "format1-unfinished", tmp_path / "data")
    flags = "--player random -gamet maze --time-limit 3 --episodes 2 --test-episodes 1 --shard-episodes 1"
    with pytest.raises(coinrun.SettingsError, match="min_steps 0, not 2"):
        record(folder, f"{flags} --min-steps 2")
    dataset = record(folder, flags)
    episodes = assert_replays(dataset, "train") + assert_replays(dataset, "test")
    assert [(episode.level_seed, episode.actions.tolist()) for episode in episodes] == [
        (2735729615, [4, 5, 2]),
        (3821399011, [0, 3, 5]),
        (101546982, [1, 1, 4]),
    ]
    assert contents(folder).items() > {
        ("train-00000.npz", contents(FIXTURES / "format1-unfinished")["train-00000.npz"])
    }
    assert list(dataset.episodes("validation")) == []


def test_an_npz_shard_is_a_sound_zip_file_from_front_to_back(tmp_path):
    (file,) = record(tmp_path, "--player solver --episodes 2").files()
    with zipfile.ZipFile(file) as archive:
        assert archive.testzip() is None
        data = Path(file).read_bytes()
        assert all(data[entry.header_offset :].startswith(entry.FileHeader()) for entry in archive.infolist())
        assert archive.getinfo("1/frames.npy").compress_size < archive.getinfo("1/frames.npy").file_size / 2


def test_the_validation_split_has_levels_of_its_own(tmp_path):
    recipe = Recipe(EnvOptions(), {}, episodes=300, test_episodes=300, validation_episodes=300)
    remainders = {split: set() for split in manifest.SPLITS}
    for shard in recipe.shards():
        remainders[shard.split].update(recipe.seeds(shard)[0] % 4)
    assert remainders == {"train": {1, 3}, "test": {0}, "validation": {2}}
    dataset = record(tmp_path, "--player solver -gamet maze --episodes 1 --validation-episodes 3")
    assert len(assert_replays(dataset, "validation")) == 3


@pytest.mark.parametrize("levels", ["", "--levels 0,3,25"])
def test_short_episodes_are_replaced_so_that_the_count_holds(tmp_path, levels):
    flags = f"--player solver -gamet maze --episodes 9 --shard-episodes 5 {levels}"
    unfiltered = [(e.level_seed, len(e.actions)) for e in record(tmp_path / "all", flags).episodes()]
    long = [
        (e.level_seed, len(e.actions))
        for e in assert_replays(record(tmp_path / "long", f"{flags} --min-steps 11"), "train")
    ]
    assert min(steps for _, steps in unfiltered) < 11 <= min(steps for _, steps in long)
    assert len(long) == 9
    assert {(level, steps) for level, steps in unfiltered if steps >= 11} <= set(long)


def test_a_length_that_no_episode_reaches_is_an_error_and_leaves_no_draft(tmp_path):
    with pytest.raises(coinrun.SettingsError, match="1,000 episodes in a row"):
        record(tmp_path, "--player solver -gamet maze --levels 0 --min-steps 3 --mp4")
    assert list(contents(tmp_path)) == ["manifest.json"]


def test_a_shards_video_has_its_frames_and_is_replaced_if_damaged(tmp_path):
    flags = "--player solver --episodes 3 --shard-episodes 2 --obs-size 63 --mp4"
    dataset, whole = record(tmp_path, flags), contents(tmp_path)
    frames = np.concatenate([episode.frames for episode in dataset.episodes()])
    pictures = [picture for video in dataset.videos() for picture in list(imageio_ffmpeg.read_frames(video))[1:]]
    filmed = np.frombuffer(b"".join(pictures), np.uint8).reshape(-1, 64, 64, 3)[:, :63, :63].astype(int)
    assert len(filmed) == len(frames)
    assert np.abs(filmed - frames).mean() < 0.7 * np.abs(filmed[1:] - frames[:-1]).mean()  # lossy, but in step
    (tmp_path / "train-00001.mp4").write_bytes(b"")
    record(tmp_path, flags)
    assert contents(tmp_path) == whole


@pytest.mark.parametrize("game", ["standard", "maze", "procgen"])
def test_the_solver_recovers_from_a_share_of_random_actions(tmp_path, game):
    flags = f"--player solver -gamet {game} --num-levels 30 --episodes 30"
    clean, mixed = (
        assert_replays(record(tmp_path / str(share), f"{flags} --random-share {share}"), "train") for share in (0, 0.2)
    )
    assert sum(episode.solved for episode in mixed) >= (
        30 if game == "maze" else 15
    )  # where nothing kills, it always does
    assert sum(len(episode.actions) for episode in mixed) > 1.05 * sum(len(episode.actions) for episode in clean)


def test_the_shipped_agent_plays_with_the_share_of_random_actions_that_was_asked(tmp_path):
    dataset = record(tmp_path, "--pretrained --greedy --random-share 0.35 --episodes 20")
    episodes = assert_replays(dataset, "train")
    frames = np.concatenate([episode.frames[:-1] for episode in episodes])
    preferred = coinrun.pretrained().predict(frames)[0].argmax(axis=1)
    others = preferred != np.concatenate([episode.actions for episode in episodes])
    assert others.mean() == pytest.approx(0.35 * 6 / 7, abs=0.04)
    assert dataset.manifest["settings"]["random_share"] == 0.35


def test_a_dataset_with_an_unknown_digest_goes_on_and_one_of_other_code_is_refused(tmp_path):
    def record_after(digest):
        manifest = json.loads((tmp_path / "manifest.json").read_text())
        manifest["settings"]["player"]["code"] = digest
        (tmp_path / "manifest.json").write_text(json.dumps(manifest))
        (tmp_path / "train-00000.npz").unlink()
        return record()

    def record():
        return coinrun.record_dataset(tmp_path, lambda frames: [1] * len(frames), episodes=1, time_limit=2)

    record()
    assert len(list(record_after("1234abcd").episodes())) == 1
    with pytest.raises(coinrun.SettingsError, match=r"player\.code"):
        record_after("s1234567")


def test_keywords_record_what_the_same_flags_do(tmp_path):
    keywords = {"episodes": 2.0, "highd": True, "levels": [3, 5], "random_share": 1, "time_limit": 3, "min_steps": None}
    coinrun.record_dataset(tmp_path / "called", "random", **keywords)
    record(tmp_path / "typed", "--player random --episodes 2 --highd --levels 3,5 --random-share 1 --time-limit 3")
    assert contents(tmp_path / "called") == contents(tmp_path / "typed")


def test_a_written_level_says_its_game(tmp_path):
    dataset = coinrun.record_dataset(
        tmp_path, "solver", levels=[coinrun.Level.from_text("game: maze\nP.$")], episodes=1
    )
    assert dataset.manifest["settings"]["environment"]["game"] == "maze"


@pytest.mark.parametrize("wrong", [{"gamma": 0.5}, {"episode": 1}, {"episodes": 1.5}, {"format": "csv"}, {"mp4": "no"}])
def test_a_wrong_keyword_is_named(tmp_path, wrong):
    with pytest.raises(coinrun.SettingsError, match=next(iter(wrong))):
        coinrun.record_dataset(tmp_path / "data", "random", **wrong)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("depth", [1200, 100_000])
def test_a_setting_that_is_nested_too_deep_is_refused(tmp_path, depth):
    flags = "--player solver -gamet maze --episodes 1"
    record(tmp_path, flags)
    text = (tmp_path / "manifest.json").read_text()
    (tmp_path / "manifest.json").write_text(text.replace('"seed"', f'"a": {"[" * depth}{"]" * depth}, "seed"'))
    with pytest.raises(coinrun.StorageError, match="damaged"):
        record(tmp_path, flags)
