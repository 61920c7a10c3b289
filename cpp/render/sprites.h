// How images are numbered, and which one shows each thing. coinrun/env/art/folders.py lists its files in this order.
#pragma once

#include "game/episode.h"

namespace coinrun {

enum Pose { kStand, kWalk, kClimb = kWalk + 2, kJump = kClimb + 2, kDuck, kPoses };

constexpr int kGroundTiles = kLedgeRight;        // codes 1 to 4 have an image for each ground look
constexpr int kMonsterLooks = 2 + kWalkerLooks;  // the saw, the flyer and the walkers, each with two images

constexpr int kFirstPropImage = kGroundLooks * kGroundTiles;
constexpr int kFirstPlayerImage = kFirstPropImage + kCoin - kGroundTiles;
constexpr int kFirstMonsterImage = kFirstPlayerImage + kPlayerLooks * kPoses;
constexpr int kFirstBackgroundImage = kFirstMonsterImage + 2 * kMonsterLooks;
constexpr int kImages = kFirstBackgroundImage + kBackgroundLooks;

constexpr int kLavaFrames = 10;

constexpr int tile_image(Tile tile, int ground) {
    return is_solid(tile) ? ground * kGroundTiles + tile - kEarth : kFirstPropImage + tile - kFirstCrate;
}

constexpr bool is_lava_image(int image) { return image == tile_image(kLava, 0) || image == tile_image(kLavaTop, 0); }
constexpr bool is_player_image(int image) { return image >= kFirstPlayerImage && image < kFirstMonsterImage; }

inline int player_image(const Episode& episode) {
    const Player& player = episode.player;
    const int stride = episode.clock / 5 % 2;
    int pose = player.vx == 0 ? kStand : kWalk + stride;
    if (player.charge != 0) pose = kDuck;
    if (player.vy != 0) pose = kJump;
    if (player.climbing) pose = kClimb + stride;
    return kFirstPlayerImage + episode.level.looks.player * kPoses + pose;
}

inline int monster_image(const Monster& monster, int clock) {
    if (monster.kind == kWalker) return kFirstMonsterImage + 2 * (2 + monster.look) + clock / 5 % 2;
    return kFirstMonsterImage + 2 * (monster.kind == kFlyer) + clock % 2;
}

inline int background_image(const Episode& episode) { return kFirstBackgroundImage + episode.level.looks.background; }

}  // namespace coinrun
