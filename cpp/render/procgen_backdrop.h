// A background, rearranged so that a row of the usual frame is a mix of two runs of bytes.
//
// Pixel i shows texel (start + i * step) >> 16, and the step depends on the image alone. Plane k holds the texels
// k + (j * step >> 16) for every j. Whatever the start, each pixel's texel is then in one of two neighbouring planes,
// at consecutive j, and which of the two is the same for every row.
#pragma once

#include "render/procgen_drawing.h"

namespace coinrun::procgen {

// Pixels of a frame; the right and the bottom are excluded.
struct Box {
    int left, top, right, bottom;
};

class Backdrop {
  public:
    Backdrop() = default;
    explicit Backdrop(const Image& image);

    bool empty() const { return bytes_.empty(); }

    // Paints at least the box, black where the background does not reach.
    void draw(const Camera& camera, float shift, Box box, uint8_t* frame) const;

  private:
    int width_ = 0, height_ = 0;  // of the image
    size_t plane_row_ = 0;        // bytes
    int planes_ = 0;
    std::vector<uint8_t> bytes_;  // RGB by row, plane and j, with a frame's row to spare at each end
};

}  // namespace coinrun::procgen
