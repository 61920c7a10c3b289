import contextlib

import imageio_ffmpeg
import numpy as np
import pytest

from coinrun.errors import StorageError
from coinrun.view.video import Video
from tests.storage.samples import room_for


def record(path, count):
    with contextlib.closing(Video(str(path))) as video:
        for frame in np.random.default_rng(0).integers(256, size=(count, 64, 64, 3), dtype=np.uint8):
            video.add(frame)
        video.save()


@pytest.mark.parametrize("name", ["clip.mp4", "clip.gif"])
@pytest.mark.parametrize("count", [3, 300], ids=["at the end", "midway"])
def test_a_video_that_ffmpeg_could_not_write_is_an_error_and_replaces_nothing(tmp_path, capsys, name, count):
    record(tmp_path / name, 2)
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / name)[0] == 2
    before = (tmp_path / name).read_bytes()
    with pytest.raises(StorageError, match=f"cannot write .*{name}: ffmpeg failed: File"), room_for(2000):
        record(tmp_path / name, count)
    assert (tmp_path / name).read_bytes() == before
    assert capsys.readouterr().out.count("wrote") == 1
