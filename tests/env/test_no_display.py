import pytest

import coinrun


def test_human_rendering_without_a_display_says_so(monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(coinrun.CoinRunError, match=r"no display.*rgb_array"):
        coinrun.Env("maze", render_mode="human").reset()
