// A slot, and the record that it is saved as.
#pragma once

#include <exception>

#include "coinrun.h"
#include "game/episode.h"
#include "game/random.h"

namespace coinrun {

struct alignas(64) Slot {
    Random picker;
    Episode episode;
};

struct BadState : std::exception {};

coinrun_saved save(const Slot& slot);

// Throws BadState unless these rules could have led to such a record.
Slot restore(const coinrun_saved& saved, const Rules& rules);

}  // namespace coinrun
