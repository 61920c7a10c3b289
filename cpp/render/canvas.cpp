#include "render/canvas.h"

#include <algorithm>
#include <cmath>

namespace coinrun {
namespace {

// A shape's extent along one axis, and the pixels of the canvas that it touches.
struct Span {
    double start, length;
    int first, end;

    Span(double from, double size, int pixels)
        : start(from),
          length(size),
          first(int(std::clamp(from, 0.0, double(pixels)))),
          end(int(std::ceil(std::clamp(from + size, 0.0, double(pixels))))) {}

    float share(int pixel) const {
        return float(std::min(pixel + 1.0, start + length) - std::max<double>(pixel, start));
    }
};

// The two texels on either side of a pixel's centre, along one axis.
struct Tap {
    int before, after;
    unsigned weight;  // of `after`, out of 256
    float share;
};

Tap tap(const Span& span, int pixel, int texels, Slice slice) {
    const double along = slice.from + (slice.to - slice.from) * (pixel + 0.5 - span.start) / span.length;
    const double position = std::clamp(along * texels - 0.5, 0.0, texels - 1.0);
    const int before = int(position);
    return {before, std::min(before + 1, texels - 1), unsigned((position - before) * 256), span.share(pixel)};
}

// Rounds down, as the 2018 renderer did.
uint64_t mix(uint64_t before, uint64_t after, unsigned weight) {
    return (before * (256 - weight) + after * weight) >> 8 & kLowBytes;
}

float disc_share(double x, double y, double radius) {
    constexpr double kHalfDiagonal = 0.71;
    const double distance = std::sqrt((x + 0.5) * (x + 0.5) + (y + 0.5) * (y + 0.5));
    if (std::abs(distance - radius) > kHalfDiagonal) return distance < radius;
    constexpr int kStrips = 8;
    double area = 0;
    for (int strip = 0; strip < kStrips; ++strip) {
        const double height = y + (strip + 0.5) / kStrips;
        const double reach = std::sqrt(std::max(0.0, radius * radius - height * height));
        area += std::max(0.0, std::min(x + 1, reach) - std::max(x, -reach));
    }
    return float(area / kStrips);
}

}  // namespace

inline void Canvas::blend(int x, int y, const uint8_t* colour, float share) {
    uint8_t* pixel = pixels_ + (size_t(y) * width_ + x) * channels_;
    if (share == 1 && colour[3] == 255 && channels_ == 3) {
        for (int i = 0; i < 3; ++i) pixel[i] = colour[i];
        return;
    }
    const float kept = 1 - colour[3] * share * (1.0f / 255);
    const auto lay = [&](int i) { pixel[i] = uint8_t(int(colour[i] * share + float(pixel[i]) * kept + 0.5f)); };
    for (int i = 0; i < 3; ++i) lay(i);
    if (channels_ == 4) lay(3);
}

void Canvas::clear(Colour colour) {
    for (uint8_t *pixel = pixels_, *end = pixel + size_t(width_) * height_ * channels_; pixel != end;
         pixel += channels_) {
        pixel[0] = colour.red;
        pixel[1] = colour.green;
        pixel[2] = colour.blue;
    }
}

void Canvas::fill(Rect rect, Colour colour) {
    const Span across(rect.x, rect.width, width_), down(rect.y, rect.height, height_);
    const uint8_t rgba[] = {colour.red, colour.green, colour.blue, 255};
    for (int y = down.first; y < down.end; ++y)
        for (int x = across.first; x < across.end; ++x) blend(x, y, rgba, across.share(x) * down.share(y));
}

void Canvas::draw(Rect rect, const Image& image, Slice slice, float opacity) {
    const Span across(rect.x, rect.width, width_), down(rect.y, rect.height, height_);
    constexpr int kBand = 64;  // columns whose taps are worked out together
    Tap columns[kBand];
    for (int left = across.first; left < across.end; left += kBand) {
        const int count = std::min(kBand, across.end - left);
        for (int i = 0; i < count; ++i) columns[i] = tap(across, left + i, image.width, slice);
        for (int y = down.first; y < down.end; ++y) {
            const Tap row = tap(down, y, image.height, {});
            const uint8_t *upper = image.row(row.before), *lower = image.row(row.after);
            for (int i = 0; i < count; ++i) {
                const Tap& column = columns[i];
                const uint64_t texel = mix(
                    mix(spread(upper + 4 * column.before), spread(lower + 4 * column.before), row.weight),
                    mix(spread(upper + 4 * column.after), spread(lower + 4 * column.after), row.weight), column.weight);
                const uint8_t colour[] = {channel(texel, 0), channel(texel, 1), channel(texel, 2), channel(texel, 3)};
                blend(left + i, y, colour, column.share * row.share * opacity);
            }
        }
    }
}

void Canvas::white_disc(double centre_x, double centre_y, double radius, float opacity) {
    const Span across(centre_x - radius, 2 * radius, width_), down(centre_y - radius, 2 * radius, height_);
    const uint8_t white[] = {255, 255, 255, 255};
    for (int y = down.first; y < down.end; ++y)
        for (int x = across.first; x < across.end; ++x)
            blend(x, y, white, opacity * disc_share(x - centre_x, y - centre_y, radius));
}

}  // namespace coinrun
