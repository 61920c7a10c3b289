#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace coinrun {

// Rows of RGBA, from the top. It is premultiplied before it is drawn.
struct Image {
    int width = 0, height = 0;
    std::vector<uint8_t> bytes;

    void premultiply();

    // Each new pixel is the mean of those that it replaces.
    Image shrunk(int new_width, int new_height) const;

    const uint8_t* row(int y) const { return &bytes[size_t(y) * width * 4]; }
};

constexpr uint64_t kLowBytes = 0x00ff00ff00ff00ff;

// A texel with 16 bits for each channel, so that one multiplication weighs all four.
inline uint64_t spread(const uint8_t* rgba) {
    const uint64_t bits = rgba[0] | rgba[1] << 8 | rgba[2] << 16 | uint32_t{rgba[3]} << 24;
    return (bits | bits << 24) & kLowBytes;
}

inline uint8_t channel(uint64_t texel, int index) { return uint8_t(texel >> (index % 2 * 32 + index / 2 * 16)); }

}  // namespace coinrun
