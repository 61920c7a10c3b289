// Drawing without smoothing, in the integer arithmetic of Procgen's own build, which uses Qt 5.13.2.
#pragma once

#include <algorithm>

#include "levels/level.h"
#include "render/canvas.h"

namespace coinrun {

constexpr int kTexelBits = 16, kTexel = 1 << kTexelBits;  // positions within an image are in fixed point

// Qt has two ways of stepping through an image, which differ in their last bits.
enum class Stepping { kSprite, kBackground };

// Along one axis: the pixels that a rectangle covers, and the texels that they show.
struct Strip {
    int first = 0, count = 0;
    int64_t start = 0, step = 0;

    Strip() = default;

    Strip(double from, double length, int pixels)
        : first(std::max(0, rounded_down(from + 0.5))),
          count(std::max(0, std::min(pixels, rounded_down(from + length + 0.5)) - first)) {}

    Strip(double from, double length, int pixels, int texels, Stepping stepping) : Strip(from, length, pixels) {
        const double offset = first + 0.5 - from;
        step = step_through(texels, length, stepping);
        const double exact =
            stepping == Stepping::kBackground ? offset * (texels / length) * kTexel : offset * double(step);
        start = int64_t(exact) - (double(int64_t(exact)) == exact);  // one less than its ceiling
        // Rounding must never lead outside the image.
        start = std::max<int64_t>(0, std::min(start, int64_t{texels} * kTexel - 1 - (count - 1) * step));
    }

    static int64_t step_through(int texels, double length, Stepping stepping) {
        return int64_t(stepping == Stepping::kBackground ? kTexel * (texels / length) : kTexel / (length / texels));
    }

    int end() const { return first + count; }
    int texel(int index) const { return int((start + index * step) >> kTexelBits); }
};

void premultiply_as_qt(Image& image);
void drop_alpha(Image& image);

// Draws over a square RGB frame that it does not own.
class NearestCanvas {
  public:
    NearestCanvas(uint8_t* pixels, int size) : pixels_(pixels), size_(size) {}

    void fill(Rect rect, Colour colour);
    void draw(Rect rect, const Image& image, Stepping stepping, bool mirrored = false, float opacity = 1);

  private:
    uint8_t* pixel(int x, int y) const { return pixels_ + (size_t(y) * size_ + x) * 3; }

    uint8_t* pixels_;
    int size_;
};

}  // namespace coinrun
