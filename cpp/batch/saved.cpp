#include "batch/saved.h"

#include "game/variants.h"

namespace coinrun {
namespace {

static_assert(sizeof(coinrun_saved) == 568, "users store these records");

void require(bool condition) {
    if (!condition) throw BadState();
}

bool within(float value, float least, float most) { return value >= least && value <= most; }  // false for NaN

Player restore_player(const coinrun_saved& saved, Game game) {
    require(within(saved.x, 0, kWorld - 1) && within(saved.y, 0, kWorld - 1));
    require(within(saved.vx, -1, 1) && within(saved.vy, -kJumpSpeed, kJumpSpeed));  // vx passes its limit in the air
    require(within(saved.charge, -1, kJumpSpeed) && saved.climbing <= 1 && saved.facing_left <= 1);
    require(game != Game::kMaze || (saved.x == std::floor(saved.x) && saved.y == std::floor(saved.y)));
    return {saved.x, saved.y, saved.vx, saved.vy, saved.charge, saved.climbing == 1, saved.facing_left == 1};
}

void take_coins(Episode& episode, const uint64_t* taken) {
    for (int y = 0; y < kWorld; ++y) {
        for (int x = 0; x < kWorld && taken[y] >> x != 0; ++x) {
            if (!(taken[y] >> x & 1)) continue;
            require(episode.level.tiles.at(x, y) == kCoin);
            episode.take_coin({x, y});
        }
    }
}

}  // namespace

coinrun_saved save(const Slot& slot) {
    const Episode& episode = slot.episode;
    const Player& player = episode.player;
    coinrun_saved saved{};
    saved.picker = slot.picker.state;
    saved.noise_seed = episode.noise_seed;
    saved.level_seed = episode.level_seed;
    saved.clock = episode.clock;
    saved.x = player.x;
    saved.y = player.y;
    saved.vx = player.vx;
    saved.vy = player.vy;
    saved.charge = player.charge;
    saved.climbing = player.climbing;
    saved.facing_left = player.facing_left;
    saved.last_action = episode.last_action;
    saved.ending = uint8_t(episode.ending);
    saved.reached_goal = episode.reached_goal;
    std::copy(episode.coins_taken.begin(), episode.coins_taken.end(), saved.coins_taken);
    return saved;
}

Slot restore(const coinrun_saved& saved, const Rules& rules) {
    require(saved.clock >= 0 && saved.clock <= kMaxClock && saved.last_action < kActions);
    require(saved.ending <= uint8_t(Ending::kTime) && saved.reached_goal <= 1);
    Slot slot{{saved.picker}, {}};
    Episode& episode = slot.episode;
    start_episode(episode, rules, saved.level_seed, saved.noise_seed);
    episode.player = restore_player(saved, rules.game);
    episode.last_action = saved.last_action;
    episode.ending = Ending(saved.ending);
    episode.reached_goal = saved.reached_goal == 1;
    take_coins(episode, saved.coins_taken);
    const bool solved = episode.level.coins > 0 && episode.coins_left == 0;
    require(episode.ending != Ending::kCoin || solved);
    require(episode.ending != Ending::kNone || (!solved && saved.clock < rules.time_limit));
    while (episode.clock < saved.clock) episode.advance_monsters();
    return slot;
}

}  // namespace coinrun
