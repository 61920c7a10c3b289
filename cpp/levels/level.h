// What a level is made of, and how a seed becomes one.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace coinrun {

constexpr int kWorld = 64;  // cells along each side; x runs right and y up

enum class Game { kStandard, kPlatform, kMaze };

enum Tile : uint8_t {
    kEmpty,
    kEarth,
    kSurface,
    kLedgeLeft,
    kLedgeRight,
    kFirstCrate,
    kLadder = kFirstCrate + 4,
    kLava,
    kLavaTop,
    kCoin,
    // Markers that exist only while a level is being built.
    kReserved,
    kSawMarker,
    kWalkerMarker,
    kFlyerMarker,
};

constexpr bool is_solid(Tile tile) { return tile >= kEarth && tile <= kLedgeRight; }
constexpr bool is_ledge(Tile tile) { return tile == kLedgeLeft || tile == kLedgeRight; }
constexpr bool is_crate(Tile tile) { return tile >= kFirstCrate && tile < kLadder; }
constexpr bool is_lava(Tile tile) { return tile == kLava || tile == kLavaTop; }
constexpr bool is_footing(Tile tile) { return is_solid(tile) || is_crate(tile); }

struct Cell {
    int x = 0, y = 0;
};

constexpr bool in_world(int x, int y) { return unsigned(x) < unsigned(kWorld) && unsigned(y) < unsigned(kWorld); }

using CellSet = std::array<uint64_t, kWorld>;  // bit x of entry y

class Tiles {
  public:
    // For the rules, everything outside the world is earth.
    Tile at(int x, int y) const { return in_world(x, y) ? rows_[y][x] : kEarth; }
    bool solid(int x, int y) const { return is_solid(at(x, y)); }

    void set(int x, int y, Tile tile) {
        if (!in_world(x, y)) return;
        rows_[y][x] = tile;
        filled_[y] = (filled_[y] & ~(uint64_t{1} << x)) | uint64_t{tile != kEmpty} << x;
    }

    void fill(int x, int y, int width, int height, Tile tile) {
        for (int row = y; row < y + height; ++row)
            for (int column = x; column < x + width; ++column) set(column, row, tile);
    }

    // The cells that are not empty, so that the renderer can skip the others.
    const CellSet& filled() const { return filled_; }
    const Tile* row(int y) const { return rows_[y]; }

  private:
    CellSet filled_{};
    Tile rows_[kWorld][kWorld]{};
};

constexpr int kPlayerLooks = 5, kGroundLooks = 6, kBackgroundLooks = 34, kWalkerLooks = 9;

struct Looks {
    int player = 0, ground = 0, background = 0;
};

enum MonsterKind : uint8_t { kSaw, kWalker, kFlyer };

struct MonsterStart {
    Cell cell;
    MonsterKind kind;
    int look;
};

struct Level {
    Cell spawn{1, 1};
    Cell goal;  // where the generator put its (last) coin
    int coins = 0;
    Looks looks;
    std::vector<MonsterStart> monsters;
    Tiles tiles;

    void add_coin(Cell cell) {
        tiles.set(cell.x, cell.y, kCoin);
        goal = cell;
        ++coins;
    }
};

Level generate_level(Game game, uint32_t seed, bool high_difficulty);

}  // namespace coinrun
