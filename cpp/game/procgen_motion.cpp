// Trajectories must match Procgen 0.10.7 bit for bit, so every choice of float or double here is deliberate.
#include "game/procgen_motion.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "game/player.h"

namespace coinrun::procgen {
namespace {

constexpr int kMoves = 9;  // the later actions do nothing
constexpr float kGravity = 0.2f, kGroundGrip = 0.2f, kAirGrip = kGroundGrip * 0.15f;
constexpr float kMargin = 0.001f;
constexpr int kDeepestNudge = 5;

enum Axis { kAcross, kUp };

// The cells under a body's corners, as a set with a bit for each tile code.
unsigned tiles_under(const Tiles& tiles, const Body& body, float half_height) {
    const float reach_x = kHalf * 0.98f, reach_y = half_height * 0.98f;
    const int left = rounded_down(body.x - reach_x), right = rounded_down(body.x + reach_x);
    const int bottom = rounded_down(body.y - reach_y), top = rounded_down(body.y + reach_y);
    return 1u << tiles.at(left, bottom) | 1u << tiles.at(right, bottom) | 1u << tiles.at(left, top) |
           1u << tiles.at(right, top);
}

constexpr unsigned kSolidTiles = 1u << kEarth | 1u << kSurface;

class Step {
  public:
    Step(Bodies& bodies, const Level& level, int action)
        : bodies_(bodies),
          player_(bodies.player),
          level_(level),
          dx_(action < kMoves ? action / 3 - 1 : 0),
          dy_(action < kMoves ? action % 3 - 1 : 0),
          start_y_(player_.y) {}

    void run() {
        ++bodies_.clock;
        accelerate();
        for (auto walker = bodies_.walkers.rbegin(); walker != bodies_.walkers.rend(); ++walker) {
            move(*walker, faster_axis(*walker));
            walker->trail[bodies_.clock % kPuffFrames] = walker->x;
        }
        move(player_, dy_ != 0 ? kUp : dx_ != 0 ? kAcross : faster_axis(player_));
    }

  private:
    void accelerate() {
        player_.pushing = dx_ != 0;
        if (player_.pushing) player_.facing_left = dx_ < 0;
        player_.supported = is_supported(player_, level_.tiles);
        player_.on_crate = false;
        if (dy_ == 1 && !player_.supported) dy_ = 0;

        const float grip = player_.supported ? kGroundGrip : kAirGrip, pull = grip * kTopSpeed;
        player_.vx = (1 - grip) * player_.vx + pull * float(dx_);
        if (std::abs(player_.vx) < pull) player_.vx = 0;

        if (dy_ == 1) {
            player_.vy = kJumpSpeed;
        } else {
            if (player_.supported) player_.vy = float(player_.vy + 0.2 * dy_);
            player_.vy = std::max(player_.vy - kGravity, -kJumpSpeed);
        }
    }

    Axis faster_axis(const Body& body) const {
        const float across = std::abs(body.vx), up = std::abs(body.vy);
        if (across != up) return across > up ? kAcross : kUp;
        if (across == 0) return kUp;  // both nudges are then the same
        return tie_breaker(level_, bodies_.clock) % 2 == 0 ? kAcross : kUp;
    }

    template <typename Mover>
    void move(Mover& body, Axis first) {
        const int rounds = std::max(4, int(4 * std::sqrt(double(body.vx * body.vx + body.vy * body.vy))));
        const auto share = float(1.0 / rounds);
        int free_across = 0, free_up = 0;
        for (int round = 0; round < rounds; ++round) {
            bool stopped_up = first == kUp && nudge_up(body, body.vy * share);
            const bool stopped_across = nudge_across(body, body.vx * share);
            if (first != kUp) stopped_up = nudge_up(body, body.vy * share);
            free_across += !stopped_across;
            free_up += !stopped_up;
            if (stopped_across && stopped_up) break;
        }
        body.vx *= float(free_across) / float(rounds);
        body.vy *= float(free_up) / float(rounds);
    }

    // Each kind of nudge returns whether it was stopped.
    template <typename Mover>
    bool nudge_across(Mover& body, float distance) {
        return distance == 0 ? nudge_up(body, 0) : slide(body, kAcross, distance);
    }

