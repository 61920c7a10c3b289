"""Small tasks whose best score is known."""

import numpy as np

from coinrun.env.episodes import Ending, Outcome


class Cue:
    """The first frame of an episode shows which of two actions will pay on its last step. The others are black."""

    observation_shape = (36, 36, 3)

    def __init__(self, num_envs, length):
        self.num_envs, self._length = num_envs, length
        self._clock, self._cues = 0, np.arange(num_envs) % 2

    def observe(self, out):
        out[:] = 0
        if self._clock == 0:
            out[np.arange(self.num_envs), :18, :, self._cues] = 255

    def step(self, actions, out, rng):
        self._clock = (self._clock + 1) % self._length
        ended = self._clock == 0
        won = ended & (actions == self._cues)
        if ended:
            self._cues = rng.integers(2, size=self.num_envs)
        self.observe(out)
        ending = np.where(won, Ending.COIN, Ending.TIME if ended else Ending.NONE)
        lengths = np.full(self.num_envs, self._length)
        return Outcome(np.float32(won), ending, np.zeros(self.num_envs, np.uint32), lengths, np.float32(won))

    def get_state(self):
        return None

    def close(self):
        pass
