// A level of Procgen's coinrun.
#pragma once

#include "levels/level.h"

namespace coinrun::procgen {

constexpr Tile kFence{13};      // invisible, and felt only by walkers
constexpr Tile kGhostCoin{14};  // invisible: in the fork, whichever of the coin's two places it is not in

constexpr int kBackgroundLooks = 62, kCrateLooks = 4;
constexpr int kMostWalkers = 35;  // five pits of seven

enum ThingKind : uint8_t { kSaw, kWalker, kCrate = 3 };

struct Thing {
    float x, y;  // its centre
    ThingKind kind;
    uint8_t look;
    bool heads_right;
};

struct LevelRules {
    bool easy = false;
    // Either of these gives the levels of the goal-misgeneralisation fork, whose extra draws change every level.
    bool always_move_coin = false;
    int random_percent = -1;
};

struct Level {
    Looks looks;
    float background_shift = 0;
    Cell spawn{1, 1};
    Cell coin, goal;  // where the coin is, and where it usually is
    bool coin_moved = false;
    int difficulty = 0;
    uint32_t seed = 0;
    int draws = 0;                    // how many numbers it took from its generator
    std::vector<Thing> things;        // in order of creation
    std::vector<Thing> crates, saws;  // the same again, for the rules
    Tiles tiles;

    void add(Thing thing) {
        things.push_back(thing);
        if (thing.kind != kWalker) (thing.kind == kSaw ? saws : crates).push_back(thing);
    }
};

Level generate_level(uint32_t seed, const LevelRules& rules);

// The level's generator goes on to give a number for each step. It is slow to find, but seldom needed.
int tie_breaker(const Level& level, int clock);

}  // namespace coinrun::procgen
