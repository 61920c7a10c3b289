#include "render/nearest.h"

#include <cstring>

namespace coinrun {
namespace {

// Each channel, as `spread` lays them out, times a factor out of 255.
uint64_t scaled(uint64_t channels, unsigned factor) {
    const uint64_t product = channels * factor;
    return (product + (product >> 8 & kLowBytes) + 0x0080008000800080) >> 8 & kLowBytes;
}

void store_colour(uint8_t* pixel, uint64_t channels) {
    for (int i = 0; i < 3; ++i) pixel[i] = channel(channels, i);
}

void blend(uint8_t* pixel, uint64_t texel) {
    const uint8_t under[] = {pixel[0], pixel[1], pixel[2], 0};
    store_colour(pixel, texel + scaled(spread(under), 255 - channel(texel, 3)));
}

}  // namespace

void premultiply_as_qt(Image& image) {
    for (size_t i = 0; i < image.bytes.size(); i += 4)
        store_colour(&image.bytes[i], scaled(spread(&image.bytes[i]), image.bytes[i + 3]));
}

void drop_alpha(Image& image) {
    for (size_t i = 3; i < image.bytes.size(); i += 4) image.bytes[i] = 255;
}

void NearestCanvas::fill(Rect rect, Colour colour) {
    const Strip across(rect.x, rect.width, size_), down(rect.y, rect.height, size_);
    if (across.count == 0) return;
    for (int y = down.first; y < down.end(); ++y) Canvas(pixel(across.first, y), across.count, 1, 3).clear(colour);
}

void NearestCanvas::draw(Rect rect, const Image& image, Stepping stepping, bool mirrored, float opacity) {
    Strip across(rect.x, rect.width, size_, image.width, stepping);
    const Strip down(rect.y, rect.height, size_, image.height, stepping);
    if (across.count == 0) return;
    if (mirrored) {
        across.start = int64_t{image.width} * kTexel - 1 - across.start;
        across.step = -across.step;
    }
    const unsigned strength = unsigned(256 * opacity) * 255 / 256;
    for (int y = 0; y < down.count; ++y) {
        const uint8_t* row = image.row(down.texel(y));
        uint8_t* target = pixel(across.first, down.first + y);
        for (int x = 0; x < across.count; ++x, target += 3) {
            const uint64_t texel = spread(row + 4 * across.texel(x));
            blend(target, strength == 255 ? texel : scaled(texel, strength));
        }
    }
}

}  // namespace coinrun
