import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import main_utils, random_agent, setup_utils, wrappers
from coinrun.config import Config
from tests import commands
from tests.classic.programs import run_program

RIGHT = 1


def set_up(**keywords):
    setup_utils.setup_and_load(use_cmd_line_args=False, **keywords)


def first_frames(game, seeds, **options):
    return coinrun.VectorEnv(game, len(seeds), **options).reset(options={"level_seeds": list(seeds)})[0]


def play(env, steps, action=RIGHT):
    return [env.step(np.full(env.num_envs, action)) for _ in range(steps)]


def test_every_reference_episode_replays_with_its_late_reward_and_late_done():
    episodes = list(map(json.loads, (commands.ROOT / "tests/reference/episodes.jsonl").read_text().splitlines()))
    assert len(episodes) == 355
    assert any(episode["late_reward"] for episode in episodes)
    for episode in episodes:
        set_up(levels=[episode["seed"]], high_difficulty=episode["high_difficulty"])
        env = coinrun.make(episode["game"], 1)
        start, actions = env.reset(), episode["actions"]
        frames, rewards, dones, _ = zip(*(env.step([int(action)]) for action in actions + actions[-1]), strict=True)
        expected = [episode["rewards"].get(str(step + 1), 0) for step in range(len(actions))]
        assert np.ravel(rewards).tolist() == [*expected, episode["late_reward"]]
        assert np.flatnonzero(dones).tolist() == [len(actions)]
        assert np.array_equal(frames[-1], start)


def test_a_500_level_environment_and_an_unbounded_one_keep_their_own_levels():
    set_up(num_levels=500, time_limit=1, seed=0)
    bounded = coinrun.make("standard", 16)
    set_up(time_limit=1, seed=0)
    unbounded = coinrun.make("standard", 16)
    known = {frame.tobytes() for frame in first_frames("standard", range(500))}
    counts = np.zeros(2, int)
    for _ in range(10):
        counts += [sum(frame.tobytes() in known for frame in play(env, 2)[-1][0]) for env in (bounded, unbounded)]
    assert counts[0] == 160
    assert counts[1] < 40  # a first frame shows only a level's start, so two levels can share one


def test_test_eval_plays_unbounded_high_difficulty_levels():
    set_up(num_levels=1, test_eval=True)
    env = coinrun.make("maze", 8)
    seeds = env._games.level_seeds
    assert len(set(seeds)) == 8
    assert np.array_equal(env.reset(), first_frames("maze", seeds, high_difficulty=True))


@pytest.mark.parametrize("frame_stack", [1, 2])
def test_reset_and_an_idle_step_wait_restart_nothing_and_results_are_fresh(frame_stack):
    set_up(frame_stack=frame_stack)
    env = wrappers.add_final_wrappers(main_utils.make_general_env(2))
    start = env.reset()
    kept = start.copy()
    env.step_async(np.array([[RIGHT], [RIGHT]]))
    frames, rewards, dones, infos = env.step_wait()
    assert np.array_equal(start, kept)
    assert not np.array_equal(frames, start)
    assert (rewards.dtype, dones.dtype, infos) == (np.float32, bool, [{}, {}])
    kept, frames[:] = frames.copy(), 0
    assert np.array_equal(env.reset(), kept)
    assert np.array_equal(env.step_wait()[0], kept)
    assert env.observation_space.contains(kept[0])
    assert (env.action_space.n, env.NUM_ACTIONS, type(env.unwrapped).__name__) == (7, 7, "CoinRunVecEnv")


def test_a_seed_repeats_a_program_while_its_environments_differ():
    def starts(**keywords):
        set_up(**keywords)
        return np.stack([play(main_utils.make_general_env(4), 5)[-1][0] for _ in range(2)])

    seeded = starts(seed=3, epsilon_greedy=0.5)
    assert np.array_equal(seeded, starts(seed=3, epsilon_greedy=0.5))
    assert not np.array_equal(*starts(seed=3))
    assert not np.array_equal(starts(), starts())
    frames = []
    for _ in range(2):
        coinrun.init_args_and_threads(1, "off", rand_seed=5)
        frames.append(coinrun.make("platform", 4).reset())
    assert np.array_equal(*frames)


