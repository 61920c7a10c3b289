#include "batch/reading.h"

#include <cstring>

namespace coinrun {
namespace {

coinrun_world world_with(const Tiles& tiles, Cell spawn, Looks looks, float background_shift) {
    coinrun_world world{{}, {spawn.x, spawn.y}, {looks.player, looks.ground, looks.background}, background_shift, 0};
    for (int y = 0; y < kWorld; ++y) std::memcpy(world.tiles[y], tiles.row(y), kWorld);
    return world;
}

}  // namespace

coinrun_world world_of(const Episode& episode) {
    return world_with(episode.level.tiles, episode.level.spawn, episode.level.looks, 0);
}

coinrun_world world_of(const procgen::Episode& episode) {
    return world_with(episode.level.tiles, {1, 1}, episode.level.looks, episode.level.background_shift);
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
