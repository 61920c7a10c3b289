// Many games under the same rules. A slot touches only its own state and output, so threads cannot change results.
#pragma once

#include <exception>

#include "coinrun.h"
#include "game/progress.h"
#include "render/renderer.h"

namespace coinrun {

struct BadState : std::exception {};

// How to turn a game into an observation.
struct Observer {
    const Art* art;  // null for symbols
    View view;
    bool centred = false;  // which symbols
};

}  // namespace coinrun

// The arguments are those of coinrun.h, once they have been checked.
struct coinrun_batch {
    const coinrun::Rules rules;
    const int size;

    coinrun_batch(const coinrun::Rules& given_rules, int slots) : rules(given_rules), size(slots) {}
    virtual ~coinrun_batch() = default;

    virtual void write_level(uint64_t id, const coinrun_world* world, const coinrun_monster* monsters) = 0;
    virtual coinrun::Random& picker(int index) = 0;
    virtual void restart(const int32_t* slots, int count, const uint64_t* level_seeds, const uint64_t* noise_seeds) = 0;
    virtual void step(const int64_t* actions, coinrun_restart restart, const coinrun::Observer& observer,
                      uint8_t* frames) = 0;
    virtual void draw(const int32_t* slots, int count, const coinrun::Observer& observer, uint8_t* frames) = 0;
    virtual void save(const int32_t* slots, int count, void* records) const = 0;
    virtual void restore(const int32_t* slots, int count, const void* records) = 0;
    virtual void read(int index, coinrun_world& world, coinrun_monster* monsters, int room) const = 0;
};

namespace coinrun {

std::unique_ptr<coinrun_batch> make_batch(const Rules& rules, const coinrun_level_set& levels, int slots, int threads,
                                          coinrun_outcome* outcomes);

}  // namespace coinrun
