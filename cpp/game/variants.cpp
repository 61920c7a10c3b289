#include "game/variants.h"

#include <utility>

#include "game/random.h"
#include "game/solver.h"

namespace coinrun {
namespace {

constexpr int kCoinSearchBudget = 20'000;

// Keeping a look that is allowed and redrawing one that is not leaves the allowed ones equally likely.
void restrict_look(int& look, int looks, uint64_t allowed, Random& random) {
    Random own{random.next()};  // so that restricting one kind of look does not change the others
    while (!(allowed >> look & 1)) look = own.below(looks);
}

void restrict_looks(Level& level, const AllowedLooks& allowed, uint64_t seed) {
    Random random = Random::stream(seed, Purpose::kLooks);
    restrict_look(level.looks.player, kPlayerLooks, allowed.players, random);
    restrict_look(level.looks.ground, kGroundLooks, allowed.grounds, random);
    restrict_look(level.looks.background, kBackgroundLooks, allowed.backgrounds, random);
    for (MonsterStart& monster : level.monsters)
        if (monster.kind == kWalker) restrict_look(monster.look, kWalkerLooks, allowed.walkers, random);
}

// Empty cells to stand in, from just out of the starting player's reach to just before the usual goal.
std::vector<Cell> coin_spots(const Level& level) {
    std::vector<Cell> spots;
    for (int x = level.spawn.x + 2; x < level.goal.x; ++x)
        for (int y = 1; y < kWorld; ++y)
            if (level.tiles.at(x, y) == kEmpty && is_footing(level.tiles.at(x, y - 1))) spots.push_back({x, y});
    return spots;
}

// Tries spots in a random order until the solver proves that one can be reached. The flat ground at the start of
// every level always can. Stored episodes rely on the choice, so the solver's answers are part of this variant.
void move_coin(Level& level, uint32_t seed) {
    Random random = Random::stream(seed, Purpose::kCoin);
    std::vector<Cell> spots = coin_spots(level);
    level.tiles.set(level.goal.x, level.goal.y, kEmpty);
    Episode trial;
    while (!spots.empty()) {
        std::swap(spots[random.below(int(spots.size()))], spots.back());
        const Cell spot = spots.back();
        spots.pop_back();
        level.tiles.set(spot.x, spot.y, kCoin);
        trial.start(Game::kStandard, level);
        int budget = kCoinSearchBudget;
        if (!solve_quickly(trial, Rules{}.time_limit, budget).empty()) return;
        level.tiles.set(spot.x, spot.y, kEmpty);
    }
    level.tiles.set(level.goal.x, level.goal.y, kCoin);
}

}  // namespace

void start_episode(Episode& episode, const Rules& rules, uint64_t id, const Level* written, uint64_t noise_seed) {
    Level level = written ? *written : generate_level(rules.game, uint32_t(id), rules.high_difficulty);
    restrict_looks(level, rules.looks, id);
    if (!written && Random::stream(id, Purpose::kCoinShare).fraction() < rules.random_coin_share)
        move_coin(level, uint32_t(id));
    episode.start(rules.game, std::move(level));
    episode.begin(id, noise_seed);
}

}  // namespace coinrun
