// What the generators share. The order of their draws defines the levels, so it must never change; C++ leaves
// the order of operands open, so no expression may hold two draws.
#pragma once

#include <random>

#include "levels/level.h"

namespace coinrun {

class Dice {
  public:
    explicit Dice(uint32_t seed) : twister_(seed) {}

    int below(int count) { return int(next() % uint32_t(count)); }
    float fraction() { return float(double(next()) / 4294967296.0); }
    int difficulty(int top, bool high) { return high ? top : below(top) + 1; }
    Tile crate() { return Tile(kFirstCrate + below(4)); }

    void skip(int count) {
        twister_.discard(count);
        draws_ += count;
    }
    int draws() const { return draws_; }

  private:
    uint32_t next() {
        ++draws_;
        return uint32_t(twister_());
    }

    std::mt19937 twister_;
    int draws_ = 0;
};

// A floor, two walls and a ceiling.
void build_room(Tiles& tiles);

// Turns markers into monsters or empty cells, and buries the ground that has more ground on top.
void finish(Level& level, Dice& dice);

void build_standard(Level& level, Dice& dice, bool high_difficulty);
void build_platform(Level& level, Dice& dice);
void build_maze(Level& level, Dice& dice, bool high_difficulty);

}  // namespace coinrun
