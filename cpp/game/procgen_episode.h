// One level of Procgen's coinrun being played: a plain value that can be copied.
#pragma once

#include "game/procgen_motion.h"
#include "game/progress.h"

namespace coinrun::procgen {

constexpr int kCoinReward = 10;

struct Episode : Progress {
    int coins_paid = 0;  // more than one only if play continues after the coin
    bool touched_ghost_coin = false;
    Bodies bodies;
    Level level;  // less the coin, once it is taken

    // Returns the reward.
    float step(const Rules& rules, int action);

    void pay_coins(const Rules& rules, int count);
    float total_reward() const { return float(kCoinReward * coins_paid); }
};

// The level is `written`, or if that is null, the seed's.
void start_episode(Episode& episode, const Rules& rules, uint64_t id, const Level* written, uint64_t noise_seed);

}  // namespace coinrun::procgen
