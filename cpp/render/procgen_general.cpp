// The general path for Procgen's coinrun: any size, zoom and option, smoothed or not, drawn sprite by sprite.
#include <cstring>

#include "render/overlays.h"
#include "render/procgen_drawing.h"
#include "render/renderer.h"

namespace coinrun::procgen {
namespace {

Colour monochrome_colour(const Sprite& sprite) {
    const int code = (29 * (kFamilies[sprite.subject].slot + 1) + 19 * sprite.look) % 64;
    const auto level = [](int quarter) { return uint8_t(64 * quarter + 63); };
    return {level(code / 16), level(code / 4 % 4), level(code % 4)};
}

// Draws on whichever kind of canvas the view asks for.
class Painter {
  public:
    Painter(const View& view, uint8_t* frame)
        : smooth_(view.smooth), canvas_(frame, view.size, view.size, 3), nearest_(frame, view.size) {}

    void fill(Rect rect, Colour colour) { smooth_ ? canvas_.fill(rect, colour) : nearest_.fill(rect, colour); }

    void background(Rect rect, const Image& image) {
        smooth_ ? canvas_.draw(rect, image) : nearest_.draw(rect, image, Stepping::kBackground);
    }

    void sprite(const Sprite& sprite, const Image& image) {
        smooth_ ? canvas_.draw(sprite.rect, image, facing(sprite.mirrored), sprite.opacity)
                : draw_nearest(nearest_, sprite, image);
    }

  private:
    const bool smooth_;
    Canvas canvas_;
    NearestCanvas nearest_;
};

class GeneralRenderer final : public Renderer<Episode> {
  public:
    int images() const override { return kImages; }

    void load(int number, Image image) override {
        number < kFirstBackgroundImage ? premultiply_as_qt(image) : drop_alpha(image);
        images_[number] = std::move(image);
    }

    bool can_draw(Game, const View&) const override { return true; }

    void draw(const Episode& episode, const View& view, uint8_t* frame, const Episode*) const override {
        const Scene scene(episode, view);
        Painter painter(view, frame);
        std::memset(frame, 0, size_t(view.size) * view.size * 3);
        if (!view.no_background) {
            const Level& level = episode.level;
            const Image& image = loaded(images_[kFirstBackgroundImage + level.looks.background]);
            painter.background(scene.camera.background(image.width, image.height, level.background_shift), image);
        }
        const auto paint = [&](const Sprite& sprite) {
            view.monochrome ? painter.fill(sprite.rect, monochrome_colour(sprite))
                            : painter.sprite(sprite, loaded(images_[sprite.image()]));
        };
        scene.for_each_tile(paint);
        scene.for_each_body(paint);
        paint_overlays(episode, view, frame);
    }

  private:
    std::array<Image, kImages> images_;
};

}  // namespace

void paint_overlays(const Episode& episode, const View& view, uint8_t* frame) {
    if (view.cutout) paint_cutout(episode, view.size, frame);
    if (!view.paint_velocity) return;
    Painter painter(view, frame);
    const double side = float(kVelocitySquare * view.size);
    const auto [left, right] = velocity_greys(episode.bodies.player.vx, episode.bodies.player.vy);
    painter.fill({0, 0, side, side}, {left, left, left});
    painter.fill({side, 0, side, side}, {right, right, right});
}

std::unique_ptr<Art> make_general_renderer() { return std::make_unique<GeneralRenderer>(); }

}  // namespace coinrun::procgen
