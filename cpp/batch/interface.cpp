// The C interface: it checks every argument, and turns every exception into a status.
#include "batch/batch.h"
#include "batch/writing.h"
#include "coinrun.h"
#include "game/reach.h"
#include "game/solver.h"
#include "game/variants.h"

using namespace coinrun;

struct coinrun_art {
    std::unique_ptr<Art> art;
};

namespace {

constexpr int kMaxThreads = 256, kMaxSide = 8192;

struct BadAction : std::exception {};

template <typename Call>
coinrun_status guarded(Call call) noexcept {
    try {
        call();
        return COINRUN_OK;
    } catch (const std::invalid_argument&) {
        return COINRUN_BAD_ARGUMENT;
    } catch (const BadAction&) {
        return COINRUN_BAD_ACTION;
    } catch (const BadState&) {
        return COINRUN_BAD_STATE;
    } catch (...) {
        return COINRUN_NO_RESOURCES;
    }
}

void require(bool condition) {
    if (!condition) throw std::invalid_argument("bad argument");
}

template <typename Number>
bool within(Number value, double least, double most) {
    return double(value) >= least && double(value) <= most;
}

Game checked_game(int32_t game) {
    require(within(game, 0, kGames - 1));
    return Game(game);
}

Rules checked_rules(const coinrun_rules* given) {
    require(given && within(given->time_limit, 1, kMaxTimeLimit) && within(given->random_percent, -1, 100));
    const Game game = checked_game(given->game);
    const double share = given->random_coin_share;
    require(within(given->sticky_actions, 0, 1) && within(share, 0, 1));
    require(share == 0 || game == Game::kStandard || (share == 1 && game == Game::kProcgen));
    const auto allows_one = [](uint64_t allowed, int looks) { return (allowed & ((uint64_t{1} << looks) - 1)) != 0; };
    require(allows_one(given->players, kPlayerLooks) && allows_one(given->grounds, kGroundLooks));
    require(allows_one(given->backgrounds, kBackgroundLooks) && allows_one(given->walkers, kWalkerLooks));
    Rules rules;
    rules.game = game;
    rules.time_limit = given->time_limit;
    rules.sticky_actions = given->sticky_actions;
    rules.random_coin_share = share;
    rules.looks = {given->players, given->grounds, given->backgrounds, given->walkers};
    rules.high_difficulty = given->high_difficulty;
    rules.easy = given->easy;
    rules.continue_after_coin = given->continue_after_coin;
    rules.random_percent = given->random_percent;
    return rules;
}

Observer checked_observer(const coinrun_view* given, Game game) {
    require(given && within(given->subject, COINRUN_CAMERA, COINRUN_CENTRED));
    if (given->subject >= COINRUN_SYMBOLS) return {nullptr, {}, given->subject == COINRUN_CENTRED};
    require(given->art && within(given->size, 8, kMaxSide) && within(given->zoom, 0.25, 64));
    View view{given->size, given->zoom, given->subject == COINRUN_MAP};
    view.paint_velocity = given->paint_velocity;
    view.cutout = given->cutout;
    view.smooth = given->smooth;
    view.no_background = given->no_background;
    view.restrict_themes = given->restrict_themes;
    view.monochrome = given->monochrome;
    require(given->art->art->can_draw(game, view));
    return {given->art->art.get(), view};
}

std::unique_ptr<Art> make_art(Game game, coinrun_technique technique) {
    const bool general = technique == COINRUN_GENERAL;
    if (game == Game::kProcgen) return general ? procgen::make_general_renderer() : procgen::make_stamp_renderer();
    return general ? make_general_renderer() : make_stamp_renderer(technique == COINRUN_PORTABLE_STAMPS);
}

template <typename Played>
Solution solve_level(Rules rules, uint32_t seed, const coinrun_world* world, const coinrun_monster* monsters,
                     int budget, const uint8_t* actions, int played, bool quick_only) {
    rules.sticky_actions = 0;
    Played episode;
    decltype(Played::level) written;
    if (world) write_level(written, rules.game, *world, monsters);
    start_episode(episode, rules, seed, world ? &written : nullptr, 0);
    for (int step = 0; step < played; ++step) {
        require(actions[step] < traits(rules.game).actions);
        episode.step(rules, actions[step]);
        if (episode.ending != Ending::kNone) return {Verdict::kNoWay, {}};
    }
    if (!quick_only && is_out_of_reach(episode, rules.time_limit)) return {Verdict::kNoWay, {}};
    const Actions found = solve_quickly(episode, rules.time_limit, budget);
    if (!found.empty()) return {Verdict::kWon, found};
    return quick_only ? Solution{Verdict::kGaveUp, {}} : solve_fully(episode, rules.time_limit, budget);
}

void check_slots(const coinrun_batch* batch, const int32_t* slots, int32_t count) {
    require(batch && slots && count >= 0);
    for (int i = 0; i < count; ++i) require(within(slots[i], 0, batch->size - 1));
}

void check_distinct_slots(const coinrun_batch* batch, const int32_t* slots, int32_t count) {
    check_slots(batch, slots, count);
    std::vector<int32_t> sorted(slots, slots + count);
    std::sort(sorted.begin(), sorted.end());
    require(std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end());
}

}  // namespace

int32_t coinrun_interface(void) { return COINRUN_INTERFACE; }

