#include "batch/batch.h"

#include <cstring>
#include <unordered_map>

#include "batch/reading.h"
#include "batch/saved.h"
#include "batch/workers.h"
#include "batch/writing.h"
#include "game/variants.h"
#include "render/centred.h"
#include "render/prefetch.h"
#include "render/symbols.h"

namespace coinrun {
namespace {

template <typename Monsters>
void prefetch_near(float y, const Tiles& tiles, const Monsters& monsters) {
    constexpr int kSight = 15;  // cells
    const int first = std::clamp(int(y) - kSight / 2, 0, kWorld - kSight);
    prefetch(monsters.data(), monsters.size() * sizeof monsters[0]);
    prefetch(&tiles.filled()[first], kSight * sizeof(uint64_t));
    prefetch(tiles.row(first), kSight * kWorld);
}

void prefetch_surroundings(const Episode& episode) {
    prefetch_near(episode.player.y, episode.level.tiles, episode.monsters);
}

void prefetch_surroundings(const procgen::Episode& episode) {
    prefetch_near(episode.bodies.player.y, episode.level.tiles, episode.bodies.walkers);
    prefetch(episode.level.things.data(), episode.level.things.size() * sizeof(procgen::Thing));
}

// `Played` is the game's kind of episode, and `Record` what that is saved as.
template <typename Played, typename Record>
class Batch final : public coinrun_batch {
  public:
    Batch(const Rules& given_rules, const coinrun_level_set& levels, int slots, int threads, coinrun_outcome* outcomes)
        : coinrun_batch(given_rules, slots), levels_(levels), outcomes_(outcomes), workers_(std::min(threads, slots)) {
        Slot first;
        start_episode(first.episode, rules, levels.ids ? 0 : level_seed(0), nullptr, 0);
        slots_.assign(slots, first);
        for (int index = 0; index < slots; ++index) report(index, 0);
    }

    void write_level(uint64_t id, const coinrun_world* world, const coinrun_monster* monsters) override {
        if (!world) return void(written_.erase(id));
        AnyLevel level;
        coinrun::write_level(level, rules.game, *world, monsters);
        written_[id] = std::move(level);
    }

    Random& picker(int index) override { return slots_[index].picker; }

    void restart(const int32_t* slots, int count, const uint64_t* level_seeds, const uint64_t* noise_seeds) override {
        for (int i = 0; i < count && level_seeds; ++i) written(level_seeds[i]);  // so that all restart, or none
        workers_.run(count, [&](int first, int end) {
            for (int i = first; i < end; ++i) {
                restart_slot(slots[i], level_seeds ? &level_seeds[i] : nullptr,
                             noise_seeds ? &noise_seeds[i] : nullptr);
                report(slots[i], 0);
            }
        });
    }

    void step(const int64_t* actions, coinrun_restart restart, const Observer& observer, uint8_t* frames) override {
        const Renderer<Played>* renderer = renderer_of(observer);
        workers_.run(size, [&](int first, int end) {
            for (int index = first; index < end; ++index) {
                // In two stages, as a game's first bytes say where its monsters and its nearby tiles are.
                if (index + 2 < end) prefetch(&slots_[index + 2], 3 * kCacheLine);
                const Played* next = index + 1 < end ? &slots_[index + 1].episode : nullptr;
                if (next) prefetch_surroundings(*next);
                step_slot(index, int(actions[index]), restart);
                if (frames) write(slots_[index].episode, renderer, observer, frames, index, next);
            }
        });
    }

    void draw(const int32_t* slots, int count, const Observer& observer, uint8_t* frames) override {
        const Renderer<Played>* renderer = renderer_of(observer);
        workers_.run(count, [&](int first, int end) {
            for (int i = first; i < end; ++i) {
                const Played* next = i + 1 < end ? &slots_[slots[i + 1]].episode : nullptr;
                write(slots_[slots[i]].episode, renderer, observer, frames, i, next);
            }
        });
    }

    void save(const int32_t* slots, int count, void* records) const override {
        for (int i = 0; i < count; ++i) {
            const Slot& slot = slots_[slots[i]];
            Record& record = static_cast<Record*>(records)[i] = saved(slot.episode);
            record.picker = slot.picker.state;
        }
    }

    void restore(const int32_t* slots, int count, const void* records) override {
        // A search puts one state into many slots in a row, and copying a game is cheaper than rebuilding it.
        const auto* given = static_cast<const Record*>(records);
        std::vector<int> firsts;
        for (int i = 0; i < count; ++i)
            if (i == 0 || std::memcmp(&given[i], &given[i - 1], sizeof(Record)) != 0) firsts.push_back(i);
        std::vector<Slot> sound(firsts.size());  // nothing is replaced until every record has proved sound
        workers_.run(int(firsts.size()), [&](int first, int end) {
            for (int run = first; run < end; ++run) {
                const Record& record = given[firsts[run]];
                sound[run] = {{record.picker}, restored(record, rules, written<BadState>(level_id(record)))};
            }
        });
        firsts.push_back(count);
        for (size_t run = 0; run < sound.size(); ++run) {
            for (int i = firsts[run]; i < firsts[run + 1]; ++i) {
                slots_[slots[i]] = sound[run];
                report(slots[i], 0);
            }
        }
    }

