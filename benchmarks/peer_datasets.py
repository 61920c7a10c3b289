"""Records random play of the original Procgen as collect would. Runs in the peers' environment.

It gets collect's compressor and as many threads, and is spared its checksums and syncing.
"""

import collections
import json
import pickle
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import procgen
from isal import isal_zlib

NUM_ENVS, NUM_ACTIONS, PACKING_THREADS = 64, 15, 2

Step = tuple[np.ndarray, int, float]  # a frame, the action chosen on seeing it, and its reward


def episodes(count: int) -> Iterator[list[Step]]:
    """Of `count` frames in all, so those that are under way at the end are cut short."""
    env = procgen.ProcgenGym3Env(num=NUM_ENVS, env_name="coinrun", distribution_mode="hard", num_threads=0, rand_seed=0)
    rng = np.random.default_rng(0)
    under_way: list[list[Step]] = [[] for _ in range(NUM_ENVS)]
    _, observations, _ = env.observe()
    for _ in range(count // NUM_ENVS):
        frames, actions = observations["rgb"], rng.integers(NUM_ACTIONS, size=NUM_ENVS)
        env.act(actions)
        rewards, observations, firsts = env.observe()
        for steps, step in zip(under_way, zip(frames, actions.tolist(), rewards.tolist(), strict=True), strict=True):
            steps.append(step)
        for slot in np.flatnonzero(firsts):
            yield under_way[slot]
            under_way[slot] = []
    yield from filter(None, under_way)


def pack(steps: list[Step]) -> bytes:
    frames, actions, rewards = zip(*steps, strict=True)
    return pickle.dumps((isal_zlib.compress(np.stack(frames).data), actions, rewards))


def main(count: int, out: Path) -> None:
    start, frames = time.perf_counter(), 0
    with out.open("wb") as file, ThreadPoolExecutor(PACKING_THREADS) as pool:
        packing: collections.deque[Future[bytes]] = collections.deque()
        for steps in episodes(count):
            frames += len(steps)
            packing.append(pool.submit(pack, steps))
            while packing and packing[0].done():
                file.write(packing.popleft().result())
        file.writelines(future.result() for future in packing)
    art = Path(procgen.__file__).parent / "data" / "assets"
    print(json.dumps({"frames": frames, "seconds": time.perf_counter() - start, "art": str(art)}))


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
