// Best-first searches for the next coin, over a game's own moves, so that what they find is exact.
//
// `Moves` has a type `Position`, the number `kActions`, and the methods `Place place(const Position&)` and
// `Event play(Position&, int action)`.
#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_set>

#include "game/solver.h"

namespace coinrun {

// A quick search can end where no other leads on, or lose its way. One that is more or less greedy takes another way.
constexpr int kDistanceCosts[] = {96, 160, 64, 320}, kAttempts = int(std::size(kDistanceCosts));

enum class Event { kNothing, kCoin, kDeath, kFatalCoin };  // the last wins only if it is the last coin

// All of a position that bears on its future.
struct Place {
    float x, y;  // of the player's lower left corner
    float vx, vy;
    int clock;
    unsigned pose;    // three bits for whatever else decides what the player can do
    int company = 0;  // tells apart the ways in which the monsters can stand at this clock
};

struct Plan {
    int time_limit;
    bool may_wait;               // whether there are monsters to wait for
    std::vector<int> distances;  // if empty, the search is by length alone
    int distance_cost;
};

// For each cell, how many cells away the nearest coin is for something that can fly.
std::vector<int> distances_to_coins(const Tiles& tiles);

// The same for positions that are nearly alike. The clock is part of it so that the player can wait for a monster.
inline uint64_t rough_key(const Place& place, bool may_wait) {
    const int period = may_wait ? place.clock / 8 : 0;
    uint64_t bits = uint64_t(period) << 3 | place.pose;
    for (const float part : {place.x * 3, place.y * 3, (place.vx + 1) * 8, (place.vy + 2) * 5})
        bits = bits << 8 | uint8_t(int(part + 0.5f));
    return bits;
}

// Says which position to try next: the one of least cost.
class Guide {
  public:
    explicit Guide(const Plan& plan) : plan_(plan) {}

    int cost(const Place& place) const {
        const int so_far = place.clock * kStepCost;
        if (plan_.distances.empty()) return so_far;
        return so_far + int(distance_left(place) * float(plan_.distance_cost)) + crowds_[cell_index(place)];
    }

    // Crowded cells grow dearer, which drives the search out of places that only look close to a coin.
    void visit(const Place& place) { crowds_[cell_index(place)] += kCrowdCost; }

  private:
    static constexpr int kCells = kWorld * kWorld;
    static constexpr int kStepCost = 32, kCrowdCost = 16;
    static constexpr float kMomentum = 3;  // steps

    static int cell_index(const Place& place) {
        const auto nearest = [](float at) { return std::clamp(int(at + 0.5f), 0, kWorld - 1); };
        return nearest(place.y) * kWorld + nearest(place.x);
    }

    // In cells, with credit for a head start and for speed in the right direction.
    float distance_left(const Place& place) const {
        const std::vector<int>& distances = plan_.distances;
        const int cell = cell_index(place), here = distances[cell];
        const bool right = cell + 1 < kCells && distances[cell + 1] < here;
        const bool left = cell > 0 && distances[cell - 1] < here;
        const float ahead = place.x - float(cell % kWorld) + kMomentum * place.vx;
        return float(here) - float(right - left) * ahead;
    }

    const Plan& plan_;
    std::vector<int> crowds_ = std::vector<int>(kCells);
};

template <typename Position>
struct Node {
    Position position;
    int parent;
    uint8_t action;
};

template <typename Position>
Actions actions_to(Node<Position> node, const std::vector<Node<Position>>& nodes) {
    Actions actions;
    for (; node.parent >= 0; node = nodes[node.parent]) actions.push_back(node.action);
    std::reverse(actions.begin(), actions.end());
    return actions;
}

// Cheapest first.
using Queue = std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>>;  // cost, node

// Takes positions that are nearly alike for one, so it may miss a way. `Moves` also has `bool may_stop_at(Position)`.
template <typename Moves>
Actions quick_search(Moves& moves, const Plan& plan, const typename Moves::Position& start, int& budget) {
    using Step = Node<typename Moves::Position>;
    Guide guide(plan);
    std::vector<Step> nodes;
    std::unordered_set<uint64_t> seen;
    Queue open;
    const auto add = [&](const Step& node) {
        const Place place = moves.place(node.position);
        if (seen.count(rough_key(place, plan.may_wait))) return;
        open.push({guide.cost(place), int(nodes.size())});
        nodes.push_back(node);
    };

    add({start, -1, 0});
    while (budget > 0 && !open.empty()) {
        const int parent = open.top().second;
        open.pop();
        const Place place = moves.place(nodes[parent].position);
        if (place.clock >= plan.time_limit || !seen.insert(rough_key(place, plan.may_wait)).second) continue;
        --budget;
        guide.visit(place);
        for (uint8_t action = 0; action < Moves::kActions; ++action) {
            Step node{nodes[parent].position, parent, action};
            const Event event = moves.play(node.position, action);
            if (event == Event::kCoin && moves.may_stop_at(node.position)) return actions_to(node, nodes);
            if (event == Event::kNothing) add(node);
        }
    }
    return {};
}

// Calls `attempt(share, distance_cost)` with equal shares of the budget, until one returns actions.
template <typename Attempt>
Actions first_of_attempts(int& budget, Attempt attempt) {
    const int share = budget / kAttempts;
    for (const int distance_cost : kDistanceCosts) {
        int left = share;
        Actions actions = attempt(left, distance_cost);
        budget -= share - left;
        if (!actions.empty()) return actions;
    }
    return {};
}

}  // namespace coinrun
