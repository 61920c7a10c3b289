// Finds a short, though not always the shortest, way to win.
#pragma once

#include "game/episode.h"
#include "game/procgen_episode.h"

namespace coinrun {

using Actions = std::vector<uint8_t>;

enum class Verdict { kGaveUp, kWon, kNoWay };

struct Solution {
    Verdict verdict;
    Actions actions;
};

// Each looks for actions that win from where `episode` stands within the time limit, and takes the positions that it
// tries from `budget`. The same arguments always give the same answer.

// Returns none if it finds none, which proves nothing. Stored episodes and datasets rely on its very answers.
Actions solve_quickly(const Episode& episode, int time_limit, int& budget);
Actions solve_quickly(const procgen::Episode& episode, int time_limit, int& budget);

// Gives up only when the budget is spent.
Solution solve_fully(const Episode& episode, int time_limit, int& budget);
Solution solve_fully(const procgen::Episode& episode, int time_limit, int& budget);

}  // namespace coinrun
