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

}  // namespace coinrun
