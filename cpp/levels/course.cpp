#include "levels/course.h"

#include <algorithm>

namespace coinrun {

Section section_after(Section previous, Dice& dice, int difficulty) {
    int rise = dice.below(4) + 1 + difficulty / 3;
    if (previous.height >= 20 || (previous.height >= 5 && dice.below(2) == 1)) rise = -rise;
    const int width = dice.below(2 * difficulty) + 3 + difficulty / 3;
    return {previous.x + previous.width, width, std::max(1, previous.height + rise)};
}

bool draw_pit(Section section, Dice& dice, int difficulty) {
    return section.width > 7 && section.height > 3 && dice.below(20) >= difficulty;
}

void build_block(Tiles& tiles, Section block) {
    tiles.fill(block.x, 0, block.width, block.height - 1, kEarth);
    tiles.fill(block.x, block.height - 1, block.width, 1, kSurface);
}

Section build_banks(Tiles& tiles, Dice& dice, Section pit) {
    const int left_bank = dice.below(3) + 1;
    const int right_bank = dice.below(3) + 1;
    const Section gap{pit.x + left_bank, pit.width - left_bank - right_bank, pit.height};
    build_block(tiles, {pit.x, left_bank, pit.height});
    build_block(tiles, {gap.x + gap.width, right_bank, pit.height});
    return gap;
}

void build_lava(Tiles& tiles, Section gap, int depth) {
    tiles.fill(gap.x, 1, gap.width, depth - 1, kLava);
    tiles.fill(gap.x, depth, gap.width, 1, kLavaTop);
}

void build_stepping_stone(Tiles& tiles, Dice& dice, Section gap) {
    if (gap.width <= 4) return;
    const int offset = (gap.width == 5 ? 1 : 2) + dice.below(2);
    const int width = gap.width == 7 ? gap.width - offset - (2 + dice.below(2)) : 1 + dice.below(2);
    tiles.fill(gap.x + offset, gap.height - 1, width, 1, kSurface);
}

int draw_monster_column(Dice& dice, Section plateau, int chance_in_ten) {
    if (dice.below(10) >= chance_in_ten || plateau.width <= 3) return -1;
    return plateau.x + dice.below(plateau.width - 2) + 1;
}

}  // namespace coinrun
