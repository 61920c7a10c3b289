// What the native checks share. They use only the C interface, as Python does.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "coinrun.h"

#define CHECK(condition) \
    ((condition) ? void() : (std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), std::exit(1)))
#define SUCCEEDS(call) CHECK((call) == COINRUN_OK)

constexpr int kGames = 4, kMaze = 2, kProcgen = 3;

inline coinrun_rules usual_rules(int game) {
    const uint64_t all = ~uint64_t{0};
    return {all, all, all, all, 0, 0, game, 0, game == kMaze ? 501 : 1001, 0, -1, 0};
}

struct OwnedBatch {
    coinrun_batch* batch = nullptr;
    std::vector<coinrun_outcome> outcomes;
    std::vector<int32_t> slots;

    OwnedBatch(const coinrun_rules& rules, int size, int threads) : outcomes(size), slots(size) {
        const coinrun_level_set levels{nullptr, 0, uint64_t{1} << 32, nullptr};
        SUCCEEDS(coinrun_batch_create(&rules, &levels, size, threads, outcomes.data(), &batch));
        std::iota(slots.begin(), slots.end(), 0);
        const std::vector<uint64_t> seeds(slots.begin(), slots.end());
        SUCCEEDS(coinrun_batch_seed(batch, slots.data(), size, seeds.data()));
        SUCCEEDS(coinrun_batch_restart(batch, slots.data(), size, nullptr, nullptr));
    }
    OwnedBatch(const OwnedBatch&) = delete;
    ~OwnedBatch() { coinrun_batch_destroy(batch); }
};
