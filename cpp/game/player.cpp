// Trajectories must match the 2018 release bit for bit, so every choice of float or double here is deliberate.
#include "game/player.h"

#include <algorithm>
#include <cmath>

namespace coinrun {
namespace {

struct Push {
    int dx, dy;
};

constexpr Push kPushes[kActions] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {1, 1}, {-1, 1}, {0, -1}};

constexpr float kGravity = 0.2f;
constexpr float kChargeRate = 0.375f;
constexpr float kClimbSpeed = 0.4f;
// The share of the wanted velocity that is mixed in at each step.
constexpr float kLadderGrip = 0.4f, kGroundGrip = 0.2f, kAirGrip = 0.15f * kGroundGrip;

float limited(float value, float limit) { return std::clamp(value, -limit, limit); }

class PlatformerStep {
  public:
    PlatformerStep(Player& player, const Tiles& tiles, Push push) : player_(player), tiles_(tiles), push_(push) {}

    void run(Touched& touched) {
        accelerate();
        half_move(touched);
        if (player_.vx != 0 || player_.vy != 0) half_move(touched);
        if (grounded_) {
            steer_on_ground();
        } else {
            player_.charge = 0;
            player_.vx = (1 - kAirGrip) * player_.vx + kAirGrip * float(push_.dx);
        }
        if (player_.vx != 0) player_.facing_left = player_.vx < 0;
    }

  private:
    void accelerate() {
        const int column = int(player_.x + 0.5);
        const bool at_ladder =
            tiles_.at(column, int(player_.y + 0.2)) == kLadder || tiles_.at(column, int(player_.y - 0.2)) == kLadder;
        player_.climbing = at_ladder && (player_.climbing || push_.dy != 0);

        if (player_.climbing) {
            const float pull = kLadderGrip * kTopSpeed;
            const float kept = (1 - kLadderGrip) * player_.vx;
            const float off_centre = float(column) - player_.x;
            player_.vx = limited(float(kept + pull * (push_.dx + 0.2 * off_centre)), kClimbSpeed);
            player_.vy = limited((1 - kLadderGrip) * player_.vy + pull * float(push_.dy), kClimbSpeed);
        } else if (player_.charge > 0 && player_.vy == 0 && push_.dy == 0) {
            player_.vy = kJumpSpeed;
            player_.charge = 0;
            grounded_ = true;
        } else {
            player_.vy -= kGravity;
        }
        player_.vy = limited(player_.vy, kJumpSpeed);
        player_.vx = limited(player_.vx, kTopSpeed);
    }

    // Whether either side of the player meets such a tile at this height.
    bool meets(bool (*kind)(Tile), float height) const {
        return kind(tiles_.at(int(player_.x + 0.1), int(height))) || kind(tiles_.at(int(player_.x + 0.9), int(height)));
    }

    void land(int row) {
        player_.y = float(row + 1);
        player_.vy = 0;
        grounded_ = true;
    }

    void move_vertically(float y) {
        const bool falling = player_.vy < 0;
        if (falling && meets(is_solid, y)) {
            land(int(y));
        } else if (falling && meets(is_crate, y)) {
            if (push_.dy >= 0 && int(y) != int(player_.y)) {
                land(int(y));
            } else {
                player_.y = y;
                grounded_ = false;
            }
        } else if (player_.vy > 0 && meets(is_solid, y + 1)) {
            player_.y = float(int(y));
            while (player_.y > 0 && meets(is_solid, player_.y)) player_.y -= 1;
            player_.vy = 0;
        } else {
            player_.y = y;
        }
    }

    void move_horizontally(float x) {
        const int row = int(player_.y);
        if (player_.vx < 0 && tiles_.solid(int(x), row)) {
            player_.x = float(int(x) + 1);
            player_.vx = 0;
        } else if (player_.vx > 0 && tiles_.solid(int(x) + 1, row)) {
            player_.x = float(int(x));
            player_.vx = 0;
        } else {
            player_.x = x;
        }
    }

