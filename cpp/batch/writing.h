// Levels that a caller has written. Python explains what is wrong with one; this refuses what would be unsafe.
#pragma once

#include "coinrun.h"
#include "levels/procgen.h"

namespace coinrun {

constexpr uint64_t kFirstWrittenId = uint64_t{1} << 32;
constexpr int kMostMonsters = 256, kMostTieDraws = 100'000;

// These fill in an empty level, or throw std::invalid_argument.
void write_level(Level& level, Game game, const coinrun_world& world, const coinrun_monster* monsters);
void write_level(procgen::Level& level, Game game, const coinrun_world& world, const coinrun_monster* monsters);

}  // namespace coinrun
