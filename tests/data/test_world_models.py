"""What people who train world models ask of a dataset."""

import json
import pickle
import shutil

import numpy as np
import pytest

import coinrun
from coinrun.env.levels.layouts import layouts
from coinrun.env.options import EnvOptions
from tests import commands
from tests.data.test_collect import FIXTURES, FORMATS, assert_replays, record

pytestmark = pytest.mark.filterwarnings("ignore:these pixels")


def test_jafars_loader_finds_its_files_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = record("data", "--player solver --episodes 3 --test-episodes 1 --format jafar")
    monkeypatch.chdir("/")
    for split, folder in (("train", "data"), ("test", "data/test")):
        listed = np.load(tmp_path / folder / "metadata.npy", allow_pickle=True)
        for entry, episode in zip(listed, dataset.episodes(split), strict=True):
            np.testing.assert_array_equal(np.load(entry["path"]), episode.frames)
            assert entry["length"] == len(episode.frames) >= 16


def test_jasmines_records_pair_each_frame_with_the_action_chosen_on_it(tmp_path):
    from array_record.python.array_record_module import ArrayRecordReader

    flags = "--player random --game-type platform --time-limit 170 --min-steps 170 --obs-size 8 --format jasmine"
    dataset = record(tmp_path, f"{flags} --episodes 51 --validation-episodes 1 --shard-episodes 20")
    readers = [ArrayRecordReader(str(path)) for path in sorted((tmp_path / "train").iterdir())]
    assert [reader.num_records() for reader in readers] == [100, 2]
    assert "group_size:1" in readers[0].writer_options_string().split(",")
    records, episode = list(map(pickle.loads, readers[1].read_all())), list(dataset.episodes())[-1]
    assert [(each["sequence_length"], each["actions"].dtype) for each in records] == [(85, np.int32)] * 2
    assert [(each["episode"], each["offset"]) for each in records] == [(50, 0), (50, 85)]
    assert b"".join(each["raw_video"] for each in records) == episode.frames[:-1].tobytes()
    np.testing.assert_array_equal(np.concatenate([each["actions"] for each in records]), episode.actions)
    about = json.loads((tmp_path / "metadata.json").read_text())
    assert (about["num_actions"], about["num_episodes_val"]) == (7, 1) and (
        tmp_path / "val/data_0000.array_record"
    ).exists()


def test_a_dataset_is_complete_only_with_its_layouts_files(tmp_path):
    flags = "--player solver --episodes 2 --format jafar"
    record(tmp_path, flags)
    (tmp_path / "metadata.npy").unlink()
    (tmp_path / "metadata.npy").mkdir()  # so that it cannot be written
    with pytest.raises(coinrun.CoinRunError, match=r"metadata\.npy"):
        record(tmp_path, flags)
    assert not json.loads((tmp_path / "manifest.json").read_text())["complete"]
    with pytest.warns(coinrun.CoinRunWarning, match="unfinished"):
        coinrun.load_dataset(tmp_path)
    (tmp_path / "metadata.npy").rmdir()
    assert record(tmp_path, flags).manifest["complete"]


