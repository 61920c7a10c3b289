// Plays every game through every path of the engine, for the sanitisers and for other processors. Whatever the
// processor, kernel or number of threads, the games and their pictures must have the pinned hashes.
#include <algorithm>
#include <cstring>

#include "checks/check.h"
#include "game/random.h"
#include "render/centred.h"
#include "render/procgen_scene.h"
#include "render/sprites.h"
#include "render/symbols.h"

namespace {

using coinrun::Random;

struct Pinned {
    uint64_t stamps, general, symbols, centred;
};
constexpr Pinned kPinned[kGames] = {
    {0x5f8d19941aae7162, 0xb120db8cdfa40db5, 0x05d6dd9b2328183f, 0x4d3642f80bd8b76f},
    {0x7a9d4106fbb0a9df, 0x4ff63cce46b40e37, 0xc649b715ba03a9db, 0xe23f10d87b443eff},
    {0x93a5373aac96be95, 0x46124313ff532b38, 0xb57837e103b87756, 0x9a040f890467375d},
    {0x1e7db5e3a41206bd, 0xffd039c59d7337c7, 0x441f15b55c46380a, 0x3fc101d55b65bb5b},
};
constexpr uint64_t kPinnedSolutions = 0x271988d7e1bca4f0, kPinnedProcgenSolutions = 0x15e8616ff527af81;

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
coinrun_art* noise_art(int game, coinrun_technique technique) {
    coinrun_art* art = nullptr;
    SUCCEEDS(coinrun_art_create(game, technique, &art));
    Random random;
    for (int image = 0; image < (game == kProcgen ? coinrun::procgen::kImages : coinrun::kImages); ++image) {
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

coinrun_view view_of(const coinrun_art* art, double zoom, int size) {
    return {art, zoom, COINRUN_CAMERA, size, 1, 1, 0, 0, 0, 0};
}

coinrun_view symbols_of(coinrun_subject subject) { return {nullptr, 0, subject, 0, 0, 0, 0, 0, 0, 0}; }

size_t frame_bytes(const coinrun_view& view) {
    if (view.subject == COINRUN_SYMBOLS) return coinrun::kSymbolBytes;
    return view.subject == COINRUN_CENTRED ? coinrun::kCentredBytes : view.size * view.size * 3;
}

// Halfway, the games move to a new batch through their saved records.
template <typename Saved>
uint64_t play(int game, const coinrun_view& view, int threads, int draw_every) {
    constexpr int kSteps = 400, kMostlyRightward[2][12] = {{0, 1, 1, 1, 1, 2, 3, 4, 4, 4, 5, 6},
                                                           {4, 7, 7, 7, 7, 1, 5, 8, 8, 8, 2, 3}};
    const OwnedBatch first(varied_rules(game), kSlots, threads), second(varied_rules(game), kSlots, threads);
    std::vector<uint8_t> frames(kSlots * frame_bytes(view));
    std::vector<Saved> saved(kSlots);
    Random random;
    Hash hash;
    for (int step = 0; step < kSteps; ++step) {
        const OwnedBatch& owned = step < kSteps / 2 ? first : second;
        if (step == kSteps / 2) SUCCEEDS(coinrun_batch_restore(owned.batch, owned.slots.data(), kSlots, saved.data()));
        int64_t actions[kSlots];
        for (int64_t& action : actions) action = kMostlyRightward[game == kProcgen][random.below(12)];
        const bool drawn = step % draw_every == 0;
        SUCCEEDS(coinrun_batch_step(owned.batch, actions, step % 3, &view, drawn ? frames.data() : nullptr));
        SUCCEEDS(coinrun_batch_save(owned.batch, owned.slots.data(), kSlots, saved.data()));
        hash.add(saved.data(), kSlots * sizeof(Saved));
        if (drawn) hash.add(frames.data(), frames.size());
    }
    return hash.value;
}

// A record with a few bytes changed is either refused or safe to draw and play.
template <typename Saved>
void play_damaged_records(int game, const coinrun_view& view) {
    const OwnedBatch owned(usual_rules(game), 1, 1);
    const int32_t slot = 0;
    std::vector<uint8_t> frame(frame_bytes(view));
    Saved sound;
    SUCCEEDS(coinrun_batch_save(owned.batch, &slot, 1, &sound));
    Random random;
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
        Saved saved = sound;
        saved.x = float(random.below(64));
        saved.y = float(random.below(64));
        for (int i = random.below(3); i > 0; --i) {
            const int byte = random.below(game == kProcgen ? 200 : 72);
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

// A generated level with cells, monsters or bytes changed is either refused, or safe to draw, play, restore and solve.
template <typename Saved>
void play_damaged_levels(int game, std::initializer_list<coinrun_view> views) {
    constexpr int kLevels = 300, kRoom = 300;
    const coinrun_rules rules = usual_rules(game);
    const OwnedBatch owned(rules, 1, 1);
    const int32_t slot = 0;
    const uint64_t id = uint64_t{1} << 40;
    Random random;
    int refused = 0;
    for (uint64_t seed = 0; seed < kLevels; ++seed) {
        coinrun_world world;
        std::vector<coinrun_monster> monsters(kRoom);
        SUCCEEDS(coinrun_batch_restart(owned.batch, &slot, 1, &seed, nullptr));
        SUCCEEDS(coinrun_batch_read(owned.batch, slot, &world, monsters.data(), kRoom));
        const int reach = seed % 2 ? 8 : 64, corner = seed % 4 == 1 ? 56 : 0;
        const auto place = [&] { return corner + random.below(reach); };
        for (int count = random.below(60); count > 0; --count) {
            constexpr uint8_t kTiles[] = {0, 0, 1, 2, 10, 5, 9, 3};
            const int y = place(), x = place();
            world.tiles[y][x] = kTiles[random.below(game == kMaze ? 3 : game == kProcgen ? 5 : 8)];
        }
        for (int count = game == kMaze ? 0 : random.below(3); count > 0; --count)
            monsters[world.monsters++] = {float(place()), float(place()), 1, random.below(2), 0};
        for (int32_t& at : world.spawn) at = place();
        auto* bytes = seed % 5 ? reinterpret_cast<uint8_t*>(monsters.data()) : reinterpret_cast<uint8_t*>(world.spawn);
        if (seed % 3 == 0) bytes[random.below(44)] ^= uint8_t(random.next());
        if (coinrun_batch_write_level(owned.batch, id, &world, monsters.data()) != COINRUN_OK) {
            ++refused;
            continue;
        }
        SUCCEEDS(coinrun_batch_restart(owned.batch, &slot, 1, &id, nullptr));
        for (int step = 0; step < 60; ++step) {
            const int64_t action = random.below(game == kProcgen ? 9 : 7);
            const coinrun_view& view = views.begin()[step % views.size()];
            std::vector<uint8_t> frame(frame_bytes(view));
            SUCCEEDS(coinrun_batch_step(owned.batch, &action, COINRUN_NEVER, &view, step % 7 ? nullptr : frame.data()));
        }
        Saved saved;
        SUCCEEDS(coinrun_batch_save(owned.batch, &slot, 1, &saved));
        CHECK(coinrun_batch_restore(owned.batch, &slot, 1, &saved) != COINRUN_BAD_ARGUMENT);
        std::vector<uint8_t> actions(rules.time_limit);
        int32_t count = 0, verdict = 0;
        SUCCEEDS(coinrun_solve(&rules, 0, &world, monsters.data(), 200, actions.data(), 0, &count, false, &verdict));
    }
    CHECK(refused > kLevels / 10 && refused < kLevels * 9 / 10);
}

uint64_t solutions(std::initializer_list<int> games) {
    Hash hash;
    for (const int game : games) {
        coinrun_rules rules = usual_rules(game);
        for (uint32_t seed = 0; seed < 6; ++seed) {
            rules.random_coin_share = (game == 0 || game == kProcgen) && seed % 2;
            std::vector<uint8_t> actions(rules.time_limit);
            int32_t count = 0, verdict = 0;
            SUCCEEDS(coinrun_solve(&rules, seed, nullptr, nullptr, 80'000, actions.data(), 0, &count, false, &verdict));
            hash.add(actions.data(), count);
            const int32_t played = count / 2;
            SUCCEEDS(
                coinrun_solve(&rules, seed, nullptr, nullptr, 80'000, actions.data(), played, &count, false, &verdict));
            CHECK(played == 0 || count > 0);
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
        SUCCEEDS(coinrun_art_create(0, technique, &no_images));
        const coinrun_view view = view_of(no_images, 5, 64);
        std::vector<uint8_t> frames(2 * 64 * 64 * 3);
        CHECK(coinrun_batch_draw(owned.batch, owned.slots.data(), 2, &view, frames.data()) == COINRUN_BAD_ARGUMENT);
        coinrun_art_destroy(no_images);
    }
}

template <typename Saved>
void play_every_way(int game) {
    coinrun_art* const general = noise_art(game, COINRUN_GENERAL);
    coinrun_art* const fastest = noise_art(game, COINRUN_STAMPS);
    coinrun_art* const portable = noise_art(game, COINRUN_PORTABLE_STAMPS);
    const double zoom = coinrun::kGameTable[game].zoom;
    const coinrun_view stamped = view_of(fastest, zoom, 64), centred = symbols_of(COINRUN_CENTRED);
    const Pinned& pinned = kPinned[game];
    expect("stamps", game, play<Saved>(game, stamped, 1, 2), pinned.stamps);
    expect("stamps on threads", game, play<Saved>(game, stamped, 4, 2), pinned.stamps);
    expect("portable stamps", game, play<Saved>(game, view_of(portable, zoom, 64), 2, 2), pinned.stamps);
    expect("general pictures", game, play<Saved>(game, view_of(general, 1.7, 37), 3, 20), pinned.general);
    expect("symbols", game, play<Saved>(game, symbols_of(COINRUN_SYMBOLS), 2, 2), pinned.symbols);
    expect("centred symbols", game, play<Saved>(game, centred, 2, 2), pinned.centred);
    if (game == kProcgen)  // whose stamps are exact
        expect("the usual view drawn in general", game, play<Saved>(game, view_of(general, zoom, 64), 2, 2),
               pinned.stamps);
    play_damaged_records<Saved>(game, stamped);
    play_damaged_records<Saved>(game, centred);
    play_damaged_levels<Saved>(game, {stamped, centred, symbols_of(COINRUN_SYMBOLS), view_of(general, 1.7, 16)});
    for (coinrun_art* art : {general, fastest, portable}) coinrun_art_destroy(art);
}

}  // namespace

int main() {
    for (int game = 0; game < kProcgen; ++game) play_every_way<coinrun_saved>(game);
    play_every_way<coinrun_procgen_saved>(kProcgen);
    expect("solutions", 0, solutions({0, 1, kMaze}), kPinnedSolutions);
    expect("solutions", kProcgen, solutions({kProcgen}), kPinnedProcgenSolutions);
    refuse_bad_arguments();
    CHECK(mismatches == 0);
    std::puts("every hash is as pinned");
}
