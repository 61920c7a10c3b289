// Many games under the same rules. A slot touches only its own state and output, so threads cannot change results.
#pragma once

#include "batch/saved.h"
#include "batch/workers.h"
#include "render/renderer.h"

namespace coinrun {

// How to turn a game into an observation.
struct Observer {
    const Renderer* renderer;  // null for symbols
    View view;

    void write(const Episode& episode, uint8_t* frames, int index, const Episode* next) const;
};

// The arguments are those of coinrun.h, once they have been checked.
class Batch {
  public:
    Batch(const Rules& rules, const coinrun_level_set& levels, int slots, int threads, coinrun_outcome* outcomes);

    int size() const { return int(slots_.size()); }
    const Rules& rules() const { return rules_; }
    const Slot& slot(int index) const { return slots_[index]; }
    Random& picker(int index) { return slots_[index].picker; }

    void restart(const int32_t* slots, int count, const uint32_t* level_seeds, const uint64_t* noise_seeds);
    void step(const int64_t* actions, coinrun_restart restart, const Observer& observer, uint8_t* frames);
    void draw(const int32_t* slots, int count, const Observer& observer, uint8_t* frames);
    void restore(const int32_t* slots, int count, const coinrun_saved* saved);

  private:
    uint32_t level_seed(uint64_t roll) const;
    void restart_slot(int index, const uint32_t* given_level = nullptr, const uint64_t* given_noise = nullptr);
    void step_slot(int index, int action, coinrun_restart restart);
    void prefetch_after(int index, int end) const;
    void report(int index, float reward);

    const Rules rules_;
    const coinrun_level_set levels_;
    coinrun_outcome* const outcomes_;
    std::vector<Slot> slots_;
    Workers workers_;
};

}  // namespace coinrun
