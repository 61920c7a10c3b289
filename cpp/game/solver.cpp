// A best-first search from coin to coin, over the game's own moves, so that what it finds is exact.
#include "game/solver.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_set>

namespace coinrun {
namespace {

// Where the monsters are at each clock, worked out as far as the search has looked.
class Timetable {
  public:
    explicit Timetable(const Episode& start) : tiles_(start.level.tiles), monsters_(start.monsters) {}

    bool caught(const Player& player, int clock) {
        while (known_ < clock) {
            ++known_;
            for (Monster& monster : monsters_) {
                monster.move(tiles_, known_);
                places_.push_back(monster.x);
            }
        }
        const size_t first = size_t(clock - 1) * monsters_.size();
        for (size_t i = 0; i < monsters_.size(); ++i)
            if (catches(places_[first + i], monsters_[i].y, player)) return true;
        return false;
    }

  private:
    const Tiles& tiles_;
    std::vector<Monster> monsters_;
    std::vector<float> places_;
    int known_ = 0;
};

constexpr int kCells = kWorld * kWorld;

int cell_index(const Player& player) {
    return std::clamp(int(player.y + 0.5f), 0, kWorld - 1) * kWorld + std::clamp(int(player.x + 0.5f), 0, kWorld - 1);
}

// For each cell, how many cells away the nearest coin is for something that can fly.
std::vector<int> distances_to_coins(const Tiles& tiles) {
    constexpr int kFar = 400;
    std::vector<int> distances(kCells, kFar);
    std::queue<Cell> frontier;
    const auto reach = [&](int x, int y, int distance) {
        if (tiles.solid(x, y) || distances[y * kWorld + x] <= distance) return;
        distances[y * kWorld + x] = distance;
        frontier.push({x, y});
    };
    for (int y = 0; y < kWorld; ++y)
        for (int x = 0; x < kWorld; ++x)
            if (tiles.at(x, y) == kCoin) reach(x, y, 0);
    for (; !frontier.empty(); frontier.pop()) {
        const auto [x, y] = frontier.front();
        const int next = distances[y * kWorld + x] + 1;
        for (const Cell step : {Cell{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) reach(x + step.x, y + step.y, next);
    }
    return distances;
}

// One search: from where an episode stands to its next coin.
class Leg {
  public:
    Leg(const Episode& from, Timetable& timetable, int time_limit, int distance_cost)
        : from_(from), timetable_(timetable), time_limit_(time_limit), distance_cost_(distance_cost) {
        // A maze is small enough to search by length alone, which gives its shortest path.
        if (from.game != Game::kMaze) distances_ = distances_to_coins(from.level.tiles);
    }

    std::vector<uint8_t> search(int& budget) {
        add({from_.player, from_.clock, -1, 0});
        while (budget > 0 && !open_.empty()) {
            const int parent = open_.top().second;
            open_.pop();
            if (nodes_[parent].clock >= time_limit_ || !seen_.insert(key(nodes_[parent])).second) continue;
            --budget;
            crowds_[cell_index(nodes_[parent].player)] += kCrowdCost;
            for (uint8_t action = 0; action < kActions; ++action) {
                Node node{nodes_[parent].player, nodes_[parent].clock, parent, action};
                const Event event = play(node, action);
                if (event == Event::kCoin && (from_.coins_left == 1 || can_survive(node))) return actions_to(node);
                if (event == Event::kNothing) add(node);
            }
        }
        return {};
    }

  private:
    struct Node {
        Player player;
        int clock;
        int parent;
        uint8_t action;
    };
    enum class Event { kNothing, kCoin, kDeath };
    using Entry = std::pair<int, int>;  // cost, node

    static constexpr int kStepCost = 32, kCrowdCost = 16;
    static constexpr float kMomentum = 3;  // steps
    static constexpr int kLookAhead = 12;

    Event play(Node& node, int action) {
        if (timetable_.caught(node.player, ++node.clock)) return Event::kDeath;
        Event event = Event::kNothing;
        for (const Cell cell : move_player(node.player, from_.game, from_.level.tiles, action)) {
            const Tile tile = from_.level.tiles.at(cell.x, cell.y);
            if (is_lava(tile)) return Event::kDeath;
            if (tile == kCoin) event = Event::kCoin;
        }
        return event;
    }

    // Later legs cannot undo this one, so it must not end in a monster's path.
    bool can_survive(const Node& start) {
        for (int action = 0; action < kActions; ++action) {
            Node node = start;
            int steps = 0;
            while (steps < kLookAhead && play(node, action) != Event::kDeath) ++steps;
            if (steps == kLookAhead) return true;
        }
        return false;
    }

    // Positions with the same key count as one. The clock is part of it so that the player can wait for a monster.
    uint64_t key(const Node& node) const {
        const Player& player = node.player;
        const int period = from_.monsters.empty() ? 0 : node.clock / 8;
        uint64_t bits = uint64_t(period) << 3 | player.climbing << 2 | (player.charge > 0) << 1 | (player.charge < 0);
        for (const float part : {player.x * 3, player.y * 3, (player.vx + 1) * 8, (player.vy + 2) * 5})
            bits = bits << 8 | uint8_t(int(part + 0.5f));
        return bits;
    }

    // In cells, with credit for a head start and for speed in the right direction.
    float distance_left(const Player& player) const {
        const int cell = cell_index(player), here = distances_[cell];
        const bool right = cell + 1 < kCells && distances_[cell + 1] < here,
                   left = cell > 0 && distances_[cell - 1] < here;
        const float ahead = player.x - float(cell % kWorld) + kMomentum * player.vx;
        return float(here) - float(right - left) * ahead;
    }

    void add(const Node& node) {
        if (seen_.count(key(node))) return;
        int cost = node.clock * kStepCost;
        // Crowded cells grow dearer, which drives the search out of places that only look close to a coin.
        if (!distances_.empty())
            cost += int(distance_left(node.player) * float(distance_cost_)) + crowds_[cell_index(node.player)];
        open_.push({cost, int(nodes_.size())});
        nodes_.push_back(node);
    }

    std::vector<uint8_t> actions_to(Node node) const {
        std::vector<uint8_t> actions;
        for (; node.parent >= 0; node = nodes_[node.parent]) actions.push_back(node.action);
        std::reverse(actions.begin(), actions.end());
        return actions;
    }

    const Episode& from_;
    Timetable& timetable_;
    const int time_limit_, distance_cost_;
    std::vector<int> distances_;
    std::vector<int> crowds_ = std::vector<int>(kCells);
    std::vector<Node> nodes_;
    std::unordered_set<uint64_t> seen_;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open_;
};

std::vector<uint8_t> coin_by_coin(const Episode& start, int time_limit, int budget, int distance_cost) {
    Rules rules;
    rules.time_limit = time_limit;
    Timetable timetable(start);
    Episode episode = start;
    std::vector<uint8_t> actions;
    while (episode.ending == Ending::kNone && episode.coins_left > 0) {
        const std::vector<uint8_t> leg = Leg(episode, timetable, time_limit, distance_cost).search(budget);
        if (leg.empty()) break;
        for (const uint8_t action : leg) episode.step(rules, action);
        actions.insert(actions.end(), leg.begin(), leg.end());
    }
    if (episode.ending != Ending::kCoin) actions.clear();
    return actions;
}

}  // namespace

std::vector<uint8_t> solve(const Episode& start, int time_limit, int budget) {
    // A leg can end where no other leads on. A search that is more or less greedy takes another way.
    constexpr int kDistanceCosts[] = {96, 160, 64, 320}, kAttempts = 4;
    for (const int distance_cost : kDistanceCosts) {
        std::vector<uint8_t> actions = coin_by_coin(start, time_limit, budget / kAttempts, distance_cost);
        if (!actions.empty()) return actions;
    }
    return {};
}

}  // namespace coinrun
