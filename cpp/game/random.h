// SplitMix64 (Steele, Lea and Flood, 2014), for every random choice that is not part of a level's layout.
#pragma once

#include <cstdint>

namespace coinrun {

// Each use of a seed has its own stream, so that turning one option on never disturbs another.
enum class Purpose : uint64_t { kPicking, kLooks, kCoin, kStickiness, kCutout, kCoinShare };

struct Random {
    uint64_t state = 0;

    static Random stream(uint64_t seed, Purpose purpose, int step = 0) {
        return {Random{Random{seed}.next() ^ (uint64_t(purpose) << 32 | uint32_t(step))}.next()};
    }

    uint64_t next() {
        uint64_t bits = state += 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        return bits ^ bits >> 31;
    }

    int below(int count) { return int(next() % uint64_t(count)); }
    double fraction() { return double(next() >> 11) * 0x1p-53; }
};

}  // namespace coinrun
