// CoinRun: a row of plateaus and pits, with the coin at the far end.
#include "levels/course.h"

namespace coinrun {
namespace {

void build_pit(Tiles& tiles, Dice& dice, Section pit, Hazard hazard) {
    const Section gap = build_banks(tiles, dice, pit);
    const int depth = dice.below(pit.height - 3) + 1;
    if (hazard == Hazard::kLava) {
        build_lava(tiles, gap, depth);
    } else {
        tiles.fill(gap.x, 1, gap.width, 1, hazard == Hazard::kSaws ? kSawMarker : kWalkerMarker);
    }
    build_stepping_stone(tiles, dice, gap);
}

int place_monster(Tiles& tiles, Dice& dice, Section plateau, Tile marker, int chance_in_ten) {
    const int x = draw_monster_column(dice, plateau, chance_in_ten);
    if (x >= 0) tiles.set(x, plateau.height, marker);
    return x;
}

void build_plateau(Tiles& tiles, Dice& dice, Section plateau, int difficulty) {
    build_block(tiles, plateau);
    const int saw = place_monster(tiles, dice, plateau, kSawMarker, 2 * difficulty);
    const int walker = place_monster(tiles, dice, plateau, kWalkerMarker, difficulty);
    for (int pile = 0; pile < 2; ++pile) {
        const int x = plateau.x + dice.below(plateau.width - 1) + 1;
        if (dice.below(2) != 1 || x == saw || x == walker) continue;
        const int crates = dice.below(3) + 1;
        for (int i = 0; i < crates; ++i) tiles.set(x, plateau.height + i, dice.crate());
    }
}

}  // namespace

void build_standard(Level& level, Dice& dice, bool high_difficulty) {
    build_room(level.tiles);
    const int difficulty = level.difficulty = dice.difficulty(3, high_difficulty);
    const int sections = dice.below(difficulty) + difficulty;
    const auto hazard = Hazard(dice.below(3));

    Section section = kStartingGround;
    for (int i = 0; i < sections; ++i) {
        section = section_after(section, dice, difficulty);
        if (draw_pit(section, dice, difficulty)) {
            build_pit(level.tiles, dice, section, hazard);
        } else {
            build_plateau(level.tiles, dice, section, difficulty);
        }
    }

    const Cell goal{section.x + section.width, section.height};
    build_block(level.tiles, {goal.x, 1, goal.y});
    level.add_coin(goal);
    level.tiles.fill(goal.x + 1, 0, 1, kWorld, kEarth);
    finish(level, dice);
}

}  // namespace coinrun
