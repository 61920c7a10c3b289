#include "render/image.h"

#include <algorithm>

namespace coinrun {

void Image::premultiply() {
    for (uint8_t *pixel = bytes.data(), *end = pixel + bytes.size(); pixel != end; pixel += 4) {
        if (pixel[3] == 255) continue;
        for (int i = 0; i < 3; ++i) pixel[i] = uint8_t((pixel[i] * pixel[3] + 127) / 255);
    }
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
