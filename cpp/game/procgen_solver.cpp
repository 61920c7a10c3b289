// The solver for Procgen's coinrun, where the player and the walkers can disturb each other through crates.
#include <deque>

#include "game/search.h"
#include "game/solver.h"

namespace coinrun {
namespace {

using procgen::Walker;

class Moves {
  public:
    struct Position {
        procgen::Player player;
        int clock;
        const std::vector<Walker>* walkers;
    };
    static constexpr int kActions = 9;  // the others do nothing

    explicit Moves(const procgen::Episode& episode) : episode_(episode) {}

    Position start() const { return {episode_.bodies.player, episode_.clock, &episode_.bodies.walkers}; }

    Place place(const Position& position) const {
        const procgen::Player& player = position.player;
        const bool can_jump = is_supported(player, episode_.level.tiles);
        const float left = player.x - procgen::kHalf, bottom = player.y - procgen::kPlayerHalfHeight;
        return {left, bottom, player.vx, player.vy, position.clock, can_jump};
    }

    Event play(Position& position, int action) {
        bodies_.clock = position.clock;
        bodies_.player = position.player;
        bodies_.walkers = *position.walkers;
        const procgen::Contact contact = advance(bodies_, episode_.level, action);
        position = {bodies_.player, bodies_.clock, kept_walkers()};
        if (contact.coin) return Event::kCoin;
        return contact.monster || contact.lava ? Event::kDeath : Event::kNothing;
    }

    bool may_stop_at(const Position&) const { return true; }

  private:
    // At one clock the walkers are nearly always in the same places, so positions share them.
    const std::vector<Walker>* kept_walkers() {
        const auto alike = [](const Walker& one, const Walker& other) {
            return one.x == other.x && one.vx == other.vx;
        };
        if (int(by_clock_.size()) < bodies_.clock) by_clock_.resize(bodies_.clock);
        std::deque<std::vector<Walker>>& known = by_clock_[bodies_.clock - 1];
        for (const std::vector<Walker>& walkers : known)
            if (std::equal(walkers.begin(), walkers.end(), bodies_.walkers.begin(), alike)) return &walkers;
        return &known.emplace_back(bodies_.walkers);
    }

    const procgen::Episode& episode_;
    procgen::Bodies bodies_;
    std::deque<std::deque<std::vector<Walker>>> by_clock_;
};

}  // namespace

std::vector<uint8_t> solve(const procgen::Episode& start, int time_limit, int budget) {
    Moves moves(start);
    const bool may_wait = !start.bodies.walkers.empty();
    for (const int distance_cost : kDistanceCosts) {
        int share = budget / kAttempts;
        Search<Moves> search(moves, {time_limit, may_wait, distances_to_coins(start.level.tiles), distance_cost});
        std::vector<uint8_t> actions = search.from(moves.start(), share);
        if (!actions.empty()) return actions;
    }
    return {};
}

}  // namespace coinrun
