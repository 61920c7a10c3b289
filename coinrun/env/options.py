"""Everything that defines an environment's levels, rules and observations. Checking them loads nothing."""

import dataclasses
import functools
import os
from collections.abc import Callable
from typing import Any

from typing_extensions import Self

from coinrun.env.art.looks import Looks, parse_looks
from coinrun.env.blind_policies import BlindPolicy
from coinrun.env.checks import brief, known_keywords, one_of, real_number, switch, whole_number
from coinrun.env.game_table import GAME_TABLE, Game
from coinrun.env.levels.level_sets import LevelSet, listed_levels
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.levels.written import written_among
from coinrun.env.observations import OBSERVATIONS, UNDRAWN
from coinrun.env.shared_options import OFF_ON, USUAL_SIZE, SharedOptions
from coinrun.errors import SettingsError

GAMES = tuple(GAME_TABLE)
NUM_ACTIONS = len(GAME_TABLE["standard"].actions)  # in the three games of 2018

EXPLORATION_LEVEL = 1_949_448_038


@dataclasses.dataclass(frozen=True, kw_only=True)
class EnvOptions(SharedOptions):
    """docs/environments.md and docs/procgen.md describe each field. None stands for the game's own value."""

    game: str = "standard"
    paint_velocity: bool | None = None
    cutout: bool = False
    continue_after_coin: bool = False

    def __post_init__(self) -> None:
        self._check("game", one_of, GAMES)
        for name in ("paint_velocity", "cutout", "continue_after_coin"):
            self._check(name, switch)
        for field in dataclasses.fields(SharedOptions):
            kind, choices, limits = map(field.metadata.get, ("kind", "choices", "limits"))
            if kind is bool or choices == OFF_ON:
                self._check(field.name, switch)
            elif choices:
                self._check(field.name, one_of, choices)
            elif limits:
                self._check(field.name, whole_number if kind is int else real_number, *limits)
        self._check("levels", lambda _, levels: listed_levels(levels))
        self._check("start_level", whole_number, 0, MAX_SEED + 1 - max(self.num_levels, 1))
        self._check("art", _folder)
        parse_looks(self.looks)
        self._check_game_has_options()
        self._check_combinations()

    def _check(self, name: str, checked: Callable[..., Any], *limits: Any) -> None:
        value = getattr(self, name)
        if value is not None or getattr(EnvOptions, name) is not None:
            object.__setattr__(self, name, checked(name, value, *limits))

    def _check_game_has_options(self) -> None:
        for name in (field.name for field in dataclasses.fields(self) if field.name not in self.traits.options):
            owners = [game for game, traits in GAME_TABLE.items() if name in traits.options]
            if owners and self._is_set(name):
                games = f"the {owners[0]} game" if len(owners) == 1 else f"the games {', '.join(owners)}"
                raise SettingsError(f"the {self.game} game has no option {name}, which is for {games}")

    def _is_set(self, name: str) -> bool:
        if name == "looks":
            return self.allowed_looks != Looks()
        return bool(getattr(self, name) != getattr(EnvOptions, name))

    def _check_combinations(self) -> None:
        if self.levels is not None and (self.num_levels or self.start_level or self.set_seed >= 0):
            raise SettingsError(
                "levels lists the whole level set, so it cannot go with num_levels, set_seed or start_level"
            )
        for level in (each.level for each in written_among(self.levels) if each.level.game != self.game):
            raise SettingsError(f"the level {level.label} is of the {level.game} game, not the {self.game} game")
        if self.start_level and self.set_seed >= 0:
            raise SettingsError("start_level is for consecutive levels, so it cannot go with set_seed")
        if self.distribution_mode == "exploration" and any(map(self._is_set, LevelSet.__dataclass_fields__)):
            raise SettingsError("distribution_mode exploration is one fixed level, so it cannot go with a level set")
        if self.coin_placement == "random":
            for name in filter(self._is_set, ("random_coin_share", "random_percent", "continue_after_coin")):
                raise SettingsError(f"coin_placement random moves every coin, and cannot go with {name}")
        if not self.center_agent and self.zoom is not None:
            raise SettingsError("without center_agent the view is the whole world, so it cannot go with zoom")
        if self.cutout and not self.has_pixels:
            raise SettingsError("cutout paints over pixels, so it cannot go with a symbolic observation")

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """For keywords that come from a user."""
        known_keywords(keywords, [field.name for field in dataclasses.fields(cls)])
        return cls(**keywords)

    @functools.cached_property
    def level_set(self) -> LevelSet:
        if self.distribution_mode == "exploration":
            return LevelSet(num_levels=1, start_level=EXPLORATION_LEVEL)
        return LevelSet(self.num_levels, self.set_seed, self.start_level, self.levels)

    @property
    def traits(self) -> Game:
        return GAME_TABLE[self.game]

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.traits.actions

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    @property
    def blind_policy(self) -> BlindPolicy:
        """Turning back pays once about a third of the coins are moved."""
        return self.traits.moved_coin_policy if self._moved_coin_share > 1 / 3 else self.traits.blind_policy

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return OBSERVATIONS[self.observation].shape or (self.obs_size, self.obs_size, 3)

    @property
    def has_pixels(self) -> bool:
        return not OBSERVATIONS[self.observation].subject

    @property
    def undrawn(self) -> Self:
        """The same games, for a caller that does not look at their observations."""
        return dataclasses.replace(self, observation=UNDRAWN, cutout=False)

    @property
    def allowed_looks(self) -> Looks:
        return parse_looks(self.looks)

    @property
    def last_step(self) -> int:
        """The step on which time runs out."""
        return self.time_limit or self.traits.time_limit

    @property
    def moves_coins(self) -> bool:
        """Whether some levels have their coin away from the goal."""
        return self._moved_coin_share > 0

    @property
    def moves_every_coin(self) -> bool:
        return self._moved_coin_share == 1

    @property
    def _moved_coin_share(self) -> float:
        return 1 if self.coin_placement == "random" else self.random_coin_share or (self.random_percent or 0) / 100

    @property
    def is_easy(self) -> bool:
        return self.distribution_mode == "easy"

    @property
    def generator(self) -> tuple[object, ...]:
        """Options that agree in this make the same ground of a seed. The fork of Procgen has extra draws."""
        always_moves = self.traits.is_procgen and self.coin_placement == "random"
        is_high = self.high_difficulty and self.traits.has_difficulties
        return self.game, is_high, self.is_easy, self.fork_percent >= 0, always_moves

    @property
    def level_kind(self) -> tuple[object, ...]:
        """Options that agree in this make the same level of a seed, but for its looks."""
        return *self.generator, self.coin_placement, self.random_coin_share, self.fork_percent

    @property
    def fork_percent(self) -> int:
        """`random_percent` if the levels are those of the fork of Procgen that has it, and otherwise -1."""
        if self.random_percent is None:
            return 0 if self.continue_after_coin else -1
        return self.random_percent

    @property
    def camera_zoom(self) -> float:
        return self.zoom or self.traits.zoom

    @property
    def has_usual_view(self) -> bool:
        """Which is the one that is quick to draw."""
        usual = self.obs_size == USUAL_SIZE and self.camera_zoom == self.traits.zoom
        return usual and bool(self.center_agent) and not self.use_monochrome_assets

    @property
    def paints_velocity(self) -> bool:
        return self.traits.paints_velocity if self.paint_velocity is None else self.paint_velocity


def _folder(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise SettingsError(f"{name} must be the path of a folder, not {brief(value)}")
    return os.fspath(value)
