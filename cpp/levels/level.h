// What a level is made of, and how a seed becomes one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "levels/games.h"

namespace coinrun {

constexpr int kWorld = 64;  // cells along each side; x runs right and y up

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

// As std::floor, which is a call into a library on the processors that we build for.
template <typename Real>
constexpr int rounded_down(Real value) {
    return int(value) - (value < Real(int(value)));
}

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
        const int left = std::max(x, 0), count = std::min(x + width, kWorld) - left;
        if (count <= 0) return;
        const uint64_t columns = ~uint64_t{0} >> (kWorld - count) << left;
        for (int row = std::max(y, 0); row < std::min(y + height, kWorld); ++row) {
            std::fill_n(&rows_[row][left], count, tile);
            filled_[row] = tile == kEmpty ? filled_[row] & ~columns : filled_[row] | columns;
        }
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
    int coins = 0, difficulty = 0;
    Looks looks;
    std::vector<MonsterStart> monsters;
    Tiles tiles;

    void add_coin(Cell cell) {
        tiles.set(cell.x, cell.y, kCoin);
        goal = cell;
        ++coins;
    }
};

// For the three games of 2018.
Level generate_level(Game game, uint32_t seed, bool high_difficulty);

}  // namespace coinrun
