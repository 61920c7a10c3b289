#include "game/procgen_episode.h"

namespace coinrun::procgen {

void start_episode(Episode& episode, const Rules& rules, uint64_t id, const Level* written, uint64_t noise_seed) {
    episode.begin(id, noise_seed);
    episode.coins_paid = 0;
    episode.touched_ghost_coin = false;
    if (written) {
        episode.level = *written;
    } else {
        episode.level = generate_level(uint32_t(id), {rules.easy, rules.random_coin_share > 0, rules.random_percent});
    }
    episode.bodies = starting_bodies(episode.level);
}

void Episode::pay_coins(const Rules& rules, int count) {
    coins_paid += count;
    if (count > 0 && !rules.continue_after_coin) level.tiles.set(level.coin.x, level.coin.y, kEmpty);
}

float Episode::step(const Rules& rules, int action) {
    if (clock == kMaxClock) return 0;
    const Contact contact = advance(bodies, level, action_played(rules, action));
    clock = bodies.clock;
    pay_coins(rules, contact.coin);
    touched_ghost_coin |= contact.ghost_coin;
    const bool solved = contact.coin && !rules.continue_after_coin;
    const bool caught = contact.monster && !contact.coin;
    judge(rules, {solved, caught, contact.lava, level.coin_moved ? contact.ghost_coin : contact.coin});
    return contact.coin ? kCoinReward : 0;
}

}  // namespace coinrun::procgen
