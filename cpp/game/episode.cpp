#include "game/episode.h"

#include <utility>

namespace coinrun {
namespace {

constexpr int kLastCoinBonus = 9;  // on top of the 1 that every coin pays

}  // namespace

void Episode::start(Game kind, Level fresh) {
    game = kind;
    level = std::move(fresh);
    coins_left = level.coins;
    coins_taken = {};
    player = {float(level.spawn.x), float(level.spawn.y)};
    monsters.clear();
    for (const MonsterStart& start : level.monsters) monsters.emplace_back(start);
}

bool Episode::advance_monsters() {
    ++clock;
    bool caught = false;
    for (Monster& monster : monsters) {
        monster.move(level.tiles, clock);
        caught |= catches(monster.x, monster.y, player);
    }
    return caught;
}

void Episode::take_coin(Cell cell) {
    level.tiles.set(cell.x, cell.y, kEmpty);
    coins_taken[cell.y] |= uint64_t{1} << cell.x;
    --coins_left;
}

float Episode::total_reward() const {
    const int taken = level.coins - coins_left;
    return float(taken > 0 && coins_left == 0 ? taken + kLastCoinBonus : taken);
}

float Episode::step(const Rules& rules, int action) {
    if (clock == kMaxClock) return 0;
    const int played = action_played(rules, action);
    const float reward_before = total_reward();
    const bool caught = advance_monsters();
    bool burnt = false, solved = false, at_goal = false;
    for (const Cell cell : move_player(player, game, level.tiles, played)) {
        const Tile tile = level.tiles.at(cell.x, cell.y);
        burnt |= is_lava(tile);
        at_goal |= cell.x == level.goal.x && cell.y == level.goal.y;
        if (tile == kCoin) {
            take_coin(cell);
            solved = coins_left == 0;
        }
    }

    judge(rules, {solved, caught, burnt, rules.random_coin_share > 0 ? at_goal : solved});
    return total_reward() - reward_before;
}

}  // namespace coinrun
