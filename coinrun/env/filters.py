"""What stands between the games' frames and an agent: black and white, then the frame stack."""

import numpy as np


def black_and_white(frames: np.ndarray) -> np.ndarray:
    """One channel: the mean of the three, rounded down."""
    total = frames[..., 0].astype(np.uint16) + frames[..., 1] + frames[..., 2]
    return (total // 3).astype(np.uint8)[..., None]


def filtered_shape(frame_shape: tuple[int, ...], grey: bool, depth: int) -> tuple[int, ...]:
    *sides, channels = frame_shape
    return (*sides, (1 if grey else channels) * depth)


class FrameFilter:
    """Stacks `depth` frames on the channel axis, newest last, with zeros before an episode's start."""

    def __init__(self, num_envs: int, frame_shape: tuple[int, ...], grey: bool, depth: int) -> None:
        self._grey = grey
        self.observations = np.zeros((num_envs, *filtered_shape(frame_shape, grey, depth)), np.uint8)

    def push(self, frames: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """New observations. `starts` marks the frames that begin an episode."""
        self.observations = self.following(frames)
        self.observations[starts, ..., : -(1 if self._grey else frames.shape[-1])] = 0
        return self.observations

    def following(self, frames: np.ndarray) -> np.ndarray:
        """What the observations would be after these frames, had no episode ended."""
        newest = black_and_white(frames) if self._grey else frames
        channels = newest.shape[-1]
        # Joining on the last axis copies a pixel at a time, which is far slower than these few long copies.
        stacked = np.roll(self.observations, -channels).astype(newest.dtype, copy=False)
        for channel in range(-channels, 0):
            stacked[..., channel] = newest[..., channel]
        return stacked
