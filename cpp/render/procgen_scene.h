// What a picture of Procgen's coinrun shows, and where. The frames must match Procgen 0.10.7 bit for bit, so every
// choice of float or double here is deliberate.
#pragma once

#include <cmath>

#include "game/procgen_episode.h"
#include "render/canvas.h"
#include "render/view.h"

namespace coinrun::procgen {

// Images are numbered by subject and then by look. coinrun/env/art/layouts.py lists the files in this order.
enum Subject {
    kEarthTile,
    kSurfaceTile,
    kLavaTile,
    kLavaTopTile,
    kCoinTile,
    kCrateBody,
    kSawBody,
    kWalkerBody = kSawBody + 2,
    kStanding = kWalkerBody + 2,
    kWalking,
    kPuff = kWalking + 2,
    kBackground,
    kSubjects
};

struct Family {
    int looks;
    int slot;  // Procgen's own number for it, which decides its colour in monochrome
};

constexpr Family kFamilies[kSubjects] = {{kGroundLooks, 15},
                                         {kGroundLooks, 16},
                                         {1, 17},
                                         {1, 18},
                                         {1, 1},  // tiles
                                         {kCrateLooks, 20},
                                         {1, 2},
                                         {1, 3},
                                         {kWalkerLooks, 6},
                                         {kWalkerLooks, 7},  // things
                                         {kPlayerLooks, 0},
                                         {kPlayerLooks, 12},
                                         {kPlayerLooks, 13},
                                         {1, 59},
                                         {kBackgroundLooks, 0}};

constexpr auto kFirstImages = [] {
    std::array<int, kSubjects + 1> firsts{};
    for (int subject = 0; subject < kSubjects; ++subject)
        firsts[subject + 1] = firsts[subject] + kFamilies[subject].looks;
    return firsts;
}();
constexpr int kFirstBackgroundImage = kFirstImages[kBackground], kImages = kFirstImages[kSubjects];

struct Sprite {
    int subject, look;
    Rect rect;
    bool mirrored = false;
    float opacity = 1;

    int image() const { return kFirstImages[subject] + look; }
};

constexpr int kInvisible = -1;

constexpr int subject_of(Tile tile) {
    if (tile == kEarth || tile == kSurface) return kEarthTile + tile - kEarth;
    return tile >= kLava && tile <= kCoin ? kLavaTile + tile - kLava : kInvisible;
}

// Where the world is in the picture.
class Camera {
  public:
    Camera(float x, float y, const View& view) {
        const float span = view.whole_world ? kWorld : float(kWorld / view.zoom);
        cell_ = (kWorld / span) * (float(view.size) / kWorld);
        height_ = kWorld / (kWorld / span);  // which for 13 is not 13
        left_ = cell_ * ((view.whole_world ? kWorld / 2 : x) - height_ / 2);
        bottom_ = cell_ * ((view.whole_world ? kWorld / 2 : y) - height_ / 2);
    }

    Rect rect(float left, float top, float width, float height, float grown = 0) const {
        return {(left - grown) * cell_ - left_, (height_ - top - grown) * cell_ + bottom_, (width + 2 * grown) * cell_,
                (height + 2 * grown) * cell_};
    }

    Rect body(float x, float y, float half_width = kHalf, float half_height = kHalf) const {
        return rect(x - half_width, y + half_height, 2 * half_width, 2 * half_height);
    }

    Rect tile(int x, int y) const { return rect(float(x), float(y + 1), 1, 1, kTileGrowth); }

    Rect background(int image_width, int image_height, float shift) const {
        const float aspect = float(image_width) / float(image_height);
        const Rect world = rect(0, kWorld, kWorld, kWorld);
        return {world.x - shift * (aspect - 1) * world.width, world.y, world.width * aspect, world.height};
    }

    // The corners of the cells that may be in the picture.
    Cell first_cell() const { return {rounded_down(left_ / cell_ - kReach), rounded_down(bottom_ / cell_ - kReach)}; }
    Cell last_cell() const {
        return {rounded_down(left_ / cell_ + height_ + kReach), rounded_down(bottom_ / cell_ + height_ + kReach)};
    }

  private:
    static constexpr float kTileGrowth = 0.02f, kReach = 0.03f;

