#include "render/procgen_backdrop.h"

#include <cstring>

#include "render/prefetch.h"

namespace coinrun::procgen {
namespace {

constexpr int kChunk = 16;  // bytes that any processor can mix at once

void mix_chunk(uint8_t* target, const uint8_t* lower, const uint8_t* upper, const uint8_t* takes_upper) {
    uint8_t mixed[kChunk];
    for (int i = 0; i < kChunk; ++i) mixed[i] = lower[i] ^ ((lower[i] ^ upper[i]) & takes_upper[i]);
    std::memcpy(target, mixed, kChunk);
}

void blacken_outside(const Strip& across, const Strip& down, uint8_t* frame) {
    for (int y = 0; y < kFrameSide; ++y, frame += kFrameRow) {
        const bool reached = across.count > 0 && y >= down.first && y < down.end();
        std::memset(frame, 0, reached ? 3 * across.first : kFrameRow);
        if (reached) std::memset(frame + 3 * across.end(), 0, kFrameRow - 3 * across.end());
    }
}

}  // namespace

Backdrop::Backdrop(const Image& image) : width_(image.width), height_(image.height) {
    const Camera usual(0, 0, {kFrameSide, traits(Game::kProcgen).zoom});
    const int64_t step = Strip::step_through(width_, usual.background(width_, height_, 0).width, Stepping::kBackground);
    const int64_t columns = int64_t{width_} * kTexel / step + 1;
    plane_row_ = size_t(3 * columns);
    planes_ = int((step - 1) >> kTexelBits) + 2;
    bytes_.resize(plane_row_ * planes_ * height_ + 2 * kFrameRow);
    uint8_t* target = &bytes_[kFrameRow];
    for (int y = 0; y < height_; ++y)
        for (int plane = 0; plane < planes_; ++plane)
            for (int64_t j = 0; j < columns; ++j, target += 3)
                std::memcpy(target, image.row(y) + 4 * std::min(plane + int(j * step >> kTexelBits), width_ - 1), 3);
}

void Backdrop::draw(const Camera& camera, float shift, Box box, uint8_t* frame) const {
    const Rect rect = camera.background(width_, height_, shift);
    const Strip across(rect.x, rect.width, kFrameSide, width_, Stepping::kBackground);
    const Strip down(rect.y, rect.height, kFrameSide, height_, Stepping::kBackground);
    if (across.count > 0) {
        const int64_t first_j = across.start / across.step;
        const int plane = int(across.start % across.step >> kTexelBits);
        const int begin = 3 * box.left / kChunk * kChunk, end = 3 * box.right;
        const int top = std::max(box.top, down.first), bottom = std::min(box.bottom, down.end());
        const uint8_t* origin = &bytes_[kFrameRow + plane * plane_row_ + 3 * (first_j - across.first)];
        const auto source = [&](int y) { return origin + size_t(down.texel(y - down.first)) * planes_ * plane_row_; };
        for (int y = top; y < bottom; ++y) {
            prefetch(source(y) + begin, end - begin + kCacheLine / 2);
            prefetch(source(y) + begin + plane_row_, end - begin + kCacheLine / 2);
        }

        uint8_t takes_upper[kFrameRow + 1] = {};
        for (int i = 0; i < across.count; ++i) {
            const auto all_or_none = uint32_t(plane + ((first_j + i) * across.step >> kTexelBits) - across.texel(i));
            std::memcpy(&takes_upper[3 * (across.first + i)], &all_or_none, sizeof all_or_none);
        }
        for (int y = top; y < bottom; ++y) {
            const uint8_t *lower = source(y), *upper = lower + plane_row_;
            for (int i = begin; i < end; i += kChunk)
                mix_chunk(frame + y * kFrameRow + i, lower + i, upper + i, takes_upper + i);
        }
    }
    if (across.first > box.left || across.end() < box.right || down.first > box.top || down.end() < box.bottom)
        blacken_outside(across, down, frame);
}

}  // namespace coinrun::procgen
