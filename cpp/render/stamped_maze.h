// The maze at 64 x 64. Its player stands on whole cells, so the 9 x 9 cells in sight are always in the same places,
// and a row of pixels depends only on which cells are walls in the one or two rows of cells that cross it.
#pragma once

#include "game/episode.h"
#include "render/stamp.h"

namespace coinrun {

class StampedMaze {
  public:
    StampedMaze();

    // Writes the walls to the frame, and gives the coin and the player to the stamper.
    void draw(const Episode& episode, uint8_t* frame, Stamper& stamper) const;

  private:
    struct alignas(32) PixelRow {
        uint8_t bytes[kFrameRow];
    };

    // A row of cells that crosses a row of pixels.
    struct Crossing {
        int cells;                 // which row, from the bottom of the view
        const PixelRow* by_walls;  // its picture for each set of walls
    };

    const PixelRow* pictures_for(double share);

    std::vector<std::pair<double, std::vector<PixelRow>>> pictures_;  // by the share of the pixels' height covered
    std::array<std::vector<Crossing>, kFrameSide> crossings_;
    StampSheet coin_, player_;
};

}  // namespace coinrun