def test_mistakes_are_named_and_cost_no_step():
    with pytest.raises(coinrun.SettingsError, match="standard, platform, maze"):
        coinrun.make("chess", 1)
    with pytest.raises(coinrun.SettingsError, match="off, first_env, all"):
        coinrun.init_args_and_threads(monitor_csv_policy="some")
    env = coinrun.make("standard", 2)
    start = env.reset()
    for actions in ([1], [1, 7], [1, 0.5], [[1], [1, 2]], None):
        with pytest.raises(coinrun.ActionError):
            env.step(actions)
    assert np.array_equal(env.step_wait()[0], start)
    env.step_async([1, 1])
    with pytest.raises(coinrun.ActionError, match="pending"):
        env.step_async([1, 1])
    env.close()
    env.close()
    with pytest.raises(coinrun.ClosedError):
        env.reset()


def test_the_zoom_is_the_games_own_unless_one_is_passed_which_then_lasts():
    set_up(num_levels=1, time_limit=1)
    for zoom in (None, 3.0):
        env = coinrun.make("maze", 1, default_zoom=zoom)
        for frames in (env.reset(), play(env, 2)[-1][0]):
            assert np.array_equal(frames, first_frames("maze", [0], zoom=zoom))


def test_rendering_tiles_the_games_at_either_resolution():
    env = coinrun.make("standard", 5)
    picture = env.render("rgb_array")
    assert picture.shape == (3 * 64, 2 * 64, 3)
    assert np.array_equal(picture[64:128, 64:], env.reset()[3])
    assert not picture[128:, 64:].any()
    Config.IS_HIGH_RES = True
    env = coinrun.make("standard", 1)
    assert (env.get_images().shape, env.reset().shape) == ((1, 512, 512, 3), (1, 64, 64, 3))


def test_human_rendering_shows_the_game_in_a_window():
    program = (
        "import coinrun, pygame; env = coinrun.make('maze', 1); env.render()\n"
        "print(pygame.display.get_driver(), env._screen._window.get_surface().get_at((255, 255))[:3]); env.close()"
    )
    line = ["xvfb-run", "-a", sys.executable, "-c", program]
    shown = commands.run_line(line).stdout
    assert shown.endswith("x11 (0, 255, 199)\n")


def test_the_stack_holds_whole_frames_newest_last_with_zeros_before_a_start():
    set_up(num_levels=1, time_limit=3, frame_stack=2)
    plain, stacked = coinrun.make("standard", 1), main_utils.make_general_env(1)
    previous = plain.reset()
    assert np.array_equal(stacked.reset(), np.concatenate([0 * previous, previous], axis=-1))
    for (frames, _, dones, _), (stack, *_) in zip(play(plain, 6), play(stacked, 6), strict=True):
        assert np.array_equal(stack, np.concatenate([previous * ~dones, frames], axis=-1))
        previous = frames


def test_epsilon_flips_a_coin_for_each_environment():
    set_up(num_levels=1, epsilon_greedy=0.5, seed=0)
    env = main_utils.make_general_env(400)
    env.step(np.zeros(400, int))
    moved = env.unwrapped._games.players()["vx"] != 0
    assert moved.mean() == pytest.approx(0.5 * 2 / 7, abs=0.06)  # the wall stops both leftward actions