    void read(int index, coinrun_world& world, coinrun_monster* monsters, int room) const override {
        const std::vector<coinrun_monster> all = monsters_of(slots_[index].episode);
        world = world_of(slots_[index].episode);
        world.monsters = int32_t(all.size());
        std::copy_n(all.begin(), std::min(room, world.monsters), monsters);
    }

  private:
    using AnyLevel = decltype(Played::level);

    struct UnknownLevel : std::invalid_argument {
        UnknownLevel() : std::invalid_argument("no level was written with this id") {}
    };

    struct alignas(64) Slot {
        Random picker;
        Played episode;
    };

    static const Renderer<Played>* renderer_of(const Observer& observer) {
        const auto* renderer = dynamic_cast<const Renderer<Played>*>(observer.art);
        if (observer.art && !renderer) throw std::invalid_argument("the art is another game's");
        return renderer;
    }

    static void write(const Played& episode, const Renderer<Played>* renderer, const Observer& observer,
                      uint8_t* frames, int index, const Played* next) {
        if (renderer) {
            const View& view = observer.view;
            renderer->draw(episode, view, frames + size_t(index) * view.size * view.size * 3, next);
        } else if (observer.centred) {
            write_centred(episode, frames + size_t(index) * kCentredBytes);
        } else {
            write_symbols(episode, frames + size_t(index) * kSymbolBytes);
        }
    }

    // Null for a seed.
    template <typename Error = UnknownLevel>
    const AnyLevel* written(uint64_t id) const {
        if (id < kFirstWrittenId) return nullptr;
        const auto found = written_.find(id);
        if (found == written_.end()) throw Error();
        return &found->second;
    }

    uint64_t level_seed(uint64_t roll) const {
        const uint64_t choice = roll % levels_.count;
        if (levels_.ids) return levels_.ids[choice];
        return levels_.seeds ? levels_.seeds[choice] : uint32_t(levels_.first + choice);
    }

    void report(int index, float reward) {
        const Played& episode = slots_[index].episode;
        coinrun_outcome& outcome = outcomes_[index];
        outcome.reward = reward;
        outcome.episode_return = episode.total_reward();
        outcome.length = episode.clock;
        outcome.level_seed = outcome.playing_seed = episode.level_seed;
        outcome.ending = uint8_t(episode.ending);
        outcome.solved = episode.ending == Ending::kCoin;
        outcome.reached_goal = episode.reached_goal;
        outcome.truncated = episode.ending == Ending::kTime;
        outcome.terminated = episode.ending != Ending::kNone && !outcome.truncated;
        report_own(episode, outcome);
    }

    void restart_slot(int index, const uint64_t* given_level = nullptr, const uint64_t* given_noise = nullptr) {
        // Both are always drawn, so that giving one seed does not change the later ones.
        Slot& slot = slots_[index];
        const uint64_t picked = level_seed(slot.picker.next()), level = given_level ? *given_level : picked;
        const uint64_t noise = slot.picker.next();
        start_episode(slot.episode, rules, level, written(level), given_noise ? *given_noise : noise);
    }

    void step_slot(int index, int action, coinrun_restart restart) {
        Played& episode = slots_[index].episode;
        if (restart == COINRUN_NEXT_STEP && episode.ending != Ending::kNone) {
            restart_slot(index);
            report(index, 0);
            return;
        }
        report(index, episode.step(rules, action));
        if (restart == COINRUN_SAME_STEP && episode.ending != Ending::kNone) {
            restart_slot(index);
            outcomes_[index].playing_seed = episode.level_seed;
        }
    }

    const coinrun_level_set levels_;
    coinrun_outcome* const outcomes_;
    std::unordered_map<uint64_t, AnyLevel> written_;
    std::vector<Slot> slots_;
    Workers workers_;
};

}  // namespace

std::unique_ptr<coinrun_batch> make_batch(const Rules& rules, const coinrun_level_set& levels, int slots, int threads,
                                          coinrun_outcome* outcomes) {
    if (rules.game == Game::kProcgen)
        return std::make_unique<Batch<procgen::Episode, coinrun_procgen_saved>>(rules, levels, slots, threads,
                                                                                outcomes);
    return std::make_unique<Batch<Episode, coinrun_saved>>(rules, levels, slots, threads, outcomes);
}

}  // namespace coinrun
