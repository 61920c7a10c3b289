#include "render/symbols.h"

#include <cstring>

namespace coinrun {
namespace {

enum Plane {
    kSolidPlane,
    kCratePlane,
    kLadderPlane,
    kLavaPlane,
    kCoinPlane,
    kSawPlane,
    kLeftwardPlane,
    kRightwardPlane,
    kPlayerPlane,
    kVxPlane,
    kVyPlane,
    kChargePlane,
    kClimbingPlane,
};
static_assert(kClimbingPlane + 1 == kSymbolPlanes);

constexpr int plane_of(Tile tile) {
    if (is_solid(tile)) return kSolidPlane;
    if (is_crate(tile)) return kCratePlane;
    if (is_lava(tile)) return kLavaPlane;
    return tile == kLadder ? kLadderPlane : kCoinPlane;
}

uint8_t to_byte(float share) { return uint8_t(std::clamp(int(255 * share + 0.5f), 0, 255)); }

// Marks the cells under a body, each by the share of it that is covered. `corner` is the window's top left cell.
void add_body(uint8_t* symbols, Cell corner, float x, float y, Plane plane) {
    for (const int cell_y : {int(y), int(y) + 1}) {
        for (const int cell_x : {int(x), int(x) + 1}) {
            const int column = cell_x - corner.x, row = corner.y - cell_y;
            if (column < 0 || column >= kSymbolSide || row < 0 || row >= kSymbolSide) continue;
            uint8_t& byte = symbols[(row * kSymbolSide + column) * kSymbolPlanes + plane];
            byte = std::max(byte, to_byte((1 - std::abs(x - float(cell_x))) * (1 - std::abs(y - float(cell_y)))));
        }
    }
}

}  // namespace

void write_symbols(const Episode& episode, uint8_t* symbols) {
    const Player& player = episode.player;
    uint8_t by_tile[kCoin + 1][kSymbolPlanes] = {};
    by_tile[kEmpty][kVxPlane] = to_byte(0.5f + player.vx / (2 * kTopSpeed));
    by_tile[kEmpty][kVyPlane] = to_byte(0.5f + player.vy / (2 * kJumpSpeed));
    by_tile[kEmpty][kChargePlane] = to_byte(player.charge / kJumpSpeed);
    by_tile[kEmpty][kClimbingPlane] = to_byte(player.climbing);
    for (int tile = kEarth; tile <= kCoin; ++tile) {
        std::memcpy(by_tile[tile], by_tile[kEmpty], kSymbolPlanes);
        by_tile[tile][plane_of(Tile(tile))] = 255;
    }

    const Cell corner{int(player.x + 0.5f) - kSymbolSide / 2, int(player.y + 0.5f) + kSymbolSide / 2};
    uint8_t* cell = symbols;
    for (int row = 0; row < kSymbolSide; ++row)
        for (int column = 0; column < kSymbolSide; ++column, cell += kSymbolPlanes)
            std::memcpy(cell, by_tile[episode.level.tiles.at(corner.x + column, corner.y - row)], kSymbolPlanes);

    for (const Monster& monster : episode.monsters) {
        const Plane heading = monster.speed > 0 ? kRightwardPlane : kLeftwardPlane;
        add_body(symbols, corner, monster.x, monster.y, monster.kind == kSaw ? kSawPlane : heading);
    }
    add_body(symbols, corner, player.x, player.y, kPlayerPlane);
}

}  // namespace coinrun