def test_procgen_splits_that_were_begun_under_the_earlier_layouts_are_not_continued(tmp_path):
    flags = "--player random --game-type procgen --time-limit 1 --episodes 1 --split-by layout"
    manifest = record(tmp_path, flags).manifest
    del manifest["settings"]["layout_version"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert len(list(coinrun.load_dataset(tmp_path).episodes())) == 1
    with pytest.raises(coinrun.SettingsError, match="layout_version 1, not 2"):
        record(tmp_path, flags)


def test_a_users_policy_plays_and_an_edit_of_it_does_not_continue_the_dataset(tmp_path):
    def collect(action):
        (tmp_path / "mine.py").write_text(
            f"def policy(frames):\n    return [{action} + (frames.shape[1:] == (64, 64, 6))] * len(frames)"
        )
        line = "--out data --player mine:policy --episodes 3 --time-limit 9 --frame-stack 2"
        return commands.run("coinrun.collect", *line.split(), cwd=tmp_path, check=False, PYTHONDONTWRITEBYTECODE="1")

    collect(1)
    assert {tuple(each.actions) for each in assert_replays(coinrun.load_dataset(tmp_path / "data"), "train")} == {
        (2,) * 9
    }
    assert "player.code" in collect(3).stderr


def test_a_symbolic_agent_plays_while_pixels_are_recorded(tmp_path):
    agent = coinrun.pretrained("procgen-symbolic")
    episodes = assert_replays(coinrun.record_dataset(tmp_path, agent, episodes=20, obs_size=32, mp4=True), "train")
    assert episodes[0].frames.shape[1:] == (32, 32, 3) and sum(episode.solved for episode in episodes) >= 17


def test_shards_that_are_played_in_one_go_are_those_played_alone(tmp_path, monkeypatch):
    agent, flags = coinrun.pretrained("standard-symbolic"), {"episodes": 6, "shard_episodes": 2, "min_steps": 30}
    coinrun.record_dataset(tmp_path / "together", agent, **flags)
    monkeypatch.setattr("coinrun.evaluation.collecting._AHEAD", 0)
    coinrun.record_dataset(tmp_path / "alone", agent, **flags)
    assert (tmp_path / "together/manifest.json").read_text() == (tmp_path / "alone/manifest.json").read_text()


@pytest.mark.parametrize("file_format", FORMATS)
def test_the_true_state_and_the_branches_are_those_of_a_replay(tmp_path, file_format):
    flags = "--player solver --game-type procgen --levels 5 --episodes 1 --states --branches 2 --branch-steps 3"
    (episode,) = record(tmp_path, f"{flags} --format {file_format}").episodes()
    extras, env = episode.extras, coinrun.Env("procgen")
    env.reset(options={"level_seed": 5})
    for step, action in enumerate(episode.actions):
        assert extras["player"][step, :4].tolist() == list(env.player().tolist()[:4])
        np.testing.assert_array_equal(extras["monsters"][step], env.monsters().tolist())
        state = env.get_state()
        for moment in np.flatnonzero(extras["branch_starts"] == step):
            for branch, frames in zip(extras["branch_actions"], extras["branch_frames"][moment], strict=True):
                np.testing.assert_array_equal([env.step(branch)[0] for _ in range(3)], frames)
                env.set_state(state)
        env.step(action)
    assert extras["branch_frames"].shape[:3] == (2, 9, 3) and extras["monsters"].shape[1] > 0
    assert extras["coins"][-2:, 0].tolist() == [
        [*coinrun.generate_level("procgen", 5).coins[0], left] for left in (1, 0)
    ]


@pytest.mark.parametrize("levels", ["", "--num-levels 100"])
def test_splits_can_be_kept_apart_by_layout(tmp_path, levels):
    def shared(by):
        flags = f"--player random --time-limit 1 --episodes 100 --test-episodes 100 --validation-episodes 100 {levels}"
        dataset = record(tmp_path / by, f"{flags} --split-by {by}")
        seeds = ([each.level_seed for each in dataset.episodes(split)] for split in ("train", "test", "validation"))
        found = [set(layouts(EnvOptions(), np.array(each))) for each in seeds]
        return sum(map(len, found)) - len(set().union(*found))

    assert shared("layout") == 0 < shared("seed")


def test_procgens_game_gets_seeds_that_procgen_can_play(tmp_path):
    dataset = record(tmp_path, "--player random --game-type procgen --time-limit 1 --episodes 30 --test-episodes 30")
    seeds = [episode.level_seed for split in ("train", "test") for episode in dataset.episodes(split)]
    for split in ("train", "test"):
        played = coinrun.evaluate(
            lambda frames: [4] * len(frames), game="procgen", time_limit=1, episodes=30, split=split
        )
        seeds += [episode["level_seed"] for episode in played.per_episode]
    assert 2**30 < max(seeds) < 2**31


def test_a_job_that_was_begun_with_larger_seeds_ends_as_it_would_have(tmp_path):
    shutil.copytree(FIXTURES / "format1-procgen", tmp_path / "data")
    expected = json.loads((tmp_path / "data" / "manifest.json").read_text())["shards"]
    dataset = record(tmp_path / "data", "--player random --game-type procgen --time-limit 2 --episodes 8 --obs-size 8")
    assert dataset.manifest["shards"] == expected and max(each.level_seed for each in dataset.episodes()) >= 2**31


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--observation symbolic --mp4", "makes no video"),
        ("--format jafar --min-steps 3", "16 frames"),
        ("--branch-steps 3", "without --branches"),
        ("--branches 1000 --branch-steps 1000", "1 GB"),
    ],
)
def test_what_would_be_useless_is_refused(tmp_path, flags, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        record(tmp_path, f"--player random {flags}")
