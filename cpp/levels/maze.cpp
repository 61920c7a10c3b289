// RandomMazes: Kruskal's algorithm on a square of rooms. Coordinates here are the world's, less 1.
#include <numeric>

#include "levels/builder.h"

namespace coinrun {
namespace {

class Rooms {
  public:
    explicit Rooms(int side) : side_(side), parents_(size_t(side) * side) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    // Returns false if the two were connected already.
    bool connect(Cell one, Cell other) {
        const int one_root = root(one), other_root = root(other);
        parents_[one_root] = other_root;
        return one_root != other_root;
    }

  private:
    int root(Cell room) {
        int index = room.y * side_ + room.x;
        while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
        return index;
    }

    int side_;
    std::vector<int> parents_;
};

std::vector<Cell> list_doors(int side) {
    std::vector<Cell> doors;
    for (const int first_x : {1, 0})
        for (int x = first_x; x < side; x += 2)
            for (int y = 1 - first_x; y < side; y += 2) doors.push_back({x, y});
    return doors;
}

}  // namespace

void build_maze(Level& level, Dice& dice, bool high_difficulty) {
    const int difficulty = level.difficulty = dice.difficulty(4, high_difficulty);
    const int side = 2 * (dice.below(3) + 3 * difficulty - 2) + 1;
    level.tiles.fill(0, 0, side + 2, side + 2, kEarth);

    Rooms rooms(side);
    std::vector<Cell> doors = list_doors(side);
    std::vector<Cell> cleared;  // a room recurs once for each of its open doors, and is likelier to get the coin
    while (!doors.empty()) {
        const auto chosen = doors.begin() + dice.below(int(doors.size()));
        const Cell door = *chosen;
        doors.erase(chosen);
        const Cell before{door.x - door.x % 2, door.y - door.y % 2};
        const Cell after{door.x + door.x % 2, door.y + door.y % 2};
        if (rooms.connect(before, after)) cleared.insert(cleared.end(), {before, door, after});
    }
    for (const Cell cell : cleared) level.tiles.set(cell.x + 1, cell.y + 1, kEmpty);
    const Cell coin = cleared[dice.below(int(cleared.size()))];
    level.add_coin({coin.x + 1, coin.y + 1});
}

}  // namespace coinrun
