"""Which settings apply when a checkpoint is restored or resumed, and what a checkpoint records of them."""

from typing import Any

from coinrun.env.art.folders import PACK, Art, load_art
from coinrun.env.art.renderers import art_of
from coinrun.env.game_table import GAME_TABLE
from coinrun.env.options import EnvOptions
from coinrun.errors import ArtError, CheckpointError, SettingsError, warn
from coinrun.settings.flags import Kept
from coinrun.settings.settings import (
    COIN_PLACES,
    DEFAULTS,
    FLAGS,
    LEVEL_SET,
    Settings,
    env_options,
    given_values,
    preset_values,
    spelling,
)
from coinrun.settings.user_code import same_name
from coinrun.storage.checkpoint import Checkpoint

CLASSIC_ART_ADVICE = "pass --art, or set COINRUN_ART, to the folder coinrun/assets of github.com/openai/coinrun"


def recorded_args(settings: Settings) -> dict[str, Any]:
    """The `args` of a checkpoint."""
    return {keyword: getattr(settings, keyword) for keyword, flag in FLAGS.items() if not flag.is_folder}


def recorded_art(art: Art) -> dict[str, str]:
    return {"name": art.name, "digest": art.digest, "path": "" if art.path == PACK else str(art.path)}


def shown_art(settings: Settings) -> Art:
    """What the game is drawn with. A game without images still has a pack to record."""
    return _art(settings.game_type, settings.art)


def trained_art_folder(checkpoint: Checkpoint) -> str | None:
    """The `art` that shows an agent what it was trained on; or where that was, if it is no longer to be found."""
    try:
        return _art_folder(Settings(), checkpoint)
    except ArtError:
        if not checkpoint.art:
            raise
        return checkpoint.art["path"] or str(PACK)


def trained_settings(checkpoint: Checkpoint) -> Settings:
    """What the checkpoint's agent was trained with, without looking for its art."""
    return Settings(**_saved(checkpoint, Kept.UNTIL_CHANGED))


def restored_settings(settings: Settings, checkpoint: Checkpoint) -> Settings:
    """`settings`, with the agent's levels, observation, network and art wherever the user named none."""
    given = given_values(settings)
    saved = _saved(checkpoint, Kept.WITH_THE_AGENT)
    if misfits := _differences(given, {k: value for k, value in saved.items() if FLAGS[k].shapes_weights}):
        raise SettingsError(
            f"the weights in {checkpoint.source} cannot fit {misfits}: leave that out to use the checkpoint's own "
            "setting"
        )
    game = GAME_TABLE[given.get("game_type", saved["game_type"])]
    if len(game.actions) != len(GAME_TABLE[saved["game_type"]].actions):
        raise SettingsError(
            f"the weights in {checkpoint.source} cannot fit the {len(game.actions)} actions of {game.title}"
        )
    if "levels" in given:
        saved |= {keyword: DEFAULTS[keyword] for keyword in LEVEL_SET}
    elif given.keys() & set(LEVEL_SET):
        saved["levels"] = None
    if given.keys() & set(COIN_PLACES):
        saved |= {keyword: DEFAULTS[keyword] for keyword in COIN_PLACES}
    preset = preset_values(settings)
    return Settings(**preset | saved | given).replace(art=_art_folder(settings, checkpoint))


