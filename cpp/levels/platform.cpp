// CoinRun-Platforms: each new platform is a jump or a ladder away from somewhere that the player can already stand.
#include <cmath>
#include <optional>

#include "levels/builder.h"

namespace coinrun {
namespace {

constexpr int kPlatforms = 11;

class PlatformBuilder {
  public:
    PlatformBuilder(Level& level, Dice& dice) : level_(level), tiles_(level.tiles), dice_(dice) {
        for (int x = 0; x < kWorld; ++x) footholds_.push_back({x, 1});
    }

    bool try_platform() {
        // The square root favours recent footholds, which makes the level climb.
        const int count = int(footholds_.size());
        const int index = int(std::sqrt(double(dice_.below(count * count))));
        const float vx = (2 * dice_.fraction() - 1) / 4;
        const float vy = float((0.8 + 0.2 * dice_.fraction()) * 1.5);
        const auto landing = dice_.below(2) == 1 ? jump(footholds_[index], vx, vy) : climb(index);
        if (landing) extend(*landing, vx > 0 ? 1 : -1);
        return landing.has_value();
    }

    void scatter_coins() {
        for (auto cell = footholds_.rbegin(); cell != footholds_.rend(); ++cell) {
            const auto [x, y] = *cell;
            const bool clear = empty(x, y) && empty(x - 1, y) && empty(x + 1, y) && empty(x, y + 1);
            const bool firm = footing(x - 1, y - 1) && footing(x, y - 1) && footing(x + 1, y - 1);
            if (y > 2 && clear && firm) level_.add_coin(*cell);
        }
    }

  private:
    bool empty(int x, int y) const { return tiles_.at(x, y) == kEmpty; }
    bool open(int x, int y) const { return empty(x, y) || tiles_.at(x, y) == kReserved; }
    bool footing(int x, int y) const { return is_footing(tiles_.at(x, y)); }
    int crates_beside(int x, int y) const { return is_crate(tiles_.at(x - 1, y)) + is_crate(tiles_.at(x + 1, y)); }
    int ladders_beside(int x, int y) const {
        return (tiles_.at(x - 1, y) == kLadder) + (tiles_.at(x + 1, y) == kLadder);
    }

    // Reserves the flight path, even if the jump then fails.
    std::optional<Cell> jump(Cell from, float vx, float vy) {
        const int to_peak = 1 + int(vy / 0.2f);
        const int ticks = to_peak + dice_.below(to_peak / 2);
        float x = float(from.x), y = float(from.y + 1);
        Cell cell;
        for (int tick = 0; tick < ticks; ++tick) {
            vy -= 0.2f;
            x += vx;
            y += vy;
            cell = {int(x), int(y)};
            const bool inside = cell.x >= 1 && cell.x <= kWorld - 2 && cell.y >= 1 && cell.y <= kWorld - 2;
            if (!inside || !open(cell.x, cell.y)) return std::nullopt;
            tiles_.set(cell.x, cell.y, kReserved);
        }
        return cell;
    }

    std::optional<Cell> climb(int foothold) {
        const auto [x, foot] = footholds_[foothold];
        if (is_crate(tiles_.at(x, foot)) || is_crate(tiles_.at(x, foot - 1))) return std::nullopt;
        footholds_.erase(footholds_.begin() + foothold);
        const int length = 5 + dice_.below(10);
        for (int y = foot + 1; y <= foot + length; ++y)
            if (y >= kWorld - 3 || !empty(x, y) || ladders_beside(x, y) > 0) return std::nullopt;
        tiles_.fill(x, foot, 1, length + 1, kLadder);
        return Cell{x, foot + length};
    }

    void extend(Cell landing, int direction) {
        const Tile near_end = direction > 0 ? kLedgeLeft : kLedgeRight;
        const Tile far_end = direction > 0 ? kLedgeRight : kLedgeLeft;
        const int y = landing.y;
        if (open(landing.x, y)) tiles_.set(landing.x, y, near_end);
        const int length = 2 + dice_.below(10);
        const int phase = dice_.below(20);

        std::vector<Cell> crate_sites, monster_sites;
        for (int i = 1; i <= length; ++i) {
            const int x = landing.x + i * direction;
            if (!open(x, y)) {
                if (is_ledge(tiles_.at(x, y))) tiles_.set(x, y, kSurface);
                break;
            }
            tiles_.set(x, y, i == length ? far_end : kSurface);
            footholds_.push_back({x, y + 1});
            if ((x / 5 + y + phase) % 4 == 0) {
                crate_sites.push_back({x, y + 1});
            } else if (i != 1 && i != length) {
                monster_sites.push_back({x, y + 1});
            }
        }
        if (monster_sites.size() >= 2) {
            const Cell site = monster_sites[dice_.below(int(monster_sites.size()))];
            tiles_.set(site.x, site.y, kWalkerMarker);
        }
        while (!crate_sites.empty()) crate_sites = grow_crates(crate_sites);
    }

    // Adds one layer of crates, and returns the sites that are still growing.
    std::vector<Cell> grow_crates(const std::vector<Cell>& sites) {
        std::vector<Cell> growing;
        for (const auto [x, y] : sites) {
            const int appetite = 2 + crates_beside(x, y) - ladders_beside(x, y) - tiles_.solid(x, y + 1);
            if (dice_.below(4) >= appetite || y >= kWorld - 2) continue;
            if (open(x, y)) tiles_.set(x, y, dice_.crate());
            growing.push_back({x, y + 1});
            footholds_.push_back({x, y + 1});
        }
        return growing;
    }

    Level& level_;
    Tiles& tiles_;
    Dice& dice_;
    std::vector<Cell> footholds_;
};

}  // namespace

void build_platform(Level& level, Dice& dice) {
    build_room(level.tiles);
    level.spawn = {1 + dice.below(kWorld - 2), 1};
    PlatformBuilder builder(level, dice);
    for (int attempts = 0, wanted = kPlatforms; attempts < 10 * wanted; ++attempts) wanted -= builder.try_platform();
    finish(level, dice);
    builder.scatter_coins();
}

}  // namespace coinrun
