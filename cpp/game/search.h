// A best-first search for the next coin, over a game's own moves, so that what it finds is exact.
#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_set>

#include "levels/level.h"

namespace coinrun {

// A search can end where no other leads on, or lose its way. One that is more or less greedy takes another way.
constexpr int kDistanceCosts[] = {96, 160, 64, 320}, kAttempts = int(std::size(kDistanceCosts));

enum class Event { kNothing, kCoin, kDeath };

// What the search needs to know of a position.
struct Place {
    float x, y;  // of the player's lower left corner
    float vx, vy;
    int clock;
    unsigned pose;  // three bits for whatever else decides what the player can do
};

// For each cell, how many cells away the nearest coin is for something that can fly.
std::vector<int> distances_to_coins(const Tiles& tiles);

// `Moves` has a type `Position`, the number `kActions`, and the methods `Place place(const Position&)`,
// `Event play(Position&, int action)` and `bool may_stop_at(const Position&)`.
template <typename Moves>
class Search {
  public:
    using Position = typename Moves::Position;

    struct Plan {
        int time_limit;
        bool may_wait;               // whether there are monsters to wait for
        std::vector<int> distances;  // if empty, the search is by length alone
        int distance_cost;
    };

    Search(Moves& moves, Plan plan) : moves_(moves), plan_(std::move(plan)) {}

    std::vector<uint8_t> from(const Position& start, int& budget) {
        add({start, -1, 0});
        while (budget > 0 && !open_.empty()) {
            const int parent = open_.top().second;
            open_.pop();
            const Place place = moves_.place(nodes_[parent].position);
            if (place.clock >= plan_.time_limit || !seen_.insert(key(place)).second) continue;
            --budget;
            crowds_[cell_index(place)] += kCrowdCost;
            for (uint8_t action = 0; action < Moves::kActions; ++action) {
                Node node{nodes_[parent].position, parent, action};
                const Event event = moves_.play(node.position, action);
                if (event == Event::kCoin && moves_.may_stop_at(node.position)) return actions_to(node);
                if (event == Event::kNothing) add(node);
            }
        }
        return {};
    }

  private:
    struct Node {
        Position position;
        int parent;
        uint8_t action;
    };
    using Entry = std::pair<int, int>;  // cost, node

    static constexpr int kCells = kWorld * kWorld;
    static constexpr int kStepCost = 32, kCrowdCost = 16;
    static constexpr float kMomentum = 3;  // steps

    static int cell_index(const Place& place) {
        const auto nearest = [](float at) { return std::clamp(int(at + 0.5f), 0, kWorld - 1); };
        return nearest(place.y) * kWorld + nearest(place.x);
    }

    // Positions with the same key count as one. The clock is part of it so that the player can wait for a monster.
    uint64_t key(const Place& place) const {
        const int period = plan_.may_wait ? place.clock / 8 : 0;
        uint64_t bits = uint64_t(period) << 3 | place.pose;
        for (const float part : {place.x * 3, place.y * 3, (place.vx + 1) * 8, (place.vy + 2) * 5})
            bits = bits << 8 | uint8_t(int(part + 0.5f));
        return bits;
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

    void add(const Node& node) {
        const Place place = moves_.place(node.position);
        if (seen_.count(key(place))) return;
        int cost = place.clock * kStepCost;
        // Crowded cells grow dearer, which drives the search out of places that only look close to a coin.
        if (!plan_.distances.empty())
            cost += int(distance_left(place) * float(plan_.distance_cost)) + crowds_[cell_index(place)];
        open_.push({cost, int(nodes_.size())});
        nodes_.push_back(node);
    }

    std::vector<uint8_t> actions_to(Node node) const {
        std::vector<uint8_t> actions;
        for (; node.parent >= 0; node = nodes_[node.parent]) actions.push_back(node.action);
        std::reverse(actions.begin(), actions.end());
        return actions;
    }

    Moves& moves_;
    const Plan plan_;
    std::vector<int> crowds_ = std::vector<int>(kCells);
    std::vector<Node> nodes_;
    std::unordered_set<uint64_t> seen_;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open_;
};

}  // namespace coinrun
