// The symbolic observation: the cells round the player, top row first, with a byte for each plane.
#pragma once

#include "game/episode.h"
#include "game/procgen_episode.h"

namespace coinrun {

constexpr int kSymbolSide = 13, kSymbolPlanes = 13;
constexpr int kSymbolBytes = kSymbolSide * kSymbolSide * kSymbolPlanes;

void write_symbols(const Episode& episode, uint8_t* symbols);
void write_symbols(const procgen::Episode& episode, uint8_t* symbols);

}  // namespace coinrun
