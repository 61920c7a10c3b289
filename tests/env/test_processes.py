"""Threads, forks and leaks."""

import concurrent.futures
import functools
import gc
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import coinrun
from coinrun.env.engine import LIBRARY
from coinrun.env.options import GAMES

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")


@pytest.mark.parametrize("game", GAMES)
def test_the_number_of_threads_changes_nothing(game, busy_actions):
    teams = [coinrun.VectorEnv(game, 37, threads=threads, cutout=True, time_limit=30) for threads in (1, 2, 5, 64)]
    for envs in teams:
        envs.reset(seed=0)
    for actions in busy_actions(100, 37):
        frames = {envs.step(actions)[0].tobytes() for envs in teams}
        assert len(frames) == 1
    assert len({envs.get_state() for envs in teams}) == 1


@on_linux
def test_a_forked_child_carries_on_with_threads_of_its_own():
    script = """
        import os, coinrun
        def play(envs):
            return [envs.step([4] * 16)[0].tobytes() for _ in range(50)]
        envs, idle, twin = (coinrun.VectorEnv(num_envs=16, threads=3) for _ in range(3))
        for each in (envs, idle, twin):
            each.reset(seed=0)
        expected = play(twin)
        child = os.fork()
        assert play(envs) == expected
        assert len(os.listdir("/proc/self/task")) >= 3
        envs.close()
        idle.close()
        assert not child or os.waitpid(child, 0)[1] == 0
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True, timeout=60)


@on_linux
def test_a_child_forked_while_another_thread_steps_can_step():
    script = """
        import os, signal, threading, coinrun
        envs = coinrun.VectorEnv(num_envs=256, threads=2)
        envs.reset()
        def step_for_ever():
            while True:
                envs.step([1] * 256)
        threading.Thread(target=step_for_ever, daemon=True).start()
        for _ in range(20):
            if not (child := os.fork()):
                signal.alarm(20)
                envs.step([1] * 256)
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
        os._exit(0)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True, timeout=120)


@on_linux
def test_the_engine_exports_only_its_own_names():
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY], text=True)
    assert {name.split("_")[0] for name in listing.split()} == {"coinrun"}


def test_environments_work_in_spawned_processes():
    make = functools.partial(gymnasium.make, "coinrun:coinrun/Maze-v0")
    remote = gymnasium.vector.AsyncVectorEnv([make] * 2, context="spawn")
    local = coinrun.VectorEnv("maze", 2)
    np.testing.assert_array_equal(remote.reset(seed=0)[0], local.reset(seed=0)[0])
    np.testing.assert_array_equal(remote.step([1, 3])[0], local.step([1, 3])[0])
    remote.close()


def test_closing_while_another_thread_steps_is_an_error_not_a_crash():
    envs = coinrun.VectorEnv(num_envs=256, threads=2)
    envs.reset()

    def step_for_ever():
        while True:
            envs.step(np.ones(256, int))

    with concurrent.futures.ThreadPoolExecutor() as pool:
        stepping = pool.submit(step_for_ever)
        concurrent.futures.wait([stepping], timeout=0.1)
        envs.close()
        assert isinstance(stepping.exception(timeout=10), coinrun.ClosedError)


@on_linux
@pytest.mark.parametrize("cycles", [500, pytest.param(10_000, marks=pytest.mark.slow)])
def test_making_and_closing_leaks_nothing(cycles):
    def usage_after(count):
        for cycle in range(count):
            envs = coinrun.VectorEnv(num_envs=8, threads=2)
            envs.reset()
            envs.step(np.ones(8, int))
            if cycle % 2:  # the others are left to the garbage collector
                envs.close()
        del envs
        gc.collect()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return np.array([resident, *(len(list(Path("/proc/self", kind).iterdir())) for kind in ("task", "fd"))])

    before = usage_after(200)
    memory, threads, descriptors = usage_after(cycles) - before
    assert memory < 4 * 2**20  # one leaked batch in each cycle would be over 20 MB
    assert threads <= 0
    assert descriptors <= 0
