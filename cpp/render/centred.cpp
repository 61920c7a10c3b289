#include "render/centred.h"

#include <cstring>

namespace coinrun {
namespace {

enum Plane {
    kSolidPlane,
    kCratePlane,
    kLavaPlane,
    kSawPlane,
    kLeftwardPlane,
    kRightwardPlane,
    kCoinPlane,
    kLadderPlane,
};
static_assert(kLadderPlane + 1 == kCentredPlanes);

constexpr int kSquares = kCentredRows * kCentredColumns;

// The player's square. A course runs to the right and its long falls need depth; the other games go every way.
struct PlayerSquare {
    int row, column;
};
constexpr PlayerSquare kOnCourse{4, 3}, kInMiddle{kCentredRows / 2, (kCentredColumns - 1) / 2};

// A coordinate, to the nearest 256th of a cell.
struct Place {
    int cell, part;

    explicit Place(float coordinate) {
        const int parts = rounded_down(256 * coordinate + 0.5f);
        part = parts & 255;
        cell = (parts - part) / 256;
    }
};

// How a square lies over four others, by [row][column], when it is past the first by these parts. They add up to 255.
struct Shares {
    uint8_t of[2][2];

    Shares(int row_part, int column_part) {
        const int second = (255 * column_part + 128) / 256;
        for (const int column : {0, 1}) {
            const int both_rows = column ? second : 255 - second;
            of[1][column] = uint8_t((both_rows * row_part + 128) / 256);
            of[0][column] = uint8_t(both_rows - of[1][column]);
        }
    }
};

uint8_t to_byte(float share) { return uint8_t(std::clamp(int(255 * share + 0.5f), 0, 255)); }

class Grid {
  public:
    // For a player whose lower left corner is (x, y).
    Grid(uint8_t* symbols, PlayerSquare player, float x, float y)
        : symbols_(symbols), left_(x - float(player.column)), top_(y + float(player.row)) {}

    // Writes every plane.
    void write_tiles(const Tiles& tiles) {
        const Place left(left_), top(top_);
        // The tiles under the squares' left and right sides, laid out as a plane is, so that one flat loop serves.
        Tile sides[2][kSquares + kCentredColumns];
        for (int row = 0; row <= kCentredRows; ++row) {
            Tile spare[kCentredColumns + 1];
            const Tile* line = read_line(tiles, left.cell, top.cell + 1 - row, spare);
            for (const int side : {0, 1})
                std::memcpy(&sides[side][row * kCentredColumns], line + side, kCentredColumns);
        }

        const Shares shares(top.part, left.part);
        const auto write = [&](Plane plane, auto is_kind) {
            uint8_t bytes[kSquares];
            for (int i = 0; i < kSquares; ++i) {
                const auto share = [&](int above, int side) {
                    return uint8_t(-is_kind(sides[side][above ? i : i + kCentredColumns]) & shares.of[above][side]);
                };
                bytes[i] = uint8_t(share(0, 0) + share(0, 1) + share(1, 0) + share(1, 1));
            }
            std::memcpy(symbols_ + plane * kSquares, bytes, kSquares);
        };
        write(kSolidPlane, [](Tile tile) { return is_solid(tile); });
        write(kCratePlane, [](Tile tile) { return is_crate(tile); });
        write(kLavaPlane, [](Tile tile) { return is_lava(tile); });
        write(kCoinPlane, [](Tile tile) { return tile == kCoin; });
        write(kLadderPlane, [](Tile tile) { return tile == kLadder; });
        for (const Plane plane : {kSawPlane, kLeftwardPlane, kRightwardPlane})
            std::memset(symbols_ + plane * kSquares, 0, kSquares);
    }

    // Adds a body of one cell whose lower left corner is (x, y).
    void add_body(float x, float y, Plane plane) {
        const float across = x - left_, down = top_ - y;
        if (across <= -1 || across >= kCentredColumns || down <= -1 || down >= kCentredRows) return;
        const Place first_row(down), first_column(across);
        const Shares shares(first_row.part, first_column.part);
        for (const int i : {0, 1}) {
            for (const int j : {0, 1}) {
                const int row = first_row.cell + i, column = first_column.cell + j;
                if (row < 0 || row >= kCentredRows || column < 0 || column >= kCentredColumns) continue;
                uint8_t& byte = symbols_[plane * kSquares + row * kCentredColumns + column];
                byte = uint8_t(std::min(byte + shares.of[i][j], 255));
            }
        }
    }

    void write_scalars(float vx, float vy, float charge, bool climbing) {
        const uint8_t scalars[kCentredScalars] = {
            to_byte(0.5f + vx / (2 * kTopSpeed)), to_byte(0.5f + vy / (2 * kJumpSpeed)),
            to_byte(charge / kJumpSpeed),         to_byte(climbing),
            uint8_t(Place(left_).part),           uint8_t(Place(top_).part)};
        std::memcpy(symbols_ + kCentredPlanes * kSquares, scalars, kCentredScalars);
    }

  private:
    // The tiles from (x, y) rightwards that a row of squares lies over. `spare` holds them if some are off the world.
    static const Tile* read_line(const Tiles& tiles, int x, int y, Tile (&spare)[kCentredColumns + 1]) {
        if (in_world(x, y) && in_world(x + kCentredColumns, y)) return tiles.row(y) + x;
        std::fill(std::begin(spare), std::end(spare), kEarth);
        const int first = std::max(x, 0), end = std::min(x + kCentredColumns + 1, kWorld);
        if (in_world(first, y) && first < end) std::copy(tiles.row(y) + first, tiles.row(y) + end, spare + (first - x));
        return spare;
    }

    uint8_t* const symbols_;
    const float left_, top_;  // the lower left corner of the top left square
};

Plane heading_plane(float vx) { return vx > 0 ? kRightwardPlane : kLeftwardPlane; }

}  // namespace

void write_centred(const Episode& episode, uint8_t* symbols) {
    const Player& player = episode.player;
    Grid grid(symbols, episode.game == Game::kStandard ? kOnCourse : kInMiddle, player.x, player.y);
    grid.write_tiles(episode.level.tiles);
    for (const Monster& monster : episode.monsters)
        grid.add_body(monster.x, monster.y, monster.kind == kSaw ? kSawPlane : heading_plane(monster.speed));
    grid.write_scalars(player.vx, player.vy, player.charge, player.climbing);
}

void write_centred(const procgen::Episode& episode, uint8_t* symbols) {
    using procgen::kHalf;
    const procgen::Player& player = episode.bodies.player;
    const procgen::Level& level = episode.level;
    Grid grid(symbols, kOnCourse, player.x - kHalf, player.y - procgen::kPlayerHalfHeight);
    grid.write_tiles(level.tiles);
    const auto add = [&](const auto& body, Plane plane) { grid.add_body(body.x - kHalf, body.y - kHalf, plane); };
    for (const procgen::Thing& crate : level.crates) add(crate, kCratePlane);
    for (const procgen::Thing& saw : level.saws) add(saw, kSawPlane);
    for (const procgen::Walker& walker : episode.bodies.walkers) add(walker, heading_plane(walker.vx));
    // Its jumps need no charging: they are ready whenever the player is supported.
    grid.write_scalars(player.vx, player.vy, is_supported(player, level.tiles) ? kJumpSpeed : 0, false);
}

}  // namespace coinrun
