// A stamp is a sprite that was drawn ahead of time at one sub-pixel position, ready to be laid on a 64 x 64 frame.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "render/canvas.h"
#include "render/prefetch.h"
#include "render/view.h"

namespace coinrun {

constexpr int kStampWidth = 7;
constexpr int kAllKept = 128;

// Laying a row turns each byte under it into `colour + (byte * kept + 64) / 128`, limited to 255. The eighth pixel is
// always clear, which the AVX2 kernel relies on.
struct alignas(32) StampRow {
    uint8_t colour[24];  // premultiplied RGB
    uint8_t kept[8];     // how much shows through, from 0 to kAllKept
};

inline uint8_t faded(uint8_t byte, uint8_t kept) { return uint8_t((byte * kept + kAllKept / 2) / kAllKept); }

// Stamps of one height.
class StampSheet {
  public:
    StampSheet() = default;

    // `draw` is called for each stamp, with a clear canvas that is kStampWidth wide.
    StampSheet(int count, int height, const std::function<void(Canvas&, int)>& draw);

    bool empty() const { return rows_.empty(); }
    int height() const { return height_; }
    const StampRow* operator[](int stamp) const { return &rows_[1 + size_t(stamp) * height_]; }

  private:
    int height_ = 0;
    std::vector<StampRow> rows_;  // with a spare row at each end, as a kernel may read that far
};

struct Placement {
    const StampRow* rows;
    int x, y, height;  // some of its columns, and all of its rows, are in the frame
};

constexpr int kBackdropSide = 3 * kFrameSide, kBackdropRow = 3 * kBackdropSide;

// The next frame and its part of a backdrop, which are fetched while stamps are laid and the memory is idle.
class Upcoming {
  public:
    Upcoming() = default;
    Upcoming(const uint8_t* frame, const uint8_t* backdrop) : frame_(frame), backdrop_(backdrop), row_(0) {}

    void fetch(int rows) {
        for (const int end = std::min(row_ + rows, kFrameSide); row_ < end; ++row_) {
            prefetch(backdrop_ + row_ * kBackdropRow, kFrameRow + kCacheLine);
            prefetch(frame_ + row_ * kFrameRow, kFrameRow);
        }
    }

  private:
    const uint8_t *frame_ = nullptr, *backdrop_ = nullptr;
    int row_ = kFrameSide;
};

constexpr int kRowsPerStamp = 3;  // of what is upcoming; most frames have enough stamps to fetch it all

// The inner loops of the stamp path. Every set gives the same bytes.
struct Kernels {
    void (*copy_backdrop)(uint8_t* frame, const uint8_t* backdrop);
    void (*lay)(uint8_t* frame, const Placement* placements, int count, Upcoming upcoming);
};

const Kernels& portable_kernels();
const Kernels& fastest_kernels();

// Gathers stamps, in order, and lays them on a frame in a few calls to the kernel.
class Stamper {
  public:
    Stamper(const Kernels& kernels, uint8_t* frame) : kernels_(kernels), frame_(frame) {}

    // Any part of the stamp may be outside the frame.
    void add(const StampRow* rows, int x, int y, int height) {
        const int top = y < 0 ? 0 : y, bottom = y + height > kFrameSide ? kFrameSide : y + height;
        if (x <= -kStampWidth || x >= kFrameSide || top >= bottom) return;
        if (count_ == kRoom) flush();
        placements_[count_++] = {rows + (top - y), x, top, bottom - top};
    }

    void expect(Upcoming upcoming) { upcoming_ = upcoming; }

    void flush() {
        kernels_.lay(frame_, placements_, count_, std::exchange(upcoming_, {}));
        count_ = 0;
    }

  private:
    static constexpr int kRoom = 128;
    const Kernels& kernels_;
    uint8_t* frame_;
    Upcoming upcoming_;
    int count_ = 0;
    Placement placements_[kRoom];
};

}  // namespace coinrun
