// The maze at 64 x 64. Its player stands on whole cells, so the 9 x 9 cells in sight are always in the same places.
// A piece of a row of pixels then depends only on which of the 3 x 2 cells round it are walls, and can be looked up.
#pragma once

#include <map>

#include "game/episode.h"
#include "render/stamp.h"

namespace coinrun {

class StampedMaze {
  public:
    StampedMaze();

    // Writes the walls to the frame, and gives what lies over them to the stamper.
    void draw(const Episode& episode, uint8_t* frame, Stamper& stamper) const;

  private:
    static constexpr int kPieceBytes = 32, kPieces = kFrameRow / kPieceBytes;

    struct alignas(kPieceBytes) Piece {
        uint8_t bytes[kPieceBytes];
    };
    using Pictures = std::array<std::array<Piece, 64>, kPieces>;  // by piece, and then by its six cells
    using Shares = std::pair<int, int>;  // percentages of a pixel's height that two rows of cells cover

    // Rows of pixels that are all alike.
    struct Band {
        int lower_cells;  // the row of cells that crosses it, or the lower of two
        const Pictures* pictures;
        int height;
    };

    const Pictures& pictures_for(Shares shares);

    std::array<int, kPieces> first_cells_{};  // the leftmost column of cells that reaches each piece
    std::map<Shares, Pictures> pictures_;
    std::vector<Band> bands_;
    StampSheet wall_, coin_, player_;
};

}  // namespace coinrun
