"""An output never replaces a file of another kind."""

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
        (enjoy, "--pretrained --video", "notes.mp4", b"my notes"),
        (enjoy, "--pretrained --video", "notes.gif", b"my notes"),
        (inspection, "--pretrained --out", "notes.html", b"<!doctype html><title>my notes</title>"),
        (levels, "1 --out", "notes.png", b"my notes"),
        (export, "--pretrained --out", "notes.keras", b"my notes"),
    ],
)
def test_a_file_of_another_kind_is_left_as_it_is(command, flags, name, held, tmp_path):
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
    require_replaceable(str(path), path.suffix.removeprefix("."))


def test_a_sheet_replaces_a_users_picture_only_if_that_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (1, 1)).save("levels.png")
    with pytest.raises(coinrun.SettingsError, match="--out"):
        levels.main(["1"])
    widths = []
    for flags in ("", "1 --width 128 --out levels.png", "1 --width 256"):
        if flags:
            levels.main(flags.split())
        with Image.open("levels.png") as picture:
            widths.append(picture.width)
    assert 1 == widths[0] < widths[1] < widths[2]
