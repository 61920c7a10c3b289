// A step is short enough that waiting for memory would be half of it, so the next game's is asked for early.
#pragma once

#include <cstddef>

namespace coinrun {

constexpr int kCacheLine = 64;

inline void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] size_t bytes) {
#if defined(__GNUC__)
    for (size_t i = 0; i < bytes; i += kCacheLine) __builtin_prefetch(static_cast<const char*>(start) + i, 0, 2);
    asm volatile("");  // or GCC drops calls to functions that do nothing else
#endif
}

}  // namespace coinrun
