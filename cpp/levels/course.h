// The parts of a level that the standard game and Procgen's build alike.
#pragma once

#include "levels/builder.h"

namespace coinrun {

enum class Hazard { kLava, kSaws, kWalkers };

struct Section {
    int x, width, height;
};

constexpr Section kStartingGround{1, 4, 1};

Section section_after(Section previous, Dice& dice, int difficulty);
bool draw_pit(Section section, Dice& dice, int difficulty);  // whether the section is one

void build_block(Tiles& tiles, Section block);
Section build_banks(Tiles& tiles, Dice& dice, Section pit);  // returns the gap between them
void build_lava(Tiles& tiles, Section gap, int depth);
void build_stepping_stone(Tiles& tiles, Dice& dice, Section gap);  // if the gap needs one

// Returns the column of a plateau's monster, or -1 if it gets none.
int draw_monster_column(Dice& dice, Section plateau, int chance_in_ten);

}  // namespace coinrun
