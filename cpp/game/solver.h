// Finds a short, though not always the shortest, way to win.
#pragma once

#include "game/episode.h"
#include "game/procgen_episode.h"

namespace coinrun {

// Returns actions that win from where `episode` stands within the time limit, or none if they were not found
// among `budget` positions. The same arguments always give the same answer.
std::vector<uint8_t> solve(const Episode& episode, int time_limit, int budget);
std::vector<uint8_t> solve(const procgen::Episode& episode, int time_limit, int budget);

}  // namespace coinrun
