// The solver for the games of 2018, which searches from coin to coin.
#include "game/solver.h"

#include "game/search.h"

namespace coinrun {
namespace {

// Where the monsters are at each clock, worked out as far as the search has looked.
class Timetable {
  public:
    explicit Timetable(const Episode& start)
        : tiles_(start.level.tiles), monsters_(start.monsters), first_clock_(start.clock + 1), known_(start.clock) {}

    bool caught(const Player& player, int clock) {
        while (known_ < clock) {
            ++known_;
            for (Monster& monster : monsters_) {
                monster.move(tiles_, known_);
                places_.push_back(monster.x);
            }
        }
        const size_t first = size_t(clock - first_clock_) * monsters_.size();
        for (size_t i = 0; i < monsters_.size(); ++i)
            if (catches(places_[first + i], monsters_[i].y, player)) return true;
        return false;
    }

  private:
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

    Event play(Position& position, int action) {
        if (timetable_.caught(position.player, ++position.clock)) return Event::kDeath;
        Event event = Event::kNothing;
        for (const Cell cell : move_player(position.player, from_.game, from_.level.tiles, action)) {
            const Tile tile = from_.level.tiles.at(cell.x, cell.y);
            if (is_lava(tile)) return Event::kDeath;
            if (tile == kCoin) event = Event::kCoin;
        }
        return event;
    }

    // Later legs cannot undo this one, so it must not end in a monster's path.
    bool may_stop_at(const Position& end) {
        constexpr int kLookAhead = 12;
        if (from_.coins_left == 1) return true;
        for (int action = 0; action < kActions; ++action) {
            Position position = end;
            int steps = 0;
            while (steps < kLookAhead && play(position, action) != Event::kDeath) ++steps;
            if (steps == kLookAhead) return true;
        }
        return false;
    }

  private:
    const Episode& from_;
    Timetable& timetable_;
};

std::vector<uint8_t> next_leg(const Episode& from, Timetable& timetable, int time_limit, int& budget,
                              int distance_cost) {
    Search<Moves>::Plan plan{time_limit, !from.monsters.empty(), {}, distance_cost};
    // A maze is small enough to search by length alone, which gives its shortest path.
    if (from.game != Game::kMaze) plan.distances = distances_to_coins(from.level.tiles);
    Moves moves(from, timetable);
    return Search<Moves>(moves, std::move(plan)).from({from.player, from.clock}, budget);
}

std::vector<uint8_t> coin_by_coin(const Episode& start, int time_limit, int budget, int distance_cost) {
    Rules rules;
    rules.time_limit = time_limit;
    Timetable timetable(start);
    Episode episode = start;
    std::vector<uint8_t> actions;
    while (episode.ending == Ending::kNone && episode.coins_left > 0) {
        const std::vector<uint8_t> leg = next_leg(episode, timetable, time_limit, budget, distance_cost);
        if (leg.empty()) break;
        for (const uint8_t action : leg) episode.step(rules, action);
        actions.insert(actions.end(), leg.begin(), leg.end());
    }
    if (episode.ending != Ending::kCoin) actions.clear();
    return actions;
}

}  // namespace

std::vector<uint8_t> solve(const Episode& start, int time_limit, int budget) {
    for (const int distance_cost : kDistanceCosts) {
        std::vector<uint8_t> actions = coin_by_coin(start, time_limit, budget / kAttempts, distance_cost);
        if (!actions.empty()) return actions;
    }
    return {};
}

}  // namespace coinrun
