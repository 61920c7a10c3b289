// Plays every game through every path of the engine, for the sanitisers and for other processors. Whatever the
// processor, kernel or number of threads, the games and their pictures must have the pinned hashes.
#include <algorithm>
#include <cstring>

#include "checks/check.h"
#include "game/random.h"
#include "render/sprites.h"
#include "render/symbols.h"

namespace {

using coinrun::Random;

struct Pinned {
    uint64_t stamps, general, symbols;
};
constexpr Pinned kPinned[kGames] = {
    {0x5f8d19941aae7162, 0xb120db8cdfa40db5, 0x05d6dd9b2328183f},
    {0x7a9d4106fbb0a9df, 0x4ff63cce46b40e37, 0xc649b715ba03a9db},
    {0x93a5373aac96be95, 0x46124313ff532b38, 0xb57837e103b87756},
};
constexpr uint64_t kPinnedSolutions = 0x271988d7e1bca4f0;

constexpr int kSlots = 12;

struct Hash {
    uint64_t value = 0;

    void add(const void* data, size_t size) {
        for (size_t i = 0; i < size; i += 8) {
            uint64_t word = 0;
            std::memcpy(&word, static_cast<const uint8_t*>(data) + i, std::min<size_t>(8, size - i));
            value = Random{value ^ word}.next();
        }
    }
};

int mismatches = 0;

void expect(const char* what, int game, uint64_t hash, uint64_t pinned) {
    if (hash == pinned) return;
    std::fprintf(stderr, "%s of game %d: 0x%016llx is not pinned\n", what, game, static_cast<unsigned long long>(hash));
    ++mismatches;
}

// Images of noise, in several sizes, half of whose pixels are opaque.
coinrun_art* noise_art(coinrun_technique technique) {
    coinrun_art* art = nullptr;
    SUCCEEDS(coinrun_art_create(technique, &art));
    Random random;
    for (int image = 0; image < coinrun::kImages; ++image) {
        const int width = 1 + random.below(24), height = 1 + random.below(24);
        std::vector<uint8_t> rgba(size_t(width) * height * 4);
        for (size_t i = 0; i < rgba.size(); ++i) rgba[i] = i % 4 == 3 && random.below(2) ? 255 : uint8_t(random.next());
        SUCCEEDS(coinrun_art_load(art, image, rgba.data(), width, height));
    }
    return art;
}

coinrun_rules varied_rules(int game) {
    coinrun_rules rules = usual_rules(game);
    rules.sticky_actions = 0.25;
    rules.time_limit = 150;
    rules.backgrounds = 0x2aaaaaaaa;
    return rules;
}

// Halfway, the games move to a new batch through their saved records.
uint64_t play(int game, const coinrun_view& view, int threads, int draw_every) {
    constexpr int kSteps = 400, kMostlyRightward[] = {0, 1, 1, 1, 1, 2, 3, 4, 4, 4, 5, 6};
    const OwnedBatch first(varied_rules(game), kSlots, threads), second(varied_rules(game), kSlots, threads);
    const int frame_bytes = view.subject == COINRUN_SYMBOLS ? coinrun::kSymbolBytes : view.size * view.size * 3;
    std::vector<uint8_t> frames(size_t(kSlots) * frame_bytes);
    std::vector<coinrun_saved> saved(kSlots);
    Random random;
    Hash hash;
    for (int step = 0; step < kSteps; ++step) {
        const OwnedBatch& owned = step < kSteps / 2 ? first : second;
        if (step == kSteps / 2) SUCCEEDS(coinrun_batch_restore(owned.batch, owned.slots.data(), kSlots, saved.data()));
        int64_t actions[kSlots];
        for (int64_t& action : actions) action = kMostlyRightward[random.below(12)];
        const bool drawn = step % draw_every == 0;
        SUCCEEDS(coinrun_batch_step(owned.batch, actions, step % 3, &view, drawn ? frames.data() : nullptr));
        SUCCEEDS(coinrun_batch_save(owned.batch, owned.slots.data(), kSlots, saved.data()));
        hash.add(saved.data(), kSlots * sizeof(coinrun_saved));
        if (drawn) hash.add(frames.data(), frames.size());
    }
    return hash.value;
}

// A record with a few bytes changed is either refused or safe to draw and play.
void play_damaged_records(int game, const coinrun_view& view) {
    const OwnedBatch owned(usual_rules(game), 1, 1);
    const int32_t slot = 0;
    std::vector<uint8_t> frame(size_t(view.size) * view.size * 3);
    coinrun_saved sound;
    SUCCEEDS(coinrun_batch_save(owned.batch, &slot, 1, &sound));
    Random random;
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
        coinrun_saved saved = sound;
        saved.x = float(random.below(64));
        saved.y = float(random.below(64));
        for (int i = random.below(3); i > 0; --i) {
            const int byte = random.below(72);
            reinterpret_cast<uint8_t*>(&saved)[byte] = uint8_t(random.next());
        }
        refused += coinrun_batch_restore(owned.batch, &slot, 1, &saved) == COINRUN_BAD_STATE;
        SUCCEEDS(coinrun_batch_draw(owned.batch, &slot, 1, &view, frame.data()));
        for (int step = 0; step < 4; ++step) {
            const int64_t action = random.below(7);
            SUCCEEDS(coinrun_batch_step(owned.batch, &action, COINRUN_NEVER, &view, frame.data()));
        }
    }
    CHECK(refused > 50 && refused < 950);
}

