#include "render/image.h"

#include <algorithm>

namespace coinrun {

Image Image::from_straight(const uint8_t* rgba, int width, int height) {
    Image image{width, height, {rgba, rgba + size_t(width) * height * 4}};
    for (uint8_t *pixel = image.bytes.data(), *end = pixel + image.bytes.size(); pixel != end; pixel += 4) {
        if (pixel[3] == 255) continue;
        for (int channel = 0; channel < 3; ++channel) pixel[channel] = uint8_t((pixel[channel] * pixel[3] + 127) / 255);
    }
    return image;
}

Image Image::shrunk(int new_width, int new_height) const {
    Image small{new_width, new_height, {}};
    for (int y = 0; y < new_height; ++y) {
        const int top = y * height / new_height, bottom = std::max(top + 1, (y + 1) * height / new_height);
        for (int x = 0; x < new_width; ++x) {
            const int left = x * width / new_width, right = std::max(left + 1, (x + 1) * width / new_width);
            const int area = (right - left) * (bottom - top);
            int sums[4] = {};
            for (int j = top; j < bottom; ++j)
                for (int i = 4 * left; i < 4 * right; ++i) sums[i % 4] += row(j)[i];
            for (const int sum : sums) small.bytes.push_back(uint8_t((sum + area / 2) / area));
        }
    }
    return small;
}

}  // namespace coinrun
