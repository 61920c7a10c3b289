"""Record the solver's play, then gather it as the (frame, action) pairs that behaviour cloning learns from."""

import tempfile

import numpy as np

import coinrun
from coinrun import collect

with tempfile.TemporaryDirectory() as folder:
    collect.main(
        ["--out", folder, "--player", "solver", "--num-levels", "8", "--episodes", "8", "--test-episodes", "4"]
    )
    dataset = coinrun.load_dataset(folder)
    for split in ("train", "test"):
        episodes = list(dataset.episodes(split))
        frames = np.concatenate([episode.frames[:-1] for episode in episodes])
        actions = np.concatenate([episode.actions for episode in episodes])
        print(split, "frames", frames.shape, "times each action was played", np.bincount(actions, minlength=7))
