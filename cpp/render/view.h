#pragma once

namespace coinrun {

constexpr int kFrameSide = 64, kFrameRow = 3 * kFrameSide;  // of the usual observation

// coinrun.h describes it.
struct View {
    int size = kFrameSide;
    double zoom = 5;
    bool whole_world = false;
    bool paint_velocity = false;
    bool cutout = false;
    bool smooth = false, no_background = false, restrict_themes = false, monochrome = false;
};

}  // namespace coinrun
