// What varies from game to game. coinrun/env/game_table.py has the same rows, in the same order.
#pragma once

#include <iterator>

namespace coinrun {

enum class Game { kStandard, kPlatform, kMaze, kProcgen };

struct GameTraits {
    int actions;
    int time_limit;
    double zoom;  // of the usual view, which spans 64 / zoom cells
    bool has_art;
};

constexpr GameTraits kGameTable[] = {
    {7, 1001, 5, true},
    {7, 1001, 5, true},
    {7, 501, 7.5, false},
    {15, 1000, 64.0 / 13, true},
};
constexpr int kGames = int(std::size(kGameTable));

constexpr const GameTraits& traits(Game game) { return kGameTable[int(game)]; }

}  // namespace coinrun
