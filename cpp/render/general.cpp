// The general path: any size and zoom, drawn shape by shape.
#include <cmath>

#include "render/overlays.h"
#include "render/renderer.h"
#include "render/shapes.h"

namespace coinrun {
namespace {

using Images = std::array<Image, kImages>;

// Calls `draw` with each tile that may be in the picture, and its square.
template <typename Draw>
void for_visible_tiles(const Tiles& tiles, const Camera& camera, int size, Draw draw) {
    const auto cell = [&](double pixels) { return int(std::clamp(pixels / camera.cell, 0.0, kWorld - 1.0)); };
    constexpr double kSpill = 2;  // pixels by which a tile may leave its square
    const int first_x = cell(-camera.left - kSpill), last_x = cell(size - camera.left + kSpill);
    const int first_y = cell(camera.top - size - kSpill), last_y = cell(camera.top + camera.cell + kSpill);
    for (int y = first_y; y <= last_y; ++y)
        for (int x = first_x; x <= last_x; ++x)
            if (tiles.at(x, y) != kEmpty) draw(tiles.at(x, y), camera.square(x, y));
}

void draw_maze(Canvas& canvas, const Episode& episode, const Camera& camera, int size) {
    canvas.clear(kMazeFloor);
    for_visible_tiles(episode.level.tiles, camera, size, [&](Tile tile, Square square) {
        canvas.fill(square.grown(), tile == kCoin ? kMazeCoin : kMazeWall);
    });
    canvas.fill(camera.square(episode.player.x, episode.player.y).rect(), kMazePlayer);
}

void draw_background(Canvas& canvas, const Image& image, Rect copy, int size) {
    canvas.clear({0, 0, 0});
    const auto first = [&](double start) { return start - std::ceil(start / copy.width) * copy.width; };
    for (double y = first(copy.y); y < size; y += copy.height)
        for (double x = first(copy.x); x < size; x += copy.width) canvas.draw({x, y, copy.width, copy.height}, image);
}

void draw_sprites(Canvas& canvas, const Episode& episode, const Camera& camera, int size, const Images& images) {
    for_visible_tiles(episode.level.tiles, camera, size, [&](Tile tile, Square square) {
        const Image& image = loaded(images[tile_image(tile, episode.level.looks.ground)]);
        if (is_lava(tile)) {
            draw_lava(canvas, square, image, episode.clock % kLavaFrames);
        } else {
            canvas.draw(square.grown(), image);
        }
    });
    const Player& player = episode.player;
    draw_player(canvas, camera.square(player.x, player.y), loaded(images[player_image(episode)]), player.facing_left);
    for (const Monster& monster : episode.monsters) {
        for (int puff = 0; puff < kPuffs && monster.kind != kSaw; ++puff)
            draw_puff(canvas, camera.square(monster.x_at(episode.clock - puff_age(puff)), monster.y), puff);
        canvas.draw(camera.square(monster.x, monster.y).rect(), loaded(images[monster_image(monster, episode.clock)]),
                    facing(monster.speed > 0));
    }
}

class GeneralRenderer final : public Renderer<Episode> {
  public:
    int images() const override { return kImages; }

    void load(int number, Image image) override {
        image.premultiply();
        if (number < kFirstBackgroundImage) small_[number] = small_sprite(number, image);
        full_[number] = std::move(image);
    }

    bool can_draw(Game, const View&) const override { return true; }

    void draw(const Episode& episode, const View& view, uint8_t* frame, const Episode*) const override {
        Canvas canvas(frame, view.size, view.size, 3);
        const Camera camera = view.whole_world
                                  ? Camera::whole_world(view.size)
                                  : Camera::following(episode.player.x, episode.player.y, view.size, view.zoom);
        if (episode.game == Game::kMaze) {
            draw_maze(canvas, episode, camera, view.size);
        } else {
            const bool small = view.whole_world ? camera.cell < 16 : view.size < 200;
            draw_background(canvas, loaded(full_[background_image(episode)]), camera.backdrop, view.size);
            draw_sprites(canvas, episode, camera, view.size, small ? small_ : full_);
        }
        if (view.cutout) paint_cutout(episode, view.size, frame);
        if (view.paint_velocity) paint_velocity(episode.player, view.size, frame);
    }

  private:
    Images full_, small_;
};

}  // namespace

std::unique_ptr<Art> make_general_renderer() { return std::make_unique<GeneralRenderer>(); }

}  // namespace coinrun
