#include "render/stamp.h"

#include <algorithm>

namespace coinrun {
namespace {

void copy_backdrop(uint8_t* frame, const uint8_t* backdrop) {
    for (int y = 0; y < kFrameSide; ++y) std::memcpy(frame + y * kFrameRow, backdrop + y * kBackdropRow, kFrameRow);
}

void lay(uint8_t* frame, const Placement* placements, int count, Upcoming upcoming) {
    for (const Placement* stamp = placements; stamp != placements + count; ++stamp) {
        upcoming.fetch(kRowsPerStamp);
        const int first = std::max(0, -stamp->x), end = std::min(kStampWidth, kFrameSide - stamp->x);
        for (int y = 0; y < stamp->height; ++y) {
            const StampRow& row = stamp->rows[y];
            for (int x = first; x < end; ++x) {
                uint8_t* pixel = frame + (stamp->y + y) * kFrameRow + 3 * (stamp->x + x);
                for (int c = 0; c < 3; ++c)
                    pixel[c] = uint8_t(std::min(255, row.colour[3 * x + c] + faded(pixel[c], row.kept[x])));
            }
        }
    }
}

}  // namespace

const Kernels& portable_kernels() {
    static constexpr Kernels kernels{copy_backdrop, lay};
    return kernels;
}

StampSheet::StampSheet(int count, int height, const std::function<void(Canvas&, int)>& draw)
    : height_(height), rows_(size_t(count) * height + 2) {
    std::vector<uint8_t> rgba;
    StampRow* row = &rows_[1];
    for (int stamp = 0; stamp < count; ++stamp) {
        rgba.assign(size_t(kStampWidth) * height * 4, 0);
        Canvas canvas(rgba.data(), kStampWidth, height, 4);
        draw(canvas, stamp);
        const uint8_t* pixel = rgba.data();
        for (int y = 0; y < height; ++y, ++row) {
            for (int x = 0; x < kStampWidth; ++x, pixel += 4) {
                std::copy_n(pixel, 3, &row->colour[3 * x]);
                row->kept[x] = uint8_t(((255 - pixel[3]) * kAllKept + 127) / 255);
            }
            row->kept[kStampWidth] = kAllKept;
        }
    }
}

}  // namespace coinrun
