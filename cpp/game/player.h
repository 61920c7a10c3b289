// How the player moves. Nothing here changes the level, so the solver can try moves cheaply.
#pragma once

#include "levels/level.h"

namespace coinrun {

constexpr int kActions = traits(Game::kStandard).actions;
constexpr float kTopSpeed = 0.5f, kJumpSpeed = 1.5f;

struct Player {
    float x = 0, y = 0, vx = 0, vy = 0;
    float charge = 0;  // of the jump; slightly negative while ducking
    bool climbing = false, facing_left = false;
};

// The cells that the player touched in one step. A cell may appear twice.
class Touched {
  public:
    void add(Cell cell) { cells_[count_++] = cell; }
    const Cell* begin() const { return cells_; }
    const Cell* end() const { return cells_ + count_; }

  private:
    Cell cells_[8];
    int count_ = 0;
};

Touched move_player(Player& player, Game game, const Tiles& tiles, int action);

// Bounds on where a falling player can be, however it steers. They are worked out with the same operations as its
// moves, which keep their order, so they hold to the last bit.
class Fall {
  public:
    enum class State { kFalling, kLanded, kBurnt, kUnknown };  // unknown, once steering may make a difference in kind

    explicit Fall(const Player& player) : y(player.y), left(player.x), right(player.x), vy_(player.vy) {
        least_vx_ = most_vx_ = player.vx;
    }

    State step(const Tiles& tiles);                     // while it is falling
    bool is_near(const Tiles& tiles, Tile tile) const;  // whether the next step might touch one

    float y, left, right;

  private:
    State half_step(const Tiles& tiles);

    float vy_, least_vx_, most_vx_;
};

}  // namespace coinrun
