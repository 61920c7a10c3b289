#include "levels/builder.h"

namespace coinrun {
namespace {

void finish_cell(Level& level, Dice& dice, int x, int y) {
    Tiles& tiles = level.tiles;
    const bool on_ground = tiles.solid(x, y - 1);
    Tile tile = tiles.at(x, y);
    if (tile == kReserved) tile = dice.below(20) == 0 && !on_ground && y > 2 ? kFlyerMarker : kEmpty;
    if (is_ledge(tile) && on_ground) tile = kSurface;
    if (is_solid(tile) && on_ground) tiles.set(x, y - 1, kEarth);
    if (tile >= kSawMarker) {
        const auto kind = MonsterKind(tile - kSawMarker);
        const int look = dice.below(kind == kWalker ? kWalkerLooks : 1);
        const bool wedged = kind == kWalker && (tiles.solid(x - 1, y) || tiles.solid(x + 1, y));
        if (!wedged) level.monsters.push_back({{x, y}, kind, look});
        tile = kEmpty;
    }
    tiles.set(x, y, tile);
}

}  // namespace

void build_room(Tiles& tiles) {
    tiles.fill(0, 0, kWorld, 1, kSurface);
    tiles.fill(0, 0, 1, kWorld, kEarth);
    tiles.fill(kWorld - 1, 0, 1, kWorld, kEarth);
    tiles.fill(0, kWorld - 1, kWorld, 1, kEarth);
}

void finish(Level& level, Dice& dice) {
    for (int y = 1; y < kWorld; ++y) {
        const Tile* row = level.tiles.row(y);
        for (int x = 1; x < kWorld - 1; ++x)
            if (row[x] != kEmpty) finish_cell(level, dice, x, y);
    }
}

Level generate_level(Game game, uint32_t seed, bool high_difficulty) {
    Level level;
    Dice dice(seed);
    if (game == Game::kStandard) build_standard(level, dice, high_difficulty);
    if (game == Game::kPlatform) build_platform(level, dice);
    if (game == Game::kMaze) build_maze(level, dice, high_difficulty);
    level.looks.player = dice.below(kPlayerLooks);
    level.looks.ground = dice.below(kGroundLooks);
    level.looks.background = dice.below(kBackgroundLooks);
    return level;
}

}  // namespace coinrun
