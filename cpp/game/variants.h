// Changes that the rules can make to a generated level. Each depends on the level's seed alone.
#pragma once

#include "game/episode.h"

namespace coinrun {

void start_episode(Episode& episode, const Rules& rules, uint32_t level_seed, uint64_t noise_seed);

}  // namespace coinrun
