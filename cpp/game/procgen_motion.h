// How bodies move in Procgen's coinrun. Nothing here changes the level, so the solver can try moves cheaply.
#pragma once

#include "levels/procgen.h"

namespace coinrun::procgen {

// Every body is one cell wide, and all but the player one cell high.
constexpr float kHalf = 0.5f, kPlayerHalfHeight = 0.5787f;
constexpr float kWalkerSpeed = 0.15f;
constexpr int kPuffFrames = 9;

struct Body {
    float x, y;  // its centre
    float vx, vy;
};

struct Player : Body {
    bool facing_left = false;
    bool on_crate = false;                    // a walker that passes through a crate can set this too, from afar
    bool supported = false, pushing = false;  // in the last step, for the picture
};

struct Walker : Body {
    uint8_t look;
    std::array<float, kPuffFrames> trail;  // its x after each recent step, by the clock modulo kPuffFrames
};

// All that a step changes.
struct Bodies {
    int clock = 0;
    Player player{};
    std::vector<Walker> walkers;  // in order of creation
};

// What the player touches at the end of a step.
struct Contact {
    bool monster = false, lava = false, coin = false, ghost_coin = false;
};

Bodies starting_bodies(const Level& level);
bool is_supported(const Player& player, const Tiles& tiles);
Contact advance(Bodies& bodies, const Level& level, int action);

// Whether the player is sure to fall into lava or on to saws, however it steers.
bool falls_to_death(const Player& player, const Level& level);

}  // namespace coinrun::procgen