    template <typename Mover>
    bool nudge_up(Mover& body, float distance, int depth = 0) {
        bool stopped = slide(body, kUp, distance);
        if (player_.vy >= 0 || dy_ < 0) return stopped;
        const float apart = kHalf + (std::is_same_v<Mover, Player> ? kPlayerHalfHeight : kHalf);
        for (auto crate = level_.crates.rbegin(); crate != level_.crates.rend(); ++crate) {
            if (!catches(*crate, body, apart)) continue;
            stopped = player_.on_crate = true;
            const double side = (body.y > crate->y) - (body.y < crate->y);
            if (depth < kDeepestNudge) nudge_up(body, float(crate->y + side * apart - body.y), depth + 1);
            body.vy = 0;
        }
        return stopped;
    }

    // It asks whether the player is falling on to the crate, whichever body is moving.
    bool catches(const Thing& crate, const Body& body, float apart) const {
        const bool overlaps = std::abs(body.x - crate.x) < 1 - kMargin && std::abs(body.y - crate.y) < apart - kMargin;
        return overlaps && player_.vy < 0 && start_y_ >= crate.y + kHalf + kPlayerHalfHeight;
    }

    bool slide(Player& player, Axis axis, float distance) const {
        float& place = axis == kAcross ? player.x : player.y;
        place += distance;
        if (!(tiles_under(level_.tiles, player, kPlayerHalfHeight) & kSolidTiles)) return false;
        const float half = axis == kAcross ? kHalf : kPlayerHalfHeight;
        place = distance > 0 ? std::floor(place + half) - half : std::ceil(place - half) + half;
        return true;
    }

    bool slide(Walker& walker, Axis axis, float distance) const {
        float& place = axis == kAcross ? walker.x : walker.y;
        place += distance;
        const unsigned met = tiles_under(level_.tiles, walker, kHalf);
        if (!(met & (kSolidTiles | 1u << kFence))) return false;
        (axis == kAcross ? walker.vx : walker.vy) *= -1;
        const float front = distance < 0 ? place - kHalf : place + kHalf;
        place += 2 * ((distance < 0 ? std::ceil(front) : std::floor(front)) - front);
        return met & 1u << kEarth;
    }

    Bodies& bodies_;
    Player& player_;
    const Level& level_;
    const int dx_;
    int dy_;
    const float start_y_;
};

Contact contact_of(const Bodies& bodies, const Level& level) {
    const Player& player = bodies.player;
    const auto kills = [&](const auto& monster) {
        return std::abs(player.x - monster.x) < 1 && std::abs(player.y - monster.y) < kHalf + kPlayerHalfHeight;
    };
    Contact contact;
    contact.monster = std::any_of(level.saws.begin(), level.saws.end(), kills) ||
                      std::any_of(bodies.walkers.begin(), bodies.walkers.end(), kills);
    const float reach_x = kHalf - kMargin, reach_y = kPlayerHalfHeight - kMargin;
    for (int x = int(player.x - reach_x); x <= int(player.x + reach_x); ++x) {
        for (int y = int(player.y - reach_y); y <= int(player.y + reach_y); ++y) {
            const Tile tile = level.tiles.at(x, y);
            contact.lava |= is_lava(tile);
            contact.coin |= tile == kCoin;
            contact.ghost_coin |= tile == kGhostCoin;
        }
    }
    return contact;
}

// Bounds on where the centre of a falling player can be, and the columns that its body can reach.
class Fall {
  public:
    Fall(const Player& player, const Level& level)
        : level_(level),
          y_(player.y),
          vy_(player.vy),
          left_(player.x),
          right_(player.x),
          least_vx_(player.vx),
          most_vx_(player.vx),
          first_(rounded_down(player.x)),
          last_(first_) {}

    bool is_fatal() {
        while (vy_ < 0) {
            const int top = rounded_down(y_ + kPlayerHalfHeight);
            vy_ = std::max(vy_ - kGravity, -kJumpSpeed);
            y_ += vy_;
            const int bottom = rounded_down(y_ - kPlayerHalfHeight - kSlack);
            spread(bottom, top);
            if (!drop(bottom, top)) return false;
            if (is_in_lava() || is_on_saws()) return true;
        }
        return false;
    }

  private:
    static constexpr float kSlack = 0.002f;  // far above the rounding of a whole fall
    static constexpr float kReach = kHalf * 0.98f;

    bool is_wall(int column, int bottom, int top) const {
        for (int row = bottom; row <= top; ++row)
            if (!level_.tiles.solid(column, row)) return false;
        return true;
    }

