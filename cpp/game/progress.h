// The rules that a caller chooses, and what every game keeps track of in the same way.
#pragma once

#include "game/random.h"
#include "levels/games.h"

namespace coinrun {

constexpr int kMaxTimeLimit = 100'000;
constexpr int kMaxClock = 2 * kMaxTimeLimit;  // a game that is played on after its end freezes here

// Bit i allows look i.
struct AllowedLooks {
    uint64_t players = ~uint64_t{0}, grounds = ~uint64_t{0}, backgrounds = ~uint64_t{0}, walkers = ~uint64_t{0};
};

// coinrun.h describes them.
struct Rules {
    Game game = Game::kStandard;
    int time_limit = traits(Game::kStandard).time_limit;
    double sticky_actions = 0, random_coin_share = 0;
    AllowedLooks looks;
    bool high_difficulty = false, easy = false, continue_after_coin = false;
    int random_percent = -1;
};

// When several fall on one step, the first of these counts.
enum class Ending : uint8_t { kNone, kCoin, kMonster, kLava, kTime };

struct Events {
    bool solved, caught, burnt, at_goal;
};

struct Progress {
    uint64_t level_seed = 0;  // or a written level's id
    int clock = 0;
    uint64_t noise_seed = 0;  // of sticky actions and cutout
    uint8_t last_action = 0;
    Ending ending = Ending::kNone;  // the first one, even if the game is played on
    bool reached_goal = false;      // solved, or if the coin was moved, touched the cell where it usually is

    void begin(uint64_t level, uint64_t noise) { *this = {level, 0, noise}; }

    // Before the clock advances.
    int action_played(const Rules& rules, int action) {
        const bool stuck = rules.sticky_actions > 0 && clock > 0 &&
                           Random::stream(noise_seed, Purpose::kStickiness, clock).fraction() < rules.sticky_actions;
        if (!stuck) last_action = uint8_t(action);
        return last_action;
    }

    // After it has.
    void judge(const Rules& rules, Events events) {
        if (ending != Ending::kNone) return;
        reached_goal |= events.at_goal;
        if (clock >= rules.time_limit) ending = Ending::kTime;
        if (events.burnt) ending = Ending::kLava;
        if (events.caught) ending = Ending::kMonster;
        if (events.solved) ending = Ending::kCoin;
    }
};

}  // namespace coinrun
