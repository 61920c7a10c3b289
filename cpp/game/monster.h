// Monsters ignore the player, so their places depend on the level and the clock alone.
#pragma once

#include <algorithm>
#include <cmath>

#include "game/player.h"

namespace coinrun {

class Monster {
  public:
    float x, y;
    float speed = 0.01f;  // a saw keeps it without moving
    MonsterKind kind;
    uint8_t look;

    explicit Monster(const MonsterStart& start)
        : x(float(start.cell.x)), y(float(start.cell.y)), kind(start.kind), look(uint8_t(start.look)) {
        trail_.fill(x);
    }

    void move(const Tiles& tiles, int clock) {
        if (kind == kSaw) return;
        const int column = int(x), row = int(y);
        float heading = float((speed > 0) - (speed < 0));
        if (tiles.solid(column, row)) heading = 1;
        if (tiles.solid(column + 1, row)) heading = -1;
        if (kind == kWalker) {
            if (!tiles.solid(column, row - 1)) heading = 1;
            if (!tiles.solid(column + 1, row - 1)) heading = -1;
        }
        speed = std::clamp(0.1f * heading + (1 - 0.1f) * speed, -0.15f, 0.15f);
        x += speed;
        trail_[unsigned(clock) % kMemory] = x;
    }

    // Where it was at a clock less than 16 steps ago; before the episode, that is its start.
    float x_at(int clock) const { return trail_[unsigned(clock) % kMemory]; }

  private:
    static constexpr unsigned kMemory = 16;
    std::array<float, kMemory> trail_;
};

inline bool catches(float monster_x, float monster_y, const Player& player) {
    return double(std::abs(monster_x - player.x)) + double(std::abs(monster_y - player.y)) < 1;
}

}  // namespace coinrun
