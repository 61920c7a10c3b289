// The records that episodes are saved as. The batch fills in their pickers.
#pragma once

#include "coinrun.h"
#include "game/episode.h"
#include "game/procgen_episode.h"

namespace coinrun {

coinrun_saved saved(const Episode& episode);
coinrun_procgen_saved saved(const procgen::Episode& episode);

template <typename Record>
uint64_t level_id(const Record& record) {
    return uint64_t{record.level_high} << 32 | record.level_seed;
}

// These throw BadState for a record that the rules could not have led to.
Episode restored(const coinrun_saved& record, const Rules& rules, const Level* written);
procgen::Episode restored(const coinrun_procgen_saved& record, const Rules& rules, const procgen::Level* written);

}  // namespace coinrun