def test_episodes_reach_the_info_and_the_monitor_files(monkeypatch):
    monkeypatch.setenv("OPENAI_LOGDIR", "new/logs")
    set_up(num_levels=1)
    env = wrappers.add_final_wrappers(coinrun.make("standard", 2))
    solution = coinrun.solve("standard", 0)
    infos = [env.step([action, 0])[3] for action in [*solution, 0] * 2]
    episodes = [info[0]["episode"] for info in infos if info[0]]
    assert [(episode["r"], episode["l"]) for episode in episodes] == [(10, len(solution) + 1)] * 2
    assert 0 < episodes[0]["t"] < episodes[1]["t"]

    coinrun.init_args_and_threads(monitor_csv_policy="first_env")
    coinrun.make("maze", 3)
    coinrun.make("maze", 3, lump_n=2)
    coinrun.init_args_and_threads(monitor_csv_policy="off")
    coinrun.make("maze", 3)
    assert sorted(path.name for path in Path("new/logs").iterdir()) == [f"00{n}.monitor.csv" for n in (0, 1, 2, 6)]
    comment, *table = Path("new/logs/000.monitor.csv").read_text().splitlines()
    assert json.loads(comment.removeprefix("#"))["t_start"] > 1e9
    assert [(float(row["r"]), int(row["l"])) for row in csv.DictReader(table)] == [(10, len(solution) + 1)] * 2
    assert Path("new/logs/001.monitor.csv").read_text().splitlines()[1:] == ["r,l,t"]


def test_a_classic_program_needs_only_numpy_gymnasium_and_pillow_and_writes_nothing():
    done = run_program(
        """
        import sys
        import gymnasium, numpy, PIL.Image
        before = set(sys.modules)
        from coinrun import coinrunenv, config, main_utils, policies, ppo2, random_agent, setup_utils, wrappers

        setup_utils.setup_and_load(frame_stack=2, epsilon_greedy=0.1)
        main_utils.setup_mpi_gpus()
        env = wrappers.add_final_wrappers(main_utils.make_general_env(2))
        env.step([1, 1]), env.render("rgb_array"), policies.get_policy()
        assert isinstance(env.observation_space, gymnasium.spaces.Box)
        assert main_utils.mpi_average([1, 2]).tolist() == [1, 2]
        loaded = {name.partition(".")[0] for name, module in sys.modules.items() if name not in before
                  and "site-packages" in (getattr(module, "__file__", None) or "")}
        main_utils.mpi_print(loaded - {"coinrun", "gymnasium", "numpy", "PIL"})
        """,
        PYTHONDONTWRITEBYTECODE="1",
    )
    assert done.stdout == "set()\n"
    assert [path.name for path in Path().iterdir()] == ["program.py"]


def test_a_program_that_imports_gym_gets_its_spaces_and_can_use_its_wrappers():
    done = run_program(
        """
        from coinrun import main_utils, setup_utils, wrappers
        import gym

        class Bonus(gym.Wrapper):
            def step(self, actions):
                frames, rewards, dones, infos = self.env.step(actions)
                return frames, rewards + 1, dones, infos

        setup_utils.setup_and_load(frame_stack=2, time_limit=1)
        env = wrappers.add_final_wrappers(Bonus(main_utils.make_general_env(1)))
        assert type(env.observation_space) is gym.spaces.Box and type(env.action_space) is gym.spaces.Discrete
        env.step([0])
        print(env.step([0])[3][0]["episode"]["r"], env.reset().shape)
        """
    )
    assert done.stdout == "2.0 (1, 64, 64, 6)\n"


def test_the_random_agent_prints_each_steps_rewards(capsys):
    random_agent.main(["--game-type", "maze", "-nlev", "1", "--max-steps", "3000", "--seed", "0"])
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 3000
    assert {line.partition("rews ")[2] for line in lines} == {"[0.]", "[10.]"}
    assert commands.run("coinrun.random_agent", "-ne", 2, "--max-steps", 1).stdout == "step 0 rews [0. 0.]\n"


def test_the_random_agent_stops_quietly_when_its_reader_does():
    line, pipe = commands.command_line("coinrun.random_agent"), subprocess.PIPE
    with subprocess.Popen(line, env=commands.environment(), stdout=pipe, stderr=pipe) as job:
        job.stdout.readline()
        job.stdout.close()
        assert (job.stderr.read(), job.wait()) == (b"", 141)
