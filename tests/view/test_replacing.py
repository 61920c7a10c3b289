"""An output never replaces a file that is not an earlier one of its own kind."""

import pytest
from PIL import Image

import coinrun
from coinrun import enjoy, export, inspection, levels
from coinrun.files.replacing import require_replaceable


@pytest.mark.parametrize(
    ("command", "flags", "name", "held"),
    [
        (enjoy, "--pretrained --test-eval --json", "a.level", b"P..$"),
        (enjoy, "--pretrained --test-eval --json", "sav_a_0", b"\x80\x04\x95"),
        (enjoy, "--pretrained --skills --json", "manifest.json", b'{"format": 1, "complete": true}'),
        (enjoy, "--pretrained --video", "talk.mp4", b"\0\0\0\x20ftypisom"),
        (enjoy, "--pretrained --video", "cat.gif", b"GIF89a"),
        (inspection, "--pretrained --out", "notes.html", b"<!doctype html><title>my notes</title>"),
        (levels, "1 --out", "photo.png", b"\x89PNG\r\n"),
        (export, "--pretrained --out", "mine.keras", b"PK model.weights.h5"),
        (export, "--pretrained --out", "mine.onnx", b"\x08\x08"),
    ],
)
def test_a_users_own_file_is_left_as_it_is(command, flags, name, held, tmp_path):
    (path := tmp_path / name).write_bytes(held)
    with pytest.raises(coinrun.CoinRunError, match="left as it is"):
        command.main([*flags.split(), str(path)])
    assert path.read_bytes() == held


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "flags", "name"),
    [
        (enjoy, "--episodes 1 --time-limit 2 --size 128 --video", "a.gif"),
        (inspection, "--episodes 1 --time-limit 2 --out", "a.html"),
        (export, "--out", "a.keras"),
        (export, "--out", "a.onnx"),
    ],
)
def test_an_empty_file_or_an_earlier_output_may_be_replaced(command, flags, name, tmp_path):
    (path := tmp_path / name).touch()
    command.main(["--pretrained", "standard-symbolic", *flags.split(), str(path)])
    assert path.stat().st_size
    require_replaceable(str(path), "video" if command is enjoy else path.suffix.removeprefix("."))


def test_a_sheet_replaces_an_earlier_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for width in (128, 256):
        levels.main(["1", "--width", str(width)])
    with Image.open("levels.png") as picture:
        assert picture.width > 256
