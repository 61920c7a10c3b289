// The kernels for x86 processors that have AVX2. Only the marked functions use it, so the library runs on any.
#include <algorithm>
#include <array>

#include "render/stamp.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#include <immintrin.h>

#if defined(__GNUC__) || defined(__clang__)
#define WITH_AVX2 __attribute__((target("avx2")))
#else
#define WITH_AVX2
#endif
#if defined(_MSC_VER)
#define NOMINMAX
#include <windows.h>
#endif

namespace coinrun {
namespace {

constexpr int kVector = 32;

bool has_avx2() {
#if defined(_MSC_VER)
    return IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE);
#else
    return __builtin_cpu_supports("avx2");
#endif
}

WITH_AVX2 inline __m256i load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
WITH_AVX2 inline void store(void* to, __m256i bytes) { _mm256_storeu_si256(static_cast<__m256i*>(to), bytes); }

WITH_AVX2 void copy_backdrop(uint8_t* frame, const uint8_t* backdrop) {
    for (int y = 0; y < kFrameSide; ++y, frame += kFrameRow, backdrop += kBackdropRow)
        for (int i = 0; i < kFrameRow; i += kVector) store(frame + i, load(backdrop + i));
}

// For each byte from one vector before a stamp's row to one after, its pixel; outside the stamp, the clear one.
constexpr auto kPixelOfByte = [] {
    std::array<uint8_t, 3 * kVector> pixels{};
    for (int i = 0; i < 3 * kVector; ++i)
        pixels[i] = uint8_t(i >= kVector && i < kVector + 3 * kStampWidth ? (i - kVector) / 3 : kStampWidth);
    return pixels;
}();

WITH_AVX2 void lay(uint8_t* frame, const Placement* placements, int count, Upcoming upcoming) {
    const __m256i zero = _mm256_setzero_si256(), to_zero = _mm256_set1_epi8(-128);
    const __m256i one_128th = _mm256_set1_epi16(32768 / kAllKept);
    for (const Placement* stamp = placements; stamp != placements + count; ++stamp) {
        upcoming.fetch(kRowsPerStamp);
        // The vector stays inside the frame's row, and the stamp slides within the vector: that is all the clipping.
        const int start = std::clamp(3 * stamp->x, 0, kFrameRow - kVector), slide = 3 * stamp->x - start;
        const __m256i pixels = load(&kPixelOfByte[kVector - slide]);
        const __m256i inside = _mm256_cmpgt_epi8(_mm256_set1_epi8(kStampWidth), pixels);
        const __m256i low_pixels = _mm256_unpacklo_epi8(pixels, to_zero);
        const __m256i high_pixels = _mm256_unpackhi_epi8(pixels, to_zero);

        uint8_t* target = frame + stamp->y * kFrameRow + start;
        for (const StampRow *row = stamp->rows, *end = row + stamp->height; row != end; ++row, target += kFrameRow) {
            const __m256i kept = _mm256_broadcastq_epi64(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(row->kept)));
            const __m256i colour = _mm256_and_si256(load(reinterpret_cast<const uint8_t*>(row) - slide), inside);
            const __m256i under = load(target);
            __m256i low = _mm256_mullo_epi16(_mm256_unpacklo_epi8(under, zero), _mm256_shuffle_epi8(kept, low_pixels));
            __m256i high =
                _mm256_mullo_epi16(_mm256_unpackhi_epi8(under, zero), _mm256_shuffle_epi8(kept, high_pixels));
            low = _mm256_mulhrs_epi16(low, one_128th);
            high = _mm256_mulhrs_epi16(high, one_128th);
            store(target, _mm256_adds_epu8(_mm256_packus_epi16(low, high), colour));
        }
    }
}

}  // namespace

const Kernels& fastest_kernels() {
    static constexpr Kernels kernels{copy_backdrop, lay};
    return has_avx2() ? kernels : portable_kernels();
}

}  // namespace coinrun

#else

const coinrun::Kernels& coinrun::fastest_kernels() { return portable_kernels(); }

#endif
