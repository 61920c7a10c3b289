// Generates the given number of levels of each game, and checks what the rest of the engine assumes of them.
#include <algorithm>

#include "checks/check.h"

namespace {

constexpr int kRoom = 256, kCoin = 12, kFence = 13;

bool solid(int tile) { return tile >= 1 && tile <= 4; }

// Returns the number of coins.
int check_level(int game, const coinrun_world& world, const coinrun_monster* monsters) {
    const uint8_t* tiles = reinterpret_cast<const uint8_t*>(world.tiles);
    const uint8_t* end = tiles + sizeof world.tiles;
    const int coins = int(std::count(tiles, end, kCoin));
    CHECK(*std::max_element(tiles, end) <= (game == kProcgen ? kFence : kCoin));
    CHECK(game == 1 || coins == 1);
    CHECK(!solid(world.tiles[world.spawn[1]][world.spawn[0]]));
    // The ceiling is left out: a walker on a platform in row 62 replaces a cell of it.
    for (int i = 0; i < 64 && game != kMaze; ++i)
        CHECK(solid(world.tiles[0][i]) && solid(world.tiles[i][0]) && solid(world.tiles[i][63]));
    CHECK(world.monsters <= kRoom);
    const auto is_walker = [](const coinrun_monster& monster) { return monster.vx != 0; };
    const auto saved_walkers = int(std::size(coinrun_procgen_saved{}.walkers));
    CHECK(game != kProcgen || std::count_if(monsters, monsters + world.monsters, is_walker) <= saved_walkers);
    for (int i = 0; i < world.monsters; ++i) CHECK(!solid(world.tiles[int(monsters[i].y)][int(monsters[i].x)]));
    return coins;
}

}  // namespace

int main(int count, char** arguments) {
    CHECK(count == 2);
    const auto levels = uint32_t(std::atol(arguments[1]));
    for (int game = 0; game < kGames; ++game) {
        coinrun_rules other = usual_rules(game);
        other.high_difficulty = other.easy = 1;  // each game has one of the two
        const OwnedBatch batches[] = {{usual_rules(game), 1, 1}, {other, 1, 1}};
        int most_monsters = 0, without_coins = 0;
        for (uint32_t i = 0; i < levels; ++i) {
            const uint64_t seed = i * 2654435761u;  // spreads them over the whole range
            const OwnedBatch& owned = batches[i % 2];
            coinrun_world world;
            coinrun_monster monsters[kRoom];
            SUCCEEDS(coinrun_batch_restart(owned.batch, owned.slots.data(), 1, &seed, nullptr));
            SUCCEEDS(coinrun_batch_read(owned.batch, 0, &world, monsters, kRoom));
            without_coins += check_level(game, world, monsters) == 0;
            most_monsters = std::max(most_monsters, world.monsters);
        }
        std::printf("game %d: %u levels, at most %d monsters, %d without a coin\n", game, levels, most_monsters,
                    without_coins);
    }
}
