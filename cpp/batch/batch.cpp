#include "batch/batch.h"

#include <cstring>

#include "game/variants.h"
#include "render/prefetch.h"
#include "render/symbols.h"

namespace coinrun {

void Observer::write(const Episode& episode, uint8_t* frames, int index, const Episode* next) const {
    if (renderer) {
        renderer->draw(episode, view, frames + size_t(index) * view.size * view.size * 3, next);
    } else {
        write_symbols(episode, frames + size_t(index) * kSymbolBytes);
    }
}

Batch::Batch(const Rules& rules, const coinrun_level_set& levels, int slots, int threads, coinrun_outcome* outcomes)
    : rules_(rules), levels_(levels), outcomes_(outcomes), workers_(std::min(threads, slots)) {
    Slot first;
    start_episode(first.episode, rules, level_seed(0), 0);
    slots_.assign(slots, first);
    for (int index = 0; index < slots; ++index) report(index, 0);
}

uint32_t Batch::level_seed(uint64_t roll) const {
    const uint64_t choice = roll % levels_.count;
    return levels_.seeds ? levels_.seeds[choice] : uint32_t(levels_.first + choice);
}

void Batch::report(int index, float reward) {
    const Episode& episode = slots_[index].episode;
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
}

void Batch::restart_slot(int index, const uint32_t* given_level, const uint64_t* given_noise) {
    // Both are always drawn, so that giving one seed does not change the later ones.
    Slot& slot = slots_[index];
    const uint32_t level = level_seed(slot.picker.next());
    const uint64_t noise = slot.picker.next();
    start_episode(slot.episode, rules_, given_level ? *given_level : level, given_noise ? *given_noise : noise);
}

void Batch::restart(const int32_t* slots, int count, const uint32_t* level_seeds, const uint64_t* noise_seeds) {
    workers_.run(count, [&](int first, int end) {
        for (int i = first; i < end; ++i) {
            restart_slot(slots[i], level_seeds ? &level_seeds[i] : nullptr, noise_seeds ? &noise_seeds[i] : nullptr);
            report(slots[i], 0);
        }
    });
}

void Batch::step_slot(int index, int action, coinrun_restart restart) {
    Episode& episode = slots_[index].episode;
    if (restart == COINRUN_NEXT_STEP && episode.ending != Ending::kNone) {
        restart_slot(index);
        report(index, 0);
        return;
    }
    report(index, episode.step(rules_, action));
    if (restart == COINRUN_SAME_STEP && episode.ending != Ending::kNone) {
        restart_slot(index);
        outcomes_[index].playing_seed = episode.level_seed;
    }
}

// In two stages, as a game's first bytes say where its monsters and its nearby tiles are.
void Batch::prefetch_after(int index, int end) const {
    if (index + 2 < end) prefetch(&slots_[index + 2], 3 * kCacheLine);
    if (index + 1 >= end) return;
    const Episode& next = slots_[index + 1].episode;
    constexpr int kSight = 15;  // cells
    const auto first = [](float centre) { return std::clamp(int(centre) - kSight / 2, 0, kWorld - kSight); };
    prefetch(next.monsters.data(), next.monsters.size() * sizeof(Monster));
    prefetch(&next.level.tiles.filled()[first(next.player.y)], kSight * sizeof(uint64_t));
    prefetch(next.level.tiles.row(first(next.player.y)), kSight * kWorld);
}

void Batch::step(const int64_t* actions, coinrun_restart restart, const Observer& observer, uint8_t* frames) {
    workers_.run(size(), [&](int first, int end) {
        for (int index = first; index < end; ++index) {
            prefetch_after(index, end);
            step_slot(index, int(actions[index]), restart);
            if (frames)
                observer.write(slots_[index].episode, frames, index,
                               index + 1 < end ? &slots_[index + 1].episode : nullptr);
        }
    });
}

void Batch::draw(const int32_t* slots, int count, const Observer& observer, uint8_t* frames) {
    workers_.run(count, [&](int first, int end) {
        for (int i = first; i < end; ++i)
            observer.write(slots_[slots[i]].episode, frames, i, i + 1 < end ? &slots_[slots[i + 1]].episode : nullptr);
    });
}

void Batch::restore(const int32_t* slots, int count, const coinrun_saved* saved) {
    // A search puts one state into many slots in a row, and copying a game is cheaper than rebuilding it.
    std::vector<int> firsts;
    for (int i = 0; i < count; ++i)
        if (i == 0 || std::memcmp(&saved[i], &saved[i - 1], sizeof *saved) != 0) firsts.push_back(i);
    std::vector<Slot> restored(firsts.size());  // nothing is replaced until every record has proved sound
    workers_.run(int(firsts.size()), [&](int first, int end) {
        for (int run = first; run < end; ++run) restored[run] = coinrun::restore(saved[firsts[run]], rules_);
    });
    firsts.push_back(count);
    for (size_t run = 0; run < restored.size(); ++run) {
        for (int i = firsts[run]; i < firsts[run + 1]; ++i) {
            slots_[slots[i]] = restored[run];
            report(slots[i], 0);
        }
    }
}

}  // namespace coinrun