coinrun_status coinrun_solve(const coinrun_rules* rules, uint32_t seed, const coinrun_world* written,
                             const coinrun_monster* monsters, int32_t budget, uint8_t* actions, int32_t played,
                             int32_t* count, int32_t quick_only, int32_t* verdict) {
    return guarded([&] {
        require(actions && count && verdict && budget > 0);
        const Rules checked = checked_rules(rules);
        require(within(played, 0, checked.time_limit));
        const auto solver = checked.game == Game::kProcgen ? solve_level<procgen::Episode> : solve_level<Episode>;
        const Solution found = solver(checked, seed, written, monsters, budget, actions, played, quick_only);
        std::copy(found.actions.begin(), found.actions.end(), actions + played);
        *count = int32_t(found.actions.size());
        *verdict = int32_t(found.verdict);
    });
}

coinrun_status coinrun_art_create(int32_t game, int32_t technique, coinrun_art** art) {
    return guarded([&] {
        require(art && within(technique, COINRUN_GENERAL, COINRUN_PORTABLE_STAMPS));
        *art = new coinrun_art{make_art(checked_game(game), coinrun_technique(technique))};
    });
}

void coinrun_art_destroy(coinrun_art* art) { delete art; }

coinrun_status coinrun_art_load(coinrun_art* art, int32_t image, const uint8_t* rgba, int32_t width, int32_t height) {
    return guarded([&] {
        require(art && rgba && within(image, 0, art->art->images() - 1));
        require(within(width, 1, kMaxSide) && within(height, 1, kMaxSide));
        art->art->load(image, {width, height, {rgba, rgba + size_t(width) * height * 4}});
    });
}

coinrun_status coinrun_batch_create(const coinrun_rules* rules, const coinrun_level_set* levels, int32_t slots,
                                    int32_t threads, coinrun_outcome* outcomes, coinrun_batch** batch) {
    return guarded([&] {
        require(levels && outcomes && batch && slots > 0 && within(threads, 1, kMaxThreads));
        require(within(levels->count, 1, 0x1p32 - double(levels->first)));
        *batch = make_batch(checked_rules(rules), *levels, slots, threads, outcomes).release();
    });
}

void coinrun_batch_destroy(coinrun_batch* batch) { delete batch; }

coinrun_status coinrun_batch_write_level(coinrun_batch* batch, uint64_t id, const coinrun_world* world,
                                         const coinrun_monster* monsters) {
    return guarded([&] {
        require(batch && id >= kFirstWrittenId);
        batch->write_level(id, world, monsters);
    });
}

coinrun_status coinrun_batch_seed(coinrun_batch* batch, const int32_t* slots, int32_t count, const uint64_t* seeds) {
    return guarded([&] {
        check_slots(batch, slots, count);
        require(seeds);
        for (int i = 0; i < count; ++i) batch->picker(slots[i]) = Random::stream(seeds[i], Purpose::kPicking);
    });
}

coinrun_status coinrun_batch_roll(coinrun_batch* batch, int32_t slot, uint64_t* number) {
    return guarded([&] {
        check_slots(batch, &slot, 1);
        require(number);
        *number = batch->picker(slot).next();
    });
}

coinrun_status coinrun_batch_restart(coinrun_batch* batch, const int32_t* slots, int32_t count,
                                     const uint64_t* level_seeds, const uint64_t* noise_seeds) {
    return guarded([&] {
        check_distinct_slots(batch, slots, count);
        batch->restart(slots, count, level_seeds, noise_seeds);
    });
}

coinrun_status coinrun_batch_step(coinrun_batch* batch, const int64_t* actions, int32_t restart,
                                  const coinrun_view* view, uint8_t* frames) {
    return guarded([&] {
        require(batch && actions && within(restart, COINRUN_NEVER, COINRUN_NEXT_STEP));
        const Observer observer = frames ? checked_observer(view, batch->rules.game) : Observer{};
        for (int i = 0; i < batch->size; ++i)
            if (actions[i] < 0 || actions[i] >= traits(batch->rules.game).actions) throw BadAction();
        batch->step(actions, coinrun_restart(restart), observer, frames);
    });
}

coinrun_status coinrun_batch_draw(coinrun_batch* batch, const int32_t* slots, int32_t count, const coinrun_view* view,
                                  uint8_t* frames) {
    return guarded([&] {
        check_slots(batch, slots, count);
        require(frames);
        batch->draw(slots, count, checked_observer(view, batch->rules.game), frames);
    });
}

coinrun_status coinrun_batch_save(const coinrun_batch* batch, const int32_t* slots, int32_t count, void* saved) {
    return guarded([&] {
        check_slots(batch, slots, count);
        require(saved);
        batch->save(slots, count, saved);
    });
}

coinrun_status coinrun_batch_restore(coinrun_batch* batch, const int32_t* slots, int32_t count, const void* saved) {
    return guarded([&] {
        check_distinct_slots(batch, slots, count);
        require(saved);
        batch->restore(slots, count, saved);
    });
}

coinrun_status coinrun_batch_read(const coinrun_batch* batch, int32_t slot, coinrun_world* world,
                                  coinrun_monster* monsters, int32_t room) {
    return guarded([&] {
        check_slots(batch, &slot, 1);
        require(world && room >= 0 && (monsters || room == 0));
        batch->read(slot, *world, monsters, room);
    });
}