uint64_t solutions() {
    Hash hash;
    for (int game = 0; game < kGames; ++game) {
        coinrun_rules rules = usual_rules(game);
        for (uint32_t seed = 0; seed < 6; ++seed) {
            rules.random_coin = game == 0 && seed % 2;
            std::vector<uint8_t> actions(rules.time_limit);
            int32_t count = 0;
            SUCCEEDS(coinrun_solve(&rules, seed, 80'000, actions.data(), &count));
            hash.add(actions.data(), count);
        }
    }
    return hash.value;
}

void refuse_bad_arguments() {
    const OwnedBatch owned(usual_rules(0), 2, 2);
    const int32_t twice[] = {1, 1}, outside = 2;
    const int64_t actions[] = {0, 7};
    CHECK(coinrun_batch_step(owned.batch, actions, COINRUN_NEVER, nullptr, nullptr) == COINRUN_BAD_ACTION);
    CHECK(coinrun_batch_step(nullptr, actions, COINRUN_NEVER, nullptr, nullptr) == COINRUN_BAD_ARGUMENT);
    CHECK(coinrun_batch_restart(owned.batch, twice, 2, nullptr, nullptr) == COINRUN_BAD_ARGUMENT);
    CHECK(coinrun_batch_restart(owned.batch, &outside, 1, nullptr, nullptr) == COINRUN_BAD_ARGUMENT);
    for (const coinrun_technique technique : {COINRUN_GENERAL, COINRUN_STAMPS}) {
        coinrun_art* no_images = nullptr;
        SUCCEEDS(coinrun_art_create(technique, &no_images));
        const coinrun_view view{no_images, 5, COINRUN_CAMERA, 64, 0, 0};
        std::vector<uint8_t> frames(2 * 64 * 64 * 3);
        CHECK(coinrun_batch_draw(owned.batch, owned.slots.data(), 2, &view, frames.data()) == COINRUN_BAD_ARGUMENT);
        coinrun_art_destroy(no_images);
    }
}

}  // namespace

int main() {
    coinrun_art* const general = noise_art(COINRUN_GENERAL);
    coinrun_art* const fastest = noise_art(COINRUN_STAMPS);
    coinrun_art* const portable = noise_art(COINRUN_PORTABLE_STAMPS);
    for (int game = 0; game < kGames; ++game) {
        const double zoom = game == kMaze ? 7.5 : 5;
        const coinrun_view stamped{fastest, zoom, COINRUN_CAMERA, 64, 1, 1};
        const coinrun_view odd{general, 1.7, COINRUN_CAMERA, 37, 1, 1};
        expect("stamps", game, play(game, stamped, 1, 2), kPinned[game].stamps);
        expect("stamps on threads", game, play(game, stamped, 4, 2), kPinned[game].stamps);
        expect("portable stamps", game, play(game, {portable, zoom, COINRUN_CAMERA, 64, 1, 1}, 2, 2),
               kPinned[game].stamps);
        expect("general pictures", game, play(game, odd, 3, 20), kPinned[game].general);
        expect("symbols", game, play(game, {nullptr, 0, COINRUN_SYMBOLS, 0, 0, 0}, 2, 2), kPinned[game].symbols);
        play_damaged_records(game, stamped);
    }
    expect("solutions", 0, solutions(), kPinnedSolutions);
    refuse_bad_arguments();
    for (coinrun_art* art : {general, fastest, portable}) coinrun_art_destroy(art);
    CHECK(mismatches == 0);
    std::puts("every hash is as pinned");
}
