#include "render/stamped_maze.h"

#include "render/renderer.h"
#include "render/shapes.h"

namespace coinrun {
namespace {

constexpr int kReach = 4, kSight = 2 * kReach + 1;  // cells
constexpr int kSquareHeight = 9;                    // pixels; a square is two stamps wide

// The square of a cell, counted from the bottom left of the view.
Square square_of(int x, int y) {
    return Camera::following(kReach, kReach, kFrameSide, usual_zoom(Game::kMaze)).square(x, y);
}

Cell first_pixel(Square square) {
    return {int(std::floor(square.grown().x)), int(std::floor(square.grown().y))};
}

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

// Where two rows of walls overlap, the floor shows only through both.
void overlap(const uint8_t* one, const uint8_t* other, uint8_t* result) {
    constexpr uint16_t kWall = kMazeWall.red, kContrast = kWall - kMazeFloor.red;
    uint8_t bytes[kFrameRow];
    for (int i = 0; i < kFrameRow; ++i)
        bytes[i] = uint8_t(kWall - uint16_t((kWall - one[i]) * (kWall - other[i]) + kContrast / 2) / kContrast);
    std::memcpy(result, bytes, kFrameRow);
}

}  // namespace

StampedMaze::StampedMaze() : coin_(squares(kMazeCoin, &Square::grown)), player_(squares(kMazePlayer, &Square::rect)) {
    for (int y = 0; y < kFrameSide; ++y) {
        for (int cells = 0; cells < kSight; ++cells) {
            const Rect rect = square_of(0, cells).grown();
            const double share = std::min(y + 1.0, rect.y + rect.height) - std::max<double>(y, rect.y);
            if (share > 0) crossings_[y].push_back({cells, pictures_for(share)});
        }
    }
}

const StampedMaze::PixelRow* StampedMaze::pictures_for(double share) {
    for (const auto& [known, rows] : pictures_)
        if (std::abs(known - share) < 1e-6) return rows.data();
    std::vector<PixelRow> rows(1 << kSight);
    for (int walls = 0; walls < 1 << kSight; ++walls) {
        Canvas canvas(rows[walls].bytes, kFrameSide, 1, 3);
        canvas.clear(kMazeFloor);
        for (int x = 0; x < kSight; ++x) {
            const Rect rect = square_of(x, 0).grown();
            if (walls >> x & 1) canvas.fill({rect.x, 0, rect.width, share}, kMazeWall);
        }
    }
    return pictures_.emplace_back(share, std::move(rows)).second.data();
}

void StampedMaze::draw(const Episode& episode, uint8_t* frame, Stamper& stamper) const {
    const int left = int(episode.player.x) - kReach, bottom = int(episode.player.y) - kReach;
    int walls[kSight] = {};
    for (int y = std::max(0, -bottom); y < std::min(kSight, kWorld - bottom); ++y) {
        const Tile* row = episode.level.tiles.row(bottom + y);
        for (int x = std::max(0, -left); x < std::min(kSight, kWorld - left); ++x)
            walls[y] |= (row[left + x] == kEarth) << x;
    }

    const auto picture = [&](const Crossing& crossing) { return crossing.by_walls[walls[crossing.cells]].bytes; };
    for (const std::vector<Crossing>& crossings : crossings_) {
        if (crossings.size() == 1) {
            std::memcpy(frame, picture(crossings[0]), kFrameRow);
        } else {
            overlap(picture(crossings[0]), picture(crossings[1]), frame);
        }
        frame += kFrameRow;
    }

    const Cell coin{episode.level.goal.x - left, episode.level.goal.y - bottom};
    const bool in_sight = coin.x >= 0 && coin.x < kSight && coin.y >= 0 && coin.y < kSight;
    if (episode.coins_left > 0 && in_sight) add_square(coin_, coin.x, coin.y, stamper);
    add_square(player_, kReach, kReach, stamper);
}

}  // namespace coinrun
