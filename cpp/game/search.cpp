#include "game/search.h"

namespace coinrun {

std::vector<int> distances_to_coins(const Tiles& tiles) {
    constexpr int kFar = 400;
    std::vector<int> distances(kWorld * kWorld, kFar);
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

}  // namespace coinrun
