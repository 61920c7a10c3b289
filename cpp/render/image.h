#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace coinrun {

// Rows of premultiplied RGBA, from the top.
struct Image {
    int width = 0, height = 0;
    std::vector<uint8_t> bytes;

    static Image from_straight(const uint8_t* rgba, int width, int height);

    // Each new pixel is the mean of those that it replaces.
    Image shrunk(int new_width, int new_height) const;

    const uint8_t* row(int y) const { return &bytes[size_t(y) * width * 4]; }
};

}  // namespace coinrun
