// One level being played: a plain value that can be copied.
#pragma once

#include "game/monster.h"
#include "game/player.h"

namespace coinrun {

constexpr int kMaxTimeLimit = 100'000;
constexpr int kMaxClock = 2 * kMaxTimeLimit;  // a game that is played on after its end freezes here

// Bit i allows look i.
struct AllowedLooks {
    uint64_t players = ~uint64_t{0}, grounds = ~uint64_t{0}, backgrounds = ~uint64_t{0}, walkers = ~uint64_t{0};
};

struct Rules {
    Game game = Game::kStandard;
    bool high_difficulty = false;
    bool random_coin = false;
    int time_limit = 1001;
    double sticky_actions = 0;
    AllowedLooks looks;
};

// When several fall on one step, the first of these counts.
enum class Ending : uint8_t { kNone, kCoin, kMonster, kLava, kTime };

struct Episode {
    Game game = Game::kStandard;
    uint32_t level_seed = 0;
    uint64_t noise_seed = 0;  // of sticky actions and cutout
    int clock = 0;
    int coins_left = 0;
    Player player;
    uint8_t last_action = 0;
    Ending ending = Ending::kNone;  // the first one, even if the game is played on
    bool reached_goal = false;      // solved, or with a random coin, touched the cell where the coin usually is
    std::vector<Monster> monsters;
    Level level;  // less the coins that were taken
    CellSet coins_taken{};

    void start(Game kind, Level fresh);

    // Returns the reward.
    float step(const Rules& rules, int action);

    // Two parts of a step that restoring a saved game also needs.
    bool advance_monsters();  // returns whether one caught the player
    void take_coin(Cell cell);

    float total_reward() const;
};

}  // namespace coinrun
