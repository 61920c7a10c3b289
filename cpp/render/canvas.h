// Smooth drawing: each pixel takes a sample at its centre, scaled by the share of it that the shape covers.
#pragma once

#include "render/image.h"

namespace coinrun {

struct Rect {
    double x, y, width, height;  // in pixels, y down
};

struct Colour {
    uint8_t red, green, blue;
};

// The part of an image's width to show. It is mirrored if `from` is the larger.
struct Slice {
    double from = 0, to = 1;
};

inline Slice facing(bool mirrored) { return mirrored ? Slice{1, 0} : Slice{0, 1}; }

// Draws over pixels that it does not own: RGB for a frame, or premultiplied RGBA for what becomes a stamp.
class Canvas {
  public:
    Canvas(uint8_t* pixels, int width, int height, int channels)
        : pixels_(pixels), width_(width), height_(height), channels_(channels) {}

    void clear(Colour colour);
    void fill(Rect rect, Colour colour);
    void draw(Rect rect, const Image& image, Slice slice = {}, float opacity = 1);
    void white_disc(double centre_x, double centre_y, double radius, float opacity);

  private:
    // Lays a premultiplied RGBA colour over a pixel.
    void blend(int x, int y, const uint8_t* colour, float share);

    uint8_t* pixels_;
    int width_, height_, channels_;
};

}  // namespace coinrun