    float cell_;           // its side in pixels
    float height_;         // of the view, in cells
    float left_, bottom_;  // of the view, in pixels from the world's corner
};

class Scene {
  public:
    const Camera camera;
    const Cell first, last;  // the corners of the cells to draw

    Scene(const Episode& episode, const View& view)
        : camera(episode.bodies.player.x, episode.bodies.player.y, view),
          first(view.whole_world ? Cell{0, 0} : camera.first_cell()),
          last(view.whole_world ? Cell{kWorld - 1, kWorld - 1} : camera.last_cell()),
          episode_(episode),
          view_(view) {}

    // The subject must be a tile's.
    int tile_look(int subject) const { return subject <= kSurfaceTile ? shown(episode_.level.looks.ground) : 0; }

    // These call `draw` with each sprite, in the order of drawing.
    template <typename Draw>
    void for_each_tile(Draw draw) const {
        for (int x = first.x; x <= last.x; ++x) {
            for (int y = first.y; y <= last.y; ++y) {
                const int subject = subject_of(episode_.level.tiles.at(x, y));
                if (subject != kInvisible) draw(Sprite{subject, tile_look(subject), camera.tile(x, y)});
            }
        }
    }

    template <typename Draw>
    void for_each_body(Draw draw) const {
        const int clock = episode_.clock;
        for (const Thing& thing : episode_.level.things) {
            if (thing.kind == kWalker || !is_near(thing.x, thing.y, 0)) continue;
            const int subject = thing.kind == kSaw ? kSawBody + clock % 2 : kCrateBody;
            draw(Sprite{subject, shown(thing.look), camera.body(thing.x, thing.y)});
        }
        for_each_puff(draw);
        draw(player());
        for (const Walker& walker : episode_.bodies.walkers) {
            if (!is_near(walker.x, walker.y, 0)) continue;
            const bool mirrored = walker.vx > 0 && clock > 0;
            draw(Sprite{kWalkerBody + stride(), shown(walker.look), camera.body(walker.x, walker.y), mirrored});
        }
    }

  private:
    int shown(int look) const { return view_.restrict_themes ? 0 : look; }
    int stride() const { return episode_.clock / 5 % 2; }

    // Whether a body, or something within `slack` cells of it sideways, may be in the picture.
    bool is_near(float x, float y, int slack) const {
        return x > float(first.x - 1 - slack) && x < float(last.x + 2 + slack) && y > float(first.y - 1) &&
               y < float(last.y + 2);
    }

    Sprite player() const {
        const Player& player = episode_.bodies.player;
        const bool stands = player.supported && !player.pushing && std::abs(player.vx) < 0.01f;
        const int subject = stands ? kStanding : kWalking + (player.supported ? stride() : 0);
        Rect rect = camera.body(player.x, player.y, kHalf, kPlayerHalfHeight);
        if (!view_.monochrome) {  // the image has room above the head
            rect.y += -0.7415f * rect.height;
            rect.height *= 1.7415f;
        }
        return {subject, shown(episode_.level.looks.player), rect, player.facing_left};
    }

    template <typename Draw>
    void for_each_puff(Draw draw) const {
        constexpr int kTrailLength = 2;  // cells
        const Walker* near[kMostWalkers];
        int count = 0;
        for (const Walker& walker : episode_.bodies.walkers)
            if (is_near(walker.x, walker.y, kTrailLength)) near[count++] = &walker;
        for (int age = std::min(kPuffFrames, episode_.clock) - 1; age >= 0; --age)
            for (int i = count - 1; i >= 0; --i) draw(puff(*near[i], age));
    }

    Sprite puff(const Walker& walker, int age) const {
        float y = walker.y - 0.25f, half_width = 0.3f, half_height = 0.2f, opacity = 0.5f;
        for (int step = 0; step < age; ++step) {
            y += 0.01f;
            half_width *= 1.05f;
            half_height *= 1.05f;
            opacity *= 0.8f;
        }
        const float x = walker.trail[(episode_.clock - age) % kPuffFrames];
        return {kPuff, 0, camera.body(x, y, half_width, half_height), false, opacity};
    }

    const Episode& episode_;
    const View& view_;
};

}  // namespace coinrun::procgen
