// One level of a game of 2018 being played: a plain value that can be copied.
#pragma once

#include "game/monster.h"
#include "game/player.h"
#include "game/progress.h"

namespace coinrun {

struct Episode : Progress {
    Game game = Game::kStandard;
    int coins_left = 0;
    Player player;
    std::vector<Monster> monsters;
    Level level;  // less the coins that were taken
    CellSet coins_taken{};

    void start(Game kind, Level fresh);  // leaves the progress as it is

    // Returns the reward.
    float step(const Rules& rules, int action);

    // Two parts of a step that restoring a saved game also needs.
    bool advance_monsters();  // returns whether one caught the player
    void take_coin(Cell cell);

    float total_reward() const;
};

}  // namespace coinrun
