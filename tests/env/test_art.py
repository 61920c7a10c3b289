import hashlib
import shutil

import numpy as np
import pytest
from PIL import Image

import coinrun
from coinrun.env.art import renderers
from coinrun.env.art.folders import PACK, load_art
from coinrun.env.art.layouts import CLASSIC_FILES, FIRST_BACKGROUND
from coinrun.env.engine import Technique
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from tests.classic_games import CLASSIC_GAMES
from tests.single_game import single_game

PINNED = {"standard": "b84aead091e290ac", "platform": "0638e7f3be3f3476", "maze": "af570e58577a2e56"}


def moments(actions, **options):
    games = Games(EnvOptions(**options), actions.shape[1])
    games.seed(0)
    games.restart()
    for row in actions:
        games.step(row, restart=True)
        yield games


@pytest.mark.parametrize("technique", [Technique.STAMPS, Technique.PORTABLE_STAMPS])
@pytest.mark.parametrize("game", CLASSIC_GAMES)
def test_observations_keep_their_bytes_with_either_kernel(game, technique, plain_art, busy_actions, monkeypatch):
    monkeypatch.setattr(renderers, "FAST_TECHNIQUE", technique)
    digest = hashlib.sha256()
    for games in moments(busy_actions(200, 16), game=game, art=plain_art, cutout=True):
        digest.update(games.observe())
    assert digest.hexdigest()[:16] == PINNED[game]


@pytest.mark.parametrize(("game", "worst"), [("standard", 64), ("platform", 64), ("maze", 3)])
def test_stamps_draw_what_the_general_path_draws(game, worst, plain_art, busy_actions):
    """A sprite that is missing, misplaced or clipped wrongly would put some pixel far out."""
    steps = moments(busy_actions(150, 8), game=game, art=plain_art, high_difficulty=True, looks="backgrounds=0")
    errors = np.array([abs(games.observe().astype(np.int16) - games.render(64)) for games in steps])
    assert errors.mean() < 1
    assert errors.max() <= worst


def test_a_map_shows_the_whole_level_with_row_0_at_the_bottom():
    centres = single_game("maze", 5).render_maps(8)[0][4::8, 4::8][::-1]
    tiles = coinrun.generate_level("maze", 5).tiles
    np.testing.assert_array_equal((centres == 150).all(axis=-1), tiles == 1)
    np.testing.assert_array_equal((centres == (255, 255, 0)).all(axis=-1), tiles == 12)


def test_art_comes_from_the_option_then_coinrun_art_then_our_pack(plain_art, monkeypatch):
    assert (load_art().path, load_art().is_classic) == (PACK, False)
    monkeypatch.setenv("COINRUN_ART", str(plain_art))
    assert load_art().name == "sums-3"
    assert load_art(PACK).path == PACK


def test_the_digest_follows_the_images_not_the_folder(plain_art, spare_art, tmp_path):
    changed = shutil.copytree(spare_art, tmp_path / "changed")
    Image.new("RGBA", (4, 4), "red").save(changed / "tiles" / "coin.png")
    assert load_art(plain_art).digest == load_art(spare_art).digest != load_art(changed).digest


def test_the_classic_folder_needs_no_list_of_backgrounds(classic_art):
    assert load_art(classic_art).is_classic
    assert list(CLASSIC_FILES[FIRST_BACKGROUND:]) == (classic_art / "backgrounds.txt").read_text().splitlines()


def test_a_pack_saved_by_other_programs_still_loads(spare_art):
    (spare_art / "pack.json").write_bytes(b'\xef\xbb\xbf{"format": 1,\r\n"name": "mine", "version": 2}')
    Image.new("RGB", (30, 7), (200, 10, 60)).quantize().save(spare_art / "backgrounds" / "00.png")
    Image.new("LA", (1, 1)).save(spare_art / "tiles" / "coin.png")
    frame, _ = coinrun.Env(art=spare_art, looks="backgrounds=0").reset(seed=0)
    assert frame[-1, 0].tolist() == [200, 10, 60]


def cut_short(file):
    file.write_bytes(file.read_bytes()[:60])


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("", shutil.rmtree, "does not exist"),
        ("pack.json", lambda file: file.unlink(), "not an art folder"),
        ("pack.json", lambda file: file.write_text("{"), "must be a JSON object"),
        ("pack.json", lambda file: file.write_text("[" * 100_000), "must be a JSON object"),
        ("pack.json", lambda file: file.write_text('{"format": 2, "name": "a", "version": 1}'), "format 2"),
        ("tiles/lava.png", lambda file: file.unlink(), r"incomplete: .*lava\.png"),
        ("tiles/lava.png", lambda file: file.write_text("text"), r"lava\.png cannot be used"),
        ("backgrounds/33.png", cut_short, r"33\.png cannot be used"),
        ("backgrounds/33.png", lambda file: Image.new("1", (5000, 1)).save(file), "limit of 4096 pixels"),
    ],
)
def test_damaged_art_is_named_when_the_environment_is_made(name, damage, cause, spare_art):
    damage(spare_art / name)
    with pytest.raises(coinrun.ArtError, match=cause):
        coinrun.VectorEnv(art=spare_art)


def test_procgens_art_with_an_image_swapped_does_not_pass_for_it(procgen_art, tmp_path):
    folder = tmp_path / "procgen" / "data" / "assets"
    if procgen_art.is_dir():
        shutil.copytree(procgen_art, folder)
    else:
        shutil.unpack_archive(procgen_art, tmp_path, "zip")
    shutil.copy(folder / "kenney/Tiles/lava.png", folder / "kenney/Items/coinGold.png")
    with pytest.warns(coinrun.CoinRunWarning, match="differ from the original procgen art"):
        assert (load_art(folder).name, load_art(procgen_art).name) == ("procgen-altered", "procgen")