def resumed_settings(settings: Settings, checkpoint: Checkpoint) -> Settings:
    """The run's own settings, with those that may change between its jobs."""
    asked = preset_values(settings) | given_values(settings)
    fixed = _saved(checkpoint, Kept.FOR_THE_RUN)
    asked = {keyword: value for keyword, value in asked.items() if value is not None or keyword not in fixed}
    if same_name(asked.get("method", ""), fixed["method"]):
        fixed["method"] = asked["method"]
    if settings.restore_id:  # the restored agent's settings won over the preset when the run began
        asked = {k: v for k, v in asked.items() if k in given_values(settings) or FLAGS[k].kept < Kept.WITH_THE_AGENT}
    if contradictions := _differences(asked, fixed):
        raise SettingsError(f"--resume cannot continue {checkpoint.source} with {contradictions}")
    if settings.art and checkpoint.art and _art(fixed["game_type"], settings.art).digest != checkpoint.art["digest"]:
        raise SettingsError(
            f"--resume cannot continue {checkpoint.source} with --art {settings.art}: it has {checkpoint.art['name']}"
        )
    saved = _saved(checkpoint, Kept.UNTIL_CHANGED)
    origin: dict[str, Any] = {"restore_id": checkpoint.args.get("restore_id") or None}  # a warm start stays one
    return Settings(**saved | asked | origin).replace(art=_art_folder(settings, checkpoint))


def _saved(checkpoint: Checkpoint, kept: Kept) -> dict[str, Any]:
    values = {k: checkpoint.args.get(k, DEFAULTS[k]) for k, flag in FLAGS.items() if flag.kept >= kept}
    try:
        listed = values["levels"] if isinstance(values["levels"], list | tuple) else [values["levels"]]
        if any(isinstance(each, str) for each in listed):  # it would be read as the name of a file
            raise SettingsError("its levels are text, not a list of seeds")
        saved = given_values(Settings(**values))
    except SettingsError as error:
        raise CheckpointError(f"{checkpoint.source} holds settings that cannot work: {error}") from None
    if checkpoint.version == 0 and saved["frame_stack"] > 1 and not saved["use_black_white"]:
        raise CheckpointError(
            f"{checkpoint.source} cannot be used: it was trained on the 2018 colour frame stack, which moved by one "
            "channel rather than one frame, and this release stacks whole frames"
        )
    return saved


def _differences(asked: dict[str, Any], saved: dict[str, Any]) -> str:
    def brief(value: object) -> str:
        return f"of {len(value)} levels" if isinstance(value, tuple) else str(value)

    return ", ".join(
        f"{spelling(keyword)} {brief(asked[keyword])} (it has {brief(value)})"
        for keyword, value in saved.items()
        if asked.get(keyword, value) != value
    )


def _art(game: str, folder: str | None) -> Art:
    return art_of(EnvOptions(game=game, art=folder)) or load_art(folder)


def _art_folder(settings: Settings, checkpoint: Checkpoint) -> str | None:
    trained = trained_settings(checkpoint)
    game = settings.game_type if "game_type" in given_values(settings) else trained.game_type
    if not GAME_TABLE[game].has_art or not env_options(trained).has_pixels:
        return settings.art
    art = _art(game, settings.art)
    if checkpoint.art is None:
        if not art.is_classic:
            warn(
                f"{checkpoint.source} was trained on the classic art and will play worse on {art.name}: "
                f"{CLASSIC_ART_ADVICE}"
            )
        return settings.art
    name, digest = checkpoint.art["name"], checkpoint.art["digest"]
    if art.digest == digest:
        return settings.art
    if settings.art:
        warn(f"{checkpoint.source} was trained on the art {name} ({digest}), not {art.name} ({art.digest})")
        return settings.art
    folder = checkpoint.art["path"] or str(PACK)
    try:
        if _art(game, folder).digest == digest:
            return folder
    except ArtError:
        pass
    raise ArtError(
        f"{checkpoint.source} was trained on the art {name} ({digest}), which is not in {folder}: "
        "name its folder with --art"
    )


def require_trunk(checkpoint: Checkpoint, named: bool) -> None:
    recorded = checkpoint.args.get("network")
    if recorded and not named:
        raise CheckpointError(
            f"{checkpoint.source} has a custom network, recorded as {recorded!r}; a checkpoint cannot import code, so "
            "name it again with --network module:function"
        )
    if named and not recorded:
        raise CheckpointError(f"{checkpoint.source} has a built-in network, so leave out --network")
