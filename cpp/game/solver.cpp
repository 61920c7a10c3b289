// The solver for the games of 2018, which searches from coin to coin.
#include "game/solver.h"

#include <memory>

#include "game/full_search.h"

namespace coinrun {
namespace {

// Where the monsters are at each clock, worked out as far as the search has looked.
class Timetable {
  public:
    explicit Timetable(const Episode& start)
        : tiles_(start.level.tiles), monsters_(start.monsters), first_clock_(start.clock + 1), known_(start.clock) {}

    bool caught(const Player& player, int clock) {
        const float* places = places_at(clock);
        for (size_t i = 0; i < monsters_.size(); ++i)
            if (catches(places[i], monsters_[i].y, player)) return true;
        return false;
    }

    // Each monster catches along one stretch, so this goes from stretch to stretch.
    bool caught_all_along(const Fall& fall, int clock) {
        constexpr float kMargin = 0.001f;  // far above any rounding
        const float* places = places_at(clock);
        for (float x = fall.left, before = -1; x != before;) {
            before = x;
            for (size_t i = 0; i < monsters_.size(); ++i) {
                const float reach = 1 - kMargin - std::abs(monsters_[i].y - fall.y);
                if (places[i] - reach <= x) x = std::max(x, reach > 0 ? places[i] + reach : x);
            }
            if (x > fall.right) return true;
        }
        return false;
    }

  private:
    const float* places_at(int clock) {
        while (known_ < clock) {
            ++known_;
            for (Monster& monster : monsters_) {
                monster.move(tiles_, known_);
                places_.push_back(monster.x);
            }
        }
        return places_.data() + size_t(clock - first_clock_) * monsters_.size();
    }

    const Tiles& tiles_;
    std::vector<Monster> monsters_;
    std::vector<float> places_;
    const int first_clock_;
    int known_;
};

// The moves from where an episode stands to its next coin.
class Moves {
  public:
    struct Position {
        Player player;
        int clock;
    };
    static constexpr int kActions = coinrun::kActions;

    Moves(const Episode& from, Timetable& timetable) : from_(from), timetable_(timetable) {}

    Place place(const Position& position) const {
        const Player& player = position.player;
        const unsigned pose = player.climbing << 2 | (player.charge > 0) << 1 | (player.charge < 0);
        return {player.x, player.y, player.vx, player.vy, position.clock, pose};
    }

    bool minds_the_clock() const { return minds_the_clock_; }

    Event play(Position& position, int action) {
        bool dies = timetable_.caught(position.player, ++position.clock), has_coin = false;
        for (const Cell cell : move_player(position.player, from_.game, from_.level.tiles, action)) {
            const Tile tile = from_.level.tiles.at(cell.x, cell.y);
            dies |= is_lava(tile);
            has_coin |= tile == kCoin;
        }
        if (dies) return has_coin ? Event::kFatalCoin : Event::kDeath;
        return has_coin ? Event::kCoin : Event::kNothing;
    }

    // A long fall can be steered in millions of ways, which this spares the search from trying.
    bool is_doomed(const Position& position) {
        if (position.player.vy >= 0 || position.player.climbing) return false;
        const Tiles& tiles = from_.level.tiles;
        Fall fall(position.player);
        Fall::State state = Fall::State::kFalling;
        for (int clock = position.clock + 1; !fall.is_near(tiles, kCoin); ++clock) {
            if (timetable_.caught_all_along(fall, clock)) return true;
            if (state == Fall::State::kLanded) break;
            state = fall.step(tiles);
            if (state == Fall::State::kBurnt) return true;
            if (state == Fall::State::kUnknown) break;
        }
        return false;
    }

    // Later legs cannot undo this one, so it must not end in a monster's path.
    bool may_stop_at(const Position& end) {
        constexpr int kLookAhead = 12;
        if (from_.coins_left == 1) return true;
        for (int action = 0; action < kActions; ++action) {
            Position position = end;
            int steps = 0;
            while (steps < kLookAhead && !is_fatal(play(position, action))) ++steps;
            if (steps == kLookAhead) return true;
        }
        return false;
    }

  private:
    static bool is_fatal(Event event) { return event == Event::kDeath || event == Event::kFatalCoin; }

    const Episode& from_;
    Timetable& timetable_;
    const bool minds_the_clock_ = std::any_of(from_.monsters.begin(), from_.monsters.end(),
                                              [](const Monster& monster) { return monster.kind != kSaw; });
};

Plan plan_for(const Episode& from, int time_limit, int distance_cost) {
    Plan plan{time_limit, !from.monsters.empty(), {}, distance_cost};
    // A maze is small enough to search by length alone, which gives its shortest path.
    if (from.game != Game::kMaze) plan.distances = distances_to_coins(from.level.tiles);
    return plan;
}

void play_out(Episode& episode, int time_limit, const Actions& actions) {
    Rules rules;
    rules.time_limit = time_limit;
    for (const uint8_t action : actions) episode.step(rules, action);
}

Actions coin_by_coin(const Episode& start, int time_limit, int& budget, int distance_cost) {
    Timetable timetable(start);
    Episode episode = start;
    Actions actions;
    while (episode.ending == Ending::kNone && episode.coins_left > 0) {
        Moves moves(episode, timetable);
        const Plan plan = plan_for(episode, time_limit, distance_cost);
        const Actions leg = quick_search(moves, plan, {episode.player, episode.clock}, budget);
        if (leg.empty()) break;
        play_out(episode, time_limit, leg);
        actions.insert(actions.end(), leg.begin(), leg.end());
    }
    if (episode.ending != Ending::kCoin) actions.clear();
    return actions;
}

// It calls itself for each coin, so what is large is kept off the stack.
Solution every_leg(const Episode& from, Timetable& timetable, int time_limit, int& budget) {
    constexpr int kCostOfALeg = 100;  // in positions: its plan takes about as long
    if (from.ending == Ending::kCoin) return {Verdict::kWon, {}};
    if (from.ending != Ending::kNone || from.coins_left == 0) return {Verdict::kNoWay, {}};
    budget -= kCostOfALeg;
    Moves moves(from, timetable);
    const auto search =
        std::make_unique<FullSearch<Moves>>(moves, plan_for(from, time_limit, kDistanceCosts[0]), Reach(from));
    return search->from({from.player, from.clock}, budget, [&](const Actions& leg) {
        const auto after = std::make_unique<Episode>(from);
        play_out(*after, time_limit, leg);
        Solution rest = every_leg(*after, timetable, time_limit, budget);
        if (rest.verdict == Verdict::kWon) rest.actions.insert(rest.actions.begin(), leg.begin(), leg.end());
        return rest;
    });
}

}  // namespace

Actions solve_quickly(const Episode& start, int time_limit, int& budget) {
    return first_of_attempts(
        budget, [&](int& share, int distance_cost) { return coin_by_coin(start, time_limit, share, distance_cost); });
}

Solution solve_fully(const Episode& start, int time_limit, int& budget) {
    Timetable timetable(start);
    return every_leg(start, timetable, time_limit, budget);
}

}  // namespace coinrun
