#include "batch/saved.h"

#include "batch/batch.h"
#include "game/variants.h"

namespace coinrun {
namespace {

static_assert(sizeof(coinrun_saved) == 568 && sizeof(coinrun_procgen_saved) == 1456, "users store these records");
static_assert(std::size(coinrun_procgen_saved{}.walkers) == procgen::kMostWalkers);

void require(bool condition) {
    if (!condition) throw BadState();
}

bool within(float value, float least, float most) { return value >= least && value <= most; }  // false for NaN

// The fields that both kinds of record have.
template <typename Record, typename Mover>
Record common_record(const Progress& progress, const Mover& player) {
    Record record{};
    record.noise_seed = progress.noise_seed;
    record.level_seed = uint32_t(progress.level_seed);
    record.level_high = uint32_t(progress.level_seed >> 32);
    record.clock = progress.clock;
    record.last_action = progress.last_action;
    record.ending = uint8_t(progress.ending);
    record.reached_goal = progress.reached_goal;
    record.x = player.x;
    record.y = player.y;
    record.vx = player.vx;
    record.vy = player.vy;
    record.facing_left = player.facing_left;
    return record;
}

template <typename Record>
Progress restored_progress(const Record& record, const Rules& rules, bool solved) {
    require(record.clock >= 0 && record.clock <= kMaxClock && record.last_action < traits(rules.game).actions);
    require(record.ending <= uint8_t(Ending::kTime) && record.reached_goal <= 1);
    const auto ending = Ending(record.ending);
    require(ending != Ending::kCoin || solved);
    require(ending != Ending::kNone || (!solved && record.clock < rules.time_limit));
    return {level_id(record), record.clock, record.noise_seed, record.last_action, ending, record.reached_goal == 1};
}

template <typename Record>
void check_player(const Record& record) {
    require(within(record.x, 0, kWorld - 1) && within(record.y, 0, kWorld - 1) && record.facing_left <= 1);
    require(within(record.vx, -1, 1) && within(record.vy, -kJumpSpeed, kJumpSpeed));  // vx passes its limit in the air
}

Player restored_player(const coinrun_saved& record, Game game) {
    check_player(record);
    require(within(record.charge, -1, kJumpSpeed) && record.climbing <= 1);
    require(game != Game::kMaze || (record.x == std::floor(record.x) && record.y == std::floor(record.y)));
    return {record.x, record.y, record.vx, record.vy, record.charge, record.climbing == 1, record.facing_left == 1};
}

procgen::Player restored_player(const coinrun_procgen_saved& record) {
    check_player(record);
    require(record.on_crate <= 1 && record.supported <= 1 && record.pushing <= 1);
    const procgen::Body body{record.x, record.y, record.vx, record.vy};
    return {body, record.facing_left == 1, record.on_crate == 1, record.supported == 1, record.pushing == 1};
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

void restore_walker(procgen::Walker& walker, const coinrun_saved_walker& record, int clock) {
    require(within(record.vx, -procgen::kWalkerSpeed, procgen::kWalkerSpeed));
    for (const float x : record.trail) require(within(x, 0, kWorld));
    std::copy(std::begin(record.trail), std::end(record.trail), walker.trail.begin());
    walker.x = walker.trail[clock % procgen::kPuffFrames];
    walker.vx = record.vx;
}

}  // namespace

coinrun_saved saved(const Episode& episode) {
    auto record = common_record<coinrun_saved>(episode, episode.player);
    record.charge = episode.player.charge;
    record.climbing = episode.player.climbing;
    std::copy(episode.coins_taken.begin(), episode.coins_taken.end(), record.coins_taken);
    return record;
}

Episode restored(const coinrun_saved& record, const Rules& rules, const Level* written) {
    Episode episode;
    start_episode(episode, rules, level_id(record), written, record.noise_seed);
    episode.player = restored_player(record, rules.game);
    take_coins(episode, record.coins_taken);
    const Progress progress = restored_progress(record, rules, episode.level.coins > 0 && episode.coins_left == 0);
    while (episode.clock < progress.clock) episode.advance_monsters();
    static_cast<Progress&>(episode) = progress;
    return episode;
}

coinrun_procgen_saved saved(const procgen::Episode& episode) {
    const procgen::Player& player = episode.bodies.player;
    auto record = common_record<coinrun_procgen_saved>(episode, player);
    record.coins_paid = episode.coins_paid;
    record.ghost_coin = episode.touched_ghost_coin;
    record.on_crate = player.on_crate;
    record.supported = player.supported;
    record.pushing = player.pushing;
    coinrun_saved_walker* kept = record.walkers;
    for (const procgen::Walker& walker : episode.bodies.walkers) {
        std::copy(walker.trail.begin(), walker.trail.end(), kept->trail);
        kept++->vx = walker.vx;
    }
    return record;
}

procgen::Episode restored(const coinrun_procgen_saved& record, const Rules& rules, const procgen::Level* written) {
    require(record.coins_paid >= 0 && record.coins_paid <= (rules.continue_after_coin ? record.clock : 1));
    require(record.ghost_coin <= 1);
    procgen::Episode episode;
    start_episode(episode, rules, level_id(record), written, record.noise_seed);
    const bool solved = record.coins_paid > 0 && !rules.continue_after_coin;
    static_cast<Progress&>(episode) = restored_progress(record, rules, solved);
    episode.pay_coins(rules, record.coins_paid);
    episode.touched_ghost_coin = record.ghost_coin == 1;
    episode.bodies.clock = record.clock;
    episode.bodies.player = restored_player(record);
    const coinrun_saved_walker* kept = record.walkers;
    for (procgen::Walker& walker : episode.bodies.walkers) restore_walker(walker, *kept++, record.clock);
    return episode;
}

}  // namespace coinrun
