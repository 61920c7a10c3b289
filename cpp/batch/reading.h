// Each kind of episode, as the C interface shows it.
#pragma once

#include "coinrun.h"
#include "game/episode.h"
#include "game/procgen_episode.h"

namespace coinrun {

// All but the number of monsters.
coinrun_world world_of(const Episode& episode);
coinrun_world world_of(const procgen::Episode& episode);

std::vector<coinrun_monster> monsters_of(const Episode& episode);
std::vector<coinrun_monster> monsters_of(const procgen::Episode& episode);

// The part of an outcome that not every game has.
inline void report_own(const Episode&, coinrun_outcome& outcome) { outcome.coin_moved = outcome.ghost_coin = false; }

inline void report_own(const procgen::Episode& episode, coinrun_outcome& outcome) {
    outcome.coin_moved = episode.level.coin_moved;
    outcome.ghost_coin = episode.touched_ghost_coin;
}

}  // namespace coinrun
