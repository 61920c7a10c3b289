// The solver for Procgen's coinrun, where the player and the walkers can disturb each other through crates.
#include <deque>

#include "game/full_search.h"

namespace coinrun {
namespace {

using procgen::Walker;

class Moves {
  public:
    struct Position {
        procgen::Player player;
        int clock, company;
        const std::vector<Walker>* walkers;
    };
    static constexpr int kActions = 9;  // the others do nothing

    explicit Moves(const procgen::Episode& episode) : episode_(episode) {}

    Position start() const { return {episode_.bodies.player, episode_.clock, 0, &episode_.bodies.walkers}; }

    Place place(const Position& position) const {
        const procgen::Player& player = position.player;
        const bool can_jump = is_supported(player, episode_.level.tiles);
        const float left = player.x - procgen::kHalf, bottom = player.y - procgen::kPlayerHalfHeight;
        return {left, bottom, player.vx, player.vy, position.clock, can_jump, position.company};
    }

    bool minds_the_clock() const { return true; }  // which also breaks ties in the physics

    Event play(Position& position, int action) {
        bodies_.clock = position.clock;
        bodies_.player = position.player;
        bodies_.walkers = *position.walkers;
        const procgen::Contact contact = advance(bodies_, episode_.level, action);
        const int company = kept_walkers();
        position = {bodies_.player, bodies_.clock, company, &by_clock_[bodies_.clock - 1][company]};
        if (contact.coin) return Event::kCoin;
        return contact.monster || contact.lava ? Event::kDeath : Event::kNothing;
    }

    bool is_doomed(const Position& position) const { return falls_to_death(position.player, episode_.level); }
    bool may_stop_at(const Position&) const { return true; }

  private:
    // At one clock the walkers are nearly always in the same places, so positions share them. Returns their index.
    int kept_walkers() {
        const auto alike = [](const Walker& one, const Walker& other) {
            return one.x == other.x && one.vx == other.vx;
        };
        if (int(by_clock_.size()) < bodies_.clock) by_clock_.resize(bodies_.clock);
        std::deque<std::vector<Walker>>& known = by_clock_[bodies_.clock - 1];
        for (size_t index = 0; index < known.size(); ++index)
            if (std::equal(known[index].begin(), known[index].end(), bodies_.walkers.begin(), alike)) return int(index);
        known.push_back(bodies_.walkers);
        return int(known.size()) - 1;
    }

    const procgen::Episode& episode_;
    procgen::Bodies bodies_;
    std::deque<std::deque<std::vector<Walker>>> by_clock_;
};

Plan plan_for(const procgen::Episode& start, int time_limit, int distance_cost) {
    return {time_limit, !start.bodies.walkers.empty(), distances_to_coins(start.level.tiles), distance_cost};
}

}  // namespace

Actions solve_quickly(const procgen::Episode& start, int time_limit, int& budget) {
    Moves moves(start);
    return first_of_attempts(budget, [&](int& share, int distance_cost) {
        return quick_search(moves, plan_for(start, time_limit, distance_cost), moves.start(), share);
    });
}

Solution solve_fully(const procgen::Episode& start, int time_limit, int& budget) {
    Moves moves(start);
    FullSearch<Moves> search(moves, plan_for(start, time_limit, kDistanceCosts[0]), Reach(start));
    return search.from(moves.start(), budget, [](const Actions& actions) { return Solution{Verdict::kWon, actions}; });
}

}  // namespace coinrun
