#include "batch/writing.h"

#include <stdexcept>

namespace coinrun {
namespace {

void require(bool condition) {
    if (!condition) throw std::invalid_argument("a written level is unsound");
}

bool below(int value, int count) { return value >= 0 && value < count; }

Cell inner_cell(double x, double y) {
    require(x >= 1 && x < kWorld - 1 && y >= 1 && y < kWorld - 1);  // false for NaN
    return {int(x), int(y)};
}

// All but the monsters. Returns the coins.
template <typename AnyLevel>
std::vector<Cell> write_ground(AnyLevel& level, const coinrun_world& world, unsigned allowed_tiles, int backgrounds) {
    std::vector<Cell> coins;
    for (int y = 0; y < kWorld; ++y) {
        for (int x = 0; x < kWorld; ++x) {
            const int code = world.tiles[y][x];
            require(code < 16 && allowed_tiles >> code & 1);
            level.tiles.set(x, y, Tile(code));
            if (code == kCoin) coins.push_back({x, y});
        }
    }
    level.spawn = inner_cell(world.spawn[0], world.spawn[1]);
    level.goal = {world.goal[0], world.goal[1]};
    level.looks = {world.looks[0], world.looks[1], world.looks[2]};
    require(!level.tiles.solid(level.spawn.x, level.spawn.y) && in_world(level.goal.x, level.goal.y));
    require(below(level.looks.player, kPlayerLooks) && below(level.looks.ground, kGroundLooks));
    require(below(level.looks.background, backgrounds) && below(world.monsters, kMostMonsters + 1));
    return coins;
}

constexpr unsigned kMazeTiles = 1u << kEmpty | 1u << kEarth | 1u << kCoin, kPlatformTiles = (2u << kCoin) - 1;
constexpr unsigned kProcgenTiles =
    kMazeTiles | 1u << kSurface | 1u << kLava | 1u << kLavaTop | 1u << procgen::kFence | 1u << procgen::kGhostCoin;

}  // namespace

void write_level(Level& level, Game game, const coinrun_world& world, const coinrun_monster* monsters) {
    const bool is_maze = game == Game::kMaze;
    const std::vector<Cell> coins = write_ground(level, world, is_maze ? kMazeTiles : kPlatformTiles, kBackgroundLooks);
    level.coins = int(coins.size());
    require((game == Game::kPlatform || level.coins == 1) && (world.monsters == 0 || (monsters && !is_maze)));
    if (is_maze) level.goal = coins[0];
    for (int i = 0; i < world.monsters; ++i) {
        const coinrun_monster& given = monsters[i];
        require(below(given.kind, kFlyer + 1) && below(given.look, given.kind == kWalker ? kWalkerLooks : 1));
        level.monsters.push_back({inner_cell(given.x, given.y), MonsterKind(given.kind), given.look});
    }
}

void write_level(procgen::Level& level, Game, const coinrun_world& world, const coinrun_monster* monsters) {
    const std::vector<Cell> coins = write_ground(level, world, kProcgenTiles, procgen::kBackgroundLooks);
    require(coins.size() == 1 && (monsters || world.monsters == 0) && below(world.tie_draws, kMostTieDraws + 1));
    require(world.background_shift >= 0 && world.background_shift <= 1);
    require(!level.tiles.solid(level.spawn.x, level.spawn.y + 1));  // the player is taller than a cell
    level.coin = coins[0];
    level.coin_moved = level.coin.x != level.goal.x || level.coin.y != level.goal.y;
    level.background_shift = world.background_shift;
    level.seed = world.tie_seed;
    level.draws = world.tie_draws;
    int walkers = 0;
    for (int i = 0; i < world.monsters; ++i) {
        const coinrun_monster& given = monsters[i];
        constexpr int kLooks[] = {1, kWalkerLooks, 0, procgen::kCrateLooks};
        require(below(given.kind, procgen::kCrate + 1) && below(given.look, kLooks[given.kind]));
        walkers += given.kind == procgen::kWalker;
        const Cell cell = inner_cell(given.x, given.y);
        level.add({float(cell.x) + 0.5f, float(cell.y) + 0.5f, procgen::ThingKind(given.kind), uint8_t(given.look),
                   given.vx > 0});
    }
    require(walkers <= procgen::kMostWalkers);
}

}  // namespace coinrun
