// Shows, without a search, that a coin cannot be reached: it is walled off, or too far for the steps that are left.
#pragma once

#include "game/episode.h"
#include "game/procgen_episode.h"

namespace coinrun {

// It rests on two facts: the player never passes through a wall, and never moves sideways faster than kTopSpeed.
// In a level where these are not certain, it rules nothing out.
class Reach {
  public:
    explicit Reach(const Episode& episode);
    explicit Reach(const procgen::Episode& episode);

    // `x` is that of the player's left side.
    bool rules_out(float x, int steps_left) const {
        constexpr float kTouch = 1.25f;  // a cell, and more than a wall's corner can push the player on
        const float range = kTouch + kTopSpeed * float(steps_left);
        return is_walled_off_ || float(rightmost_coin_) - x > range || x - float(leftmost_coin_) > range;
    }

  private:
    void find_coins(const Tiles& tiles, Cell spawn);

    bool is_walled_off_ = false;
    int leftmost_coin_ = kWorld, rightmost_coin_ = 0;
};

bool is_out_of_reach(const Episode& episode, int time_limit);
bool is_out_of_reach(const procgen::Episode& episode, int time_limit);

}  // namespace coinrun
