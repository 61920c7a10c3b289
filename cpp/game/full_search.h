// A search that leaves no position out, so that when it has none left, there is no way to win.
#pragma once

#include <cstring>
#include <unordered_map>

#include "game/reach.h"
#include "game/search.h"

namespace coinrun {

// A position that is nearly like an earlier one is not dropped, but put off to a finer tier, which is tried only when
// the rougher ones are empty. So the search is as quick as a rough one wherever there is room, and takes care only
// where one step of steering decides.
//
// `Moves` also has `bool minds_the_clock()`, for whether waiting can change what follows, and
// `bool is_doomed(const Position&)`, which says no when in doubt.
template <typename Moves>
class FullSearch {
  public:
    using Position = typename Moves::Position;

    FullSearch(Moves& moves, Plan plan, Reach reach)
        : moves_(moves), plan_(std::move(plan)), reach_(reach), guide_(plan_) {}

    // `finish(actions)` is given each way to a coin, and returns the solution that begins so.
    template <typename Finish>
    Solution from(const Position& start, int& budget, Finish finish) {
        add({start, -1, 0}, budget);
        for (int parent = next(); parent >= 0; parent = next()) {
            if (budget <= 0) return {Verdict::kGaveUp, {}};
            if (moves_.is_doomed(nodes_[parent].position)) continue;
            for (uint8_t action = 0; action < Moves::kActions; ++action) {
                Node<Position> node{nodes_[parent].position, parent, action};
                const Event event = moves_.play(node.position, action);
                if (event == Event::kNothing) add(node, budget);
                if (event == Event::kNothing || event == Event::kDeath) continue;
                const Solution solution = finish(actions_to(node, nodes_));
                if (solution.verdict != Verdict::kNoWay) return solution;
            }
        }
        return {Verdict::kNoWay, {}};
    }

  private:
    static constexpr int kLastTier = 3;  // in which only equal positions are alike

    using Exact = std::array<uint32_t, 7>;
    struct Hash {
        size_t operator()(const Exact& words) const noexcept {
            uint64_t hash = 0;
            for (const uint32_t word : words) hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
            return size_t(hash ^ hash >> 32);
        }
    };

    static Exact words_of(Place place, bool with_clock) {
        static_assert(sizeof(Place) == sizeof(Exact));
        if (!with_clock) place.clock = 0;
        Exact words;
        std::memcpy(words.data(), &place, sizeof place);
        return words;
    }

    // To come earlier to the same place is new, as it leaves more time.
    bool is_new(const Place& place) {
        const auto [entry, added] =
            earliest_clocks_.try_emplace(words_of(place, moves_.minds_the_clock()), place.clock);
        if (!added && entry->second <= place.clock) return false;
        entry->second = place.clock;
        return true;
    }

    uint64_t key(Place place, int tier) const {
        if (tier == 0) return rough_key(place, plan_.may_wait);
        const float parts = tier == 1 ? 12 : 48;  // of a cell
        for (float* length : {&place.x, &place.y}) *length = float(int(*length * parts));
        for (float* speed : {&place.vx, &place.vy}) *speed = float(int(*speed * parts * 4));
        return Hash()(words_of(place, plan_.may_wait));
    }

    void add(const Node<Position>& node, int& budget) {
        const Place place = moves_.place(node.position);
        const int steps_left = plan_.time_limit - place.clock;
        if (steps_left <= 0 || reach_.rules_out(place.x, steps_left) || !is_new(place)) return;
        --budget;
        nodes_.push_back(node);
        enqueue(place, int(nodes_.size()) - 1, 0);
    }

    void enqueue(const Place& place, int node, int tier) {
        while (tier < kLastTier && seen_[tier].count(key(place, tier))) ++tier;
        open_[tier].push({guide_.cost(place), node});
    }

    // -1 if none is left.
    int next() {
        for (int tier = 0; tier <= kLastTier; ++tier) {
            while (!open_[tier].empty()) {
                const int node = open_[tier].top().second;
                open_[tier].pop();
                const Place place = moves_.place(nodes_[node].position);
                if (tier == kLastTier || seen_[tier].insert(key(place, tier)).second) {
                    guide_.visit(place);
                    return node;
                }
                enqueue(place, node, tier + 1);
            }
        }
        return -1;
    }

    Moves& moves_;
    const Plan plan_;
    const Reach reach_;
    Guide guide_;
    std::vector<Node<Position>> nodes_;
    std::unordered_map<Exact, int, Hash> earliest_clocks_;
    std::unordered_set<uint64_t> seen_[kLastTier];
    Queue open_[kLastTier + 1];
};

}  // namespace coinrun
