// Changes that the rules can make to a level. Each depends on the level's id alone.
#pragma once

#include "game/episode.h"

namespace coinrun {

// The level is `written`, or if that is null, the seed's. A written level's coin stays where it is.
void start_episode(Episode& episode, const Rules& rules, uint64_t id, const Level* written, uint64_t noise_seed);

}  // namespace coinrun
