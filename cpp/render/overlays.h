// What is painted over a finished picture.
#pragma once

#include <array>

#include "game/episode.h"

namespace coinrun {

constexpr double kVelocitySquare = 0.2;  // of the picture's side

// The greys of the two squares that show vx and vy.
inline std::array<uint8_t, 2> velocity_greys(float vx, float vy) {
    const auto grey = [](double share) { return uint8_t(std::clamp(int(255 * float(share + 0.5)), 0, 255)); };
    return {grey(vx), grey(vy / 3.0)};
}

void paint_velocity(const Player& player, int size, uint8_t* frame);

// The boxes follow from the noise seed and the clock, so drawing a moment twice gives the same picture.
void paint_cutout(const Progress& progress, int size, uint8_t* frame);

}  // namespace coinrun
