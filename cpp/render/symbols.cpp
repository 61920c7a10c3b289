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

// What the last four planes hold in every cell.
struct Feel {
    float vx, vy, charge;
    bool climbing;
};

// Writes the tiles round a player whose lower left corner is (x, y), and the player. Returns the top left cell.
Cell write_window(uint8_t* symbols, const Tiles& tiles, float x, float y, Feel feel) {
    uint8_t by_tile[procgen::kGhostCoin + 1][kSymbolPlanes] = {};
    by_tile[kEmpty][kVxPlane] = to_byte(0.5f + feel.vx / (2 * kTopSpeed));
    by_tile[kEmpty][kVyPlane] = to_byte(0.5f + feel.vy / (2 * kJumpSpeed));
    by_tile[kEmpty][kChargePlane] = to_byte(feel.charge / kJumpSpeed);
    by_tile[kEmpty][kClimbingPlane] = to_byte(feel.climbing);
    for (int tile = kEarth; tile <= procgen::kGhostCoin; ++tile) {
        std::memcpy(by_tile[tile], by_tile[kEmpty], kSymbolPlanes);
        if (tile <= kCoin) by_tile[tile][plane_of(Tile(tile))] = 255;
    }

    const Cell corner{int(x + 0.5f) - kSymbolSide / 2, int(y + 0.5f) + kSymbolSide / 2};
    uint8_t* cell = symbols;
    for (int row = 0; row < kSymbolSide; ++row)
        for (int column = 0; column < kSymbolSide; ++column, cell += kSymbolPlanes)
            std::memcpy(cell, by_tile[tiles.at(corner.x + column, corner.y - row)], kSymbolPlanes);
    add_body(symbols, corner, x, y, kPlayerPlane);
    return corner;
}

Plane heading_plane(float vx) { return vx > 0 ? kRightwardPlane : kLeftwardPlane; }

}  // namespace

void write_symbols(const Episode& episode, uint8_t* symbols) {
    const Player& player = episode.player;
    const Feel feel{player.vx, player.vy, player.charge, player.climbing};
    const Cell corner = write_window(symbols, episode.level.tiles, player.x, player.y, feel);
    for (const Monster& monster : episode.monsters)
        add_body(symbols, corner, monster.x, monster.y,
                 monster.kind == kSaw ? kSawPlane : heading_plane(monster.speed));
}

void write_symbols(const procgen::Episode& episode, uint8_t* symbols) {
    using procgen::kHalf;
    const procgen::Player& player = episode.bodies.player;
    const procgen::Level& level = episode.level;
    // Its jumps need no charging: they are ready whenever the player is supported.
    const Feel feel{player.vx, player.vy, is_supported(player, level.tiles) ? kJumpSpeed : 0, false};
    const Cell corner =
        write_window(symbols, level.tiles, player.x - kHalf, player.y - procgen::kPlayerHalfHeight, feel);
    const auto add = [&](const auto& body, Plane plane) {
        add_body(symbols, corner, body.x - kHalf, body.y - kHalf, plane);
    };
    for (const procgen::Thing& crate : level.crates) add(crate, kCratePlane);
    for (const procgen::Thing& saw : level.saws) add(saw, kSawPlane);
    for (const procgen::Walker& walker : episode.bodies.walkers) add(walker, heading_plane(walker.vx));
}

}  // namespace coinrun
