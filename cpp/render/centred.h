// The centred symbolic observation: a grid that moves with the player by fractions of a cell.
// docs/environments.md has its layout.
#pragma once

#include "game/episode.h"
#include "game/procgen_episode.h"

namespace coinrun {

constexpr int kCentredPlanes = 8, kCentredRows = 15, kCentredColumns = 12, kCentredScalars = 6;
constexpr int kCentredBytes = kCentredPlanes * kCentredRows * kCentredColumns + kCentredScalars;

void write_centred(const Episode& episode, uint8_t* symbols);
void write_centred(const procgen::Episode& episode, uint8_t* symbols);

}  // namespace coinrun
