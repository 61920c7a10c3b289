#include "render/overlays.h"

#include <cstring>

#include "game/random.h"
#include "render/canvas.h"

namespace coinrun {

void paint_velocity(const Player& player, int size, uint8_t* frame) {
    Canvas canvas(frame, size, size, 3);
    const double side = kVelocitySquare * size;
    double x = 0;
    for (const uint8_t grey : velocity_greys(player.vx, player.vy)) {
        canvas.fill({x, 0, side, side}, {grey, grey, grey});
        x += side;
    }
}

void paint_cutout(const Progress& progress, int size, uint8_t* frame) {
    Random random = Random::stream(progress.noise_seed, Purpose::kCutout, progress.clock);
    const auto side = [&] { return int((0.1 + 0.25 * random.fraction()) * size + 0.5); };
    for (int boxes = random.below(6); boxes > 0; --boxes) {
        const int x = random.below(size), y = random.below(size);
        const int width = std::min(side(), size - x), height = std::min(side(), size - y);
        const uint64_t colour = random.next();
        uint8_t* first_row = frame + (size_t(y) * size + x) * 3;
        Canvas(first_row, width, 1, 3).clear({uint8_t(colour), uint8_t(colour >> 8), uint8_t(colour >> 16)});
        for (int row = 1; row < height; ++row) std::memcpy(first_row + size_t(row) * size * 3, first_row, width * 3);
    }
}

}  // namespace coinrun
