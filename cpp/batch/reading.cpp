#include "batch/reading.h"

#include <cstring>

namespace coinrun {
namespace {

template <typename AnyLevel>
coinrun_world world_with(const AnyLevel& level) {
    const Looks looks = level.looks;
    coinrun_world world{{},
                        {level.spawn.x, level.spawn.y},
                        {level.goal.x, level.goal.y},
                        {looks.player, looks.ground, looks.background},
                        0,
                        0,
                        0,
                        0,
                        level.difficulty};
    for (int y = 0; y < kWorld; ++y) std::memcpy(world.tiles[y], level.tiles.row(y), kWorld);
    return world;
}

}  // namespace

coinrun_world world_of(const Episode& episode) { return world_with(episode.level); }

coinrun_world world_of(const procgen::Episode& episode) {
    coinrun_world world = world_with(episode.level);
    world.background_shift = episode.level.background_shift;
    world.tie_seed = episode.level.seed;
    world.tie_draws = episode.level.draws;
    return world;
}

std::vector<coinrun_monster> monsters_of(const Episode& episode) {
    std::vector<coinrun_monster> monsters;
    for (const Monster& monster : episode.monsters)
        monsters.push_back(
            {monster.x, monster.y, monster.kind == kSaw ? 0 : monster.speed, monster.kind, monster.look});
    return monsters;
}

std::vector<coinrun_monster> monsters_of(const procgen::Episode& episode) {
    std::vector<coinrun_monster> monsters;
    auto walker = episode.bodies.walkers.begin();
    for (const procgen::Thing& thing : episode.level.things) {
        procgen::Body body{thing.x, thing.y, 0, 0};
        if (thing.kind == procgen::kWalker) body = *walker++;
        monsters.push_back({body.x, body.y, body.vx, thing.kind, thing.look});
    }
    return monsters;
}

}  // namespace coinrun