    void half_move(Touched& touched) {
        move_vertically(player_.y + player_.vy / 2);
        const int column = int(player_.x), row = int(player_.y);  // touching lags behind the sideways move
        move_horizontally(player_.x + player_.vx / 2);
        for (const int x : {column, column + 1})
            for (const int y : {row, row + 1}) touched.add({x, y});
    }

    void steer_on_ground() {
        if (push_.dy > 0) player_.charge += kChargeRate;
        if (push_.dy < 0) player_.charge = -0.01f;
        if (push_.dy == 0 && player_.charge < 0) player_.charge = 0;
        player_.charge = limited(player_.charge, kJumpSpeed);

        const float pull = kGroundGrip * kTopSpeed;
        player_.vx = (1 - kGroundGrip) * player_.vx;
        if (player_.charge == 0) player_.vx += pull * float(push_.dx);
        if (std::abs(player_.vx) < pull) player_.vx = 0;
    }

    Player& player_;
    const Tiles& tiles_;
    const Push push_;
    bool grounded_ = false;
};

void step_in_maze(Player& player, const Tiles& tiles, Push push, Touched& touched) {
    if (!tiles.solid(int(player.x) + push.dx, int(player.y) + push.dy)) {
        player.x += float(push.dx);
        player.y += float(push.dy);
    }
    touched.add({int(player.x), int(player.y)});
}

int count_in_row(const Tiles& tiles, bool (*kind)(Tile), int first, int last, int row) {
    int count = 0;
    for (int column = first; column <= last; ++column) count += kind(tiles.at(column, row));
    return count;
}

}  // namespace

bool Fall::is_near(const Tiles& tiles, Tile tile) const {
    for (int row = int(y) - 2; row <= int(y) + 1; ++row)
        for (int column = int(left) - 1; column <= int(right) + 2; ++column)
            if (tiles.at(column, row) == tile) return true;
    return false;
}

Fall::State Fall::step(const Tiles& tiles) {
    if (is_near(tiles, kLadder)) return State::kUnknown;
    vy_ = limited(vy_ - kGravity, kJumpSpeed);
    least_vx_ = limited(least_vx_, kTopSpeed);
    most_vx_ = limited(most_vx_, kTopSpeed);
    State state = half_step(tiles);
    if (state == State::kFalling || state == State::kLanded) state = half_step(tiles);
    least_vx_ = (1 - kAirGrip) * least_vx_ - kAirGrip;
    most_vx_ = (1 - kAirGrip) * most_vx_ + kAirGrip;
    return state;
}

Fall::State Fall::half_step(const Tiles& tiles) {
    if (vy_ < 0) {
        y += vy_ / 2;
        const int first = int(left + 0.1), last = int(right + 0.9);
        if (count_in_row(tiles, is_solid, first, last, int(y)) > last - first) {
            y = float(int(y) + 1);
            vy_ = 0;
        } else if (count_in_row(tiles, is_footing, first, last, int(y))) {
            return State::kUnknown;
        }
    }
    const int row = int(y), first = int(left), last = int(std::ceil(right));
    if (count_in_row(tiles, is_lava, first, int(right), row) > int(right) - first) return State::kBurnt;
    if (count_in_row(tiles, is_solid, first, last, row)) return State::kUnknown;
    left += least_vx_ / 2;
    right += most_vx_ / 2;
    if (tiles.solid(first - 1, row) && left < float(first)) {  // a wall stops the player, who may then turn back
        left = float(first);
        right = std::max(right, left);
        most_vx_ = std::max(most_vx_, 0.f);
    }
    if (tiles.solid(last + 1, row) && right >= float(last)) {
        right = float(last);
        left = std::min(left, right);
        least_vx_ = std::min(least_vx_, 0.f);
    }
    return vy_ < 0 ? State::kFalling : State::kLanded;
}

Touched move_player(Player& player, Game game, const Tiles& tiles, int action) {
    Touched touched;
    if (game == Game::kMaze) {
        step_in_maze(player, tiles, kPushes[action], touched);
    } else {
        PlatformerStep(player, tiles, kPushes[action]).run(touched);
    }
    return touched;
}

}  // namespace coinrun
