#include "render/stamped_maze.h"

#include "render/renderer.h"
#include "render/shapes.h"

namespace coinrun {
namespace {

constexpr int kReach = 4, kSight = 2 * kReach + 1;  // cells
constexpr int kSquareHeight = 9;                    // pixels; a square is two stamps wide

bool in_sight(int x, int y) { return x >= 0 && x < kSight && y >= 0 && y < kSight; }

// The square of a cell, counted from the bottom left of the view.
Square square_of(int x, int y) {
    return Camera::following(kReach, kReach, kFrameSide, traits(Game::kMaze).zoom).square(x, y);
}

Cell first_pixel(Square square) { return {int(std::floor(square.grown().x)), int(std::floor(square.grown().y))}; }

// A left and a right stamp for each cell of the view.
StampSheet squares(Colour colour, Rect (Square::*shape)() const) {
    return {2 * kSight * kSight, kSquareHeight, [=](Canvas& canvas, int stamp) {
                Square square = square_of(stamp / 2 % kSight, stamp / 2 / kSight);
                const Cell corner = first_pixel(square);
                square.x -= corner.x + stamp % 2 * kStampWidth;
                square.y -= corner.y;
                canvas.fill((square.*shape)(), colour);
            }};
}

void add_square(const StampSheet& sheet, int x, int y, Stamper& stamper) {
    const Cell corner = first_pixel(square_of(x, y));
    for (const int half : {0, 1})
        stamper.add(sheet[2 * (y * kSight + x) + half], corner.x + half * kStampWidth, corner.y, kSquareHeight);
}

int percent_covered(int pixel_row, int cell_row) {
    const Rect rect = square_of(0, cell_row).grown();
    const double share = std::min(pixel_row + 1.0, rect.y + rect.height) - std::max<double>(pixel_row, rect.y);
    return std::max(0, int(100 * share + 0.5));
}

// Bit x of entry y says whether that cell of the view is a wall. There is a spare row on top.
std::array<int, kSight + 1> walls_in_sight(const Tiles& tiles, int left, int bottom) {
    std::array<int, kSight + 1> walls{};
    const int first = std::clamp(left, 0, kWorld - kSight);
    for (int y = std::max(0, -bottom); y < std::min(kSight, kWorld - bottom); ++y) {
        const Tile* row = tiles.row(bottom + y) + first;
        int bits = 0;
        for (int x = 0; x < kSight; ++x) bits |= (row[x] == kEarth) << x;
        walls[y] = bits << (kReach + first - left) >> kReach;
    }
    return walls;
}

}  // namespace

StampedMaze::StampedMaze()
    : wall_(squares(kMazeWall, &Square::grown)),
      coin_(squares(kMazeCoin, &Square::grown)),
      player_(squares(kMazePlayer, &Square::rect)) {
    for (int piece = 0; piece < kPieces; ++piece) {
        int& x = first_cells_[piece];
        while (square_of(x, 0).grown().x + square_of(x, 0).grown().width <= piece * kPieceBytes / 3) ++x;
    }
    for (int y = 0; y < kFrameSide; ++y) {
        int lower = 0;
        while (percent_covered(y, lower) == 0) ++lower;
        const Pictures* pictures = &pictures_for({percent_covered(y, lower), percent_covered(y, lower + 1)});
        if (bands_.empty() || bands_.back().lower_cells != lower || bands_.back().pictures != pictures)
            bands_.push_back({lower, pictures, 0});
        ++bands_.back().height;
    }
}

const StampedMaze::Pictures& StampedMaze::pictures_for(Shares shares) {
    const auto [entry, is_new] = pictures_.try_emplace(shares);
    for (int piece = 0; piece < kPieces && is_new; ++piece) {
        for (int walls = 0; walls < 64; ++walls) {
            uint8_t row[kFrameRow];
            Canvas canvas(row, kFrameSide, 1, 3);
            canvas.clear(kMazeFloor);
            for (int cell = 0; cell < 6; ++cell) {
                const Rect rect = square_of(first_cells_[piece] + cell % 3, 0).grown();
                const double share = (cell < 3 ? shares.first : shares.second) / 100.0;
                if (walls >> cell & 1) canvas.fill({rect.x, 0, rect.width, share}, kMazeWall);
            }
            std::memcpy(entry->second[piece][walls].bytes, row + piece * kPieceBytes, kPieceBytes);
        }
    }
    return entry->second;
}

void StampedMaze::draw(const Episode& episode, uint8_t* frame, Stamper& stamper) const {
    const int left = int(episode.player.x) - kReach, bottom = int(episode.player.y) - kReach;
    auto walls = walls_in_sight(episode.level.tiles, left, bottom);
    const Cell coin{episode.level.goal.x - left, episode.level.goal.y - bottom};
    if (episode.coins_left > 0 && in_sight(coin.x, coin.y)) {
        add_square(coin_, coin.x, coin.y, stamper);
        // The walls that come after the coin overlap it, so they are stamped instead of looked up.
        for (const Cell after : {Cell{1, 0}, {-1, 1}, {0, 1}, {1, 1}}) {
            const int x = coin.x + after.x, y = coin.y + after.y;
            if (!in_sight(x, y) || !(walls[y] >> x & 1)) continue;
            walls[y] ^= 1 << x;
            add_square(wall_, x, y, stamper);
        }
    }
    add_square(player_, kReach, kReach, stamper);

    for (const Band band : bands_) {
        const int lower = walls[band.lower_cells], upper = walls[band.lower_cells + 1];
        Piece row[kPieces];
        for (int piece = 0; piece < kPieces; ++piece) {
            const int x = first_cells_[piece];
            row[piece] = (*band.pictures)[piece][(lower >> x & 7) | (upper >> x & 7) << 3];
        }
        for (int y = 0; y < band.height; ++y, frame += kFrameRow) std::memcpy(frame, row, kFrameRow);
    }
}

}  // namespace coinrun
