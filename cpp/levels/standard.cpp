// CoinRun: a row of plateaus and pits, with the coin at the far end.
#include <algorithm>

#include "levels/builder.h"

namespace coinrun {
namespace {

enum class Hazard { kLava, kSaws, kWalkers };

struct Section {
    int x, width, height;
};

void build_block(Tiles& tiles, Section block) {
    tiles.fill(block.x, 0, block.width, block.height - 1, kEarth);
    tiles.fill(block.x, block.height - 1, block.width, 1, kSurface);
}

void build_stepping_stone(Tiles& tiles, Dice& dice, Section gap) {
    const int offset = (gap.width == 5 ? 1 : 2) + dice.below(2);
    const int width = gap.width == 7 ? gap.width - offset - (2 + dice.below(2)) : 1 + dice.below(2);
    tiles.fill(gap.x + offset, gap.height - 1, width, 1, kSurface);
}

void build_pit(Tiles& tiles, Dice& dice, Section pit, Hazard hazard) {
    const int left_bank = dice.below(3) + 1;
    const int right_bank = dice.below(3) + 1;
    const Section gap{pit.x + left_bank, pit.width - left_bank - right_bank, pit.height};
    build_block(tiles, {pit.x, left_bank, pit.height});
    build_block(tiles, {gap.x + gap.width, right_bank, pit.height});

    const int depth = dice.below(pit.height - 3) + 1;
    if (hazard == Hazard::kLava) {
        tiles.fill(gap.x, 1, gap.width, depth - 1, kLava);
        tiles.fill(gap.x, depth, gap.width, 1, kLavaTop);
    } else {
        tiles.fill(gap.x, 1, gap.width, 1, hazard == Hazard::kSaws ? kSawMarker : kWalkerMarker);
    }
    if (gap.width > 4) build_stepping_stone(tiles, dice, gap);
}

// Returns the monster's column, or -1 if the plateau gets none.
int place_monster(Tiles& tiles, Dice& dice, Section plateau, Tile marker, int chance_in_ten) {
    if (dice.below(10) >= chance_in_ten || plateau.width <= 3) return -1;
    const int x = plateau.x + dice.below(plateau.width - 2) + 1;
    tiles.set(x, plateau.height, marker);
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
    const int difficulty = dice.difficulty(3, high_difficulty);
    const int sections = dice.below(difficulty) + difficulty;
    const auto hazard = Hazard(dice.below(3));

    int x = 5, height = 1;
    for (int i = 0; i < sections; ++i) {
        int rise = dice.below(4) + 1 + difficulty / 3;
        if (height >= 20 || (height >= 5 && dice.below(2) == 1)) rise = -rise;
        const int width = dice.below(2 * difficulty) + 3 + difficulty / 3;
        height = std::max(1, height + rise);
        if (width > 7 && height > 3 && dice.below(20) >= difficulty) {
            build_pit(level.tiles, dice, {x, width, height}, hazard);
        } else {
            build_plateau(level.tiles, dice, {x, width, height}, difficulty);
        }
        x += width;
    }

    build_block(level.tiles, {x, 1, height});
    level.add_coin({x, height});
    level.tiles.fill(x + 1, 0, 1, kWorld, kEarth);
    finish(level, dice);
}

}  // namespace coinrun
