#include "game/reach.h"

namespace coinrun {
namespace {

template <typename Test>
bool any_cell(Test test) {
    for (int y = 0; y < kWorld; ++y)
        for (int x = 0; x < kWorld; ++x)
            if (test(x, y)) return true;
    return false;
}

// Cells that meet at a corner count as joined, since a coin can be touched across one.
CellSet region_of(const Tiles& tiles, Cell start) {
    CellSet region{};
    for (std::vector<Cell> frontier{start}; !frontier.empty();) {
        const auto [x, y] = frontier.back();
        frontier.pop_back();
        if (tiles.solid(x, y) || region[y] >> x & 1) continue;
        region[y] |= uint64_t{1} << x;
        for (const int dx : {-1, 0, 1})
            for (const int dy : {-1, 0, 1}) frontier.push_back({x + dx, y + dy});
    }
    return region;
}

}  // namespace

// Only the player's feet stop it sideways, so its head can enter a wall. In a jump that is checked again at the next
// half step, so one foot always stays in a free cell. On a ladder it can go deep and then rise, so that is left out.
Reach::Reach(const Episode& episode) {
    const Tiles& tiles = episode.level.tiles;
    const auto is_ladder = [&](int x, int y) { return tiles.at(x, y) == kLadder; };
    if (episode.game != Game::kMaze && !any_cell(is_ladder)) find_coins(tiles, episode.level.spawn);
}

// Only the player's corners stop it, and it is taller than a cell, so the end of a thin shelf fits between them.
// A crate may shove it more than a cell at once. Without either, a player that starts clear of walls stays so.
Reach::Reach(const procgen::Episode& episode) {
    const Tiles& tiles = episode.level.tiles;
    const auto ends_a_shelf = [&](int x, int y) {
        const bool is_thin = tiles.solid(x, y) && !tiles.solid(x, y - 1) && !tiles.solid(x, y + 1);
        return is_thin && !(tiles.solid(x - 1, y) && tiles.solid(x + 1, y));
    };
    const Cell spawn = episode.level.spawn;
    if (episode.level.crates.empty() && !tiles.solid(spawn.x, spawn.y + 1) && !any_cell(ends_a_shelf))
        find_coins(tiles, spawn);
}

void Reach::find_coins(const Tiles& tiles, Cell spawn) {
    if (tiles.solid(spawn.x, spawn.y)) return;
    const CellSet region = region_of(tiles, spawn);
    for (int y = 0; y < kWorld; ++y) {
        for (int x = 0; x < kWorld; ++x) {
            if (tiles.at(x, y) != kCoin) continue;
            is_walled_off_ |= !(region[y] >> x & 1);
            leftmost_coin_ = std::min(leftmost_coin_, x);
            rightmost_coin_ = std::max(rightmost_coin_, x);
        }
    }
}

bool is_out_of_reach(const Episode& episode, int time_limit) {
    return Reach(episode).rules_out(episode.player.x, time_limit - episode.clock);
}

bool is_out_of_reach(const procgen::Episode& episode, int time_limit) {
    return Reach(episode).rules_out(episode.bodies.player.x - procgen::kHalf, time_limit - episode.clock);
}

}  // namespace coinrun
