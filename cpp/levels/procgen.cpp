// Procgen's coinrun: the standard game's plateaus and pits, with other draws, and with crates that are not tiles.
#include "levels/procgen.h"

#include "levels/course.h"

namespace coinrun::procgen {
namespace {

class Builder {
  public:
    Builder(Level& level, uint32_t seed, const LevelRules& rules) : level_(level), rules_(rules), dice_(seed) {}

    void build() {
        choose_looks();
        const bool by_chance = !rules_.always_move_coin && rules_.random_percent >= 0;
        level_.coin_moved = by_chance ? dice_.below(100) < rules_.random_percent : rules_.always_move_coin;
        level_.difficulty = difficulty_ = dice_.below(3) + 1;
        const int sections = dice_.below(difficulty_) + difficulty_;
        hazard_ = Hazard(dice_.below(3));
        const bool forked = by_chance || rules_.always_move_coin;
        const int other_section = forked ? dice_.below(sections) : -1;

        build_room(level_.tiles);
        Section section = kStartingGround;
        Cell other_site;
        for (int i = 0; i < sections; ++i) {
            section = section_after(section, dice_, difficulty_);
            build_section(section);
            if (i == other_section) other_site = {section.x, section.height};
        }

        const Cell goal{section.x + section.width, section.height};
        build_block(level_.tiles, {goal.x, 1, goal.y});
        level_.tiles.fill(goal.x + 1, 0, kWorld - goal.x - 1, kWorld, kEarth);
        level_.goal = goal;
        level_.coin = level_.coin_moved ? other_site : goal;
        const Cell ghost = level_.coin_moved ? goal : other_site;
        level_.tiles.set(level_.coin.x, level_.coin.y, kCoin);
        if (forked) level_.tiles.set(ghost.x, ghost.y, kGhostCoin);
        level_.draws = dice_.draws();
    }

  private:
    void choose_looks() {
        level_.background_shift = dice_.fraction();
        const int background = dice_.below(kBackgroundLooks);
        dice_.skip(2);
        if (rules_.easy) return;
        level_.looks.background = background;
        level_.looks.player = dice_.below(kPlayerLooks);
        level_.looks.ground = dice_.below(kGroundLooks);
    }

    void build_section(Section section) {
        if (draw_pit(section, dice_, difficulty_)) {
            build_pit(section);
        } else {
            build_plateau(section);
        }
        Tiles& tiles = level_.tiles;
        if (!tiles.solid(section.x - 1, section.height)) tiles.set(section.x - 1, section.height, kFence);
        tiles.set(section.x + section.width, section.height, kFence);
    }

    void build_pit(Section pit) {
        const Section gap = build_banks(level_.tiles, dice_, pit);
        const int depth = dice_.below(pit.height - 3) + 1;
        if (hazard_ == Hazard::kLava) {
            build_lava(level_.tiles, gap, depth);
        } else {
            for (int x = gap.x; x < gap.x + gap.width; ++x) create(hazard_ == Hazard::kSaws ? kSaw : kWalker, x, 1);
        }
        build_stepping_stone(level_.tiles, dice_, gap);
    }

    void build_plateau(Section plateau) {
        build_block(level_.tiles, plateau);
        const int saw = draw_monster_column(dice_, plateau, 2 * difficulty_);
        if (saw >= 0) create(kSaw, saw, plateau.height);
        const int walker = draw_monster_column(dice_, plateau, rules_.easy ? 0 : difficulty_);
        if (walker >= 0) create(kWalker, walker, plateau.height);
        for (int pile = 0; pile < 2; ++pile) {
            const int x = plateau.x + dice_.below(plateau.width - 2) + 1;
            if (dice_.below(2) != 1 || x == saw || x == walker) continue;
            const int crates = dice_.below(3) + 1;
            for (int i = 0; i < crates; ++i) create(kCrate, x, plateau.height + i);
        }
    }

    void create(ThingKind kind, int x, int y) {
        Thing thing{float(x) + 0.5f, float(y) + 0.5f, kind, 0, false};
        if (kind == kWalker) thing.heads_right = dice_.below(2) != 0;
        if (kind != kSaw) thing.look = uint8_t(dice_.below(kind == kWalker ? kWalkerLooks : kCrateLooks));
        level_.add(thing);
    }

    Level& level_;
    const LevelRules rules_;
    Dice dice_;
    int difficulty_ = 0;
    Hazard hazard_ = Hazard::kLava;
};

}  // namespace

Level generate_level(uint32_t seed, const LevelRules& rules) {
    Level level;
    level.seed = seed;
    Builder(level, seed, rules).build();
    return level;
}

int tie_breaker(const Level& level, int clock) {
    Dice dice(level.seed);
    dice.skip(level.draws + clock - 1);
    return dice.below(1'000'000);
}

}  // namespace coinrun::procgen
