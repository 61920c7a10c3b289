// The C interface: it checks every argument, and turns every exception into a status.
#include <cstring>

#include "batch/batch.h"
#include "coinrun.h"
#include "game/solver.h"
#include "game/variants.h"

using namespace coinrun;

struct coinrun_art {
    std::unique_ptr<Renderer> renderer;
};

struct coinrun_batch : Batch {
    using Batch::Batch;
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

Rules checked_rules(const coinrun_rules* given) {
    require(given && within(given->game, 0, 2) && within(given->time_limit, 1, kMaxTimeLimit));
    require(within(given->sticky_actions, 0, 1) && (!given->random_coin || Game(given->game) == Game::kStandard));
    const auto allows_one = [](uint64_t allowed, int looks) { return (allowed & ((uint64_t{1} << looks) - 1)) != 0; };
    require(allows_one(given->players, kPlayerLooks) && allows_one(given->grounds, kGroundLooks));
    require(allows_one(given->backgrounds, kBackgroundLooks) && allows_one(given->walkers, kWalkerLooks));
    return {Game(given->game),       given->high_difficulty != 0,
            given->random_coin != 0, given->time_limit,
            given->sticky_actions,   {given->players, given->grounds, given->backgrounds, given->walkers}};
}

Observer checked_observer(const coinrun_view* given, Game game) {
    require(given && within(given->subject, COINRUN_CAMERA, COINRUN_SYMBOLS));
    if (given->subject == COINRUN_SYMBOLS) return {};
    require(given->art && within(given->size, 8, kMaxSide) && within(given->zoom, 0.25, 64));
    const View view{given->size, given->zoom, given->subject == COINRUN_MAP, given->paint_velocity != 0,
                    given->cutout != 0};
    require(given->art->renderer->can_draw(game, view));
    return {given->art->renderer.get(), view};
}

void check_slots(const coinrun_batch* batch, const int32_t* slots, int32_t count) {
    require(batch && slots && count >= 0);
    for (int i = 0; i < count; ++i) require(within(slots[i], 0, batch->size() - 1));
}

void check_distinct_slots(const coinrun_batch* batch, const int32_t* slots, int32_t count) {
    check_slots(batch, slots, count);
    std::vector<int32_t> sorted(slots, slots + count);
    std::sort(sorted.begin(), sorted.end());
    require(std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end());
}

}  // namespace

int32_t coinrun_interface(void) { return COINRUN_INTERFACE; }

coinrun_status coinrun_solve(const coinrun_rules* rules, uint32_t seed, int32_t budget, uint8_t* actions,
                             int32_t* count) {
    return guarded([&] {
        require(actions && count && budget > 0);
        Episode episode;
        start_episode(episode, checked_rules(rules), seed, 0);
        const std::vector<uint8_t> found = solve(episode, rules->time_limit, budget);
        std::copy(found.begin(), found.end(), actions);
        *count = int32_t(found.size());
    });
}

coinrun_status coinrun_art_create(int32_t technique, coinrun_art** art) {
    return guarded([&] {
        require(art && within(technique, COINRUN_GENERAL, COINRUN_PORTABLE_STAMPS));
        const bool portable = technique == COINRUN_PORTABLE_STAMPS;
        *art = new coinrun_art{technique == COINRUN_GENERAL ? make_general_renderer() : make_stamp_renderer(portable)};
    });
}

void coinrun_art_destroy(coinrun_art* art) { delete art; }

coinrun_status coinrun_art_load(coinrun_art* art, int32_t image, const uint8_t* rgba, int32_t width, int32_t height) {
    return guarded([&] {
        require(art && rgba && within(image, 0, kImages - 1));
        require(within(width, 1, kMaxSide) && within(height, 1, kMaxSide));
        art->renderer->load(image, Image::from_straight(rgba, width, height));
    });
}

coinrun_status coinrun_batch_create(const coinrun_rules* rules, const coinrun_level_set* levels, int32_t slots,
                                    int32_t threads, coinrun_outcome* outcomes, coinrun_batch** batch) {
    return guarded([&] {
        require(levels && outcomes && batch && slots > 0 && within(threads, 1, kMaxThreads));
        require(within(levels->count, 1, 0x1p32 - double(levels->first)));
        *batch = new coinrun_batch(checked_rules(rules), *levels, slots, threads, outcomes);
    });
}

void coinrun_batch_destroy(coinrun_batch* batch) { delete batch; }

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
                                     const uint32_t* level_seeds, const uint64_t* noise_seeds) {
    return guarded([&] {
        check_distinct_slots(batch, slots, count);
        batch->restart(slots, count, level_seeds, noise_seeds);
    });
}

coinrun_status coinrun_batch_step(coinrun_batch* batch, const int64_t* actions, int32_t restart,
                                  const coinrun_view* view, uint8_t* frames) {
    return guarded([&] {
        require(batch && actions && within(restart, COINRUN_NEVER, COINRUN_NEXT_STEP));
        const Observer observer = frames ? checked_observer(view, batch->rules().game) : Observer{};
        for (int i = 0; i < batch->size(); ++i)
            if (actions[i] < 0 || actions[i] >= kActions) throw BadAction();
        batch->step(actions, coinrun_restart(restart), observer, frames);
    });
}

coinrun_status coinrun_batch_draw(coinrun_batch* batch, const int32_t* slots, int32_t count, const coinrun_view* view,
                                  uint8_t* frames) {
    return guarded([&] {
        check_slots(batch, slots, count);
        require(frames);
        batch->draw(slots, count, checked_observer(view, batch->rules().game), frames);
    });
}

coinrun_status coinrun_batch_save(const coinrun_batch* batch, const int32_t* slots, int32_t count,
                                  coinrun_saved* saved) {
    return guarded([&] {
        check_slots(batch, slots, count);
        require(saved);
        for (int i = 0; i < count; ++i) saved[i] = save(batch->slot(slots[i]));
    });
}

coinrun_status coinrun_batch_restore(coinrun_batch* batch, const int32_t* slots, int32_t count,
                                     const coinrun_saved* saved) {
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
        require(world && (monsters || room == 0));
        const Episode& episode = batch->slot(slot).episode;
        const Level& level = episode.level;
        *world = {{},
                  {level.spawn.x, level.spawn.y},
                  {level.looks.player, level.looks.ground, level.looks.background},
                  int32_t(episode.monsters.size())};
        for (int y = 0; y < kWorld; ++y) std::memcpy(world->tiles[y], level.tiles.row(y), kWorld);
        for (int i = 0; i < std::min(room, world->monsters); ++i) {
            const Monster& monster = episode.monsters[i];
            monsters[i] = {monster.x, monster.y, monster.kind == kSaw ? 0 : monster.speed, monster.kind, monster.look};
        }
    });
}