    void spread(int bottom, int top) {
        const float pull = kAirGrip * kTopSpeed;
        least_vx_ = (1 - kAirGrip) * least_vx_ - pull;
        most_vx_ = (1 - kAirGrip) * most_vx_ + pull;
        if (least_vx_ < pull + kSlack) least_vx_ = std::min(least_vx_, 0.f);  // a slow player stops
        if (most_vx_ > -pull - kSlack) most_vx_ = std::max(most_vx_, 0.f);
        const float leftmost = left_ + std::min(least_vx_, 0.f) - kReach - kSlack;
        const float rightmost = right_ + std::max(most_vx_, 0.f) + kReach + kSlack;
        while (leftmost < float(first_) && !is_wall(first_ - 1, bottom, top)) --first_;
        while (rightmost >= float(last_ + 1) && !is_wall(last_ + 1, bottom, top)) ++last_;
        left_ += least_vx_;
        right_ += most_vx_;
        if (leftmost < float(first_)) {  // a wall slows the player, and puts it back against itself
            left_ = float(first_) + kReach;
            right_ = std::max(right_, float(first_) + kHalf);
            most_vx_ = std::max(most_vx_, 0.f);
        }
        if (rightmost >= float(last_ + 1)) {
            right_ = float(last_ + 1) - kReach;
            left_ = std::min(left_, float(last_ + 1) - kHalf);
            least_vx_ = std::min(least_vx_, 0.f);
        }
    }

    // Returns whether every way of steering ends the step at one height, with no coin.
    bool drop(int bottom, int top) {
        for (const Thing& crate : level_.crates)
            if (crate.x > left_ - 2 && crate.x < right_ + 2 && std::abs(crate.y - y_) < 3) return false;
        for (int row = top; row >= bottom; --row) {
            int solid = 0;
            for (int column = first_; column <= last_; ++column) solid += level_.tiles.solid(column, row);
            if (std::abs(level_.coin.y - row) <= 1 && level_.coin.x >= first_ - 1 && level_.coin.x <= last_ + 1)
                return false;
            if (solid == 0) continue;
            const float standing = float(row + 1) + kPlayerHalfHeight;
            if (solid <= last_ - first_ || row == top || y_ > standing - 0.02f) return false;  // it may not yet land
            y_ = standing;
            vy_ = 0;
            break;
        }
        return true;
    }

    bool is_in_lava() const {
        const int row = int(y_ - kPlayerHalfHeight + 0.02f);
        for (int column = int(left_); column <= int(right_); ++column)
            if (!is_lava(level_.tiles.at(column, row))) return false;
        return true;
    }

    bool is_on_saws() const {
        for (float x = left_, before = -1; x != before;) {
            before = x;
            for (const Thing& saw : level_.saws)
                if (std::abs(saw.y - y_) < kHalf + kPlayerHalfHeight - kSlack && saw.x - 1 + kSlack <= x)
                    x = std::max(x, saw.x + 1 - kSlack);
            if (x > right_) return true;
        }
        return false;
    }

    const Level& level_;
    float y_, vy_, left_, right_, least_vx_, most_vx_;
    int first_, last_;
};

}  // namespace

bool falls_to_death(const Player& player, const Level& level) { return Fall(player, level).is_fatal(); }

Bodies starting_bodies(const Level& level) {
    Bodies bodies;
    bodies.player.x = float(level.spawn.x) + kHalf;
    bodies.player.y = float(level.spawn.y) + kPlayerHalfHeight;
    for (const Thing& thing : level.things) {
        if (thing.kind != kWalker) continue;
        Walker walker{{thing.x, thing.y, thing.heads_right ? kWalkerSpeed : -kWalkerSpeed, 0}, thing.look, {}};
        walker.trail.fill(thing.x);
        bodies.walkers.push_back(walker);
    }
    return bodies;
}

bool is_supported(const Player& player, const Tiles& tiles) {
    const int row = rounded_down(float(player.y - (kPlayerHalfHeight + 0.01)));
    const auto stands_at = [&](double offset) { return tiles.solid(rounded_down(float(player.x + offset)), row); };
    return player.vy == 0 && (player.on_crate || stands_at(0.01 - kHalf) || stands_at(kHalf - 0.01));
}

Contact advance(Bodies& bodies, const Level& level, int action) {
    Step(bodies, level, action).run();
    return contact_of(bodies, level);
}

}  // namespace coinrun::procgen
